"""The aligned copies of a training set as one sequence of encoder frames, read from disk."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import sparse

from syllaba.acoustic.hmm import Hmm
from syllaba.acoustic.neural.encoder import SUBSAMPLING, EncoderFeatures
from syllaba.acoustic.neural.encoder_files import EncoderConfig
from syllaba.acoustic.neural.feature_cache import find_copies, read_rows
from syllaba.core.errors import SyllabaError
from syllaba.data.datadir import DataDir
from syllaba.kaldi.formats import Ints

TARGET_ROW_BYTES = SUBSAMPLING * np.dtype(np.int32).itemsize


class TrainingStream:
    """Only an index entry per copy is in memory. The pdfs are written to `target_path`."""

    def __init__(
        self,
        data: DataDir,
        alignments: Iterable[tuple[str, Ints]],
        hmm: Hmm,
        config: EncoderConfig,
        target_path: Path,
    ) -> None:
        self._feature_dim, self._target_path = config.feature_dim, target_path
        self.pdf_counts, self.utterance_count = np.zeros(hmm.pdf_count), 0
        self._locations: list[tuple[str, int]] = []
        row_counts, bigrams = [0], Counter[tuple[int, int]]()
        with target_path.open("wb") as targets:
            for utterance_id, alignment in alignments:
                archive, copies = find_copies(data, utterance_id, config)
                if not copies:
                    raise SyllabaError(
                        f"{utterance_id} has no features of the encoder {config.source}; "
                        "run steps/make_encoder_features.py with this encoder dir"
                    )
                self.utterance_count += 1
                for copy in copies:
                    source_frames = (np.arange(SUBSAMPLING * copy.row_count) + 0.5) * copy.speed
                    pdfs = hmm.transition_to_pdf[
                        alignment.take(source_frames.astype(int), mode="clip")
                    ]
                    targets.write(pdfs.data)
                    bigrams.update(pairwise(pdfs.tolist()))
                    self.pdf_counts += np.bincount(pdfs, minlength=hmm.pdf_count)
                    self._locations.append((archive, copy.first_row))
                    row_counts.append(copy.row_count)
        indices = np.array(list(bigrams), np.int32).reshape(-1, 2).T
        self.bigram_counts = sparse.csr_array(
            (list(bigrams.values()), indices), (hmm.pdf_count, hmm.pdf_count), np.float64
        )
        self._starts = np.cumsum(row_counts)
        self.row_count = int(self._starts[-1])

    def read_chunks(self, starts: Iterable[int], length: int) -> tuple[EncoderFeatures, Ints]:
        """Return (chunks, length, feature dim) and the pdfs (chunks, 2 * length).

        A chunk continues across utterances, and wraps around at the end of the sequence.
        """
        starts = list(starts)
        features = np.empty((len(starts), length, self._feature_dim), np.float16)
        pdfs = np.empty((len(starts), length, SUBSAMPLING), np.int32)
        with self._target_path.open("rb", buffering=0) as targets:
            for chunk_index, start in enumerate(starts):
                filled = 0
                while filled < length:
                    position = (start + filled) % self.row_count
                    copy_index = int(np.searchsorted(self._starts, position, "right")) - 1
                    count = min(length - filled, self._starts[copy_index + 1] - position)
                    archive, first_row = self._locations[copy_index]
                    rows = chunk_index, slice(filled, filled + count)
                    read_rows(
                        archive, first_row + position - self._starts[copy_index], features[rows]
                    )
                    targets.seek(position * TARGET_ROW_BYTES)
                    targets.readinto(pdfs[rows].data)
                    filled += count
        return features, pdfs.reshape(len(starts), -1)

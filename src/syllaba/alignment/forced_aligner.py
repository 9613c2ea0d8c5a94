"""Viterbi alignment of one utterance with any acoustic model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from _kalpy import decoder, fstext, hmm

from syllaba.acoustic.base import AcousticModel, AlignedUtterance
from syllaba.acoustic.gmm.alignment import compile_transcript_graphs
from syllaba.core.errors import SyllabaError
from syllaba.data.datadir import DataDir
from syllaba.decoding import DecodingConstants
from syllaba.decoding.lattice_decoder import ScoreFeeder, extract_best_path
from syllaba.kaldi.formats import Floats, Ints, read_archive

# Bounds the matrix of scores, for a model that must score every pdf.
CHUNK_FRAMES = 2000


class AlignmentError(SyllabaError):
    """No path through the transcript reached the end of the audio."""


def compile_alignment_graph(model_dir: Path, lang_dir: Path, words: Sequence[str]) -> Any:
    """Compile one transcript, with `lang_dir` as the scratch directory."""
    data = DataDir({"utt2spk": {"utterance": "speaker"}, "text": {"utterance": " ".join(words)}})
    ark_path = lang_dir / "graphs.ark"
    compile_transcript_graphs(model_dir / "final.mdl", model_dir / "tree", lang_dir, data, ark_path)
    (graph,) = (
        fstext.VectorFst(fst) for _, fst in read_archive(fstext.SequentialVectorFstReader, ark_path)
    )
    return graph


class ForcedAligner:
    def __init__(
        self, model: AcousticModel, silence_phones: Sequence[int], constants: DecodingConstants
    ) -> None:
        self._model, self._silence_phones = model, silence_phones
        self._beams = constants.alignment_beam, constants.alignment_retry_beam

    def align_utterance(self, frames: Floats, graph: Any) -> Ints:
        """Return a transition id for each frame. Adds transition probabilities to `graph`."""
        model_hmm, adapter = self._model.hmm, self._model.adapter
        hmm.AddTransitionProbs(model_hmm.transitions, [], 1.0, model_hmm.self_loop_scale, graph)
        if adapter:
            first_pass = AlignedUtterance(0, frames, self._search(graph, frames, is_adapted=False))
            ((_, stats),) = adapter.accumulate_stats([first_pass], {}, self._silence_phones)
            (frames,) = adapter.adapt_frames([frames], adapter.estimate_state([stats]))
        return np.array(self._search(graph, frames, is_adapted=bool(adapter)), np.int32)

    def _search(self, graph: Any, frames: Floats, *, is_adapted: bool) -> list[int]:
        model, scale = self._model, self._model.acoustic_scale
        for beam in self._beams:
            options = decoder.FasterDecoderOptions()
            options.beam = beam
            search = decoder.FasterDecoder(graph, options)
            if lazy := model.create_lazy_decodable(
                frames, scale, is_adapted=is_adapted, for_alignment=True
            ):
                search.Decode(lazy[0])
            else:
                feeder = ScoreFeeder(search, model.hmm, scale)
                for start in range(0, len(frames), CHUNK_FRAMES):
                    chunk = frames[start : start + CHUNK_FRAMES]
                    feeder.accept_scores(
                        model.compute_log_likelihoods(chunk, is_adapted=is_adapted)
                    )
            if search.ReachedFinal() and (alignment := extract_best_path(search).alignment):
                return alignment
        raise AlignmentError("beam={:g}, retry_beam={:g}".format(*self._beams))

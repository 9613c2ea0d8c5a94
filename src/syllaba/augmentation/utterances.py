"""The samples of a data dir's utterances, with each recording read once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from syllaba.core.errors import SyllabaError
from syllaba.data.audio import Samples, UnusableAudio, read_recording
from syllaba.data.datadir import DataDir


def split_by_recording(data: DataDir, utterances: Iterable[str]) -> list[DataDir]:
    grouped = defaultdict(list)
    for name in sorted(utterances):
        grouped[data.get_segment(name).recording].append(name)
    return [data.select_utterances(names) for names in grouped.values()]


def _read_recording_or_empty(part: DataDir, sample_rate: int) -> Samples:
    (recording,) = part.tables["wav.scp"]
    try:
        return read_recording(part, recording, sample_rate)
    except UnusableAudio:
        return np.zeros(0, np.float32)
    except SyllabaError as error:
        raise SyllabaError(f"{recording}: {error}") from None


def read_utterances(
    parts: Iterable[DataDir], sample_rate: int
) -> Iterator[tuple[str, str, Samples]]:
    """Yield each utterance with its speaker. Those of a corrupt recording have no samples."""
    for part in parts:
        audio = _read_recording_or_empty(part, sample_rate)
        for name, speaker in part.utt2spk.items():
            _, start, end = part.get_segment(name)
            samples = audio[
                round(start * sample_rate) : None if end is None else round(end * sample_rate)
            ]
            yield name, speaker, samples if np.isfinite(samples).all() else samples[:0]

"""Encoder features on disk: raw float16 archives, indexed by a table of the data dir."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

import numpy as np

from syllaba.acoustic.neural.encoder import EncoderFeatures
from syllaba.acoustic.neural.encoder_files import EncoderConfig
from syllaba.acoustic.neural.log_mel import SAMPLE_RATE
from syllaba.core.errors import SyllabaError
from syllaba.data.audio import Samples, read_recording
from syllaba.data.datadir import DataDir
from syllaba.features.extract import extract_span

# Each line: utterance id, encoder fingerprint, percent-encoded archive path, one field per copy.
FEATURE_TABLE = "utt2encoder_feats"


class StoredCopy(NamedTuple):
    """The rows of an archive that hold one clean or distorted copy of an utterance."""

    first_row: int
    row_count: int
    speed: float
    is_distorted: bool


def format_entry(fingerprint: str, archive: Path, copies: Iterable[StoredCopy]) -> str:
    fields = (f"{c.first_row},{c.row_count},{c.speed},{c.is_distorted:d}" for c in copies)
    return " ".join([fingerprint, quote(bytes(archive)), *fields])


def find_copies(
    data: DataDir, utterance_id: str, config: EncoderConfig
) -> tuple[str, list[StoredCopy]]:
    """Return the archive path and the copies; no copies unless this encoder computed them."""
    fingerprint, _, entry = data.tables.get(FEATURE_TABLE, {}).get(utterance_id, "").partition(" ")
    if fingerprint != config.fingerprint:
        return "", []
    archive, *fields = entry.split()
    return unquote(archive, errors="surrogateescape"), [
        StoredCopy(int(first_row), int(row_count), float(speed), is_distorted == "1")
        for first_row, row_count, speed, is_distorted in (field.split(",") for field in fields)
    ]


def read_rows(archive: str, first_row: int, destination: EncoderFeatures) -> None:
    """Fill `destination` by a read, since mapped pages would count as the process's memory."""
    with open(archive, "rb") as stream:
        stream.seek(first_row * destination.strides[0])
        if stream.readinto(destination.data) != destination.nbytes:
            raise SyllabaError(f"{archive} is truncated; delete it and run the recipe again")


def find_clean_copy(
    data: DataDir, utterance_id: str, config: EncoderConfig
) -> tuple[str, StoredCopy] | None:
    archive, copies = find_copies(data, utterance_id, config)
    return next(((archive, copy) for copy in copies if not copy.is_distorted), None)


def read_copy(archive: str, copy: StoredCopy, config: EncoderConfig) -> EncoderFeatures:
    features = np.empty((copy.row_count, config.feature_dim), np.float16)
    read_rows(archive, copy.first_row, features)
    return features


def read_samples(data: DataDir, utterance_ids: Iterable[str]) -> Iterator[Samples]:
    """Yield 16 kHz samples. A recording is read once for its consecutive utterances."""
    recording_id, recording = None, np.zeros(0, np.float32)
    for utterance_id in utterance_ids:
        span = data.get_segment(utterance_id)
        try:
            if span.recording != recording_id:
                recording_id = span.recording
                recording = read_recording(data, recording_id, SAMPLE_RATE)
            samples = extract_span(recording, span, SAMPLE_RATE)
        except SyllabaError as error:
            raise SyllabaError(f"{utterance_id}: {error}") from None
        yield samples

"""Utterances as MP3 data URLs, which every browser plays from inside the page."""

import base64
import io
from collections.abc import Iterable

import soundfile

from syllaba.core.errors import SyllabaError
from syllaba.core.logging import write_to_log
from syllaba.data.audio import read_recording
from syllaba.data.datadir import DataDir

SAMPLE_RATE = 16000
MAX_CLIP_SECONDS = 30
# About 32 kbit/s.
COMPRESSION = 0.85


def _encode_clip(data: DataDir, utterance: str) -> str:
    recording, start, end = data.get_segment(utterance)
    seconds = MAX_CLIP_SECONDS if end is None else min(end - start, MAX_CLIP_SECONDS)
    samples = read_recording(data, recording, SAMPLE_RATE, start, seconds)
    if not samples.size:
        raise SyllabaError("the segment has no samples")
    mp3 = io.BytesIO()
    soundfile.write(
        mp3,
        samples,
        SAMPLE_RATE,
        format="MP3",
        compression_level=COMPRESSION,
        bitrate_mode="CONSTANT",
    )
    return f"data:audio/mpeg;base64,{base64.b64encode(mp3.getvalue()).decode()}"


def encode_clips(data: DataDir, utterances: Iterable[str]) -> dict[str, str]:
    """Skip an utterance whose audio is unreadable, which is often why it has many errors."""
    clips = {}
    for utterance in utterances if "wav.scp" in data.tables else ():
        try:
            clips[utterance] = _encode_clip(data, utterance)
        except (SyllabaError, OSError) as error:
            write_to_log(f"no clip of {utterance}: {error}\n")
    return clips

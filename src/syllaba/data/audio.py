"""Reading a wav.scp entry as mono samples at one sample rate."""

import math
import string
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

import numpy as np
import soxr

from syllaba.data import split_archive_offset
from syllaba.data.audio_decoder import Block, Decoder, open_decoder
from syllaba.data.audio_decoder import Samples as Samples
from syllaba.data.audio_source import AudioSource, format_conversion, open_source
from syllaba.data.audio_source import UnusableAudio as UnusableAudio
from syllaba.data.datadir import CHANNEL_TABLE, DataDir

MIN_UTTERANCE_SECONDS = 0.1
MAX_UTTERANCE_SECONDS = 1800
TOO_LONG_MESSAGE = (
    f"lasts over {MAX_UTTERANCE_SECONDS // 60} minutes, the limit for one utterance; segment it"
)
SAMPLE_SCALE = 32768
MIN_SAMPLE_RATE = 4000
BLOCK_SIZE = 1 << 18
CHANNEL_LABELS = string.ascii_uppercase
# A channel that correlates with the loudest one below this has inverted polarity.
INVERSION_CORRELATION = -0.25


class AudioInfo(NamedTuple):
    duration: float
    sample_rate: int


class Audio(NamedTuple):
    # Mono, between -1 and 1.
    samples: Samples
    source_sample_rate: int
    # The index of the first recorded sample. Zeros precede it if a video's audio starts late.
    start_index: int


def get_channel_label(data: DataDir, recording: str) -> str | None:
    fields = data.tables.get(CHANNEL_TABLE, {}).get(recording, "").split()
    return fields[-1] if fields else None


def _resolve_channel(label: str | None, channel_count: int) -> int | None:
    """Mono audio needs no selection: in Kaldi, the wav.scp command has already made it."""
    if label is None or channel_count == 1:
        return None
    labels = CHANNEL_LABELS[:channel_count]
    for index, letter in enumerate(labels):
        if label.upper() in (letter, str(index + 1)):
            return index
    raise UnusableAudio(
        f"{CHANNEL_TABLE} gives the channel {label}; expected A to {labels[-1]}, "
        f"or 1 to {channel_count}"
    )


def _convert_to_mono(samples: Samples, channel_index: int | None = None) -> Samples:
    """Select a channel, or average them all, with any inverted channel turned back."""
    channel_count = samples.shape[1]
    if channel_count == 1 or channel_index is not None:
        return np.ascontiguousarray(samples[:, min(channel_index or 0, channel_count - 1)])
    weights = np.full(channel_count, 1 / channel_count, np.float32)
    with np.errstate(all="ignore"):
        sums = np.ones(len(samples), np.float32) @ samples
        scatter = samples.T @ samples - np.outer(sums, sums) / len(samples)
        energies = scatter.diagonal()
        loudest = energies.argmax()
        is_inverted = scatter[loudest] < INVERSION_CORRELATION * np.sqrt(
            energies * energies[loudest]
        )
        # The first channel keeps its sign, so that the polarity is the same in every block.
        weights[is_inverted != is_inverted[0]] *= -1
        return samples @ weights


def _resample_blocks(blocks: Iterable[Block], sample_rate: int) -> Samples:
    """Resample mono blocks one by one, so that no recording is in memory at its source rate."""
    empty = np.zeros(0, np.float32)
    parts = [empty]
    for source_rate, group in groupby(blocks, lambda block: block.sample_rate):
        if source_rate == sample_rate:
            parts += (block.samples for block in group)
        else:
            resample = soxr.ResampleStream(source_rate, sample_rate, 1).resample_chunk
            parts += (resample(block.samples) for block in group)
            parts.append(resample(empty, last=True))
    return np.concatenate(parts)


@contextmanager
def _open_speech_decoder(source: AudioSource) -> Iterator[Decoder]:
    with open_decoder(source) as decoder:
        if decoder.sample_rate < MIN_SAMPLE_RATE:
            raise UnusableAudio(
                f"its sample rate of {decoder.sample_rate} Hz is too low for speech"
            )
        yield decoder


def decode_audio(
    source: AudioSource,
    sample_rate: int,
    start: float = 0,
    seconds: float | None = None,
    channel: str | None = None,
    observe_block: Callable[[Block], None] | None = None,
) -> Audio:
    """Decode `seconds` of audio from `start`. Without the label `channel`, channels are mixed.

    `observe_block` is called with each block before it is mixed, unless a channel is selected.
    """
    with _open_speech_decoder(source) as decoder:
        channel_index, padding_seconds = source.channel_index, 0.0
        if channel_index is None:
            channel_index = _resolve_channel(channel, decoder.channel_count)

        def read_mono_blocks() -> Iterator[Block]:
            nonlocal padding_seconds
            position, end = 0.0, math.inf if seconds is None else seconds
            for block in decoder.read_blocks(BLOCK_SIZE, start):
                if observe_block and channel_index is None:
                    observe_block(block)
                row_count = round(min((end - position) * block.sample_rate, len(block.samples)))
                if row_count <= 0:
                    return
                yield block._replace(
                    samples=_convert_to_mono(block.samples[:row_count], channel_index)
                )
                is_leading_padding = block.is_padding and padding_seconds == position
                position += row_count / block.sample_rate
                padding_seconds = position if is_leading_padding else padding_seconds

        samples = _resample_blocks(read_mono_blocks(), sample_rate)
        return Audio(samples, decoder.sample_rate, round(padding_seconds * sample_rate))


def read_audio(
    entry: str,
    sample_rate: int,
    start: float = 0,
    seconds: float | None = None,
    channel: str | None = None,
) -> Samples:
    """Return the mono samples of a wav.scp entry. The parameters are those of `decode_audio`."""
    with open_source(entry) as source:
        return decode_audio(source, sample_rate, start, seconds, channel).samples


def read_recording(
    data: DataDir, recording: str, sample_rate: int, start: float = 0, seconds: float | None = None
) -> Samples:
    """Read a recording of a data dir, on the channel that reco2file_and_channel gives it."""
    entry, channel = data.tables["wav.scp"][recording], get_channel_label(data, recording)
    return read_audio(entry, sample_rate, start, seconds, channel)


def get_duration(entry: str, limit: float = math.inf) -> float:
    """Return the duration in seconds. Decoding, where it is needed, stops after `limit` seconds."""
    with open_source(entry) as source, _open_speech_decoder(source) as decoder:
        if decoder.duration is not None:
            return decoder.duration
        duration = 0.0
        for block in decoder.read_blocks(BLOCK_SIZE):
            if (duration := duration + len(block.samples) / block.sample_rate) > limit:
                break
        return duration


def _has_signal(samples: Samples) -> bool:
    if not np.isfinite(samples).all():
        raise UnusableAudio("holds NaN or infinite samples")
    return bool(samples.size and np.ptp(samples) * SAMPLE_SCALE >= 1)


def _require_signal(duration: float, has_signal: bool) -> None:
    if duration < MIN_UTTERANCE_SECONDS:
        raise UnusableAudio(f"empty, or shorter than {MIN_UTTERANCE_SECONDS} s")
    if not has_signal:
        raise UnusableAudio("all silent")


def require_speech(samples: Samples, sample_rate: int) -> None:
    """Raise UnusableAudio if `samples` are too short, not finite, or digital silence."""
    _require_signal(len(samples) / sample_rate, _has_signal(samples))


def probe_audio(entry: str) -> AudioInfo:
    """Check an entry as `require_speech` does. If its length is stated, read only its start."""
    with open_source(entry) as source, _open_speech_decoder(source) as decoder:
        duration, has_signal, samples = 0.0, False, np.zeros(0, np.float32)
        for block in decoder.read_blocks(decoder.sample_rate // 10):
            duration += len(block.samples) / block.sample_rate
            # With the previous sample, so that a change at a block boundary counts.
            samples = np.concatenate([samples[-1:], _convert_to_mono(block.samples)])
            has_signal = has_signal or _has_signal(samples)
            if decoder.duration and (has_signal or decoder.duration > MAX_UTTERANCE_SECONDS):
                duration, has_signal = decoder.duration, True
                break
        _require_signal(duration, has_signal)
        return AudioInfo(round(duration, 9), decoder.sample_rate)


def make_kaldi_entry(entry: str, sample_rate: int, channel: str | None = None) -> str:
    """Return an entry that gives Kaldi's programs 16-bit mono WAV at `sample_rate`.

    Commands and archive offsets are already written for Kaldi, and stay as they are.
    """
    if entry.endswith("|") or split_archive_offset(entry)[1]:
        return entry
    if channel is None and not entry.lower().endswith(".wav"):
        return format_conversion(entry, sample_rate)
    with open_source(entry) as source, open_decoder(source) as decoder:
        channel_index = _resolve_channel(channel, decoder.channel_count)
        is_ready = (decoder.channel_count, decoder.sample_rate) == (1, sample_rate)
        if is_ready and decoder.is_pcm16_wav:
            return entry
    return format_conversion(entry, sample_rate, channel_index)

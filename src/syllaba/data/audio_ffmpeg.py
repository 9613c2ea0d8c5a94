"""Decoding through FFmpeg's libraries, for video and for the audio that libsndfile cannot read."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby
from types import SimpleNamespace
from typing import Any

import av
import numpy as np

from syllaba.data.audio_decoder import TRUNCATED, Block, Samples, skip_seconds
from syllaba.data.audio_source import AudioSource, UnusableAudio

# No playlist demuxer is listed, and no protocol, so that a file cannot name another file or a URL.
CONTAINER_OPTIONS = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,matroska,mov,mp3,mpeg,"
    "mpegts,nistsphere,ogg,w64,wav,wv",
    "protocol_whitelist": "none",
}
# These containers store timestamps. In the others, FFmpeg estimates them.
TIMESTAMPED_FORMATS = {"asf", "avi", "flv", "matroska", "mov", "mpeg", "mpegts", "ogg"}
FORMATS_WITH_DURATION = {"flv", "matroska", "mov"}
# In seconds. A smaller offset is codec delay or jitter, and a larger gap is a clock reset.
MIN_START_OFFSET, MIN_GAP, MAX_GAP = 0.03, 0.2, 3600
MAX_MISSING_SECONDS = 0.25
# A decoder rejects the tags between concatenated files. Where it rejects more, audio is lost.
MAX_REJECTED_FRACTION = 0.05


@contextmanager
def _convert_errors() -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, OSError) as error:
        raise UnusableAudio(
            "not readable as audio: unknown format, or corrupt or truncated"
        ) from error


def _convert_frame(frame: av.AudioFrame) -> Samples:
    array = frame.to_ndarray()
    array = array.T if frame.format.is_planar else array.reshape(frame.samples, -1)
    if array.dtype.kind == "f":
        return array.astype(np.float32, copy=False)
    full_scale = np.float32(1 << 8 * array.itemsize - 1)
    samples: Samples = array.astype(np.float32) / full_scale - np.float32(array.dtype.kind == "u")
    return samples


class FfmpegDecoder:
    """Decodes the default audio stream. Sample times are those that a player shows."""

    is_pcm16_wav = False

    def __init__(self, source: AudioSource, stack: ExitStack, *, ignore_length: bool) -> None:
        wav_options = {"ignore_length": "1", "max_size": str(1 << 20)} if ignore_length else {}
        options = CONTAINER_OPTIONS | wav_options
        source.file.seek(0)
        # If it could seek, the WAV demuxer would parse the samples after the stated end as chunks.
        file: Any = SimpleNamespace(read=source.file.read) if ignore_length else source.file
        with _convert_errors():
            self._container = stack.enter_context(av.open(file, "r", container_options=options))
        stream = self._container.streams.best("audio")
        if not (
            isinstance(stream, av.AudioStream)
            and stream.codec_context
            and stream.codec_context.sample_rate
        ):
            raise UnusableAudio("not readable as audio: it has no audio stream")
        self._stream, self._format = stream, self._container.format.name.partition(",")[0]
        self._check_length = self._format in FORMATS_WITH_DURATION and not source.is_pipeline
        self.sample_rate: int = stream.codec_context.sample_rate
        self.channel_count: int = stream.codec_context.channels
        self.duration: float | None = None

    def _get_stated_end(self) -> float:
        if self._format == "mov" and self._stream.duration and self._stream.time_base:
            ticks = (self._stream.start_time or 0) + self._stream.duration
            return float(ticks * self._stream.time_base)
        return (self._container.duration or 0) / av.time_base

    def _decode_frames(self) -> Iterator[av.AudioFrame]:
        # Matroska and FLV state the duration of their longest stream, and MP4 that of each.
        streams = (self._stream,) if self._format == "mov" else tuple(self._container.streams)
        last_packets, packet_count, rejected_count = {}, 0, 0
        for packet in self._container.demux(streams):
            if packet.pts is not None:
                last_packets[packet.stream_index] = packet
            if packet.stream is self._stream:
                packet_count += 1
                try:
                    yield from self._stream.decode(packet)
                except av.InvalidDataError:
                    rejected_count += 1
        ends = [((p.pts or 0) + (p.duration or 0)) * p.time_base for p in last_packets.values()]
        if (
            self._check_length
            and self._get_stated_end() > max(ends, default=0) + MAX_MISSING_SECONDS
        ):
            raise UnusableAudio(TRUNCATED)
        if rejected_count > 1 + MAX_REJECTED_FRACTION * packet_count:
            raise UnusableAudio(f"{rejected_count} of {packet_count} audio packets are corrupt")

    def _decode_with_padding(self) -> Iterator[Block]:
        """Yield each frame, after zeros if its timestamp is later than the audio so far."""
        position, min_gap = (self._container.start_time or 0) / av.time_base, MIN_START_OFFSET
        for frame in self._decode_frames():
            samples, sample_rate = _convert_frame(frame), frame.sample_rate
            if self._format in TIMESTAMPED_FORMATS and (timestamp := frame.time) is not None:
                if min_gap < timestamp - position < MAX_GAP:
                    gap_rows = round((timestamp - position) * sample_rate)
                    for row in range(0, gap_rows, sample_rate):
                        shape = (min(sample_rate, gap_rows - row), samples.shape[1])
                        yield Block(np.zeros(shape, np.float32), sample_rate, is_padding=True)
                if abs(timestamp - position) > min_gap:
                    position = timestamp
            position, min_gap = position + len(samples) / sample_rate, MIN_GAP
            yield Block(samples, sample_rate)

    def _join_frames(self, block_size: int) -> Iterator[Block]:
        with _convert_errors():
            for (sample_rate, is_padding, _), frames in groupby(
                self._decode_with_padding(),
                lambda frame: (frame.sample_rate, frame.is_padding, frame.samples.shape[1]),
            ):
                pending, row_count = [], 0
                for frame in frames:
                    pending.append(frame.samples)
                    if (row_count := row_count + len(frame.samples)) >= block_size:
                        yield Block(np.concatenate(pending), sample_rate, is_padding)
                        pending, row_count = [], 0
                if pending:
                    yield Block(np.concatenate(pending), sample_rate, is_padding)

    def read_blocks(self, block_size: int, start: float = 0) -> Iterator[Block]:
        return skip_seconds(self._join_frames(block_size), start)

"""In-process audio decoding, in blocks. The content selects the decoder, and not the file name.

libsndfile decodes what it reads completely, because it is the faster on short clips. FFmpeg's
libraries decode everything else.
"""

import io
import mmap
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
import soundfile
from numpy.typing import NDArray

from syllaba.data.audio_source import PCM_SAMPLE_RATE, AudioSource, UnusableAudio

Samples = NDArray[np.float32]
TRUNCATED = "the file is truncated"
# Programs that stream audio cannot know its length, and write at least this in the header.
UNKNOWN_LENGTH = 0x7F000000
HEADER_BYTES = 1024
MAX_MISSING_SECONDS = 0.1
# From libsndfile's log: a chunk that is shorter than its header states, and half an Ogg page.
SHORT_CHUNK = re.compile(
    r"^ *(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)", re.MULTILINE
)
PARTIAL_OGG_PAGE = re.compile(r"lacks an end-of-stream bit\.\nOgg ?: Junk after the last page")
SPHERE_SAMPLE_COUNT = re.compile(rb"NIST_1A.*\nsample_count -i (\d+)", re.DOTALL)
OGG_FIRST_PAGE, OGG_PAGE = b"OggS\0\2", b"OggS\0"
TAG_SIGNATURE = re.compile(rb"\0?(ID3|id3 |TAG|APETAGEX|LIST)")


class Block(NamedTuple):
    # One row for each sample time, and one column for each channel.
    samples: Samples
    sample_rate: int
    # Zeros that stand for a time in which the container has no audio.
    is_padding: bool = False


class Decoder(Protocol):
    sample_rate: int
    channel_count: int
    # In seconds; None if only decoding gives it.
    duration: float | None
    is_pcm16_wav: bool

    def read_blocks(self, block_size: int, start: float = 0) -> Iterator[Block]:
        """Yield blocks of about `block_size` rows, from `start` seconds on. Call it once."""


def skip_seconds(blocks: Iterator[Block], seconds: float) -> Iterator[Block]:
    for block in blocks:
        row_count = max(round(seconds * block.sample_rate), 0)
        seconds -= len(block.samples) / block.sample_rate
        if row_count < len(block.samples):
            yield block._replace(samples=block.samples[row_count:])


class _SequentialSoundFile(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Otherwise soundfile seeks after each block, which makes the MP3 decoder click."""
        return False


class _SndfileDecoder:
    def __init__(self, sound_file: _SequentialSoundFile, *, check_length: bool) -> None:
        self._file = sound_file
        self.sample_rate: int = sound_file.samplerate
        self.channel_count: int = sound_file.channels
        self.is_pcm16_wav = (sound_file.format, sound_file.subtype) == ("WAV", "PCM_16")
        is_length_known = sound_file.frames < 1 << 62
        self.duration = sound_file.frames / self.sample_rate if is_length_known else None
        self._check_length = check_length and is_length_known
        log = sound_file.extra_info
        has_short_chunk = any(
            int(actual) + 8 < int(stated) < UNKNOWN_LENGTH
            for stated, actual in SHORT_CHUNK.findall(log)
        )
        if check_length and (has_short_chunk or PARTIAL_OGG_PAGE.search(log)):
            raise UnusableAudio(TRUNCATED)

    def read_blocks(self, block_size: int, start: float = 0) -> Iterator[Block]:
        if position := min(round(start * self.sample_rate), self._file.frames):
            self._file.seek(position)
        while len(samples := self._file.read(block_size, dtype="float32", always_2d=True)):
            position += len(samples)
            yield Block(samples, self.sample_rate)
        missing_seconds = (self._file.frames - position) / self.sample_rate
        if self._check_length and missing_seconds > MAX_MISSING_SECONDS:
            raise UnusableAudio(TRUNCATED)


class _OggChainDecoder:
    """Decodes each link of a chained Ogg file as a file of its own; their formats may differ."""

    is_pcm16_wav = False

    def __init__(self, content: mmap.mmap, link_offsets: list[int]) -> None:
        self._content, self._link_offsets = content, link_offsets
        formats = [(x.sample_rate, x.channel_count, x.duration or 0) for x in self._open_links()]
        self.sample_rate, self.channel_count, _ = formats[0]
        self.duration: float | None = sum(duration for _, _, duration in formats)

    def _open_links(self) -> Iterator[_SndfileDecoder]:
        for start, end in pairwise([*self._link_offsets, len(self._content)]):
            with _SequentialSoundFile(io.BytesIO(self._content[start:end])) as sound_file:
                yield _SndfileDecoder(sound_file, check_length=True)

    def read_blocks(self, block_size: int, start: float = 0) -> Iterator[Block]:
        blocks = (block for link in self._open_links() for block in link.read_blocks(block_size))
        return skip_seconds(blocks, start)


def _find_ogg_links(content: mmap.mmap) -> list[int]:
    """Return the byte offset of each link; none if streams are multiplexed, as with video."""
    offsets = [match.start() for match in re.finditer(OGG_FIRST_PAGE, content)]
    is_multiplexed = any(content.find(OGG_PAGE, a + 1) == b for a, b in pairwise(offsets))
    return [] if is_multiplexed else offsets


def _count_mp3_excess_bytes(content: mmap.mmap, start: int) -> int | None:
    """Return the file's size less the size in its Xing or Info frame, if it has that frame."""
    if match := re.search(
        rb"(?:Xing|Info)\0\0\0[\3\7\13\17].{4}(.{4})", content[start : start + 64], re.S
    ):
        return len(content) - start - int.from_bytes(match[1])
    return None


def _skip_id3_tag(header: bytes) -> int:
    if not header.startswith(b"ID3"):
        return 0
    return 10 + sum(byte << 7 * index for index, byte in enumerate(header[9:5:-1]))


def _has_wrong_wav_length(content: mmap.mmap) -> bool:
    """True if samples follow the stated end: the length is 0, stale, or too large for 32 bits."""
    stated_end = 8 + int.from_bytes(content[4:8], "little")
    excess = content[stated_end : stated_end + HEADER_BYTES]
    return len(excess) == HEADER_BYTES and not TAG_SIGNATURE.match(excess)


def _is_truncated_caf(content: mmap.mmap) -> bool:
    """libsndfile rejects such a file, and FFmpeg reports no error. A size of -1 is unknown."""
    position = 8
    while position + 12 <= len(content):
        if (size := int.from_bytes(content[position + 4 : position + 12], signed=True)) < 0:
            return False
        position += 12 + size
    return position > len(content)


def _open_sndfile(source: AudioSource, stack: ExitStack, **raw_format: Any) -> _SndfileDecoder:
    source.file.seek(source.offset)
    # libsndfile starts at the descriptor's position, and closes it even if opening fails.
    sound_file = _SequentialSoundFile(os.dup(source.file.fileno()), **raw_format)
    return _SndfileDecoder(stack.enter_context(sound_file), check_length=not source.is_pipeline)


def _select_decoder(source: AudioSource, stack: ExitStack) -> Decoder:
    def open_ffmpeg(*, ignore_length: bool = False) -> Decoder:
        from syllaba.data.audio_ffmpeg import FfmpegDecoder

        return FfmpegDecoder(source, stack, ignore_length=ignore_length)

    if os.fstat(source.file.fileno()).st_size <= source.offset:
        raise UnusableAudio("not readable as audio: it is empty")
    if source.offset:
        return _open_sndfile(source, stack)
    content = stack.enter_context(mmap.mmap(source.file.fileno(), 0, access=mmap.ACCESS_READ))
    header = content[:HEADER_BYTES]
    is_wav = header.startswith(b"RIFF") and header[8:12] == b"WAVE"
    if source.is_headerless and not is_wav:
        raw_format = {"format": "RAW", "subtype": "PCM_16", "endian": "LITTLE", "channels": 1}
        return _open_sndfile(source, stack, samplerate=PCM_SAMPLE_RATE, **raw_format)
    if is_wav and _has_wrong_wav_length(content):
        return open_ffmpeg(ignore_length=True)
    if header.startswith(b"caff") and not source.is_pipeline and _is_truncated_caf(content):
        raise UnusableAudio(TRUNCATED)
    start = _skip_id3_tag(header)
    if content[start : start + 1] in (b"\xff", b"\0"):
        # libsndfile stops at the length in the Xing frame, or at a guess if there is none.
        excess_bytes = _count_mp3_excess_bytes(content, start)
        if excess_bytes is None or excess_bytes > HEADER_BYTES:
            return open_ffmpeg()
        if excess_bytes < -HEADER_BYTES - start and not source.is_pipeline:
            raise UnusableAudio(TRUNCATED)
    with suppress(soundfile.LibsndfileError):
        if header.startswith(OGG_PAGE) and len(link_offsets := _find_ogg_links(content)) != 1:
            return _OggChainDecoder(content, link_offsets) if link_offsets else open_ffmpeg()
        decoder = _open_sndfile(source, stack)
        if is_wav and not decoder.duration:
            return open_ffmpeg(ignore_length=True)
        if (match := SPHERE_SAMPLE_COUNT.match(header)) and not source.is_pipeline:
            stated_duration = int(match[1]) / decoder.sample_rate
            if stated_duration > (decoder.duration or 0) + MAX_MISSING_SECONDS:
                raise UnusableAudio(TRUNCATED)
        return decoder
    return open_ffmpeg()


@contextmanager
def open_decoder(source: AudioSource) -> Iterator[Decoder]:
    try:
        with ExitStack() as stack:
            yield _select_decoder(source, stack)
    except soundfile.LibsndfileError as error:
        raise UnusableAudio(f"not readable as audio: {error.error_string}") from None

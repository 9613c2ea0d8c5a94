"""wav.scp entries: opening one as a seekable file, and writing one that Kaldi can read."""

import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from syllaba.core.audio_suffixes import AUDIO_SUFFIXES
from syllaba.core.errors import SyllabaError
from syllaba.data import split_archive_offset

# A .pcm file has no header. It is read as KsponSpeech defines it: 16-bit little-endian mono.
PCM_SAMPLE_RATE = 16000
# Exit statuses of a writer whose reader has closed the pipe: SIGPIPE, and FFmpeg's EPIPE.
BROKEN_PIPE_STATUSES = ("141", "224")
CONVERSION_PATTERN = re.compile(
    r"ffmpeg -nostdin -v error (?:-f s16le -ar \d+ )?-i (?P<path>.+?) "
    r"(?:-ac 1|-af channelmap=(?P<channel>\d+):mono) -ar (?P<rate>\d+) -f wav - \|"
)


class UnusableAudio(SyllabaError):
    """One recording is corrupt; the others can still be used."""


class AudioSource(NamedTuple):
    # Unbuffered, because libsndfile shares its file descriptor.
    file: IO[bytes]
    # The byte offset of the audio in a Kaldi archive.
    offset: int = 0
    is_headerless: bool = False
    # A pipeline may cut its audio short on purpose, so the length in the header is not checked.
    is_pipeline: bool = False
    # The channel that the entry itself selects.
    channel_index: int | None = None


def is_headerless(path: str) -> bool:
    return path.lower().endswith(".pcm")


def format_conversion(path: str, sample_rate: int, channel_index: int | None = None) -> str:
    """Return a wav.scp command that converts `path` to 16-bit mono WAV at `sample_rate`."""
    input_format = f"-f s16le -ar {PCM_SAMPLE_RATE} " if is_headerless(path) else ""
    to_mono = "-ac 1" if channel_index is None else f"-af channelmap={channel_index}:mono"
    return (
        f"ffmpeg -nostdin -v error {input_format}-i {shlex.quote(path)} "
        f"{to_mono} -ar {sample_rate} -f wav - |"
    )


def _parse_conversion(entry: str) -> tuple[str, int | None]:
    """Invert `format_conversion`, so that its entry gives the same samples as the file."""
    if match := CONVERSION_PATTERN.fullmatch(entry):
        path = match["path"].removeprefix("'").removesuffix("'").replace("'\"'\"'", "'")
        channel_index = int(match["channel"]) if match["channel"] else None
        is_generated = format_conversion(path, int(match["rate"]), channel_index) == entry
        if is_generated and path.lower().endswith(AUDIO_SUFFIXES):
            return path, channel_index
    return entry, None


def _run_command(command: str, output: IO[bytes]) -> int:
    """Return the pipeline's process count. Any process may fail, except by a broken pipe."""
    process = subprocess.run(
        ["bash", "-c", f'{command}\nprintf "\\0%s" "${{PIPESTATUS[*]}}" >&2'],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=subprocess.PIPE,
    )
    stderr, separator, reported = process.stderr.decode(errors="replace").rpartition("\0")
    if not separator:
        stderr, reported = reported, str(process.returncode)
    *writer_statuses, last_status = reported.split()
    failures = [status for status in writer_statuses if status not in ("0", *BROKEN_PIPE_STATUSES)]
    if last_status != "0" or (failures and "broken pipe" not in stderr.lower()):
        reason = stderr.strip() or f"exit status {reported}"
        raise SyllabaError(f"the wav.scp command `{command.strip()}` failed: {reason}")
    return len(writer_statuses) + 1


@contextmanager
def open_source(entry: str) -> Iterator[AudioSource]:
    """Open a path, an archive offset (`x.ark:3`) or a command that ends in `|`, as Kaldi does."""
    entry, channel_index = _parse_conversion(entry)
    if entry.endswith("|"):
        # An unlinked file keeps a long recording out of memory.
        with tempfile.TemporaryFile(buffering=0) as output:
            yield AudioSource(output, is_pipeline=_run_command(entry[:-1], output) > 1)
        return
    if entry.lower().endswith(".raw"):
        raise UnusableAudio("a .raw file has no header that gives its format; convert it to WAV")
    path, offset = split_archive_offset(entry)
    try:
        file = open(path, "rb", buffering=0)  # noqa: SIM115
    except OSError as error:
        raise UnusableAudio(f"not readable as audio: {error.strerror}") from None
    with file:
        byte_offset = int(offset[1:] or 0)
        yield AudioSource(file, byte_offset, is_headerless(path), channel_index=channel_index)

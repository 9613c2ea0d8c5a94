"""The entry points: the words of a text file in any supported format, with their times if any."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from syllaba.core.textfile import STANDARD_INPUT, read_blocks, read_lines
from syllaba.data.transcripts.cue import Cue
from syllaba.data.transcripts.json_lines import JSON_START, read_json_cues
from syllaba.data.transcripts.labels import is_label_file, read_labels
from syllaba.data.transcripts.subtitles import TIMING_LINE, read_subtitles
from syllaba.data.transcripts.textgrid import read_textgrid

SUFFIX_FORMATS = {
    **{f".{name}": name for name in ("srt", "vtt", "ass", "ssa", "textgrid", "json")},
    ".jsonl": "json",
    ".ndjson": "json",
}
# KsponSpeech's .trn files have lines of `PATH :: TEXT`.
TRN_SEPARATOR = "::"
HEADER_LINE_COUNT = 20
CUES_PER_BLOCK = 5000


def get_format_suffix(path: Path) -> str:
    """Return the suffix in lower case, ignoring .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def identify_format(path: Path, encoding: str = "utf-8") -> str:
    """Return a value of SUFFIX_FORMATS, "trn", "labels" or "plain", by suffix or first lines."""
    if (suffix := get_format_suffix(path)) in SUFFIX_FORMATS:
        return SUFFIX_FORMATS[suffix]
    if path == STANDARD_INPUT or not path.is_file():
        return "plain"  # A pipe can be read only once.
    first_lines = list(islice(read_lines(path, encoding), HEADER_LINE_COUNT))
    first_line = first_lines[0][1] if first_lines else ""
    if first_line.startswith("WEBVTT"):
        return "vtt"
    if any(TIMING_LINE.match(line) for _, line in first_lines):
        return "srt"
    if first_line.startswith('File type = "ooTextFile'):
        return "textgrid"
    if suffix == ".trn" and TRN_SEPARATOR in first_line:
        return "trn"
    if JSON_START.match(first_line):
        return "json"
    return "labels" if is_label_file(suffix, first_lines) else "plain"


def read_cues(
    path: Path,
    encoding: str = "utf-8",
    *,
    audio: Path | None = None,
    skipped_tiers: list[str] | None = None,
) -> Iterator[Cue]:
    """Yield the utterances of `path`. Plain text gives one untimed cue per line.

    `audio` supplies the sample rate for TIMIT labels. The names of unused TextGrid tiers are
    appended to `skipped_tiers`.
    """
    match identify_format(path, encoding):
        case "plain":
            yield from (Cue(line) for _, line in read_lines(path, encoding))
        case "trn":
            lines = read_lines(path, encoding)
            yield from (Cue(line.split(TRN_SEPARATOR, 1)[-1].strip()) for _, line in lines)
        case "json":
            yield from read_json_cues(path, encoding)
        case "labels":
            yield from read_labels(path, get_format_suffix(path), encoding, audio)
        case "textgrid":
            yield from read_textgrid(path, encoding, [] if skipped_tiers is None else skipped_tiers)
        case subtitle_format:
            yield from read_subtitles(path, subtitle_format, encoding)


def read_sentence_blocks(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Like `read_blocks`, but a timed or structured file gives its words alone, one cue a line."""
    if identify_format(path, encoding) == "plain":
        yield from read_blocks(path, encoding)
        return
    cues = read_cues(path, encoding)
    while block := "".join(f"{cue.text}\n" for cue in islice(cues, CUES_PER_BLOCK)):
        yield block

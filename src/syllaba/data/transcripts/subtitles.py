"""SRT, WebVTT and SubStation Alpha subtitles."""

import html
import re
from pathlib import Path

from syllaba.core.errors import SyllabaError, make_parse_error
from syllaba.core.textfile import clean_text, read_blocks
from syllaba.data.transcripts.cue import Cue, Label, merge_labels

TIMESTAMP = r"(?:\d+:)?\d{1,2}:\d{1,2}[.,]\d{1,3}"
TIMING_LINE = re.compile(rf"\s*{TIMESTAMP}\s*-->\s*{TIMESTAMP}")
INLINE_TIMESTAMP = re.compile(rf"<{TIMESTAMP}>")
VOICE_TAG = re.compile(r"<v(?:\.\S+)?\s+([^>]+)>")
# Ruby text repeats its base text as a pronunciation.
MARKUP = re.compile(r"<rt>.*?</rt>|</?[A-Za-z][^>]*>")


def read_subtitles(path: Path, subtitle_format: str, encoding: str) -> list[Cue]:
    """`subtitle_format` is pysubs2's name: srt, vtt, ass or ssa."""
    import pysubs2

    text = clean_text("".join(read_blocks(path, encoding)))
    timing_count = _count_timing_lines(path, text) if subtitle_format in ("srt", "vtt") else None
    source = _extract_vtt_cues(text) if subtitle_format == "vtt" else text
    try:
        events = pysubs2.SSAFile.from_string(source, subtitle_format, keep_unknown_html_tags=True)
    except (pysubs2.exceptions.Pysubs2Error, ValueError) as error:
        raise SyllabaError(f"{path}: invalid {subtitle_format} subtitles: {error}") from None
    is_empty = not text.strip() or text.lstrip().startswith("WEBVTT")
    if timing_count not in (None, len(events)) or not (events or is_empty):
        raise SyllabaError(f"{path}: expected {subtitle_format} cues, each with its timing line")
    # Automatic captions with word timestamps scroll: each cue repeats the previous cue's last line.
    is_scrolling, previous_line = bool(INLINE_TIMESTAMP.search(text)), ""
    speaker_labels: dict[str, list[Label]] = {}
    for event in events.get_text_events():
        voices = set(VOICE_TAG.findall(event.plaintext))
        lines = html.unescape(MARKUP.sub("", event.plaintext)).strip().split("\n")
        new_lines = lines[1:] if is_scrolling and lines[0] == previous_line else lines
        previous_line = lines[-1]
        label = Label(event.start / 1000, event.end / 1000, " ".join(" ".join(new_lines).split()))
        speaker = voices.pop().strip() if len(voices) == 1 else event.name
        speaker_labels.setdefault(speaker, []).append(label)
    cues = [cue for name, labels in speaker_labels.items() for cue in merge_labels(labels, name)]
    return sorted(cues, key=lambda cue: cue.start or 0)


def _count_timing_lines(path: Path, text: str) -> int:
    """pysubs2 would append a malformed timing line to the previous cue's text."""
    count = 0
    for line_number, line in enumerate(text.split("\n"), 1):
        if TIMING_LINE.match(line):
            count += 1
        elif re.match(r"\s*\d+:\d.*(->|[–—]>|\d:\d\d[.,]\d)", line):
            raise make_parse_error(
                path, line_number, "expected times like 00:00:01,000 --> 00:00:02,500"
            )
    return count


def _extract_vtt_cues(text: str) -> str:
    """Drop cue ids, NOTE and STYLE blocks and word timestamps, which pysubs2 reads as text."""
    lines: list[str] = []
    is_in_cue = False
    for line in text.split("\n"):
        if timing := TIMING_LINE.match(line):
            lines += ["", "0", timing[0]]
            is_in_cue = True
        elif is_in_cue and line.strip():
            lines.append(INLINE_TIMESTAMP.sub("", line).strip())
        # The first line of an automatic caption may be a single space.
        elif not (line and lines and TIMING_LINE.match(lines[-1])):
            is_in_cue = False
    return "\n".join([*lines, "", "0"] if lines else [])

"""Output formats for transcripts and alignments: text, CTM, JSON, SubRip and Praat's TextGrid."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

from syllaba.inference.results import Interval, Passage, Transcript, Word
from syllaba.languages.base import Language
from syllaba.pipeline.step import move_to_backup

SUFFIXES = {"text": ".txt", "ctm": ".ctm", "json": ".json", "srt": ".srt", "textgrid": ".TextGrid"}
# Their timestamps refer to a recording, and not to an utterance in it.
RECORDING_FORMATS = ("ctm", "srt")
DEFAULT_CTM_CHANNEL = "1"
# A subtitle cue's limits. A Hangul or Han character is two columns wide.
MAX_CUE_SECONDS, MAX_CUE_GAP_SECONDS, MAX_CUE_COLUMNS = 6, 0.5, 42
IntervalT = TypeVar("IntervalT", bound=Interval)


def _shift_interval(interval: IntervalT, offset: float) -> IntervalT:
    start, end = (round(time + offset, 2) for time in (interval.start, interval.end))
    return replace(interval, start=start, end=end)


def merge_by_recording(
    transcripts: Iterable[Transcript], language: Language
) -> Iterator[Transcript]:
    """Replace a data dir's utterances by one transcript per recording, in recording time."""
    passages_by_recording: dict[str, list[Passage]] = defaultdict(list)
    for transcript in transcripts:
        if transcript.recording is None:
            yield transcript
            continue
        passages_by_recording[transcript.recording] += (
            replace(
                _shift_interval(passage, transcript.offset),
                words=[_shift_interval(word, transcript.offset) for word in passage.words],
            )
            for passage in transcript.passages
        )
    for recording, passages in sorted(passages_by_recording.items()):
        passages.sort(key=lambda passage: passage.start)
        duration = max((passage.end for passage in passages), default=0)
        yield Transcript(
            recording, duration, language.join_words(p.text for p in passages), passages
        )


def _split_channels(transcript: Transcript) -> dict[str, list[Passage]]:
    """Group passages by the suffix for their names: `-A`, `-B`, or none for a single channel."""
    channels = sorted({passage.channel or "" for passage in transcript.passages})
    if len(channels) < 2:
        return {"": transcript.passages}
    return {f"-{c}": [p for p in transcript.passages if (p.channel or "") == c] for c in channels}


def _label_passages(transcript: Transcript) -> Iterator[tuple[str, Passage]]:
    """Yield each passage with the prefix for its text, such as `A: `."""
    has_channels = len(_split_channels(transcript)) > 1
    return ((f"{p.channel}: " if has_channels else "", p) for p in transcript.passages)


def format_ctm(name: str, intervals: Iterable[Interval]) -> Iterator[str]:
    """Sorted by channel and then by time, as sclite requires."""

    def get_channel(interval: Interval) -> str:
        return (interval.channel if isinstance(interval, Word) else None) or DEFAULT_CTM_CHANNEL

    for interval in sorted(intervals, key=lambda entry: (get_channel(entry), entry.start)):
        times = f"{interval.start:.2f} {interval.end - interval.start:.2f}"
        confidence = f" {interval.confidence:.2f}" if isinstance(interval, Word) else ""
        yield f"{name} {get_channel(interval)} {times} {interval.text}{confidence}"


def _drop_unset_fields(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: value for key, value in fields if value is not None}


def _format_json(transcript: Transcript) -> str:
    content = asdict(transcript, dict_factory=_drop_unset_fields)
    if transcript.recording is None:
        del content["offset"]
    if not transcript.warnings:
        del content["warnings"]
    words = [word for passage in content["passages"] for word in passage.pop("words")]
    return json.dumps({**content, "words": words}, ensure_ascii=False)


def _count_columns(text: str) -> int:
    spacing = (character for character in text if unicodedata.category(character) != "Mn")
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in spacing)


def _split_cues(label: str, words: Sequence[Word], language: Language) -> Iterator[Interval]:
    def make_cue(cue_words: Sequence[Word]) -> Interval:
        text = label + language.join_words(word.text for word in cue_words)
        return Interval(text, cue_words[0].start, cue_words[-1].end)

    first = 0
    for index in range(1, len(words)):
        extended = make_cue(words[first : index + 1])
        if (
            words[index].start - words[index - 1].end >= MAX_CUE_GAP_SECONDS
            or extended.end - extended.start > MAX_CUE_SECONDS
            or _count_columns(extended.text) > MAX_CUE_COLUMNS
        ):
            yield make_cue(words[first:index])
            first = index
    if words:
        yield make_cue(words[first:])


def _format_srt_timestamp(time: float) -> str:
    seconds, milliseconds = divmod(round(1000 * time), 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02},{milliseconds:03}"


def format_srt(transcript: Transcript, language: Language) -> Iterator[str]:
    cues = (
        cue
        for label, passage in _label_passages(transcript)
        for cue in _split_cues(label, passage.words, language)
    )
    for cue_number, cue in enumerate(sorted(cues, key=lambda cue: cue.start), 1):
        times = f"{_format_srt_timestamp(cue.start)} --> {_format_srt_timestamp(cue.end)}"
        yield from (str(cue_number), times, cue.text, "")


def _fill_gaps(intervals: Iterable[Interval], duration: float) -> Iterator[Interval]:
    """Praat requires a tier to cover the whole duration, with no zero-length interval."""
    position = 0.0
    for interval in intervals:
        if interval.end > interval.start:
            if interval.start > position:
                yield Interval("", position, interval.start)
            yield interval
            position = interval.end
    if duration > position:
        yield Interval("", position, duration)


def format_textgrid(tiers: Mapping[str, Iterable[Interval]], duration: float) -> Iterator[str]:
    yield from ('File type = "ooTextFile"', 'Object class = "TextGrid"', "")
    yield from ("xmin = 0", f"xmax = {duration}", "tiers? <exists>", f"size = {len(tiers)}")
    yield "item []:"
    for tier_number, (name, intervals) in enumerate(tiers.items(), 1):
        filled = list(_fill_gaps(intervals, duration))
        yield f"    item [{tier_number}]:"
        header = ['class = "IntervalTier"', f'name = "{name}"', "xmin = 0", f"xmax = {duration}"]
        yield from (f"        {line}" for line in (*header, f"intervals: size = {len(filled)}"))
        for interval_number, interval in enumerate(filled, 1):
            yield f"        intervals [{interval_number}]:"
            quoted = interval.text.replace('"', '""')
            fields = f"xmin = {interval.start}", f"xmax = {interval.end}", f'text = "{quoted}"'
            yield from (f"            {line}" for line in fields)


def _build_tiers(transcript: Transcript) -> dict[str, Sequence[Interval]]:
    tiers: dict[str, Sequence[Interval]] = {}
    for suffix, passages in _split_channels(transcript).items():
        words = [word for passage in passages for word in passage.words]
        tiers[f"passages{suffix}"], tiers[f"words{suffix}"] = passages, words
        tiers[f"confidence{suffix}"] = [
            Interval(f"{w.confidence:.2f}", w.start, w.end) for w in words
        ]
    return tiers


def format_transcript(
    transcript: Transcript, output_format: str, language: Language
) -> Iterable[str]:
    """Return the lines of a file that holds only `transcript`."""
    if output_format == "ctm":
        return format_ctm(transcript.name, transcript.words)
    if output_format == "json":
        return [_format_json(transcript)]
    if output_format == "srt":
        return format_srt(transcript, language)
    if output_format == "textgrid":
        return format_textgrid(_build_tiers(transcript), transcript.duration)
    return [label + passage.text for label, passage in _label_passages(transcript)] or [""]


def format_transcripts(
    transcripts: Iterable[Transcript], output_format: str, language: Language
) -> Iterator[str]:
    """Yield the lines of one file for all `transcripts`: a JSON array, a CTM or Kaldi's `text`."""
    if output_format == "json":
        yield "[" + ",\n".join(map(_format_json, transcripts)) + "]"
        return
    for transcript in transcripts:
        if output_format == "ctm":
            yield from format_ctm(transcript.name, transcript.words)
            continue
        for suffix, passages in _split_channels(transcript).items():
            text = language.join_words(passage.text for passage in passages)
            yield f"{transcript.name}{suffix} {text}".rstrip()


def write_transcript(
    transcript: Transcript, output_format: str, language: Language, output_dir: Path
) -> None:
    """Write below `output_dir`, whatever the name. An existing file that differs is backed up."""
    parts = ["__" if part == ".." else part for part in transcript.name.split("/") if part]
    path = output_dir / ("/".join(parts) + SUFFIXES[output_format])
    lines = format_transcript(transcript, output_format, language)
    content = "".join(f"{line}\n" for line in lines).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and path.read_bytes() != content:
        move_to_backup(path)
    path.write_bytes(content)

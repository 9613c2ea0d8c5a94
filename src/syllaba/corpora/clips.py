"""Conversion of a layout's clips to data dirs: ids, segments and channels."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from syllaba.core.errors import ErrorCollector
from syllaba.core.textfile import split_tokens
from syllaba.corpora import Clip
from syllaba.data.audio import UnusableAudio, get_duration
from syllaba.data.datadir import CHANNEL_TABLE, DataDir, RecordingSegment, Table

# wav.scp would truncate such a path, or interpret it as a command.
INVALID_SCP_PATH = re.compile(r"[\r\n]|[\s|]$")
UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def _make_id(text: str) -> str:
    return "_".join(split_tokens(text)) or "_"


def _format_location(clip: Clip) -> str:
    return f"{clip.location}: " if clip.location else ""


def _check_audio_path(audio: Path) -> str | None:
    """Return the reason why wav.scp cannot name `audio`, if there is one."""
    if not os.path.isfile(audio):
        return "does not exist"
    if UNDECODED_BYTE.search(str(audio)):
        return "has a name that is not UTF-8; rename it"
    if INVALID_SCP_PATH.search(str(audio)):
        return "has a line break in its name, or ends in a space or |; rename it"
    return None


def _make_recording_id(clip: Clip) -> str:
    return _make_id(clip.name) + (f"-{clip.channel}" if clip.channel else "")


def _make_utterance_id(clip: Clip) -> str:
    times = (f"-{round(time * 1000):08d}" for time in (clip.start, clip.end) if time is not None)
    return _make_recording_id(clip) + "".join(times)


def _assign_utterance_ids(
    clips: Sequence[Clip], errors: ErrorCollector
) -> Iterator[tuple[str, Clip]]:
    """Use the corpus's own ids if they are unique, and otherwise the audio's name and times."""
    clips_by_id: dict[str, list[Clip]] = defaultdict(list)
    for clip in clips:
        if reason := _check_audio_path(clip.audio):
            errors.messages.append(f"{_format_location(clip)}the audio file {clip.audio} {reason}")
            continue
        utterance = _make_utterance_id(clip)
        # Two speakers may talk at the same time in one recording.
        if duplicates := [
            other
            for other in clips_by_id[utterance]
            if other.speaker == clip.speaker or (other.audio == clip.audio and clip.start is None)
        ]:
            earlier = duplicates[0].location or duplicates[0].audio
            message = f"{clip.audio} repeats the utterance {utterance} of {earlier}"
            errors.messages.append(_format_location(clip) + message)
        else:
            clips_by_id[utterance].append(clip)
    has_own_ids = len({_make_id(clip.utterance_id) for clip in clips} - {"_"}) == len(clips)
    needs_prefix = any(len(group) > 1 for group in clips_by_id.values())
    for utterance, group in clips_by_id.items():
        for clip in group:
            prefix = f"{_make_id(clip.speaker)}-" if needs_prefix and clip.speaker else ""
            yield _make_id(clip.utterance_id) if has_own_ids else prefix + utterance, clip


def _format_segment(
    clip: Clip, recording: str, duration: float | None, errors: ErrorCollector
) -> str:
    span = RecordingSegment(recording, round(clip.start or 0.0, 6), clip.end and round(clip.end, 6))
    if duration is None:
        return f"{recording} {span.start} {span.end or -1}"
    if clip.start is not None and (
        span.start >= duration or (span.end or 0) > duration + clip.max_overshoot
    ):
        errors.messages.append(
            f"{_format_location(clip)}the segment from {span.start} s to "
            f"{span.end or duration} s lies outside {clip.audio}, which lasts {duration:.2f} s"
        )
    if span.end is None or span.end > duration:
        return span.format_to_end(duration)
    return f"{recording} {span.start} {span.end}"


def build_data_dirs(
    clips: Sequence[Clip], errors: ErrorCollector
) -> tuple[dict[str, DataDir], Table]:
    """Return a data dir for each `Clip.subset`, and each utterance's `Clip.group`."""

    @cache
    def probe_duration(audio: Path) -> float | None:
        with suppress(UnusableAudio):
            return get_duration(str(audio))
        return None  # Feature extraction reports and skips unusable audio.

    sets: dict[str, dict[str, Table]] = defaultdict(lambda: defaultdict(dict))
    groups: Table = {}
    recording_paths: dict[str, Path] = {}
    is_segmented = any(clip.start is not None for clip in clips)
    for utterance, clip in _assign_utterance_ids(clips, errors):
        recording = _make_recording_id(clip) if is_segmented else utterance
        if recording_paths.setdefault(recording, clip.audio) != clip.audio or utterance in groups:
            errors.messages.append(f"the id {recording} is not unique; rename {clip.audio}")
        tables, groups[utterance] = sets[clip.subset], clip.group
        tables["utt2spk"][utterance] = _make_id(clip.speaker) if clip.speaker else recording
        tables["text"][utterance] = clip.text
        tables["wav.scp"][recording] = str(clip.audio)
        if is_segmented:
            duration = probe_duration(clip.audio)
            tables["segments"][utterance] = _format_segment(clip, recording, duration, errors)
        if clip.channel:
            tables[CHANNEL_TABLE][recording] = f"{_make_id(clip.name)} {clip.channel}"
    return {name: DataDir(dict(tables)) for name, tables in sets.items()}, groups

"""From the files, directories and data dirs that the user names to batches of recordings."""

import logging
import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from syllaba.core.audio_suffixes import AUDIO_SUFFIXES
from syllaba.core.errors import SyllabaError, format_truncated_list, make_parse_error
from syllaba.core.textfile import clean_text
from syllaba.data import split_archive_offset
from syllaba.data.audio import get_duration
from syllaba.data.datadir import (
    CHANNEL_TABLE,
    RecordingSegment,
    list_audio_search_directories,
    locate_file,
    read_rows,
    read_table,
)
from syllaba.inference.results import Failure
from syllaba.pipeline.manifest import list_files_recursively

# Short clips are batched, so that worker processes share them. This changes no result.
MAX_BATCHED_SECONDS = 40
CLIPS_PER_BATCH = 100
# A data dir is split into batches of about this duration, which bounds memory.
BATCH_SECONDS = 3600
# Assumed for a wav.scp command, which would have to be run to be measured.
COMMAND_SECONDS = 5


class InputUtterance(NamedTuple):
    """What gets one transcript: a file, or an utterance of a data dir."""

    name: str
    speaker: str
    span: RecordingSegment


class Recording(NamedTuple):
    # As in wav.scp.
    entry: str
    utterances: list[InputUtterance]
    # The first two fields of a CTM line, if the data dir has segments or reco2file_and_channel.
    file_id: str | None = None
    channel: str | None = None


Batch = list[Recording]


def is_data_dir(path: Path) -> bool:
    return (path / "wav.scp").is_file()


def make_wav_scp_entry(path: Path) -> str:
    """Return the wav.scp entry for an audio file."""
    entry = str(path.absolute())
    if not path.is_file():
        raise SyllabaError("not a file" if path.exists() else "no such file or directory")
    if entry.endswith("|"):
        raise SyllabaError("a name that ends in | means a command to Kaldi; rename the file")
    return entry


def make_utterance_id(path: Path | str) -> str:
    """Return an utterance id for Kaldi's and NIST's formats, whose delimiter is white space."""
    return "_".join(clean_text(os.fsencode(path).decode(errors="replace")).split())


def _read_segments(path: Path, recording_ids: set[str]) -> dict[str, RecordingSegment]:
    spans = {}
    for line_number, utterance_id, value in read_rows(path):
        try:
            span = RecordingSegment.parse(value)
            if (
                not 0 <= span.start < (math.inf if span.end is None else span.end)
                or span.end == math.inf
            ):
                raise ValueError
        except ValueError:
            message = "expected an utterance id, a recording id, a start and a later end in seconds"
            raise make_parse_error(path, line_number, message) from None
        if utterance_id in spans:
            raise make_parse_error(path, line_number, f"duplicate utterance id {utterance_id}")
        if span.recording not in recording_ids:
            raise make_parse_error(
                path, line_number, f"wav.scp lacks the recording {span.recording}"
            )
        spans[utterance_id] = span
    return spans


def _read_channel_table(path: Path, recording_ids: set[str]) -> dict[str, list[str]]:
    """Return each recording's file id and channel label."""
    for line_number, _, value in read_rows(path):
        if len(value.split()) != 2:
            raise make_parse_error(
                path, line_number, "expected a recording id, a file id and a channel"
            )
    table = read_table(path)
    if missing := recording_ids - table.keys():
        raise SyllabaError(f"{path} lacks the recording {min(missing)}")
    return {recording_id: value.split() for recording_id, value in table.items()}


def _read_data_dir(data_dir: Path) -> Batch:
    """Only wav.scp is required. An utterance that utt2spk lacks is its own speaker."""
    entries, search_directories = (
        read_table(data_dir / "wav.scp"),
        list_audio_search_directories(data_dir),
    )
    speakers = read_table(data_dir / "utt2spk") if (data_dir / "utt2spk").exists() else {}
    spans, origins = {name: RecordingSegment(name) for name in entries}, {}
    if (data_dir / "segments").exists():
        spans = _read_segments(data_dir / "segments", set(entries))
        origins = {recording_id: [recording_id] for recording_id in entries}
    utterances = defaultdict(list)
    for name, span in sorted(spans.items()):
        utterances[span.recording].append(InputUtterance(name, speakers.get(name) or name, span))
    if not utterances:
        raise SyllabaError("the data dir holds no utterance")
    if (data_dir / CHANNEL_TABLE).exists():
        origins = _read_channel_table(data_dir / CHANNEL_TABLE, set(utterances))
    batch = []
    for recording_id, items in utterances.items():
        path, offset = split_archive_offset(entries[recording_id])
        entry = (locate_file(path, search_directories) or path) + offset
        batch.append(Recording(entry, items, *origins.get(recording_id, ())))
    return batch


def _estimate_duration(entry: str, span: RecordingSegment) -> float:
    if span.end is not None:
        return span.end - span.start
    try:
        return COMMAND_SECONDS if entry.endswith("|") else get_duration(entry, BATCH_SECONDS)
    except SyllabaError:
        return 0


def _split_data_dir(recordings: Batch) -> Iterator[Batch]:
    """Split into ranges of the sorted utterance ids, with no speaker or recording in two."""
    utterances = sorted(
        (utterance, index)
        for index, entry in enumerate(recordings)
        for utterance in entry.utterances
    )
    last_by_speaker = {utterance.speaker: utterance.name for utterance, _ in utterances}
    batch: dict[int, Recording] = {}
    seconds, last_required_id = 0.0, ""
    for utterance, index in utterances:
        if seconds >= BATCH_SECONDS and utterance.name > last_required_id:
            yield list(batch.values())
            batch, seconds = {}, 0
        recording = batch[index] = recordings[index]
        last_ids = last_by_speaker[utterance.speaker], recording.utterances[-1].name
        last_required_id = max(last_required_id, *last_ids)
        if seconds < BATCH_SECONDS:
            seconds += _estimate_duration(recording.entry, utterance.span)
    yield list(batch.values())


def _find_audio_files(path: Path) -> dict[Path, Path]:
    """Map each audio file to the part of its path from which its utterance id is made."""
    if not path.is_dir():
        return {path: Path(path.name)}
    all_names = set(list_files_recursively(path))
    names = sorted(name for name in all_names if name.lower().endswith(AUDIO_SUFFIXES))
    if not names:
        raise SyllabaError(f"holds no wav.scp, and no audio file ({' '.join(AUDIO_SUFFIXES)})")
    skipped = Counter(Path(name).suffix or "no suffix" for name in all_names.difference(names))
    if skipped:
        counts = format_truncated_list(
            [f"{suffix}: {count}" for suffix, count in sorted(skipped.items())]
        )
        message = "%s: skipped %d of %d files, whose suffixes are not audio or video (%s)"
        logging.getLogger(__name__).warning(message, path, skipped.total(), len(all_names), counts)
    return {path / name: Path(name) for name in names}


def _assign_utterance_ids(files: dict[Path, Path]) -> dict[Path, str]:
    """An id is the file name without its suffix. Where ids collide, they take more of the path."""
    ids = {path: make_utterance_id(relative.with_suffix("")) for path, relative in files.items()}
    for longer_paths in (files, {path: path for path in files}):
        counts = Counter(ids.values())
        ids |= {
            path: make_utterance_id(longer_paths[path]) for path in files if counts[ids[path]] > 1
        }
    counts, seen_counts = Counter(ids.values()), Counter[str]()
    for path, name in ids.items():
        seen_counts[name] += 1
        ids[path] = f"{name}#{seen_counts[name]}" if counts[name] > 1 else name
    return ids


def _is_short_clip(entry: str) -> bool:
    try:
        return get_duration(entry, MAX_BATCHED_SECONDS) <= MAX_BATCHED_SECONDS
    except SyllabaError:
        return False


def _group_clips(recordings: Sequence[Recording]) -> Iterator[Batch]:
    """A long file is a batch of its own, which bounds latency and memory."""
    batch: Batch = []
    for recording in recordings:
        is_clip = _is_short_clip(recording.entry)
        if batch and (not is_clip or len(batch) == CLIPS_PER_BATCH):
            yield batch
            batch = []
        if is_clip:
            batch.append(recording)
        else:
            yield [recording]
    if batch:
        yield batch


def build_batches(inputs: Sequence[Path], *, one_speaker: bool) -> Iterator[Batch | Failure]:
    """A batch holds all of its speakers' audio. Data dirs come first, then files in their order."""
    files: dict[Path, Path] = {}
    for path in dict.fromkeys(inputs):
        try:
            if is_data_dir(path):
                yield from _split_data_dir(_read_data_dir(path))
            else:
                files |= _find_audio_files(path)
        except (SyllabaError, OSError) as error:
            yield Failure(str(path), str(error))
    recordings = []
    for path, name in _assign_utterance_ids(files).items():
        try:
            utterance = InputUtterance(name, "" if one_speaker else name, RecordingSegment(name))
            recordings.append(Recording(make_wav_scp_entry(path), [utterance]))
        except SyllabaError as error:
            yield Failure(str(path), str(error))
    if recordings:
        yield from [recordings] if one_speaker or len(recordings) == 1 else _group_clips(recordings)

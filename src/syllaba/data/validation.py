"""Validation of a data dir, with all errors reported together, and removal of invalid entries."""

import math
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from syllaba.core.errors import ErrorCollector, MultipleErrors, SyllabaError, format_truncated_list
from syllaba.core.provenance import find_utf8_record, record_utf8_rewrite
from syllaba.data.audio import UnusableAudio, get_duration
from syllaba.data.datadir import (
    CHANNEL_TABLE,
    TABLE_NAMES,
    DataDir,
    RecordingSegment,
    Row,
    get_key_type,
    list_audio_search_directories,
    list_table_files,
    locate_file,
    read_rows,
)
from syllaba.pipeline.step import move_to_backup

# Kaldi lets a segment overshoot its recording by this many seconds.
MAX_OVERSHOOT_SECONDS = 0.5
MAX_UNUSABLE_FRACTION = 0.5
REMEDY = "Correct them, or run utils/fix_data_dir.py to remove the utterances."


def is_outside_recording(span: RecordingSegment, seconds: float) -> bool:
    return span.start >= seconds or (span.end or 0) > seconds + MAX_OVERSHOOT_SECONDS


@dataclass(frozen=True)
class ValidationResult:
    errors: list[str]
    # The data dir without the utterances that the errors affect.
    valid_data: DataDir
    removed: list[str]

    def require_valid(self) -> DataDir:
        if self.errors:
            error_list = format_truncated_list(self.errors, "\n  ")
            raise SyllabaError(f"invalid data dir:\n  {error_list}\n{REMEDY}")
        return self.valid_data


class _Validator:
    def __init__(self, directory: Path, encoding: str) -> None:
        self.directory = directory
        self.errors: list[str] = []
        self.rows: dict[str, dict[str, Row | None]] = {}
        with ErrorCollector() as read_errors:
            for path in list_table_files(directory):
                with read_errors.collect_errors():
                    self.rows[path.name] = self._read_table(path, encoding)
        self.utterances = {
            key for name in self._list_tables("utterance") for key in self.rows[name]
        }

    def _list_tables(self, key_type: str) -> list[str]:
        return [name for name in self.rows if get_key_type(name) == key_type]

    def add_error(self, name: str, row: Row, message: str) -> None:
        self.errors.append(f"{self.directory / name}:{row.line_number}: {row.key} {message}")

    def _read_table(self, path: Path, encoding: str) -> dict[str, Row | None]:
        """A key maps to None if its row is invalid."""
        first: dict[str, Row] = {}
        rows: dict[str, Row | None] = {}
        for row in read_rows(path, encoding):
            earlier = first.setdefault(row.key, row)
            if earlier is not row:
                self.add_error(path.name, row, f"is a duplicate of line {earlier.line_number}")
                if earlier.value != row.value:
                    rows[row.key] = None
            elif message := _validate_value(path.name, row.value):
                self.add_error(path.name, row, message)
                rows[row.key] = None
            else:
                rows[row.key] = row
        return rows

    def check_audio(self, *, absolute_paths: bool) -> None:
        recordings, durations, directories = (
            self.rows["wav.scp"],
            {},
            list_audio_search_directories(self.directory),
        )
        for key, row in recordings.items():
            if row is None or row.value.endswith("|"):
                continue
            if not (path := locate_file(row.value, directories)):
                self.add_error("wav.scp", row, f"names {row.value}, which does not exist")
                recordings[key] = None
                continue
            if absolute_paths:
                recordings[key] = row._replace(value=path)
            if "segments" in self.rows:
                try:
                    durations[key] = get_duration(path)
                except UnusableAudio:
                    continue  # Feature extraction reports and skips it.
        segments = self.rows.get("segments", {})
        for key, row in segments.items():
            if row and (span := RecordingSegment.parse(row.value)).recording in durations:
                duration = durations[span.recording]
                if is_outside_recording(span, duration):
                    self.add_error(
                        "segments", row, f"lies outside its recording of {duration:.2f} s"
                    )
                    segments[key] = None
                elif span.end is None:
                    segments[key] = row._replace(value=span.format_to_end(duration))

    def is_complete(self, utterance: str) -> bool:
        """Check that each required table has a valid row for `utterance`."""
        rows = [(name, self.rows[name].get(utterance)) for name in self._list_tables("utterance")]
        valid_rows = {name: row for name, row in rows if row}
        speaker_row, segment_row = valid_rows.get("utt2spk"), valid_rows.get("segments")
        keys = {
            "utterance": utterance,
            "speaker": speaker_row.value if speaker_row else None,
            "recording": segment_row.value.split()[0] if segment_row else None,
        }
        if "segments" not in self.rows:
            keys["recording"] = utterance
        required_keys = {
            name: key
            for name in self.rows
            if (key := keys[get_key_type(name)]) is not None
            # The channel is optional, but an invalid one would select the wrong audio.
            and (name in TABLE_NAMES or name == "utt2spk" or self._has_channel_row(name, key))
        }
        missing = [name for name, key in required_keys.items() if key not in self.rows[name]]
        if missing and valid_rows:
            self.add_error(*next(iter(valid_rows.items())), f"has no entry in {', '.join(missing)}")
        return all(self.rows[name].get(key) for name, key in required_keys.items())

    def _has_channel_row(self, table_name: str, key: str) -> bool:
        return table_name == CHANNEL_TABLE and key in self.rows[table_name]

    def check_unused_recordings(self) -> Iterator[str]:
        if "segments" not in self.rows:
            for key, row in self.rows["wav.scp"].items():
                if row and key not in self.utterances:
                    self.add_error("wav.scp", row, "has no entry in utt2spk")
                    yield key


def _validate_value(table_name: str, value: str) -> str | None:
    if table_name == "segments":
        try:
            _, start, end = RecordingSegment.parse(value)
        except ValueError:
            return "should be followed by a recording, a start and an end in seconds"
        if not (0 <= start < math.inf and (end is None or start < end < math.inf)):
            return "has a negative start, or does not end after it starts"
    if table_name == CHANNEL_TABLE and not re.fullmatch(r"\S+ ([A-Za-z]|[1-9][0-9]?)", value):
        return "should be followed by a file id and a channel: A, B, ... or 1, 2, ..."
    if table_name == "utt2spk" and len(value.split()) != 1:
        return "should be followed by one speaker id, with no space in it"
    return "has no value" if not value and table_name != "text" else None


def validate_data_dir(
    directory: Path, encoding: str = "utf-8", *, absolute_paths: bool = True
) -> ValidationResult:
    names = {path.name for path in list_table_files(directory)}
    if missing := sorted({"wav.scp", "utt2spk"} - names):
        raise SyllabaError(f"{directory} is not a data dir: it has no {' and no '.join(missing)}")
    validator = _Validator(directory, encoding)
    validator.check_audio(absolute_paths=absolute_paths)
    valid_utterances = [
        name for name in sorted(validator.utterances) if validator.is_complete(name)
    ]
    removed = sorted(
        {*validator.check_unused_recordings(), *validator.utterances} - set(valid_utterances)
    )
    if not valid_utterances:
        raise MultipleErrors([f"{directory} holds no usable utterance", *validator.errors])
    tables = {
        name: {key: row.value for key, row in rows.items() if row}
        for name, rows in validator.rows.items()
    }
    return ValidationResult(
        validator.errors, DataDir(tables).select_utterances(valid_utterances), removed
    )


def fix_data_dir(directory: Path, encoding: str = "utf-8") -> ValidationResult:
    """Rewrite the tables sorted, as UTF-8. The original of each changed table goes to .backup."""
    result = validate_data_dir(directory, encoding, absolute_paths=False)
    staging_dir = directory / ".fixed.tmp"
    shutil.rmtree(staging_dir, ignore_errors=True)
    result.valid_data.write(staging_dir)
    for staged in sorted(staging_dir.iterdir()):
        target, content = directory / staged.name, staged.read_bytes()
        is_changed = target.exists() and target.read_bytes() != content
        if not content.isascii():
            is_transcoded = is_changed and encoding != "utf-8" and not find_utf8_record(target)
            record_utf8_rewrite(target, is_transcoded=is_transcoded)
        if is_changed:
            move_to_backup(target)
        staged.replace(target)
    staging_dir.rmdir()
    return result


def describe_partial_tables(data: DataDir) -> Iterator[str]:
    """Yield a message for each optional table that lacks entries. No utterance depends on them."""
    for name, table in data.tables.items():
        if missing := sorted(data.get_keys(get_key_type(name)) - table.keys()):
            keys = format_truncated_list(missing)
            yield f"{name} has no entry for {len(missing)} {get_key_type(name)}s: {keys}"

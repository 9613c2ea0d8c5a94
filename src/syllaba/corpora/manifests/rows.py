"""The columns of a manifest, and the reading of CSV, TSV and flat JSON lines into them."""

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from syllaba.core.csv_io import normalise_heading, read_csv_rows
from syllaba.core.errors import ErrorCollector
from syllaba.data.transcripts.json_lines import TEXT_KEYS, JsonObject

HEADINGS = {
    "path": (
        *("path", "audio_path", "audio_filepath", "file_path", "wav_filename"),
        *("file_name", "filename", "file", "audio", "wav", "wav_path", "audio_file"),
    ),
    "text": TEXT_KEYS,
    "speaker": ("speaker", "speaker_id", "speaker_name", "spk", "spk_id", "client_id"),
    "set": ("set", "split", "subset", "partition", "data_split", "split_name"),
    "channel": ("channel", "channel_selector"),
    "start": (
        *("start", "offset", "start_time", "begin", "begin_time", "onset"),
        *("start_s", "start_sec", "start_seconds"),
    ),
    "end": ("end", "end_time", "stop", "stop_time", "end_s", "end_sec", "end_seconds"),
    "duration": ("duration", "dur", "duration_s", "duration_sec", "duration_seconds"),
    "start_ms": ("start_ms", "offset_ms", "start_time_ms", "begin_ms"),
    "end_ms": ("end_ms", "end_time_ms"),
    "duration_ms": ("duration_ms",),
}
JSON_HEADINGS = {**HEADINGS, "id": ("key", "id", "utt_id", "utterance_id")}
REQUIRED_COLUMNS = ("path", "text")
TIME = re.compile(r"(\d+:){0,2}(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


class ManifestRow(NamedTuple):
    manifest: Path
    line_number: int
    # Keyed by the column names of JSON_HEADINGS.
    cells: dict[str, str]


def read_table_rows(
    path: Path, encoding: str, errors: ErrorCollector, unused_columns: set[str]
) -> Iterator[ManifestRow]:
    rows = read_csv_rows(path, HEADINGS, REQUIRED_COLUMNS, encoding, errors, unused_columns)
    return (ManifestRow(path, line_number, cells) for line_number, cells in rows)


def extract_json_cells(item: JsonObject, unused_columns: set[str]) -> dict[str, str]:
    """Map the keys of a NeMo, WeNet or Hugging Face object to columns."""
    fields = {normalise_heading(key): value for key, value in item.items() if value is not None}
    # Hugging Face's Audio feature is {"path": ..., "bytes": ...}.
    if isinstance(fields.get("audio"), dict):
        fields["audio"] = fields["audio"].get("path") or ""
    cells = {}
    for column, headings in JSON_HEADINGS.items():
        if keys := [key for key in headings if isinstance(fields.get(key), str | int | float)]:
            cells[column] = str(fields.pop(keys[0])).strip()
    unused_columns.update(fields)
    return cells


def _parse_seconds(cells: Mapping[str, str], column: str) -> float | None:
    if not (value := cells.get(column) or cells.get(f"{column}_ms")):
        return None
    if column == "end" and value in ("-1", "-1.0"):
        return None
    if not TIME.fullmatch(value):
        raise ValueError(f"{column} should be seconds or HH:MM:SS.mmm, not '{value}'")
    fields = reversed(value.replace(",", ".").split(":"))
    seconds = sum(float(field) * 60.0**power for power, field in enumerate(fields))
    if not math.isfinite(seconds):
        raise ValueError(f"{column} is out of range: {value}")
    return seconds if cells.get(column) else seconds / 1000


def parse_times(cells: Mapping[str, str]) -> tuple[float, float | None]:
    """Return the start and end in seconds. Raise ValueError if they are invalid."""
    if cells.get("start", cells.get("start_ms")) == "" and _parse_seconds(cells, "end"):
        raise ValueError("the row has an end but no start")
    start, end = _parse_seconds(cells, "start") or 0.0, _parse_seconds(cells, "end")
    # NeMo's duration of 0 means the rest of the file.
    if end is None and (duration := _parse_seconds(cells, "duration")):
        end = start + duration
    if end is not None and end <= start:
        raise ValueError(f"the end, {end} s, is not after the start, {start} s")
    return start, end

"""Finding the manifests in a directory, and reading each in its format."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from syllaba.core.audio_suffixes import AUDIO_SUFFIXES
from syllaba.core.errors import ErrorCollector, SyllabaError
from syllaba.core.textfile import read_lines
from syllaba.corpora.manifests.lhotse import is_lhotse_object, read_lhotse_rows
from syllaba.corpora.manifests.rows import (
    HEADINGS,
    REQUIRED_COLUMNS,
    ManifestRow,
    extract_json_cells,
    read_table_rows,
)
from syllaba.corpora.splits import classify_split
from syllaba.data.transcripts.json_lines import JSON_START, read_json_objects
from syllaba.data.transcripts.reader import get_format_suffix

TABLE_SUFFIXES = (".csv", ".tsv")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".list")
NESTED_MANIFEST_NAMES = ("metadata", "manifest", "data", "cuts", "supervisions")


def find_manifests(root: Path, encoding: str) -> list[Path]:
    """Return `root` if it is a file, or else the manifests at the shallowest level that has any."""
    if root.is_file():
        return [root]
    for depth in range(3):
        # Excel keeps a lock file, ~$NAME, beside an open table.
        paths = sorted(root.glob("[!.]*/" * depth + "[!.~]*"))
        audio = {path.with_suffix("") for path in paths if path.suffix.lower() in AUDIO_SUFFIXES}
        candidates = [
            path
            for path in paths
            if path.name.lower().removesuffix(".gz").endswith((*TABLE_SUFFIXES, *JSON_SUFFIXES))
            and (not depth or _has_manifest_name(path))
        ]
        # A table named after an audio file may be a by-product of transcribing it.
        if manifests := [
            path
            for path in candidates
            if _is_manifest(path, encoding)
            or (not depth and _is_table(path) and path.with_suffix("") not in audio)
        ]:
            return manifests
    return []


def _is_table(path: Path) -> bool:
    return get_format_suffix(path) in TABLE_SUFFIXES


def _has_manifest_name(path: Path) -> bool:
    stem = path.name.partition(".")[0].lower()
    return stem in NESTED_MANIFEST_NAMES or bool(classify_split(stem))


def _is_manifest(path: Path, encoding: str) -> bool:
    with suppress(SyllabaError, OSError):
        if _is_table(path):
            return any(read_table_rows(path, encoding, ErrorCollector(), set()))
        for _, item in read_json_objects(path, encoding):
            return is_lhotse_object(item) or "path" in extract_json_cells(item, set())
    return False


def read_manifest_rows(
    path: Path, encoding: str, errors: ErrorCollector, unused_columns: set[str]
) -> Iterator[ManifestRow]:
    """Yield the rows of one manifest, and add the names of ignored columns to `unused_columns`."""
    first_line = next((line for _, line in read_lines(path, encoding)), "")
    if not (JSON_START.match(first_line) or get_format_suffix(path).endswith(("json", "jsonl"))):
        yield from read_table_rows(path, encoding, errors, unused_columns)
        return
    for index, (line_number, item) in enumerate(read_json_objects(path, encoding)):
        if index == 0 and is_lhotse_object(item):
            yield from read_lhotse_rows(path, encoding, errors)
            return
        cells = extract_json_cells(item, unused_columns)
        if missing := [column for column in REQUIRED_COLUMNS if column not in cells]:
            errors.add_parse_error(
                path, line_number, f"expected a key of {', '.join(HEADINGS[missing[0]])}"
            )
        else:
            yield ManifestRow(path, line_number, cells)

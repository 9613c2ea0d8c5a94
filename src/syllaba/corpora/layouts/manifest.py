"""CSV, TSV or JSON-lines manifests, with one row per utterance."""

import string
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from syllaba.core.errors import ErrorCollector, SyllabaError, format_truncated_list
from syllaba.core.textfile import clean_text
from syllaba.corpora import Clip
from syllaba.corpora.layouts._directories import make_path_id, strip_common_prefix
from syllaba.corpora.manifests.discovery import find_manifests, read_manifest_rows
from syllaba.corpora.manifests.rows import ManifestRow, parse_times
from syllaba.corpora.skipped import report_skipped, report_unlisted_audio
from syllaba.corpora.splits import classify_split, get_directory_splits
from syllaba.data.datadir import list_audio_search_directories, locate_file

CHANNEL_NAMES = {"": "", "a": "A", "b": "B", "l": "A", "r": "B", "left": "A", "right": "B"}
SEGMENT_COLUMNS = ("start", "end", "start_ms", "end_ms")


def read_corpus(root: Path, encoding: str) -> Iterator[Clip]:
    manifest_splits = _select_manifests(root, encoding)
    unused_columns: set[str] = set()
    list_search_directories = cache(list_audio_search_directories)
    with ErrorCollector() as errors:
        rows, audio_paths = [], []
        for manifest in manifest_splits:
            with errors.collect_errors():
                for row in read_manifest_rows(manifest, encoding, errors, unused_columns):
                    cells, directory = row.cells, manifest.parent
                    if empty := [k for k in ("path", "speaker") if not clean_text(cells.get(k, k))]:
                        errors.add_parse_error(
                            manifest, row.line_number, f"the {empty[0]} is empty"
                        )
                        continue
                    located = locate_file(cells["path"], list_search_directories(directory))
                    audio_paths.append(Path(located or directory / cells["path"]))
                    rows.append(row)
        channels = _map_channels(rows, unused_columns)
        timed_manifests = {row.manifest for row in rows if any(map(row.cells.get, SEGMENT_COLUMNS))}
        paths = strip_common_prefix(audio_paths)
        has_split_column = any(row.cells.get("set") for row in rows)
        directory_splits = [""] * len(rows) if has_split_column else get_directory_splits(paths)
        for row, audio, path, split in zip(rows, audio_paths, paths, directory_splits, strict=True):
            cells = row.cells
            try:
                start, end = parse_times(cells) if row.manifest in timed_manifests else (None, None)
            except ValueError as error:
                errors.add_parse_error(row.manifest, row.line_number, str(error))
                continue
            yield Clip(
                make_path_id(path),
                cells.get("speaker", ""),
                audio,
                " ".join(cells["text"].splitlines()),
                clean_text(cells.get("set", "")) or manifest_splits[row.manifest] or split,
                location=f"{row.manifest}:{row.line_number}",
                start=start,
                end=end,
                channel=channels.get(cells.get("channel", "").lower(), ""),
                utterance_id=cells.get("id", ""),
            )
    report_skipped("columns", unused_columns)
    if root.is_dir():
        report_unlisted_audio(root, audio_paths)


def _select_manifests(root: Path, encoding: str) -> dict[Path, str]:
    """Map each manifest to the split in its name or directory. A single one has no split."""
    manifests = find_manifests(root, encoding)
    if len(manifests) == 1:
        return {manifests[0]: ""}
    splits = {}
    for path in manifests:
        relative_path = path.relative_to(root)
        names = (path.name.partition(".")[0], *reversed(relative_path.parent.parts))
        if split := next(filter(classify_split, names), None):
            splits[path] = split
    if not splits:
        listed = (
            format_truncated_list([str(path.relative_to(root)) for path in manifests]) or "none"
        )
        raise SyllabaError(
            f"{root} should hold one manifest, or one per split, not {listed}; name the file"
        )
    unassigned = (path.relative_to(root) for path in manifests if path not in splits)
    report_skipped("manifests that are not named after a split", unassigned)
    return splits


def _map_channels(rows: Sequence[ManifestRow], unused_columns: set[str]) -> dict[str, str]:
    """Map the values of the channel column to Kaldi's labels. Numbers start at 0 if 0 occurs."""
    values = {row.cells.get("channel", "").lower() for row in rows}
    first_number = 0 if "0" in values else 1
    numbered = {str(n): label for n, label in enumerate(string.ascii_uppercase, first_number)}
    labels = {**{label.lower(): label for label in numbered.values()}, **numbered, **CHANNEL_NAMES}
    if values <= labels.keys():
        return labels
    unused_columns.add("channel")  # It names something else, such as a broadcaster.
    return {}

"""Identification of Syllaba's own text output, which is UTF-8 whatever --encoding says.

Kaldi cannot read a byte order mark, so the encoding is recorded beside the file: in a step's
manifest, or in UTF8_RECORD for a file that was rewritten in place.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from syllaba.core.errors import SyllabaError

STEP_MANIFEST = ".step.json"
# {"files": {file name: digest of the content that was replaced, or "" if it was UTF-8 already}}
UTF8_RECORD = ".utf8.json"
# This step's output consists of the publisher's files.
DOWNLOAD_COMMAND = "download_corpus"


def _compute_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _read_file_list(record: Path) -> Mapping[str, str]:
    if not os.path.isfile(record):
        return {}
    status = record.stat()
    return _parse_file_list(record, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=8)
def _parse_file_list(record: Path, _version: tuple[int, ...]) -> Mapping[str, str]:
    """Cached, because a downloaded corpus has one manifest for all of its transcript files."""
    try:
        fields = json.loads(record.read_bytes())
        return {} if DOWNLOAD_COMMAND in fields.get("command", "") else dict(fields["files"])
    except (ValueError, TypeError, KeyError, AttributeError):
        raise SyllabaError(f"{record} is damaged; delete it") from None


def find_utf8_record(path: Path) -> Path | None:
    """Return the record that lists `path` as written by Syllaba, or None for a user's file."""
    path = path.resolve()
    replaced_digest = _read_file_list(record := path.parent / UTF8_RECORD).get(path.name)
    # The user's scripts may have generated the replaced content again.
    if replaced_digest is not None:
        return None if replaced_digest == _compute_digest(path) else record
    if _read_file_list(record := path.with_name(f".{path.name}{STEP_MANIFEST}")):
        return record
    for directory in path.parents:
        if str(path.relative_to(directory)) in _read_file_list(record := directory / STEP_MANIFEST):
            return record
    return None


def record_utf8_rewrite(path: Path, *, is_transcoded: bool) -> None:
    """Record that `path` is about to be replaced by UTF-8 text.

    `is_transcoded` says that its present content was read in another encoding.
    """
    record = path.parent / UTF8_RECORD
    files = dict(_read_file_list(record))
    files[path.name] = _compute_digest(path) if is_transcoded else files.get(path.name, "")
    staging_path = record.with_suffix(".tmp")
    staging_path.write_text(json.dumps({"files": files}, indent=1), encoding="utf-8")
    staging_path.replace(record)

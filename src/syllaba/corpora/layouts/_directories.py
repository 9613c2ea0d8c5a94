"""Path helpers for layouts: the corpus's root directory, and ids from relative paths."""

import os
from collections.abc import Sequence
from pathlib import Path

from syllaba.core.errors import SyllabaError, format_truncated_list

# Common Voice unpacks to RELEASE/LANGUAGE.
SEARCH_DEPTHS = ("", "*/", "*/*/")


def find_corpus_directory(root: Path, *patterns: str) -> Path:
    """Find the one directory, at most two levels below `root`, that matches any of `patterns`."""
    for depth in SEARCH_DEPTHS:
        directories = {
            path.parents[pattern.count("/")]
            for pattern in patterns
            for path in root.glob(depth + pattern)
        }
        if len(directories) > 1:
            names = format_truncated_list(sorted(map(str, directories)))
            raise SyllabaError(f"{root} holds several corpora; name one of {names}")
        if directories:
            return directories.pop()
    expected = " or ".join(patterns)
    raise SyllabaError(f"{root}: found no {expected}; name the unpacked corpus directory")


def strip_common_prefix(files: Sequence[Path]) -> list[Path]:
    """Make the absolute paths `files` relative to their deepest common directory."""
    paths = [Path(os.path.normpath(file)) for file in files]
    prefix = Path(os.path.commonpath([path.parent for path in paths] or [Path("/")]))
    return [Path(*path.parts[len(prefix.parts) :]) for path in paths]


def make_path_id(audio: Path) -> str:
    """Make an id from a relative path: kim/001.wav gives kim-001."""
    return "-".join([*audio.parent.parts, audio.stem])

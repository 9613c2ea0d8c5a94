"""The step manifest, .step.json: what an output was built from, so an unchanged step is skipped."""

import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from syllaba.core import audio_suffixes
from syllaba.core.digests import compute_digest, compute_file_digest
from syllaba.core.errors import SyllabaError

FORMAT = 2
MANIFEST_NAME = ".step.json"
LOG_NAME = "step.log"
AUDIO_SUFFIXES = audio_suffixes.AUDIO_SUFFIXES
# By format: a function that converts its fields to those of the next format.
MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {
    1: lambda fields: fields | {"version": 1},
}


def write_json_atomically(path: Path, value: object) -> None:
    staging_path = path.with_suffix(".new")
    staging_path.write_text(json.dumps(value), encoding="utf-8")
    staging_path.replace(path)


@dataclass
class StepManifest:
    command: str
    options: dict[str, Any]
    # By argument name: one digest of all its paths.
    inputs: dict[str, str]
    # By name relative to the output: the digest of each file that the step wrote.
    files: dict[str, str] = field(default_factory=dict)
    usage: dict[str, float] = field(default_factory=dict)
    # The number and title of the recipe stage that built the output; empty outside a recipe.
    stage: str = ""
    # False while the output's files are being replaced.
    whole: bool = False
    # The command's version, which is raised when the same inputs give another output.
    version: int = 1
    format: int = FORMAT

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """Return the manifest migrated to FORMAT, or None if `path` does not exist."""
        if not path.is_file():
            return None
        remedy = "delete it to rebuild the output"
        try:
            fields = json.loads(path.read_bytes())
            if fields["format"] > FORMAT:
                raise SyllabaError(
                    f"{path} has format {fields['format']}, from a newer Syllaba; this one reads "
                    f"formats up to {FORMAT}. Upgrade Syllaba, or {remedy}"
                )
            for stored_format in range(fields["format"], FORMAT):
                fields = MIGRATIONS[stored_format](fields)
            if unknown_fields := sorted(fields.keys() - cls.__annotations__):
                raise SyllabaError(f"{path} has the unknown field '{unknown_fields[0]}'; {remedy}")
            if missing_fields := sorted(cls.__annotations__ - fields.keys()):
                raise SyllabaError(f"{path} lacks the field '{missing_fields[0]}'; {remedy}")
            return cls(**fields | {"format": FORMAT})
        except (ValueError, TypeError, KeyError):
            raise SyllabaError(f"{path} is damaged; {remedy}") from None

    def write(self, path: Path) -> None:
        write_json_atomically(path, vars(self))


class DigestCache:
    """Digests of a step's inputs. A file is read again only if its inode, size or times changed.

    The cache is a separate file, since a corpus has many files and later steps read the manifest.
    """

    def __init__(self, manifest_path: Path) -> None:
        self._path = manifest_path.with_suffix(".digests")
        self._cached_digests: dict[str, str] = {}
        self._current_digests: dict[str, str] = {}
        with suppress(OSError, ValueError):
            self._cached_digests = json.loads(self._path.read_bytes())

    def save(self) -> None:
        # The cache only saves time, so a read-only directory is no error.
        if self._current_digests != self._cached_digests:
            with suppress(OSError):
                write_json_atomically(self._path, self._current_digests)

    def _digest_file(self, path: str | Path, status: os.stat_result) -> str:
        key = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if key not in self._current_digests:
            self._current_digests[key] = self._cached_digests.get(key) or compute_file_digest(path)
        return self._current_digests[key]

    def digest_input(self, path: str | Path) -> str:
        try:
            status = os.stat(path)
        except FileNotFoundError:
            raise SyllabaError(f"{path} does not exist") from None
        if stat.S_ISREG(status.st_mode):
            return self._digest_file(path, status)
        if not stat.S_ISDIR(status.st_mode):
            raise SyllabaError(f"{path} is a pipe or a device; save it to a file first")
        manifest = StepManifest.read(Path(path, MANIFEST_NAME))
        if manifest and not manifest.whole:
            raise SyllabaError(f"{path} is incomplete; rerun the step that builds it")
        listing = []
        for name in sorted(list_input_files(Path(path))):
            file_path = f"{path}/{name}"
            # Importers use only the names of audio files; the feature step digests their content.
            if name.lower().endswith(AUDIO_SUFFIXES):
                if not manifest or os.access(file_path, os.F_OK):
                    listing.append((name, ""))
            elif os.access(file_path, os.F_OK):
                status = os.stat(file_path)
                is_file = stat.S_ISREG(status.st_mode)
                listing.append((name, self._digest_file(file_path, status) if is_file else ""))
        return compute_digest(listing)


def list_input_files(directory: Path) -> Iterator[str]:
    """Yield the files that count when `directory` is an input.

    Of a step's output only the step's own files count: graphs and decodes nest in a model dir.
    """
    manifest = StepManifest.read(directory / MANIFEST_NAME)
    return iter(manifest.files) if manifest else list_files_recursively(directory)


def list_files_recursively(directory: Path) -> Iterator[str]:
    """Yield relative file names, except hidden files, step logs and nested steps' outputs."""
    root = os.path.join(directory, "")
    for parent, subdirectories, names in os.walk(root, followlinks=True):
        subdirectories[:] = [name for name in subdirectories if _should_descend(parent, name)]
        prefix = os.path.join(parent, "").removeprefix(root)
        if LOG_NAME in names and MANIFEST_NAME in names:
            names.remove(LOG_NAME)
        yield from (prefix + name for name in names if not name.startswith("."))


def _should_descend(parent: str, name: str) -> bool:
    directory = os.path.join(parent, name)
    if name.startswith(".") or os.access(f"{directory}/{MANIFEST_NAME}", os.F_OK):
        return False
    # A symlink to an ancestor is a cycle.
    return not (
        os.path.islink(directory)
        and Path(parent).resolve().is_relative_to(Path(directory).resolve())
    )

"""A run never changes its inputs: none may overlap an output, by path, symlink or hard link."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from syllaba.core.audio_suffixes import AUDIO_SUFFIXES
from syllaba.recipe.workdir import WorkDir

REMEDY = "give another --workdir, or move the input"


class RunOutputs:
    def __init__(self, conf: Mapping[str, str]) -> None:
        outputs = WorkDir(Path(conf["workdir"])).list_outputs(conf)
        self._outputs = {os.path.realpath(path): path for path in outputs}
        self._prefixes = tuple(f"{path}/" for path in self._outputs)
        # A corpus has many files in few directories.
        self._resolve_directory = cache(os.path.realpath)

    def find_overlap(self, path: str) -> str | None:
        """Describe how the input file or directory `path` overlaps an output, if it does."""
        if message := self.find_file_overlap(path):
            return message
        for resolved_path, output in self._outputs.items():
            if Path(resolved_path).is_relative_to(os.path.realpath(path)):
                return f"{path} contains {output}, which the run writes; {REMEDY}"
        for file_path in _walk_files([path]):
            if output_path := self._output_files.get(_get_inode(file_path, follow_symlinks=True)):
                return f"{file_path} is a link to {output_path}, which the run writes; {REMEDY}"
        return None

    def find_file_overlap(self, path: str) -> str | None:
        """Describe the output that holds `path`, or the target of the symlink `path`."""
        parent, name = os.path.split(os.path.abspath(path))
        locations = [os.path.join(self._resolve_directory(parent), name)]
        if os.path.islink(path):
            locations.append(os.path.realpath(path))
        for location in locations:
            if f"{location}/".startswith(self._prefixes):
                resolved_path = next(x for x in self._outputs if Path(location).is_relative_to(x))
                output = self._outputs[resolved_path]
                relation = "" if Path(path) == output else f" is in {output}, which"
                return f"{path}{relation} is an output of the run; {REMEDY}"
        return None

    @cached_property
    def _output_files(self) -> dict[tuple[int, int] | None, str]:
        # A symlink among the outputs is replaced, and its target stays as it is.
        paths = _walk_files(self._outputs)
        return {inode: path for path in paths if (inode := _get_inode(path, follow_symlinks=False))}


def _get_inode(path: str, *, follow_symlinks: bool) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(path, follow_symlinks=follow_symlinks)
        return status.st_dev, status.st_ino
    return None


def _walk_files(roots: Iterable[str]) -> Iterator[str]:
    """Yield the files in `roots`, through symlinks. Audio is left to steps/check_inputs.py."""
    visited_inodes = set()
    for root in roots:
        if os.path.isfile(root):
            yield root
        for parent, subdirectories, names in os.walk(root, followlinks=True):
            if (inode := _get_inode(parent, follow_symlinks=True)) in visited_inodes:
                subdirectories.clear()
                continue
            visited_inodes.add(inode)
            # A symlink to an ancestor leads outside the input.
            subdirectories[:] = [
                name
                for name in subdirectories
                if not name.startswith(".") and not _is_ancestor_link(parent, name)
            ]
            yield from (f"{parent}/{x}" for x in names if not x.lower().endswith(AUDIO_SUFFIXES))


def _is_ancestor_link(parent: str, name: str) -> bool:
    path = Path(parent, name)
    return path.is_symlink() and path.parent.resolve().is_relative_to(path.resolve())

"""A step's output and its staleness check. `atomic_output` builds it."""

import itertools
import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from syllaba.core.digests import compute_digest
from syllaba.core.errors import SyllabaError
from syllaba.pipeline.manifest import LOG_NAME, MANIFEST_NAME, DigestCache, StepManifest

Inputs = Mapping[str, Sequence[str | Path]]


@dataclass(frozen=True)
class Invocation:
    """A command with its parsed arguments."""

    command: str
    version: int
    options: Mapping[str, Any]
    # The declared default of each option, whatever a recipe's conf sets.
    defaults: Mapping[str, Any]
    inputs: Inputs
    # A shell command that repeats the invocation outside a recipe.
    command_line: str


class Step:
    """The work writes `draft`, a file or directory that replaces `output` on success.

    `scratch` is a directory for temporary files. `checkpoints()` gives one that outlives a killed
    run. A portable output is meant for other machines, so its log, which holds paths, is beside it.
    """

    def __init__(
        self, invocation: Invocation, output: Path, is_directory: bool, is_portable: bool = False
    ) -> None:
        self.invocation, self.is_directory = invocation, is_directory
        self.output = output = Path(os.path.abspath(output))
        if not output.name or (output.exists() and output.is_dir() != is_directory):
            expected = "directory" if is_directory else "file"
            raise SyllabaError(f"the output {output} must be a {expected}")
        self.input_paths = [path for paths in invocation.inputs.values() for path in paths]
        # The manifest's file names are relative to this directory.
        self.output_root = output if is_directory else output.parent
        self.manifest_path = self.output_root / (
            MANIFEST_NAME if is_directory else f".{output.name}{MANIFEST_NAME}"
        )
        self.log_path = output.with_name(f".{output.name}.{LOG_NAME}")
        if is_directory and not is_portable:
            self.log_path = output / LOG_NAME
        self.temporary_dir = output.with_name(f".{output.name}.tmp")
        self.scratch_dir = self.temporary_dir / "scratch"
        self.draft = self.temporary_dir / "draft" / output.name
        self.checkpoint_root = output.with_name(f".{output.name}.resume")
        self.old_manifest = StepManifest.read(self.manifest_path)
        options = _convert_to_json(invocation.options)
        self.new_manifest = StepManifest(
            invocation.command, options, {}, version=invocation.version
        )
        self.digest_cache = DigestCache(self.manifest_path)

    @property
    def is_user_made(self) -> bool:
        return self.old_manifest is None and self.output.exists()

    def find_rebuild_reason(self) -> str | None:
        """Return why the output is stale, or None if it is up to date."""
        old, new = self.old_manifest, self.new_manifest
        for role, paths in self.invocation.inputs.items():
            new.inputs[role] = compute_digest(list(map(self.digest_cache.digest_input, paths)))
        if old is None or not old.whole or old.command != new.command:
            return "not built yet"
        if old.version != new.version:
            return f"step version changed from {old.version} to {new.version}"
        # An option or input that a later release added counts as its default in an old manifest.
        old_options = _convert_to_json(self.invocation.defaults) | old.options
        for name, value in new.options.items():
            if old_options.get(name) != value:
                return f"{name} changed from {old_options.get(name)!r} to {value!r}"
        for role, paths in self.invocation.inputs.items():
            if old.inputs.get(role, compute_digest([])) != new.inputs[role]:
                return f"{paths[0] if len(paths) == 1 else role} changed"
        for name in old.files:
            if not os.access(f"{self.output_root}/{name}", os.F_OK):
                return f"{name} is missing"
        return None

    def get_checkpoint_dir(self) -> Path:
        """Return a directory that keeps the files of an unfinished run of the same invocation."""
        import shutil

        new = self.new_manifest
        key = compute_digest([new.command, new.version, new.options, new.inputs])
        directory = self.checkpoint_root / key
        if not directory.exists():
            shutil.rmtree(self.checkpoint_root, ignore_errors=True)
            directory.mkdir(parents=True)
        return directory


def _convert_to_json(values: Mapping[str, Any]) -> dict[str, Any]:
    return dict(json.loads(json.dumps(values, default=str)))


def move_to_backup(path: Path) -> Path:
    """Move a user's file into .backup/ beside it, never over an earlier backup."""
    directory = path.parent / ".backup"
    directory.mkdir(exist_ok=True)
    numbered_paths = (directory / f"{path.name}.{index}" for index in itertools.count(1))
    candidates = itertools.chain([directory / path.name], numbered_paths)
    backup = path.rename(next(name for name in candidates if not os.path.lexists(name)))
    print(f"  kept your {path.name} as {backup}", file=sys.stderr)
    return backup

"""A step never changes its inputs, whether it reaches them by name, symlink or hard link."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from syllaba.core.errors import SyllabaError
from syllaba.pipeline.manifest import MANIFEST_NAME, list_input_files
from syllaba.pipeline.step import Step

REMEDY = "name another output"


def check_output_location(step: Step) -> None:
    """Before the work: refuse an output that is an input, or would become part of one.

    A new directory inside an input is allowed, as with Kaldi's exp/tri3/graph: its manifest
    excludes it from that input.
    """
    output, output_exists = step.output.resolve(), step.output.exists()
    for path in step.input_paths:
        if output_exists and os.path.exists(path) and os.path.samefile(path, output):
            raise SyllabaError(f"{path} is both input and output; {REMEDY}")
        if not os.path.isdir(path) or not output.is_relative_to(directory := Path(path).resolve()):
            continue
        name = output.relative_to(directory)
        if step.is_directory or (directory / MANIFEST_NAME).exists():
            is_part = any(Path(file).is_relative_to(name) for file in list_input_files(directory))
        else:
            parents = (directory / parent for parent in name.parents)
            is_part = not any((parent / MANIFEST_NAME).exists() for parent in parents)
        if is_part:
            raise SyllabaError(f"the output {step.output} is inside the input {path}; {REMEDY}")


def check_replaced_files(step: Step, names: Iterable[str]) -> None:
    """Before publishing: refuse to replace, remove or add the files `names` in an input.

    An input may be inside the output, as exp/systems is for the report, if no name collides.
    """
    root = step.output_root.resolve()
    directories = (Path(path).resolve() for path in step.input_paths if os.path.isdir(path))
    nested_inputs = [path for path in directories if path != root and path.is_relative_to(root)]
    existing_targets = {}
    for target in (root / name for name in names):
        for directory in nested_inputs:
            if target.is_relative_to(directory):
                raise SyllabaError(f"{target} would be written in the input {directory}; {REMEDY}")
        with suppress(OSError):
            status = target.lstat()
            existing_targets[status.st_dev, status.st_ino] = target
    for path in _list_all_input_files(step) if existing_targets else ():
        with suppress(OSError):
            for status in (os.lstat(path), os.stat(path)):
                if replaced := existing_targets.get((status.st_dev, status.st_ino)):
                    raise SyllabaError(
                        f"writing {replaced} would replace the input {path}; {REMEDY}"
                    )


def _list_all_input_files(step: Step) -> Iterator[str | Path]:
    for path in step.input_paths:
        yield path
        if os.path.isdir(path):
            yield from (f"{path}/{name}" for name in list_input_files(Path(path)))

"""Wall time, CPU time and peak memory by stage, from the steps' manifests."""

import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd  # type: ignore[import-untyped, unused-ignore]

from syllaba.pipeline.manifest import MANIFEST_NAME, StepManifest
from syllaba.report.sections import Section

COLUMNS = {
    "steps": ("wall_seconds", "size"),
    "wall s": ("wall_seconds", "sum"),
    "CPU s": ("cpu_seconds", "sum"),
    "peak MB": ("peak_megabytes", "max"),
}
METHOD_NOTE = (
    "Each output counts as it was last built, in this run or an earlier one. Memory is the peak of "
    "the largest single process."
)


def _find_manifests(directory: Path) -> Iterator[Path]:
    for parent, subdirectories, files in os.walk(directory):
        subdirectories[:] = [name for name in subdirectories if not name.startswith(".")]
        yield from (Path(parent, name) for name in files if name.endswith(MANIFEST_NAME))


def _get_stage_sort_key(stage: str) -> tuple[float, str]:
    number = stage.partition(" ")[0]
    return int(number) if number.isdecimal() else math.inf, stage


def summarise_resource_usage(directories: Sequence[Path]) -> list[Section]:
    """A step that ran outside a recipe is listed under its command's name."""
    paths = (path for directory in directories for path in _find_manifests(directory))
    steps = pd.DataFrame(
        {"stage": manifest.stage or manifest.command, **manifest.usage}
        for manifest in map(StepManifest.read, paths)
        if manifest and manifest.whole and manifest.command != "report.py"
    )
    if steps.empty:
        return []
    stages = (
        steps.astype({"wall_seconds": float, "cpu_seconds": float}).groupby("stage").agg(**COLUMNS)
    )
    stages = stages.loc[sorted(stages.index, key=_get_stage_sort_key)].reset_index()
    table = [list(stages.columns), *stages.to_dict("split")["data"]]
    total = (
        f"In all, {steps.wall_seconds.sum():,.0f} s of wall time and "
        f"{steps.cpu_seconds.sum():,.0f} s of CPU time. {METHOD_NOTE}"
    )
    return [Section("Time and memory", [total], table, bar_column="CPU s")]

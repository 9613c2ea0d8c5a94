"""Choosing the system to pack, and finding the directories that it was built from.

Path formulas give the candidates, and the input digests in each step's manifest decide among them.
"""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from syllaba.core.digests import compute_digest
from syllaba.core.errors import SyllabaError, format_unknown_name
from syllaba.pipeline.manifest import MANIFEST_NAME, DigestCache, StepManifest
from syllaba.recipe.workdir import WorkDir, get_decode_dir, get_graph_dir


class UnpackableSystemError(SyllabaError):
    pass


@dataclass(frozen=True)
class SystemSources:
    # By argument name of steps/pack_model.py.
    directories: dict[str, Path | None]
    # The system whose `lexicon` and `overrides` keys made the units.
    units_system: str


def find_best_system(workdir: WorkDir) -> SystemSources:
    """Return the packable system with the fewest dev errors, in the report's scoring unit."""
    report = StepManifest.read(workdir.exp / MANIFEST_NAME)
    if report is None:
        raise SyllabaError(f"{workdir.exp} has no report to rank systems by; give --system")
    with (workdir.exp / "results.tsv").open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    dev_rows = [row for row in rows if (row["set"], row["unit"]) == ("dev", report.options["unit"])]
    reasons = []
    for row in sorted(dev_rows, key=lambda row: int(row["errors"])):
        try:
            return find_system(workdir, row["system"])
        except UnpackableSystemError as error:
            reasons.append(str(error))
    raise UnpackableSystemError("\n  ".join(["no system can be packed:", *reasons]))


def find_system(workdir: WorkDir, system: str) -> SystemSources:
    system_dir = workdir.get_system_dir(system)
    if not system_dir.is_dir():
        names = (path.name for path in system_dir.parent.glob("[!.]*/"))
        raise SyllabaError(format_unknown_name("system", system, names))
    model_dir, graph_system = _find_lattices(workdir, system_dir)
    if json.loads((system_dir / "system.json").read_bytes()).get("spells_sounds"):
        raise UnpackableSystemError(
            f"{system} has phonemic output (spells_sounds=true), so it cannot be packed"
        )
    graph_dir = get_graph_dir(model_dir, graph_system)
    decode_dir = get_decode_dir(model_dir, graph_system, "dev", is_rescored=False)
    lang_dir, lm_dir = (
        workdir.get_lang_dir(graph_system),
        workdir.get_local_dir(graph_system) / "lm",
    )
    _find_input(decode_dir, "model", [model_dir])
    _find_input(decode_dir, "graph", [graph_dir])
    _find_input(system_dir, "words", [lang_dir])
    units_dirs = [lm_dir.with_name("units"), *sorted(workdir.data.glob("local/*/units"))]
    units_dir = _find_input(lm_dir, "units", units_dirs)
    uses_channel = "channel" in _read_manifest(system_dir).inputs
    channel_dirs = (path.parent for path in sorted(workdir.exp.glob(f"channel*/{MANIFEST_NAME}")))
    directories = {
        "train": workdir.data / "train",
        "units": units_dir,
        "plain_lang": units_dir.with_name("lang"),
        "lms": lm_dir,
        "lang": lang_dir,
        "model": model_dir,
        "graph": graph_dir,
        "lattices": decode_dir,
        "channel": _find_input(system_dir, "channel", channel_dirs) if uses_channel else None,
        "report": workdir.exp if (workdir.exp / MANIFEST_NAME).exists() else None,
        "system": system_dir,
    }
    return SystemSources(directories, units_dir.parent.name)


def _find_lattices(workdir: WorkDir, system_dir: Path) -> tuple[Path, str]:
    """Return the model dir and the system whose rescored lattices `system_dir` was tuned on."""
    set_names = _read_manifest(system_dir).options.get("sets", "").split()
    # A system usually has lattices of its own, so try those first.
    for model_dir, system in sorted(_list_decodes(workdir), key=lambda x: x[1] != system_dir.name):
        paths = [get_decode_dir(model_dir, system, name, is_rescored=True) for name in set_names]
        if _was_built_from(system_dir, "lattices", paths):
            return model_dir, system
    raise UnpackableSystemError(
        f"{system_dir.name} was not tuned on the current lattices of one graph in {workdir.exp}"
    )


def _list_decodes(workdir: WorkDir) -> Iterator[tuple[Path, str]]:
    for graph_dir in sorted(workdir.exp.glob("*/graph_*/")):
        yield graph_dir.parent, graph_dir.name.removeprefix("graph_")


def _read_manifest(output: Path) -> StepManifest:
    if manifest := StepManifest.read(output / MANIFEST_NAME):
        return manifest
    raise UnpackableSystemError(f"{output} has no {MANIFEST_NAME}, so its inputs are unknown")


def _was_built_from(output: Path, role: str, paths: Sequence[Path]) -> bool:
    if not all(path.exists() for path in paths):
        return False
    cache = DigestCache(output / MANIFEST_NAME)
    digest = compute_digest([cache.digest_input(path) for path in paths])
    return _read_manifest(output).inputs.get(role) == digest


def _find_input(output: Path, role: str, candidates: Iterable[Path]) -> Path:
    for path in candidates:
        if _was_built_from(output, role, [path]):
            return path
    raise SyllabaError(f"{output} is stale: its input '{role}' has changed; rerun the recipe")

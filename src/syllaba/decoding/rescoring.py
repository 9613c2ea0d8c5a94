"""LM rescoring: replacing the costs of G.fst in a lattice with those of G.carpa."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

from _kalpy import fstext, lat, lm

from syllaba.core.errors import SyllabaError
from syllaba.decoding import DEFAULT_CONSTANTS, DecodingConstants
from syllaba.decoding.lattices import Lattice, LatticePart, join_lattice_parts, list_lattice_parts
from syllaba.kaldi.formats import read_objects
from syllaba.parallel.resource import WorkerResource
from syllaba.parallel.workers import Workers


class LmRescorer(WorkerResource):
    def __init__(self, lang_dir: Path, constants: DecodingConstants = DEFAULT_CONSTANTS) -> None:
        super().__init__(lang_dir, constants)
        if not (lang_dir / "G.carpa").exists():
            raise SyllabaError(f"{lang_dir} has no G.carpa; run utils/format_lm.py")
        self._lang_dir, self._constants = lang_dir, constants

    @cached_property
    def lms(self) -> tuple[Any, Any]:
        """The first-pass LM and the rescoring LM."""
        const_arpa = lm.ConstArpaLm()
        read_objects(self._lang_dir / "G.carpa", const_arpa)
        return fstext.VectorFst.Read(str(self._lang_dir.absolute() / "G.fst")), const_arpa

    def rescore_lattice(self, lattice: Lattice) -> Lattice:
        """Always returns a new object, since an archive's reader reuses the one that it gave."""
        options = lat.ComposeLatticePrunedOptions()
        options.lattice_compose_beam = self._constants.rescoring_beam
        scale = self._constants.rescoring_acoustic_scale
        result = lat.lm_rescore_carpa(lat.CompactLattice(lattice), *self.lms, options, 1.0, scale)
        return result if result.NumStates() else lat.CompactLattice(lattice)


def _rescore_part(rescorer: LmRescorer, scratch_dir: Path, task: tuple[int, LatticePart]) -> Path:
    index, part = task
    lattices = ((key, rescorer.rescore_lattice(lattice)) for key, lattice in part.read())
    return LatticePart.create(lattices, scratch_dir / f"rescored.{index}.gz").path


def rescore_decode_dir(
    lang_dir: Path, decode_dir: Path, output_dir: Path, scratch_dir: Path, workers: Workers
) -> None:
    task = partial(_rescore_part, LmRescorer(lang_dir), scratch_dir)
    parts = list(enumerate(list_lattice_parts(decode_dir)))
    join_lattice_parts(workers.map(task, parts, "rescoring"), output_dir)

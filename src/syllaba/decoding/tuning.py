"""Grid search of the LM weight (LMWT) and the word insertion penalty (WIP) on dev."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter

from syllaba.data.datadir import Table
from syllaba.decoding.best_path import LatticeScales, TokenTable, get_best_path
from syllaba.decoding.lattices import LatticePart, list_lattice_parts
from syllaba.decoding.mbr import MbrPostprocessor
from syllaba.decoding.postprocessing import SYSTEM_FILE, write_transcripts
from syllaba.parallel.workers import Workers, log_info
from syllaba.scoring.errors import Scorer, count_errors

LM_WEIGHTS = (8, 10, 12, 14, 16, 19, 23)
INSERTION_PENALTIES = (-2.0, -1.4, -0.9, -0.4, 0.0, 0.5, 1.0)
GRID = [LatticeScales(*pair) for pair in product(LM_WEIGHTS, INSERTION_PENALTIES)]


@dataclass(frozen=True)
class Tuner:
    lang_dir: Path
    scorer: Scorer

    def _count_grid_errors(
        self, table: TokenTable, references: Table, part: LatticePart
    ) -> list[int]:
        totals = np.zeros(len(GRID), int)
        for utterance_id, lattice in part.read():
            if utterance_id in references:
                reference = self.scorer.tokenize_reference(references[utterance_id])
                paths, errors = [tuple(get_best_path(lattice, scales)) for scales in GRID], {}
                for path in set(paths):
                    text = self.scorer.language.join_words(table.get_words(path))
                    errors[path] = count_errors(
                        reference, self.scorer.tokenize_hypothesis(text)
                    ).errors
                totals += [errors[path] for path in paths]
        return list(totals)

    def tune_scales(self, references: Table, decode_dir: Path, workers: Workers) -> LatticeScales:
        task = partial(self._count_grid_errors, TokenTable(self.lang_dir), references)
        errors = np.sum(list(workers.map(task, list_lattice_parts(decode_dir), "tuning")), axis=0)
        # On a small dev set, the minimum of a smoothed surface generalises better.
        surface = errors.reshape(len(LM_WEIGHTS), -1).astype(float)
        surface += uniform_filter(surface, 3, mode="nearest")
        # Ties, as on an easy set, go to the point nearest the centre of the grid.
        offsets = np.indices(surface.shape).T - (np.array(surface.shape) - 1) / 2
        return GRID[int((surface + 1e-3 * np.square(offsets).sum(axis=2).T).argmin())]

    def write_system(
        self, references: Table, decode_dirs: Mapping[str, Path], output_dir: Path, workers: Workers
    ) -> None:
        """The first of `decode_dirs` is dev's. Writes SET.txt for each, and system.json."""
        scales = self.tune_scales(references, next(iter(decode_dirs.values())), workers)
        log_info(f"  LM weight {scales.lm_weight}, insertion penalty {scales.insertion_penalty}")
        postprocessor = MbrPostprocessor(self.lang_dir, scales)
        write_transcripts(postprocessor, self.scorer.language, decode_dirs, output_dir, workers)
        system = {"weights": scales._asdict(), "spells_sounds": self.scorer.spells_sounds}
        (output_dir / SYSTEM_FILE).write_text(json.dumps(system))

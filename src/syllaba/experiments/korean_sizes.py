"""Acoustic models with one tree and different sizes: Table 2 of Sakti et al. (2010)."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from syllaba.acoustic.gmm.model import load_gmm_hmm
from syllaba.acoustic.gmm.shards import FEATURE_TABLES
from syllaba.data.datadir import DataDir, Table, read_table
from syllaba.decoding import DecodeOptions
from syllaba.decoding.decode_fmllr import Decoder
from syllaba.decoding.rescoring import rescore_decode_dir
from syllaba.decoding.tuning import Tuner
from syllaba.parallel.workers import Workers
from syllaba.report.sections import Cell, Section
from syllaba.scoring.errors import Scorer, sum_counts
from syllaba.scoring.significance import SIGNIFICANCE_LEVEL, compute_paired_p_value

METHOD = (
    "The models after the first share a tree that stops at the minimum description length (MDL). "
    "The number in a name is the target number of Gaussians per pdf; a pdf with few frames gets "
    "fewer. All decode dev with the units and LMs of {system} and the fMLLR transforms of "
    "{baseline}, and p is from a paired test against {baseline}."
)


@dataclass(frozen=True)
class SizeSweep:
    graph_dir: Path
    lang_dir: Path
    dev_dir: Path
    # A decode dir of the dev set, for its fMLLR transforms.
    transform_dir: Path
    scorer: Scorer
    options: DecodeOptions

    def decode_dev(self, model_dir: Path, scratch_dir: Path, workers: Workers) -> Table:
        data = DataDir.read(self.dev_dir, ("text", *FEATURE_TABLES))
        directories = [scratch_dir / name for name in ("first_pass", "rescored", "work", "system")]
        for directory in directories:
            directory.mkdir(parents=True)
        first_pass_dir, rescored_dir, work_dir, system_dir = directories
        decoder = Decoder(model_dir, self.graph_dir, self.options)
        decoder.decode_data_dir(data, first_pass_dir, work_dir, workers, self.transform_dir)
        rescore_decode_dir(self.lang_dir, first_pass_dir, rescored_dir, work_dir, workers)
        tuner = Tuner(self.lang_dir, self.scorer)
        tuner.write_system(data.text, {"dev": rescored_dir}, system_dir, workers)
        return read_table(system_dir / "dev.txt")


def build_size_section(
    hypotheses: Mapping[Path, Table], references: Table, scorer: Scorer, system: str
) -> Section:
    """`hypotheses` is keyed by model dir; the first entry is the baseline."""
    counts = {
        model_dir: list(scorer.score(references, text).values())
        for model_dir, text in hypotheses.items()
    }
    baseline, *others = counts
    p_values = {
        model_dir: compute_paired_p_value(counts[model_dir], counts[baseline])
        for model_dir in others
    }
    rates = {model_dir: sum_counts(model_counts).rate for model_dir, model_counts in counts.items()}
    table: list[list[Cell]] = [["model", "states", "Gaussians", f"{scorer.unit} error rate", "p"]]
    for model_dir, rate in rates.items():
        gmms = load_gmm_hmm(model_dir / "final.mdl").gmms
        p_value = f"{p_values[model_dir]:.4f}" if model_dir in p_values else ""
        table.append([model_dir.name, gmms.NumPdfs(), gmms.NumGauss(), rate, p_value])
    best = min(others, key=rates.__getitem__)
    rate_difference = rates[best] - rates[baseline]
    finding = (
        f"The best of them, {best.name}, is {abs(rate_difference):.2f} points "
        f"{'better' if rate_difference < 0 else 'worse'} than {baseline.name}, which is "
        f"{'' if p_values[best] < SIGNIFICANCE_LEVEL else 'not '}significant at the "
        f"{SIGNIFICANCE_LEVEL:.0%} level."
    )
    method = METHOD.format(system=system, baseline=baseline.name)
    return Section("Tied states by minimum description length", [method, finding], table)

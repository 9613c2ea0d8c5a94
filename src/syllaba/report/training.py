"""Training diagnostics: log-likelihood by iteration, and low-likelihood utterances."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd  # type: ignore[import-untyped, unused-ignore]

from syllaba.data.datadir import DataDir, read_table
from syllaba.report.sections import Cell, Plot, Section

# With fewer utterances, an outlier would move the speaker's median.
MIN_UTTERANCES_FOR_SPEAKER_MEDIAN = 5
COMPARABILITY_NOTE = (
    "Log-likelihoods are per frame of the training set. They can be compared only between models "
    "with the same features, so not across LDA or speaker adaptation."
)


def summarise_acoustic_models(models: Sequence[Path]) -> list[Section]:
    """A model that Kaldi's scripts trained has no training.json, and is skipped."""
    table: list[list[Cell]] = [["model", "pdfs", "Gaussians", "iterations", "log-likelihood"]]
    plots = []
    for model in models:
        if (path := model / "training.json").exists():
            summary = json.loads(path.read_bytes())
            log_likelihoods = summary["log_likelihoods"]
            table.append(
                [
                    model.name,
                    summary["states"],
                    summary["gaussians"],
                    len(log_likelihoods),
                    log_likelihoods[-1],
                ]
            )
            points = list(enumerate(log_likelihoods, 1))
            plots.append(Plot("iteration", f"{model.name}: log-likelihood", {model.name: points}))
    return [Section("Acoustic models", [COMPARABILITY_NOTE], table, plots)] if plots else []


class UtteranceLikelihood(NamedTuple):
    # Log-likelihood per frame, minus the speaker's median. -inf if forced alignment failed.
    deviation: float
    utterance: str


def rank_utterances(model_dir: Path, train: DataDir) -> list[UtteranceLikelihood]:
    """Return the training utterances by log-likelihood relative to their speaker, lowest first."""
    path = model_dir / "fit.txt"
    values = pd.Series(read_table(path) if path.exists() else {}, dtype=object).astype(float)
    values = values[values.index.isin(list(train.utt2spk))]
    aligned = values.where(values > -math.inf)
    if not aligned.count():
        return []
    speakers = aligned.groupby(train.utt2spk)
    has_enough = speakers.transform("count") >= MIN_UTTERANCES_FOR_SPEAKER_MEDIAN
    deviations = values - speakers.transform("median").where(has_enough, aligned.median())
    return sorted(map(UtteranceLikelihood, deviations.tolist(), deviations.index))

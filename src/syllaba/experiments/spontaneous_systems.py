"""The systems of the spontaneous-speech study: their settings, sizes and error counts."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from syllaba.data.datadir import DataDir
from syllaba.domains import SETTINGS_FILE
from syllaba.domains.scores import score_by_domain
from syllaba.pipeline.options import format_value
from syllaba.scoring.errors import ErrorCounts, Scorer, sum_counts
from syllaba.scoring.significance import SIGNIFICANCE_LEVEL, compute_paired_p_value


@dataclass(frozen=True)
class System:
    name: str
    model_dir: Path
    settings: Mapping[str, Any]
    # Set name -> domain -> per-utterance error counts.
    counts: Mapping[str, Mapping[str, list[ErrorCounts]]]

    def read_summaries(self, file_name: str) -> dict[str, Any]:
        """Return the content of each JSON file called `file_name`, by the name of its directory."""
        paths = sorted(
            [*self.model_dir.glob(f"*/{file_name}"), *self.model_dir.glob(f"domains/*/{file_name}")]
        )
        return {path.parent.name: json.loads(path.read_bytes()) for path in paths}

    def get_model_size(self, key: str) -> int:
        """Return the total of "states" or "gaussians" over all models used in decoding."""
        model_count = len(self.read_summaries("adaptation.json")) or 1
        return model_count * sum(
            int(model[key]) for model in self.read_summaries("training.json").values()
        )

    def compute_accuracy(self, set_name: str, domain: str) -> float:
        return 100 - sum_counts(self.counts[set_name][domain]).rate

    def diff_settings(self, other: "System") -> dict[str, str]:
        return {
            key: format_value(tuple(value) if isinstance(value, list) else value)
            for key, value in self.settings.items()
            if value != other.settings[key]
        }


class AccuracyDifference(NamedTuple):
    gain: float
    p_value: float

    @property
    def sign(self) -> int:
        """The sign of the gain, or 0 if it is not significant."""
        return (self.p_value < SIGNIFICANCE_LEVEL) * (1 if self.gain > 0 else -1)


@dataclass(frozen=True)
class Comparison:
    # The baseline comes first.
    systems: list[System]
    # Train, dev, then the test sets.
    data: dict[str, DataDir]
    unit: str

    @classmethod
    def from_directories(
        cls,
        system_dirs: Sequence[Path],
        model_dirs: Sequence[Path],
        data_dirs: Sequence[Path],
        scorer: Scorer,
    ) -> Self:
        data = {path.name: DataDir.read(path, ["text", "utt2dur"]) for path in data_dirs}
        systems = [
            System(
                system_dir.name,
                model_dir,
                json.loads((model_dir / SETTINGS_FILE).read_bytes()),
                {
                    set_name: score_by_domain(system_dir, set_name, data[set_name], scorer)
                    for set_name in list(data)[1:]
                },
            )
            for system_dir, model_dir in zip(system_dirs, model_dirs, strict=True)
        ]
        return cls(systems, data, scorer.unit)

    @property
    def baseline(self) -> System:
        return self.systems[0]

    @property
    def sets(self) -> list[str]:
        return list(self.data)[1:]

    def get_domains(self, set_name: str) -> list[str]:
        return sorted(self.baseline.counts[set_name])

    def compare_to_baseline(self, system: System, set_name: str, domain: str) -> AccuracyDifference:
        gain = system.compute_accuracy(set_name, domain) - self.baseline.compute_accuracy(
            set_name, domain
        )
        system_counts, baseline_counts = (
            compared.counts[set_name][domain] for compared in (system, self.baseline)
        )
        return AccuracyDifference(gain, compute_paired_p_value(system_counts, baseline_counts))

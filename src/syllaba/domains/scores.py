"""Per-domain scoring of systems, and selection of each domain's best system."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from syllaba.data.datadir import DataDir, Table, read_table, write_table
from syllaba.data.domains import group_by_domain
from syllaba.parallel.workers import log_info
from syllaba.scoring.errors import ErrorCounts, Scorer, sum_counts

PICKS_FILE = "picks.json"


def score_by_domain(
    system_dir: Path, set_name: str, data: DataDir, scorer: Scorer
) -> dict[str, list[ErrorCounts]]:
    """Return the per-utterance error counts of the set `set_name`, grouped by domain."""
    counts = scorer.score(data.text, read_table(system_dir / f"{set_name}.txt"))
    return {
        domain: [counts[utterance_id] for utterance_id in utterance_ids]
        for domain, utterance_ids in group_by_domain(data).items()
    }


def write_best_by_domain(
    system_dirs: Sequence[Path], sets: Mapping[str, DataDir], scorer: Scorer, output_dir: Path
) -> None:
    """The first set is dev. Ties, and domains that are not in dev, go to the earliest system."""
    dev_counts = {
        system_dir: score_by_domain(system_dir, *next(iter(sets.items())), scorer)
        for system_dir in system_dirs
    }
    best_systems = {
        domain: min(
            system_dirs, key=lambda system_dir: sum_counts(dev_counts[system_dir][domain]).errors
        )
        for domain in sorted(dev_counts[system_dirs[0]])
    }
    for set_name, data in sets.items():
        text: Table = {}
        for domain, utterances in group_by_domain(data).items():
            hypotheses = read_table(best_systems.get(domain, system_dirs[0]) / f"{set_name}.txt")
            text |= {
                utterance: hypotheses[utterance]
                for utterance in utterances
                if utterance in hypotheses
            }
        write_table(output_dir / f"{set_name}.txt", text)
    (output_dir / PICKS_FILE).write_text(
        json.dumps({domain: path.name for domain, path in best_systems.items()})
    )
    log_info("  " + ", ".join(f"{domain}: {path.name}" for domain, path in best_systems.items()))

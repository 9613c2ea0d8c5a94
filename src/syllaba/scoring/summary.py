"""Error statistics of a scored set: in total, by speaker and by utterance."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from syllaba.core.csv_io import write_tsv
from syllaba.scoring.errors import ErrorCounts, sum_counts
from syllaba.scoring.significance import compute_confidence_interval


def summarise_counts(counts: ErrorCounts) -> dict[str, Any]:
    return {
        "errors": counts.errors,
        "total": counts.total,
        "rate": round(counts.rate, 2),
        "accuracy": round(100 - counts.rate, 2),
        "substitutions": counts.substitutions,
        "deletions": counts.deletions,
        "insertions": counts.insertions,
    }


def summarise_set(by_utterance: Mapping[str, ErrorCounts]) -> dict[str, Any]:
    counts = list(by_utterance.values())
    low, high = compute_confidence_interval(counts)
    return summarise_counts(sum_counts(counts)) | {"low": round(low, 2), "high": round(high, 2)}


def sum_by_speaker(
    by_utterance: Mapping[str, ErrorCounts], utt2spk: Mapping[str, str]
) -> dict[str, ErrorCounts]:
    grouped = defaultdict(list)
    for key, counts in by_utterance.items():
        grouped[utt2spk.get(key, key)].append(counts)
    return {speaker: sum_counts(counts) for speaker, counts in sorted(grouped.items())}


def write_details(
    by_utterance: Mapping[str, ErrorCounts], utt2spk: Mapping[str, str], unit: str, output_dir: Path
) -> None:
    output_dir.mkdir(parents=True, exist_ok=True)
    tables = {"utterance": by_utterance, "speaker": sum_by_speaker(by_utterance, utt2spk)}
    for key_type, table in tables.items():
        rows = [
            {key_type: key, "unit": unit, **summarise_counts(counts)}
            for key, counts in table.items()
        ]
        write_tsv(output_dir / f"per_{key_type}.tsv", rows)


def count_missing_hypotheses(
    references: Mapping[str, str], hypotheses: Mapping[str, str]
) -> dict[str, int]:
    """Count the utterances with no hypothesis, and those with an empty one despite a reference."""
    return {
        "missing": len(references.keys() - hypotheses.keys()),
        "empty": sum(not text and bool(references[key]) for key, text in hypotheses.items()),
    }


def format_summary(result: Mapping[str, Any]) -> str:
    lines = [
        "{unit} error rate {rate:.2f}% (95% interval {low:.2f} to {high:.2f}), "
        "accuracy {accuracy:.2f}%",
        "{errors} errors in {total}: {substitutions} substitutions, {deletions} deletions, "
        "{insertions} insertions",
        *_format_missing_counts(result, ""),
    ]
    if "p_value" in result:
        lines.append("the other system's rate is {other_rate:.2f}%; paired test: p = {p_value:.4f}")
        lines += (
            f"in the other system, {line}" for line in _format_missing_counts(result, "other_")
        )
    return "\n".join(lines).format_map(result)


def _format_missing_counts(result: Mapping[str, Any], prefix: str) -> list[str]:
    return [
        f"{count} of {result['utterances']} utterances have {description}, and count as deleted"
        for key_type, description in (
            ("missing", "no hypothesis"),
            ("empty", "an empty hypothesis"),
        )
        if (count := result[prefix + key_type])
    ]

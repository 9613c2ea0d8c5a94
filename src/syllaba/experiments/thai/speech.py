"""Effect of subword units on OOV and in-vocabulary words: the paper's table 5."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from syllaba.data.datadir import Table, read_table
from syllaba.report.sections import Cell, Section
from syllaba.scoring.alignment import INSERTION, MATCH, compute_edits
from syllaba.scoring.errors import ErrorCounts, Scorer, sum_counts
from syllaba.scoring.significance import compute_paired_p_value

Row = dict[str, Any]
SCORER = Scorer("th", "pm")


def mark_recognised_words(words: Sequence[str], pms: Sequence[str], edits: str) -> list[bool]:
    """For each word, return whether all its characters are in PMs that align as correct."""
    pm_edits = zip(pms, edits.replace(INSERTION, ""), strict=True)
    character_matches = (edit == MATCH for pm, edit in pm_edits for _ in pm)
    return [sum(islice(character_matches, len(word))) == len(word) for word in words]


def _score_system(
    references: Table, hypotheses: Table, vocabulary: Collection[str]
) -> tuple[Row, list[ErrorCounts]]:
    counts: list[ErrorCounts] = []
    in_vocabulary_results: list[bool] = []
    oov_results: list[bool] = []
    for utterance_id, (pms, hypothesis_pms) in SCORER.tokenize_pairs(
        references, hypotheses
    ).items():
        edits, words = (
            compute_edits(pms, hypothesis_pms),
            SCORER.language.normalise(references[utterance_id]).split(),
        )
        counts.append(ErrorCounts.from_edits(edits))
        for word, is_correct in zip(words, mark_recognised_words(words, pms, edits), strict=True):
            (in_vocabulary_results if word in vocabulary else oov_results).append(is_correct)
    row = {
        "pm_error": round(sum_counts(counts).rate, 2),
        "coov": round(100 * sum(oov_results) / len(oov_results), 2) if oov_results else "",
        "miv": round(100 * in_vocabulary_results.count(False) / len(in_vocabulary_results), 2)
        if in_vocabulary_results
        else "",
        "oov_words": len(oov_results),
        "in_vocabulary_words": len(in_vocabulary_results),
    }
    return row, counts


def compute_recognition_rows(
    systems: Sequence[Path], sets: Mapping[str, Table], vocabulary: Collection[str], baseline: str
) -> Iterator[Row]:
    for set_name, references in sets.items():
        scores = {
            system.name: _score_system(
                references, read_table(system / f"{set_name}.txt"), vocabulary
            )
            for system in systems
        }
        for system, (row, counts) in scores.items():
            is_compared = baseline in scores and system != baseline
            p_value = (
                round(compute_paired_p_value(counts, scores[baseline][1]), 4) if is_compared else ""
            )
            yield {"system": system, "set": set_name, **row, "p_value": p_value}


def build_recognition_section(rows: Sequence[Row], baseline: str, *, synthetic: bool) -> Section:
    table: list[list[Cell]] = [["set", "system", "PM error", "p", "COOV", "MIV"]]
    for row in rows:
        p_value = "" if row["p_value"] == "" else f"{row['p_value']:.4f}"
        table.append([row["set"], row["system"], row["pm_error"], p_value, row["coov"], row["miv"]])
    sizes = (
        f"{set_name} has {row['oov_words']:,} OOV words and {row['in_vocabulary_words']:,} others."
        for set_name, row in {row["set"]: row for row in rows}.items()
    )
    method = (
        "COOV is the percentage of OOV words that were recognised, and MIV that of in-vocabulary "
        f"words that were not. Both refer to the vocabulary of {baseline}, and a word is "
        "recognised when all its PMs align as correct. A word lexicon can recognise an OOV word by "
        f"joining short words. p is from a paired test of PM errors against {baseline}."
    )
    speech_type = "synthetic speech" if synthetic else "speech"
    title = f"PM error, COOV and MIV on {speech_type} (the paper's tables 3 to 5)"
    return Section(title, [method, " ".join(sizes)], table)

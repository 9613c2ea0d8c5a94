"""The scores of every system on every set."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from syllaba.core.errors import SyllabaError
from syllaba.data.datadir import DataDir, Table, read_table
from syllaba.report.overlap import Overlap, measure_overlap
from syllaba.scoring.alignment import DELETION, MATCH, compute_edits
from syllaba.scoring.errors import PHONEMIC_UNIT, ErrorCounts, Scorer, sum_counts
from syllaba.scoring.significance import compute_paired_p_value
from syllaba.scoring.summary import count_missing_hypotheses, summarise_set
from syllaba.text.lm_text import SOURCES_DIR, TRAIN_DIR


@dataclass(frozen=True)
class Score:
    system: str
    set: str
    scorer: Scorer
    hypotheses: Table
    # Each utterance's alignment, sorted by utterance id.
    edits: dict[str, str]
    # In the same order, the units that were substituted or inserted, with spaces between.
    error_units: list[str]

    @cached_property
    def by_utterance(self) -> dict[str, ErrorCounts]:
        return {name: ErrorCounts.from_edits(edits) for name, edits in self.edits.items()}

    @property
    def total(self) -> ErrorCounts:
        return sum_counts(list(self.by_utterance.values()))

    def get_worst_utterances(self, count: int) -> list[str]:
        """The utterances with the most errors; among equals, the shorter first."""
        ranked = [
            (-counts.errors, counts.total, name)
            for name, counts in self.by_utterance.items()
            if counts.errors
        ]
        return [name for *_, name in sorted(ranked)[:count]]

    def compute_p_value(self, other: "Score") -> float:
        return compute_paired_p_value(
            *(list(score.by_utterance.values()) for score in (self, other))
        )


def _get_error_units(hypothesis: Sequence[str], edits: str) -> str:
    steps = zip(hypothesis, edits.replace(DELETION, ""), strict=True)
    return " ".join(unit for unit, edit in steps if edit != MATCH)


def score_system(
    system: Path, references: Mapping[str, Table], language_code: str, units: Sequence[str]
) -> Iterator[Score]:
    """Score a directory of SET.txt. A phonemic system is scored only in SOUND_UNIT."""
    description = system / "system.json"
    is_phonemic = description.exists() and json.loads(description.read_bytes()).get("spells_sounds")
    scorers = (
        [Scorer(language_code, PHONEMIC_UNIT, True)]
        if is_phonemic
        else [Scorer(language_code, u) for u in units]
    )
    for scorer in scorers:
        for name, text in references.items():
            hypotheses = read_table(path := system / f"{name}.txt")
            try:
                pairs = scorer.tokenize_pairs(text, hypotheses)
            except SyllabaError as error:
                raise SyllabaError(f"{path}: {error}") from None
            edits = {utterance: compute_edits(*pair) for utterance, pair in pairs.items()}
            error_units = [
                _get_error_units(hypothesis, edits[key]) for key, (_, hypothesis) in pairs.items()
            ]
            yield Score(system.name, name, scorer, hypotheses, edits, error_units)


@dataclass(frozen=True)
class Results:
    train: DataDir
    # Dev comes first.
    sets: dict[str, DataDir]
    scores: list[Score]
    overlaps: dict[str, Overlap]
    unit: str
    # Training transcripts that steps/prepare_lm_text.py excluded from the LM text.
    excluded_transcript_count: int

    @classmethod
    def from_directories(
        cls,
        corpus_dir: Path,
        set_names: Sequence[str],
        system_dirs: Sequence[Path],
        language_code: str,
        units: Sequence[str],
        *,
        sources_dir: Path | None,
        lm_text_dir: Path | None,
    ) -> "Results":
        """The LM text is that of `lm_text_dir`, or else `sources_dir` and all transcripts."""
        lm_train = train = DataDir.read(corpus_dir / "train", ["text"])
        if lm_text_dir:
            lm_train = DataDir.read(lm_text_dir / TRAIN_DIR, ["text"])
            sources_dir = lm_text_dir / SOURCES_DIR
        sets = {name: DataDir.read(corpus_dir / name, ["text"]) for name in set_names}
        references = {name: data.text for name, data in sets.items()}
        scores = [
            score
            for system_dir in system_dirs
            for score in score_system(system_dir, references, language_code, units)
        ]
        sources = sorted(sources_dir.glob("*.txt")) if sources_dir else []
        is_spaced = bool(scores[0].scorer.language.word_separator)
        overlaps = measure_overlap(
            sets, train, lm_train.text.values(), sources, is_spaced=is_spaced
        )
        return cls(train, sets, scores, overlaps, units[0], len(train.text) - len(lm_train.text))

    @cached_property
    def best(self) -> str:
        """The system with the fewest errors on dev."""
        on_dev = [score for score in self.scores if score.set == next(iter(self.sets))]
        return min(
            on_dev,
            key=lambda s: (s.scorer.spells_sounds, s.scorer.unit != self.unit, s.total.errors),
        ).system

    def get_best_scores(self) -> list[Score]:
        """The best system's score on each set, in the first of its units."""
        scores = [score for score in self.scores if score.system == self.best]
        return scores[: len(self.sets)]

    def build_rows(self) -> list[dict[str, Any]]:
        """The content of results.tsv. Paired tests are against the best system on dev."""
        baselines = {(s.set, s.scorer.unit): s for s in self.scores if s.system == self.best}
        rows = []
        for score in self.scores:
            baseline = baselines.get((score.set, score.scorer.unit), score)
            rows.append(
                {
                    "system": score.system,
                    "set": score.set,
                    "unit": score.scorer.unit,
                    **summarise_set(score.by_utterance),
                    "p_value": ""
                    if baseline is score
                    else round(score.compute_p_value(baseline), 4),
                    **count_missing_hypotheses(self.sets[score.set].text, score.hypotheses),
                    **{
                        key: "" if value is None else value
                        for key, value in vars(self.overlaps[score.set]).items()
                    },
                }
            )
        return rows

"""Error counts for WER and CER, as sclite's. The units depend on the language, not the lexicon."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from syllaba.core.errors import SyllabaError, format_truncated_list, format_unknown_name
from syllaba.languages import load_language
from syllaba.languages.base import Language
from syllaba.scoring.alignment import DELETION, INSERTION, SUBSTITUTION, compute_edits

# The unit of a system with phonemic output (spells_sounds=true).
PHONEMIC_UNIT = "phonemic_syllable"
# Alignment takes quadratic time. This is about ten hours of syllables, or four of phones.
MAX_UNITS = 200_000


class ErrorCounts(NamedTuple):
    total: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    @classmethod
    def from_edits(cls, edits: str) -> "ErrorCounts":
        insertions = edits.count(INSERTION)
        return cls(
            len(edits) - insertions, edits.count(SUBSTITUTION), edits.count(DELETION), insertions
        )

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float:
        return 100 * self.errors / max(self.total, 1)


def sum_counts(counts: Sequence[ErrorCounts]) -> ErrorCounts:
    return ErrorCounts(*map(sum, zip(*counts, strict=True)))


def count_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> ErrorCounts:
    return ErrorCounts.from_edits(compute_edits(reference, hypothesis))


# Cached, since systems share their references and many of their hypotheses.
@lru_cache(maxsize=1 << 16)
def _tokenize_units(code: str, unit: str, text: str) -> tuple[str, ...]:
    """Spaces in `text` are ignored if the language has no word separator."""
    language = load_language(code)
    written = language.join_words(language.normalise(text).split())
    return tuple(map(sys.intern, language.scoring_units()[unit](written)))


@dataclass(frozen=True)
class Scorer:
    language_code: str
    unit: str
    spells_sounds: bool = False

    def __post_init__(self) -> None:
        if self.unit not in (valid_units := self.language.scoring_units()):
            message = format_unknown_name(f"unit for {self.language_code}", self.unit, valid_units)
            raise SyllabaError(f"{message} The choices: {', '.join(valid_units)}")

    @property
    def language(self) -> Language:
        return load_language(self.language_code)

    def tokenize_reference(self, text: str) -> list[str]:
        return list(_tokenize_units(self.language_code, self.unit, text))

    def tokenize_hypothesis(self, text: str) -> list[str]:
        """Phonemic output has one character per unit, and must not go through G2P again."""
        return list(
            _tokenize_units(self.language_code, "char" if self.spells_sounds else self.unit, text)
        )

    def tokenize_pairs(
        self, references: Mapping[str, str], hypotheses: Mapping[str, str]
    ) -> dict[str, tuple[list[str], list[str]]]:
        """Return the reference and hypothesis units by utterance. A missing hypothesis is empty."""
        if unknown_ids := sorted(hypotheses.keys() - references.keys()):
            raise SyllabaError(
                f"these hypotheses have no reference: {format_truncated_list(unknown_ids)}"
            )
        pairs = {
            utterance_id: (
                self.tokenize_reference(text),
                self.tokenize_hypothesis(hypotheses.get(utterance_id, "")),
            )
            for utterance_id, text in sorted(references.items())
        }
        if not any(reference for reference, _ in pairs.values()):
            raise SyllabaError("the references hold nothing to score; check --lang and the ids")
        for utterance_id, pair in pairs.items():
            if (length := max(map(len, pair))) > MAX_UNITS:
                raise SyllabaError(
                    f"{utterance_id} has {length:,} units, and the limit is {MAX_UNITS:,}; "
                    "split it into several utterances"
                )
        return pairs

    def score(
        self, references: Mapping[str, str], hypotheses: Mapping[str, str]
    ) -> dict[str, ErrorCounts]:
        return {
            utterance_id: count_errors(*pair)
            for utterance_id, pair in self.tokenize_pairs(references, hypotheses).items()
        }

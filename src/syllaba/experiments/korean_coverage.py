"""Corpus coverage and OOV rate of each unit type: Table 1 of Sakti et al. (2010)."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path

from syllaba.core.textfile import read_blocks, split_tokens
from syllaba.languages.base import Language, Phones
from syllaba.report.sections import Cell, Section
from syllaba.scoring.errors import PHONEMIC_UNIT

METHOD = (
    "In Korean, a word between spaces is an eojeol and a written syllable is an eumjeol. A lexical "
    "entry is a unit with one of its pronunciations; a phonemic syllable has just one. OOV rates "
    "are percentages of running units."
)


@dataclass
class UnitCounts:
    sentence_count: int = 0
    words: Counter[str] = field(default_factory=Counter)
    syllables: Counter[str] = field(default_factory=Counter)
    phonemic_syllables: Counter[str] = field(default_factory=Counter)
    entries: set[tuple[str, Phones]] = field(default_factory=set)

    @classmethod
    def from_lines(cls, lines: Iterable[str], language: Language) -> "UnitCounts":
        unit_counts, split_phonemic = cls(), language.scoring_units().get(PHONEMIC_UNIT)
        for words in filter(None, map(language.tokenize, lines)):
            unit_counts.sentence_count += 1
            unit_counts.words.update(words)
            unit_counts.phonemic_syllables.update(
                split_phonemic(" ".join(words)) if split_phonemic else ()
            )
            for word, pronunciation in zip(words, language.pronounce(words), strict=True):
                syllables = language.syllables(word)
                unit_counts.syllables.update(syllables)
                unit_counts.entries.update(zip(syllables, pronunciation or (), strict=False))
        return unit_counts


def _compute_oov_rate(counts: Counter[str], vocabulary: Set[str]) -> float:
    return (
        100
        * sum(count for unit, count in counts.items() if unit not in vocabulary)
        / max(counts.total(), 1)
    )


def _compute_column(
    unit_counts: UnitCounts, train: UnitCounts, lm_units: Mapping[str, Set[str]]
) -> Iterator[tuple[str, Cell]]:
    yield "sentences", unit_counts.sentence_count
    unit_types = [
        ("words", unit_counts.words, train.words),
        ("syllables", unit_counts.syllables, train.syllables),
    ]
    unit_types += (
        [("phonemic syllables", unit_counts.phonemic_syllables, train.phonemic_syllables)]
        if train.phonemic_syllables
        else []
    )
    for unit_type, counts, train_counts in unit_types:
        yield unit_type, counts.total()
        yield f"distinct {unit_type}", len(counts)
        if unit_type == "syllables" and train.entries:
            yield "lexical entries of syllables", len(unit_counts.entries)
        if unit_type == "phonemic syllables":
            yield "lexical entries of phonemic syllables", len(counts)
        vocabularies = {"the training transcripts": set(train_counts)}
        if unit_type in lm_units:
            vocabularies["those and the LM text"] = {*train_counts, *lm_units[unit_type]}
        for name, vocabulary in vocabularies.items():
            yield (
                f"OOV {unit_type}, against {name}",
                "" if unit_counts is train else _compute_oov_rate(counts, vocabulary),
            )


def build_coverage_section(
    sets: Mapping[str, Iterable[str]], lm_text: Iterable[Path], language: Language
) -> Section:
    """The first of `sets` is the training set. `lm_text` is normalised and segmented."""
    set_counts = [UnitCounts.from_lines(lines, language) for lines in sets.values()]
    words: set[str] = set()
    for block in (block for path in lm_text for block in read_blocks(path)):
        words.update(split_tokens(block))
    syllables = {syllable for word in words for syllable in language.syllables(word)}
    lm_units = {"words": words, "syllables": syllables} if words else {}
    columns = [
        dict(_compute_column(unit_counts, set_counts[0], lm_units)) for unit_counts in set_counts
    ]
    rows: list[list[Cell]] = [[name, *(column[name] for column in columns)] for name in columns[0]]
    return Section("Coverage", [METHOD], [["measure", *sets], *rows])

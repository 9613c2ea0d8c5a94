"""Units, their pronunciations, and Kaldi's dict and lang dirs."""

from dataclasses import dataclass
from pathlib import Path

from syllaba.pipeline.options import Options, option, path_option

UNIT_TYPES = ("word", "syllable", "piece", "hybrid")


@dataclass(frozen=True)
class LexiconOptions(Options):
    lexicon: Path | None = path_option(
        "your lexicon (Kaldi, CMUdict, MFA or HTK format); other words are pronounced by rule"
    )
    least_variant_share: float = option(
        0.05, "minimum count of a pronunciation, relative to the word's most frequent", maximum=1
    )


@dataclass(frozen=True)
class UnitOptions(Options):
    units: str = option("word", "unit type of the vocabulary", choices=UNIT_TYPES)
    vocabulary_size: int = option(0, "maximum number of units; 0 is unlimited, or 8000 for pieces")
    min_count: int = option(1, "minimum count of a whole-word unit", minimum=1)
    whole_words: int = option(0, "maximum whole words in hybrid units; 0 is unlimited")
    word_share: float = option(
        100.0,
        "maximum whole words in hybrid units, as a percentage of vocabulary_size",
        maximum=100,
    )
    most_syllables: int = option(0, "maximum syllables in hybrid units; 0 is unlimited")
    size_by_count: int = option(0, "if not 0, as many units as words with at least this count")
    split_compounds: bool = option(
        False, "in hybrid units, split a rare word into whole words first, then syllables"
    )


@dataclass(frozen=True)
class AttributeOptions(Options):
    domain_attribute: bool = option(False, "add tree questions about the domain in utt2domain")


@dataclass(frozen=True)
class LangOptions(Options):
    position_dependent: bool = option(False, "use word-position-dependent phones")
    silence_probability: float = option(
        0.5, "probability of optional silence after a word", maximum=0.99
    )
    states: int = option(3, "emitting HMM states of a phone", minimum=1, maximum=20)
    silence_states: int = option(5, "emitting HMM states of silence", minimum=1, maximum=20)
    skips: bool = option(False, "add transitions that skip one HMM state")
    questions: Path | None = path_option("extra tree questions: a set of phones on each line")
    tree_roots: str = option(
        "phone",
        "one tree root per HMM state, per phone, or for all nonsilence phones",
        choices=("state", "phone", "all"),
    )
    domain: str = option("", "with domain_attribute, the domain to decode (default: the largest)")

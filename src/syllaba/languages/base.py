"""The `Language` interface: normalisation, segmentation, G2P and scoring units."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from syllaba.core.textfile import clean_text
from syllaba.languages.markup import strip_markup

Phones = tuple[str, ...]
# A word's pronunciation: one tuple of phones per written syllable.
Pronunciation = tuple[Phones, ...]

UNKNOWN_WORD = "<unk>"
SPACE_OUTSIDE_LATIN = re.compile(r"(?<![A-Za-z]) | (?![A-Za-z])")


@dataclass(frozen=True)
class PhoneSet:
    # The phones of one group share a tree root, like the tones of a vowel.
    groups: Sequence[Phones]
    # Phone classes for tree questions, in addition to those found by clustering.
    questions: Sequence[Phones] = ()


@dataclass(frozen=True)
class CorpusText:
    """A file in a corpus-specific format, converted to lines of space-separated words."""

    lines: Iterator[str]
    # For a file of a known corpus: the name of its LM source, and whether it is a test set.
    source: str = ""
    is_held_out: bool = False


def flatten_phones(pronunciation: Iterable[Phones]) -> Phones:
    return tuple(chain.from_iterable(pronunciation))


class Language(ABC):
    # The separator of words in the orthography.
    word_separator = " "
    phone_styles: Sequence[str] = ("default",)

    def __init__(self, phone_style: str = "default") -> None:
        self.phone_style = phone_style

    def phone_set(self) -> PhoneSet:
        return PhoneSet(())

    def nearest_phone(self, phone: str, trained: Set[str]) -> str:
        """Return a substitute from `trained` for a phone that the training transcripts lack."""
        return phone

    def override(self, word: str, pronunciation: str) -> None:
        """Set the pronunciation of `word`, in the notation of `transcribe`.

        Further calls for the same word add variants. Raises ValueError if `pronunciation` is
        malformed.
        """
        raise ValueError("this language takes no overrides; give a lexicon instead")

    def read_corpus_text(self, path: Path, encoding: str) -> CorpusText | None:
        """Read `path` if it is in a language-specific corpus format; otherwise return None."""
        return None

    def normalise(self, line: str) -> str:
        """Return the spoken form of `line`, without transcript markup. Idempotent."""
        return " ".join(self.spoken_form(strip_markup(clean_text(line))).split())

    @abstractmethod
    def spoken_form(self, text: str) -> str:
        """Expand numbers, symbols and abbreviations, and remove unspoken characters."""

    def segment(self, text: str) -> list[str]:
        """Split normalised text into words."""
        return text.split()

    def tokenize(self, line: str) -> list[str]:
        """Normalise `line` and split it into words."""
        return self.segment(self.normalise(line))

    def join_words(self, words: Iterable[str]) -> str:
        """Join words with `word_separator`. Adjacent Latin words keep a space."""
        return SPACE_OUTSIDE_LATIN.sub(self.word_separator, " ".join(words))

    def syllables(self, word: str) -> list[str]:
        """Split `word` into written syllables, whose concatenation is `word`."""
        return list(word)

    @abstractmethod
    def pronounce(self, words: Sequence[str]) -> list[Pronunciation | None]:
        """Return the most probable pronunciation of each word in context; None if it has none."""

    def variants(self, word: str) -> list[Pronunciation]:
        """Return the pronunciations of `word` in isolation, most probable first."""
        return [pronunciation for pronunciation in self.pronounce([word]) if pronunciation]

    def get_phonemic_syllable_phones(self, syllable: str) -> Phones:
        """Return the phones of a phonemic syllable, if `transcribe` writes it as one character."""
        raise NotImplementedError

    def transcribe(self, text: str) -> str:
        """Return the pronunciation of normalised text in the language's conventional notation."""
        return " ".join(self._convert_to_phones(text))

    def scoring_units(self) -> Mapping[str, Callable[[str], list[str]]]:
        """Map each scoring unit's name to a tokenizer of normalised text."""
        return {
            "word": self.segment,
            "char": lambda text: list(text.replace(" ", "")),
            "syllable": self._split_syllables,
            "phone": self._convert_to_phones,
        }

    def _split_syllables(self, text: str) -> list[str]:
        return [syllable for word in self.segment(text) for syllable in self.syllables(word)]

    def _convert_to_phones(self, text: str) -> list[str]:
        """A word without a pronunciation is one token, so that it is still scored."""
        words = self.segment(text)
        return [
            phone
            for word, pronunciation in zip(words, self.pronounce(words), strict=True)
            for phone in (flatten_phones(pronunciation) if pronunciation else [word])
        ]

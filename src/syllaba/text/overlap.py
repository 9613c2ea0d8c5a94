"""Find sentences in a text in linear time. Spaces, case and punctuation are ignored."""

import re
import string
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from unicodedata import east_asian_width

import ahocorasick  # type: ignore[import-not-found]

WIDE_CHARACTERS_PER_WORD = 2
# Only `generic` text still has punctuation after normalisation.
IGNORED_CHARACTERS = re.compile(f"[ {re.escape(string.punctuation)}¡«»¿،؟।\u2010-\u205e▁]")


class Match(NamedTuple):
    """`key` is the sentence's match key. `start` and `end` are character offsets in the line."""

    line_index: int
    key: str
    start: int
    end: int


def make_match_key(text: str) -> str:
    return IGNORED_CHARACTERS.sub("", text).casefold()


def count_words(sentence: str) -> int:
    """Count two Han or Hangul characters as a word at least, however they are spaced."""
    wide_count = sum(east_asian_width(character) == "W" for character in sentence)
    return max(len(sentence.split()), wide_count // WIDE_CHARACTERS_PER_WORD)


class SentenceMatcher:
    """Matches each sentence as a whole line, and those of `min_substring_words` inside a line too.

    With `is_spaced`, a match inside a line must start and end at word boundaries.
    """

    def __init__(
        self, sentences: Iterable[str], min_substring_words: int, *, is_spaced: bool
    ) -> None:
        self._is_spaced = is_spaced
        self._keys: set[str] = set()
        self._automaton = ahocorasick.Automaton()
        for sentence in sentences:
            if not (key := make_match_key(sentence)):
                continue
            self._keys.add(key)
            if count_words(sentence) >= min_substring_words:
                self._automaton.add_word(key, key)
        self._automaton.make_automaton()

    def find_matches(self, lines: Iterable[str]) -> Iterator[Match]:
        search = self._automaton.iter if len(self._automaton) else lambda _: ()
        for index, line in enumerate(lines):
            if (key := make_match_key(line)) in self._keys:
                yield Match(index, key, 0, len(line))
            offsets: list[int] = []
            for last, match_key in search(key):
                if len(match_key) == len(key):
                    continue
                offsets = offsets or [
                    i for i, character in enumerate(line) for _ in make_match_key(character)
                ]
                start, end = offsets[last + 1 - len(match_key)], offsets[last] + 1
                neighbours = line[start - 1 : start] + line[end : end + 1]
                if not (self._is_spaced and make_match_key(neighbours)):
                    yield Match(index, match_key, start, end)

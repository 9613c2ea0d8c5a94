"""Matching text with capitals and punctuation to the headwords of a lexicon."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property, lru_cache
from itertools import product, takewhile

from syllaba.languages.base import Language
from syllaba.languages.generic.language import HEADWORD_SPACE
from syllaba.languages.generic.orthography import (
    fold_word,
    is_punctuation,
    split_words,
    strip_punctuation,
)

# Of the punctuation on each side of a token, at most this many characters belong to a headword.
MAX_HEADWORD_PUNCTUATION = 3
CACHED_TOKEN_COUNT = 1 << 18


def needs_lexicon(language: Language) -> bool:
    """A language with no phone set has no rules, and does not normalise case or punctuation."""
    return not language.phone_set().groups


class HeadwordMatcher:
    """Rewrites tokens as headwords. An exact match wins, so clean text is not changed."""

    def __init__(self, headwords: Collection[str]) -> None:
        self._headwords = headwords
        self._match_token = lru_cache(CACHED_TOKEN_COUNT)(self._match_uncached_token)
        # For the first word of each multi-word headword, the maximum number of words.
        self._phrase_lengths: dict[str, int] = {}
        for headword in headwords:
            if HEADWORD_SPACE in headword and (words := headword.split(HEADWORD_SPACE))[0]:
                key = fold_word(strip_punctuation(words[0]))
                self._phrase_lengths[key] = max(len(words), self._phrase_lengths.get(key, 0))

    @cached_property
    def _folded_headwords(self) -> dict[str, str]:
        """Of headwords that differ only in case, the one in lower case wins."""
        return {fold_word(headword): headword for headword in sorted(self._headwords)}

    @cached_property
    def _case(self) -> str:
        letters = "".join(word for word in self._headwords if not word.startswith("<"))
        return "lower" if letters.islower() else "upper" if letters.isupper() else "mixed"

    def find_headword(self, token: str) -> str | None:
        """Strip as little punctuation as possible; at each amount, try the exact case first."""
        if token in self._headwords:
            return token
        core = strip_punctuation(token)
        if not core:
            return None
        start = len(list(takewhile(is_punctuation, token)))
        left_counts = range(min(start, MAX_HEADWORD_PUNCTUATION), -1, -1)
        right_counts = range(min(len(token) - start - len(core), MAX_HEADWORD_PUNCTUATION), -1, -1)
        for left, right in sorted(product(left_counts, right_counts), key=sum, reverse=True):
            candidate = token[start - left : start + len(core) + right]
            for spelling in (candidate, candidate.lower()):
                if spelling in self._headwords:
                    return spelling
            if headword := self._folded_headwords.get(fold_word(candidate)):
                return headword
        return None

    def _convert_oov_case(self, word: str) -> str:
        """Use the lexicon's case, which is the only one that a G2P model trained on it can read."""
        return {"lower": word.lower(), "upper": word.upper()}.get(self._case, word)

    def _match_uncached_token(self, token: str) -> list[str]:
        if headword := self.find_headword(token):
            return [headword]
        return [self.find_headword(w) or self._convert_oov_case(w) for w in split_words(token)]

    def _find_phrase(self, tokens: Sequence[str], start: int) -> tuple[str, int] | None:
        """Return the longest multi-word headword at `start`, and the index of its end."""
        max_length = self._phrase_lengths.get(fold_word(strip_punctuation(tokens[start])), 0)
        for end in range(min(start + max_length, len(tokens)), start + 1, -1):
            if headword := self.find_headword(HEADWORD_SPACE.join(tokens[start:end])):
                return headword, end
        return None

    def match_tokens(self, tokens: Sequence[str]) -> list[str]:
        """Return a sentence as headwords. OOV words stay, without surrounding punctuation."""
        words: list[str] = []
        index = 0
        while index < len(tokens):
            if self._phrase_lengths and (phrase := self._find_phrase(tokens, index)):
                headword, index = phrase
                words.append(headword)
            else:
                words += self._match_token(tokens[index])
                index += 1
        # A transcript of punctuation alone must not become empty.
        return words or list(tokens)


def create_matcher(
    language: Language, headwords: Collection[str]
) -> Callable[[Sequence[str]], list[str]]:
    """Return a function from normalised words to `headwords`; the identity if there are rules."""
    return HeadwordMatcher(headwords).match_tokens if needs_lexicon(language) else list

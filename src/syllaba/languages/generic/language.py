"""A language with no rules: its pronunciations come from the user's lexicon."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from syllaba.languages.base import Language, Pronunciation
from syllaba.languages.generic.orthography import fold_word, split_words

# Stands for each space of a headword such as "new york", which must be one symbol in words.txt.
# It is the word-start marker of sub-word units, so normalised text never contains it.
HEADWORD_SPACE = "▁"
REPLACED_BY_SPACE = str.maketrans(dict.fromkeys(f"[]［］{HEADWORD_SPACE}", " "))


def _tokenize_for_scoring(text: str) -> list[str]:
    return list(map(fold_word, split_words(text)))


class Generic(Language):
    def spoken_form(self, text: str) -> str:
        """Drop brackets and #0. Case and punctuation stay until the lexicon look-up."""
        words = text.translate(REPLACED_BY_SPACE).split()
        return " ".join(word for word in words if word != "#0")

    def join_words(self, words: Iterable[str]) -> str:
        return " ".join(words).replace(HEADWORD_SPACE, " ")

    def pronounce(self, words: Sequence[str]) -> list[Pronunciation | None]:
        return [None] * len(words)

    def scoring_units(self) -> Mapping[str, Callable[[str], list[str]]]:
        """WER and CER ignore case and the punctuation around words, whatever the lexicon is."""
        return {
            "word": _tokenize_for_scoring,
            "char": lambda text: list("".join(_tokenize_for_scoring(text))),
        }


LANGUAGE = Generic

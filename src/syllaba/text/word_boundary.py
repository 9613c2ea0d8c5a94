"""Word boundary markers. In a language with spaces, a word-initial sub-word unit has one."""

from collections.abc import Iterable

WORD_START = "▁"
# Follows each word from the segmenter, in text that is to be re-segmented.
GUESSED_SPACE = "\t"


def has_word_start_markers(vocabulary: Iterable[str]) -> bool:
    return any(unit.startswith(WORD_START) for unit in vocabulary)


def detokenize(units: Iterable[str], *, marked: bool) -> list[str]:
    return "".join(units).replace(WORD_START, " ").split() if marked else list(units)

"""Aligns parallel text into links: one source token and its target syllables."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

from syllaba.core.textfile import clean_text
from syllaba.g2p.alignment import align_graphemes
from syllaba.languages import load_language
from syllaba.text.word_boundary import WORD_START

# A source token and its space-separated target syllables. WORD_START marks a word's first.
Link = tuple[str, str]
Pair = tuple[list[str], list[str]]
# If this fraction of the pairs have equal lengths, those pairs are aligned one to one.
MIN_EQUAL_LENGTH_FRACTION = 0.95
# The number of equal-length pairs that are added to EM's input when it aligns the others.
EM_EXAMPLE_COUNT = 500
# EM's time and memory grow with the square of a line's length, and its products underflow.
MAX_EM_LINE_LENGTH = 64


def tokenize_source(text: str, token_type: str) -> list[str]:
    tokens = text.replace(WORD_START, " ").split()
    return list("".join(tokens)) if token_type == "char" else tokens


@lru_cache(maxsize=1 << 18)
def _split_marked_syllables(language_code: str, word: str) -> list[str]:
    first, *remainder = load_language(language_code).syllables(word)
    return [WORD_START + first, *remainder]


def tokenize_target(text: str, language_code: str) -> list[str]:
    words = text.replace(WORD_START, " ").split()
    return [syllable for word in words for syllable in _split_marked_syllables(language_code, word)]


def split_lm_tokens(syllables: str) -> list[str]:
    """WORD_START is a separate LM token, so that backoff loses less context."""
    return syllables.replace(WORD_START, f"{WORD_START} ").split()


def tokenize_lm_sentences(lines: Iterable[str], language_code: str) -> Iterator[list[str]]:
    return (
        split_lm_tokens(" ".join(tokenize_target(clean_text(line), language_code)))
        for line in lines
    )


def align_pairs(pairs: Sequence[Pair]) -> Iterator[Iterator[Link]]:
    """Yield the links of each pair that can be aligned."""
    equal_length = [pair for pair in pairs if len(pair[0]) == len(pair[1])]
    if len(equal_length) < MIN_EQUAL_LENGTH_FRACTION * len(pairs):
        yield from _align_by_em(pairs, [])
        return
    yield from (zip(*pair, strict=True) for pair in equal_length)
    yield from _align_by_em(
        [pair for pair in pairs if len(pair[0]) != len(pair[1])], equal_length[:EM_EXAMPLE_COUNT]
    )


def _align_by_em(pairs: Sequence[Pair], examples: Sequence[Pair]) -> Iterator[Iterator[Link]]:
    pairs, examples = (
        [pair for pair in subset if pair[0] and max(map(len, pair)) <= MAX_EM_LINE_LENGTH]
        for subset in (pairs, examples)
    )
    if not pairs:
        return
    training_pairs = [*pairs, *examples]
    # The G2P aligner takes strings, so each source token is mapped to one character.
    distinct = dict.fromkeys(
        chain.from_iterable(source_tokens for source_tokens, _ in training_pairs)
    )
    characters = {source: chr(index) for index, source in enumerate(distinct)}
    entries = [
        (
            "".join(map(characters.__getitem__, source_tokens)),
            tuple(syllable.lstrip(WORD_START) for syllable in target),
        )
        for source_tokens, target in training_pairs
    ]
    for (source_tokens, target), chunks in zip(pairs, align_graphemes(entries), strict=False):
        marked = iter(target)
        yield zip(
            source_tokens, [" ".join(next(marked) for _ in chunk) for chunk in chunks], strict=True
        )

"""The morphemes on either side of a syllable boundary, from Kiwi. Tags are Sejong's."""

import warnings
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

NOUN_TAGS = ("NN", "NR", "NP")
NOUN_COMPONENT_TAGS = (*NOUN_TAGS, "XPN", "XSN", "XR")
STEM_TAGS = ("VV", "VA", "VX")
# Particles, endings, suffixes and the copula.
BOUND_TAGS = ("J", "E", "XS", "VCP", "Z")
# The tag of 사이시옷, the ㅅ that links the halves of a compound.
LINKING_S = "Z_SIOT"
# Unspaced text is analysed in chunks of this many characters, so that time is linear.
MAX_CHUNK_LENGTH = 40


class Morpheme(NamedTuple):
    form: str
    tag: str
    start: int
    end: int


@cache
def _load_kiwi() -> Any:
    from kiwipiepy import Kiwi

    with warnings.catch_warnings():
        # It warns that 0 workers now means no threads, which is what forked workers need.
        warnings.simplefilter("ignore", DeprecationWarning)
        # The extra dictionaries hold names and typos, and are slow to load.
        return Kiwi(0, load_default_dict=False, load_typo_dict=False, load_multi_dict=False)


@lru_cache(1 << 16)
def analyse_morphemes(text: str) -> tuple[Morpheme, ...]:
    tokens = _load_kiwi().tokenize(text, saisiot=True, z_coda=False)
    return tuple(Morpheme(token.form, token.tag, token.start, token.end) for token in tokens)


@lru_cache(1 << 16)
def is_noun(text: str) -> bool:
    """Whether the dictionary has `text` as a noun. The particle rules out verb forms."""
    first = _load_kiwi().tokenize(f"{text}에서")[0]
    return first.form == text and first.tag.startswith(NOUN_TAGS) and not first.oov


class Boundary:
    """The position before `text[index]`. Morphological analysis is lazy."""

    def __init__(self, text: str, index: int) -> None:
        self.text, self.index = text, index
        self.head, self.tail = text[:index], text[index:]

    @classmethod
    def create_in_word(cls, word: str, index: int) -> "Boundary":
        start = max(0, index - index % MAX_CHUNK_LENGTH - MAX_CHUNK_LENGTH // 4)
        return cls(word[start : start + 2 * MAX_CHUNK_LENGTH], index - start)

    @cached_property
    def left(self) -> Morpheme:
        morphemes = analyse_morphemes(self.text)
        return next(
            (morpheme for morpheme in reversed(morphemes) if morpheme.start < self.index),
            morphemes[0],
        )

    @cached_property
    def right(self) -> Morpheme:
        morphemes = analyse_morphemes(self.text)
        return next(
            (morpheme for morpheme in morphemes if morpheme.end > self.index), morphemes[-1]
        )

    @property
    def is_morpheme_internal(self) -> bool:
        """Whether one morpheme spans the boundary. Kiwi keeps most compounds whole."""
        return self.right.start < self.index

    @property
    def left_surface(self) -> str:
        """The left morpheme as written, up to the boundary."""
        return self.head[self.left.start :]

    @property
    def right_surface(self) -> str:
        """The right morpheme as written, from the boundary."""
        return self.text[self.index : self.right.end]

    @property
    def is_in_noun(self) -> bool:
        return self.left.tag.startswith(NOUN_COMPONENT_TAGS) and self.right.tag.startswith(
            NOUN_COMPONENT_TAGS
        )

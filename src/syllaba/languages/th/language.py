"""The Thai implementation of `Language`."""

from collections.abc import Callable, Mapping, Sequence, Set
from functools import lru_cache
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from syllaba.languages.base import CorpusText, Language, PhoneSet, Pronunciation, flatten_phones
from syllaba.languages.th import phones
from syllaba.languages.th.best_corpus import detect_best_text
from syllaba.languages.th.boundaries import PseudoMorphemes
from syllaba.languages.th.g2p import convert_word
from syllaba.languages.th.normalise import THAI_WORD, normalise_text
from syllaba.languages.th.phones import Syllable
from syllaba.languages.th.segmentation import segment_words
from syllaba.languages.token_merging import merge_tokens

# A longer token is unsegmented text. It is converted in chunks, so that time is linear.
MAX_WORD_LENGTH = 100


def _split_pseudo_morphemes(word: str) -> PseudoMorphemes:
    if len(word) > MAX_WORD_LENGTH:
        return tuple(
            morpheme
            for piece in segment_words(word)
            for start in range(0, len(piece), MAX_WORD_LENGTH)
            for morpheme in _split_pseudo_morphemes(piece[start : start + MAX_WORD_LENGTH])
        )
    return convert_word(word).morphemes if THAI_WORD.fullmatch(word) else ((word, ()),)


@lru_cache(maxsize=1 << 18)
def _pronounce_by_rule(word: str) -> Pronunciation | None:
    pronunciation = tuple(
        phones.to_phones(syllables) for _, syllables in _split_pseudo_morphemes(word)
    )
    return pronunciation if all(pronunciation) else None


def align_syllables(word: str, spoken: Sequence[Syllable]) -> Pronunciation:
    """Assign the `spoken` syllables to the pseudo-morphemes of `word` by aligning their onsets.

    A silent pseudo-morpheme gets no phones.
    """
    morphemes = _split_pseudo_morphemes(word)
    morpheme_indices = [
        index for index, (_, syllables) in enumerate(morphemes) for _ in syllables
    ] or [0]
    expected = [syllable.onset for _, syllables in morphemes for syllable in syllables]
    groups: list[list[Syllable]] = [[] for _ in morphemes]
    for block in Levenshtein.opcodes(expected, [syllable.onset for syllable in spoken]):
        for offset, syllable in enumerate(spoken[block.dest_start : block.dest_end]):
            index = (
                max(block.src_start - 1, 0) if block.tag == "insert" else block.src_start + offset
            )
            groups[morpheme_indices[index]].append(syllable)
    return tuple(map(phones.to_phones, groups))


class Thai(Language):
    word_separator = ""

    def __init__(self, phone_style: str = "default") -> None:
        super().__init__(phone_style)
        self._overrides: dict[str, list[Pronunciation]] = {}

    def phone_set(self) -> PhoneSet:
        return phones.build_phone_set()

    def nearest_phone(self, phone: str, trained: Set[str]) -> str:
        return next(
            (
                candidate
                for candidate in (phone, *phones.list_substitutes(phone))
                if candidate in trained
            ),
            phone,
        )

    def override(self, word: str, pronunciation: str) -> None:
        spoken = phones.from_ipa(pronunciation)
        if not spoken or len(word.split()) != 1:
            raise ValueError("expected one word and its IPA, such as หมาย m aːj ˩˩˦")
        entries, entry = self._overrides.setdefault(word, []), align_syllables(word, spoken)
        if entry not in entries:
            entries.append(entry)

    def read_corpus_text(self, path: Path, encoding: str) -> CorpusText | None:
        return detect_best_text(path, encoding)

    def spoken_form(self, text: str) -> str:
        return normalise_text(text)

    def segment(self, text: str) -> list[str]:
        return [
            word for run in text.split() for word in self._merge_override_words(segment_words(run))
        ]

    def _merge_override_words(self, words: list[str]) -> list[str]:
        return merge_tokens(words, self._overrides) if self._overrides else words

    def syllables(self, word: str) -> list[str]:
        return [text for text, _ in _split_pseudo_morphemes(word)]

    def pronounce(self, words: Sequence[str]) -> list[Pronunciation | None]:
        overrides = self._overrides
        return [
            overrides[word][0] if word in overrides else _pronounce_by_rule(word) for word in words
        ]

    def variants(self, word: str) -> list[Pronunciation]:
        return self._overrides.get(word) or super().variants(word)

    def transcribe(self, text: str) -> str:
        """Return IPA. A word without a pronunciation is copied."""
        words = self.segment(text)
        fields: list[str] = []
        spoken: list[Syllable] = []
        for word, pronunciation in zip(words, self.pronounce(words), strict=True):
            if pronunciation:
                spoken += phones.from_phones(flatten_phones(pronunciation))
            else:
                fields += (phones.to_ipa(spoken), word)
                spoken = []
        return " . ".join(filter(None, [*fields, phones.to_ipa(spoken)]))

    def scoring_units(self) -> Mapping[str, Callable[[str], list[str]]]:
        def tokenize_pseudo_morphemes(text: str) -> list[str]:
            words = segment_words(self.join_words(text.split()))
            return [
                piece for run in words for word in run.split() for piece in self.syllables(word)
            ]

        return {
            **super().scoring_units(),
            "pm": tokenize_pseudo_morphemes,
            "syllable": tokenize_pseudo_morphemes,
        }


LANGUAGE = Thai

"""Mandarin: simplified characters, jieba's words, and pinyin."""

import re
from collections.abc import Callable, Mapping, Sequence, Set

import rjieba

from syllaba.languages.base import Language, PhoneSet, Pronunciation, flatten_phones
from syllaba.languages.zh import normalise, phones
from syllaba.languages.zh.dictionary import list_pronunciations
from syllaba.languages.zh.disambiguation import pronounce_in_context
from syllaba.languages.zh.phones import Pinyin
from syllaba.languages.zh.sandhi import apply_tone_sandhi

SCRIPT_RUN = re.compile(rf"([{normalise.HAN}]+)|([^\s{normalise.HAN}]+)")
HAN_WORD = re.compile(f"[{normalise.HAN}]+")
WRITTEN_SYLLABLE = re.compile(f"[{normalise.HAN}]|[^{normalise.HAN}]+")
SPACE_IN_HAN = re.compile(rf"(?<=[{normalise.HAN}])\s+(?=[{normalise.HAN}])")
# As words of their own, these take their tone from the next word.
SANDHI_VARIANTS = {"一": [("yi2",), ("yi4",)], "不": [("bu2",)]}


def _segment_han(han: str) -> list[str]:
    # jieba's HMM for unknown words would fill the vocabulary with singletons.
    words: list[str] = rjieba.cut(han, hmm=False)
    return words


def _remove_han_spaces(text: str) -> str:
    return SPACE_IN_HAN.sub("", text)


class Mandarin(Language):
    word_separator = ""
    phone_styles = ("default", "syllable")

    def __init__(self, phone_style: str = "default") -> None:
        super().__init__(phone_style)
        self._overrides: dict[str, list[Pinyin]] = {}
        # Keyed by a word's first two characters.
        self._max_override_lengths: dict[str, int] = {}

    def phone_set(self) -> PhoneSet:
        return phones.build_phone_set(self.phone_style)

    def nearest_phone(self, phone: str, trained: Set[str]) -> str:
        return phones.find_nearest_phone(phone, trained, self.phone_style)

    def override(self, word: str, pronunciation: str) -> None:
        orthography = re.sub("ü|u:", "v", pronunciation.lower())
        pinyin = tuple(re.sub(r"\b([jqxy])v", r"\1u", orthography).split())
        if not SCRIPT_RUN.fullmatch(word):
            raise ValueError("expected one word, in one script, with no punctuation")
        if not pinyin:
            raise ValueError("expected its pinyin after the word, such as: 银行 yin2 hang2")
        for syllable in pinyin:
            if not phones.is_syllable(syllable):
                raise ValueError(f"'{syllable}' is not a pinyin syllable with a tone from 1 to 5")
        if HAN_WORD.fullmatch(word):
            if len(pinyin) != len(word):
                raise ValueError(f"expected one syllable for each character, not {len(pinyin)}")
            if len(word) > 1:
                self._max_override_lengths[word[:2]] = max(
                    len(word), self._max_override_lengths.get(word[:2], 0)
                )
        self._overrides.setdefault(word, []).append(pinyin)

    def spoken_form(self, text: str) -> str:
        return normalise.normalise_text(text)

    def segment(self, text: str) -> list[str]:
        segment_han = self._segment_with_overrides if self._max_override_lengths else _segment_han
        return [
            word
            for han, other in SCRIPT_RUN.findall(text)
            for word in (segment_han(han) if han else [other])
        ]

    def syllables(self, word: str) -> list[str]:
        """A word in another script is one token, since its letters are not syllables."""
        return WRITTEN_SYLLABLE.findall(word)

    def pronounce(self, words: Sequence[str]) -> list[Pronunciation | None]:
        return [
            pronunciation or None
            for pronunciation in self._apply_sandhi(words, self._get_citation_pinyin(words))
        ]

    def variants(self, word: str) -> list[Pronunciation]:
        citation = self._overrides.get(word) or list_pronunciations(word) + SANDHI_VARIANTS.get(
            word, []
        )
        return list(dict.fromkeys(self._apply_sandhi([word], [pinyin])[0] for pinyin in citation))

    def transcribe(self, text: str) -> str:
        return " ".join(self._convert_to_pinyin(text))

    def scoring_units(self) -> Mapping[str, Callable[[str], list[str]]]:
        """Only `word` depends on spaces, so other scores are independent of the LM units."""

        def tokenize_tonal_syllables(text: str) -> list[str]:
            return self._convert_to_pinyin(_remove_han_spaces(text))

        return {
            **super().scoring_units(),
            "syllable": tokenize_tonal_syllables,
            "toneless_syllable": lambda text: [
                syllable.rstrip(phones.TONES) for syllable in tokenize_tonal_syllables(text)
            ],
            "phone": lambda text: self._convert_to_phones(_remove_han_spaces(text)),
        }

    def _segment_with_overrides(self, han: str) -> list[str]:
        """Keep override words unsplit, except single characters, which would split other words."""
        words, start, index = [], 0, 0
        while index < len(han):
            for length in range(self._max_override_lengths.get(han[index : index + 2], 0), 1, -1):
                if (word := han[index : index + length]) in self._overrides:
                    words += [*_segment_han(han[start:index]), word]
                    start = index = index + len(word)
                    break
            else:
                index += 1
        return words + _segment_han(han[start:])

    def _get_citation_pinyin(self, words: Sequence[str]) -> list[Pinyin]:
        return [
            self._overrides[word][0] if word in self._overrides else pinyin
            for word, pinyin in zip(words, pronounce_in_context(words), strict=True)
        ]

    def _convert_to_pinyin(self, text: str) -> list[str]:
        """Return citation tones. A word without a pronunciation is copied, so that it is scored."""
        words = self.segment(text)
        return [
            syllable
            for word, pinyin in zip(words, self._get_citation_pinyin(words), strict=True)
            for syllable in pinyin or [word]
        ]

    def _apply_sandhi(
        self, words: Sequence[str], citation: Sequence[Pinyin]
    ) -> list[Pronunciation]:
        # Sandhi needs one character a syllable, which a Latin word lacks.
        orthography = [
            word if len(word) == len(pinyin) else "?" * (len(pinyin) or 1)
            for word, pinyin in zip(words, citation, strict=True)
        ]
        pronunciations = []
        for word, pinyin in zip(words, apply_tone_sandhi(orthography, citation), strict=True):
            pronunciation = tuple(
                phones.get_syllable_phones(syllable, self.phone_style) for syllable in pinyin
            )
            is_single_group = pronunciation and not HAN_WORD.fullmatch(word)
            pronunciations.append(
                (flatten_phones(pronunciation),) if is_single_group else pronunciation
            )
        return pronunciations


LANGUAGE = Mandarin

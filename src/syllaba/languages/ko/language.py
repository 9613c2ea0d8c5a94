"""The Korean implementation of `Language`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby, pairwise

from syllaba.languages.base import Language, Phones, PhoneSet, Pronunciation
from syllaba.languages.ko.boundaries import classify_word_boundary, is_verb_after_object
from syllaba.languages.ko.g2p import PhonemicWord, convert_word, generate_variants, parse_override
from syllaba.languages.ko.hangul import HANGUL_WORD
from syllaba.languages.ko.morphology import BOUND_TAGS, Boundary
from syllaba.languages.ko.normalise import normalise_text
from syllaba.languages.ko.phones import PHONE_SET, get_syllable_phones
from syllaba.languages.ko.rules import BoundaryType, link_syllables, neutralise_syllable


def _convert_to_pronunciations(phonemic_words: Sequence[PhonemicWord]) -> list[Pronunciation]:
    """Assign each phone to its written syllable, which may be in the preceding word."""
    words: list[list[Phones]] = []
    previous: list[Phones] = []
    for syllables, resyllabified in phonemic_words:
        words.append([])
        for syllable, has_moved in zip(syllables, resyllabified, strict=True):
            phones = get_syllable_phones(neutralise_syllable(syllable))
            if has_moved:
                previous[-1] += phones[:1]
            previous = words[-1]
            previous.append(phones[has_moved:])
    return [tuple(groups) for groups in words]


class Korean(Language):
    def __init__(self, phone_style: str = "default") -> None:
        super().__init__(phone_style)
        self._overrides: dict[str, list[PhonemicWord]] = {}
        self._max_override_length = 0
        self._get_phonemic_word = lru_cache(1 << 19)(self._convert_with_overrides)

    def phone_set(self) -> PhoneSet:
        return PHONE_SET

    def get_phonemic_syllable_phones(self, syllable: str) -> Phones:
        """Return the phones of one phonemic syllable. Raises ValueError for any other text."""
        return get_syllable_phones(syllable)

    def override(self, word: str, pronunciation: str) -> None:
        """The first pronunciation of a word also applies before its particles and endings."""
        if not HANGUL_WORD.fullmatch(word):
            raise ValueError("expected one word after normalisation; write it in Hangul")
        user_entry = parse_override(word, pronunciation)
        self._overrides.setdefault(word, []).append(user_entry)
        self._max_override_length = max(self._max_override_length, len(word))
        self._get_phonemic_word.cache_clear()

    def spoken_form(self, text: str) -> str:
        return normalise_text(text)

    def _convert_with_overrides(self, word: str) -> PhonemicWord:
        for end in range(min(len(word), self._max_override_length), 0, -1):
            user_entry = self._overrides.get(word[:end])
            if user_entry and (end == len(word) or _starts_bound_morpheme(word, end)):
                return convert_word(word, user_entry[0])
        return convert_word(word)

    def _convert_phrase(self, words: Sequence[str]) -> list[PhonemicWord]:
        phonemic_words = [self._get_phonemic_word(words[0])]
        for word, following in pairwise(words):
            (previous, previous_flags), (current, resyllabified) = (
                phonemic_words[-1],
                self._get_phonemic_word(following),
            )
            if is_verb_after_object(word, following) and following not in self._overrides:
                current, resyllabified = convert_word(
                    following, substitutions={BoundaryType.PLAIN: BoundaryType.TENSE}
                )
            last, first, has_coda_moved = link_syllables(
                previous[-1], current[0], classify_word_boundary(word, following)
            )
            if last != previous[-1]:
                phonemic_words[-1] = (previous[:-1] + last, previous_flags)
            phonemic_words.append(
                (
                    first + current[1:],
                    b"\1" + resyllabified[1:] if has_coda_moved else resyllabified,
                )
            )
        return phonemic_words

    def pronounce(self, words: Sequence[str]) -> list[Pronunciation | None]:
        pronunciations: list[Pronunciation | None] = []
        for is_hangul, run in _group_hangul_words(words):
            pronunciations += (
                _convert_to_pronunciations(self._convert_phrase(run))
                if is_hangul
                else [None] * len(run)
            )
        return pronunciations

    def variants(self, word: str) -> list[Pronunciation]:
        if not HANGUL_WORD.fullmatch(word):
            return []
        phonemic_words = self._overrides.get(word) or generate_variants(
            word, self._get_phonemic_word(word)
        )
        return list(
            dict.fromkeys(
                _convert_to_pronunciations([phonemic_word])[0] for phonemic_word in phonemic_words
            )
        )

    def transcribe(self, text: str) -> str:
        """Return one phonemic syllable per written syllable. Other tokens are copied."""
        tokens: list[str] = []
        for is_hangul, run in _group_hangul_words(text.split()):
            if is_hangul:
                tokens += [syllables for syllables, _ in self._convert_phrase(run)]
                tokens[-1] = tokens[-1][:-1] + neutralise_syllable(tokens[-1][-1])
            else:
                tokens += run
        return " ".join(tokens)

    def scoring_units(self) -> Mapping[str, Callable[[str], list[str]]]:
        return {
            **super().scoring_units(),
            "phonemic_syllable": lambda text: list(self.transcribe(text).replace(" ", "")),
        }


def _starts_bound_morpheme(word: str, index: int) -> bool:
    boundary = Boundary.create_in_word(word, index)
    return not boundary.is_morpheme_internal and boundary.right.tag.startswith(BOUND_TAGS)


def _group_hangul_words(words: Sequence[str]) -> Iterator[tuple[bool, list[str]]]:
    """Any other token acts as a pause: no rule applies across it."""
    for is_hangul, run in groupby(words, lambda word: HANGUL_WORD.fullmatch(word) is not None):
        yield is_hangul, list(run)


LANGUAGE = Korean

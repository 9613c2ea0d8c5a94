"""Citation pronunciations of isolated words, from data/ and from pypinyin."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

import rjieba

from syllaba.languages.zh.phones import Pinyin, is_syllable
from syllaba.languages.zh.polyphones import PRONUNCIATIONS, SURNAMES, select_by_context

MAX_PHRASE_LENGTH = 8
WORD_CACHE_SIZE = 1 << 18
# Syllabic nasals have no vowel, so they map to the nearest regular syllable.
SYLLABIC_NASALS = {"n": "en", "ng": "en", "m": "mu", "hm": "heng", "hng": "heng", "ê": "ei"}
# pypinyin writes sandhi into some of its phrases.
CITATION_FORMS = {("一", "yi2"): "yi1", ("一", "yi4"): "yi1", ("不", "bu2"): "bu4"}


@cache
def _load_pypinyin_tables() -> tuple[Mapping[int, str], Mapping[str, Sequence[Sequence[str]]]]:
    """Loaded on first use, since normalising and segmenting need no pronunciations."""
    from pypinyin.constants import PHRASES_DICT, PINYIN_DICT

    return PINYIN_DICT, PHRASES_DICT


@cache
def _convert_to_numbered(marked: str) -> str:
    from pypinyin.contrib.tone_convert import to_tone3

    pinyin = to_tone3(marked, neutral_tone_with_five=True)
    return SYLLABIC_NASALS.get(pinyin[:-1], pinyin[:-1]) + pinyin[-1]


@cache
def _get_default_pinyin(character: str) -> str:
    if character in PRONUNCIATIONS:
        return PRONUNCIATIONS[character][0][0]
    entries = filter(None, _load_pypinyin_tables()[0].get(ord(character), "").split(","))
    return next(filter(is_syllable, map(_convert_to_numbered, entries)), "")


def _select_at_index(word: str, index: int) -> str | None:
    return select_by_context(word[index - 1 : index], word[index], word[index + 1 : index + 2])


def _lookup_phrase(phrase: str) -> Pinyin:
    if phrase in PRONUNCIATIONS:
        return PRONUNCIATIONS[phrase][0]
    if not (entries := _load_pypinyin_tables()[1].get(phrase)):
        return ()
    pairs = zip(
        phrase,
        (_convert_to_numbered(pronunciations[0]) for pronunciations in entries),
        strict=False,
    )
    citation = tuple(CITATION_FORMS.get(pair, pair[1]) for pair in pairs)
    if len(citation) != len(phrase) or not all(map(is_syllable, citation)):
        return ()
    # pypinyin's short phrases have errors, such as hai2 kuan3 for 还款.
    if len(phrase) == 2:
        return _select_at_index(phrase, 0) or citation[0], _select_at_index(phrase, 1) or citation[
            1
        ]
    return citation


@lru_cache(maxsize=WORD_CACHE_SIZE)
def get_part_of_speech(word: str) -> str:
    """Return jieba's tag, such as v (verb) or nr (person's name), or '' for an unknown word."""
    tagged = rjieba.tag(word, hmm=False)
    return str(tagged[0][1]) if len(tagged) == 1 else ""


def _is_name(word: str) -> bool:
    return get_part_of_speech(word) in ("nr", "nrfg")


def _pronounce_character(word: str, index: int) -> str:
    character = word[index]
    if selected := _select_at_index(word, index):
        return selected
    if index == 0 and character in SURNAMES and len(word) in (2, 3) and _is_name(word):
        return SURNAMES[character]
    return _get_default_pinyin(character)


def _is_disyllable_compound(word: str) -> bool:
    """For example 单亲家庭, whose middle characters match the listed phrase 亲家."""
    return (
        len(word) == 4
        and bool(_lookup_phrase(word[1:3]))
        and not _lookup_phrase(word)
        and all(map(rjieba.has_word, (word[:2], word[2:])))
    )


@lru_cache(maxsize=WORD_CACHE_SIZE)
def pronounce_word(word: str) -> Pinyin:
    """Pronounce `word` by longest phrase match. Empty if a character has no pronunciation."""
    if _is_disyllable_compound(word):
        left, right = pronounce_word(word[:2]), pronounce_word(word[2:])
        return left and right and left + right
    syllables: list[str] = []
    while remainder := word[len(syllables) : len(syllables) + MAX_PHRASE_LENGTH]:
        phrases = (_lookup_phrase(remainder[:length]) for length in range(len(remainder), 1, -1))
        match = next(filter(None, phrases), None) or (_pronounce_character(word, len(syllables)),)
        if not match[0]:
            return ()
        syllables += match
    return tuple(syllables)


def list_pronunciations(word: str) -> list[Pinyin]:
    """Return the pronunciations of `word`, most probable first."""
    return list(PRONUNCIATIONS.get(word) or filter(None, [pronounce_word(word)]))

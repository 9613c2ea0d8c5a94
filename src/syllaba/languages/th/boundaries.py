"""Rules at the boundaries of a word's parts: linking syllables and inherited tone classes."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from syllaba.languages.th.irregular import PseudoMorpheme, load_combining_forms
from syllaba.languages.th.loans import is_english, is_native_part, pronounce_english_syllable
from syllaba.languages.th.phones import Syllable
from syllaba.languages.th.syllable_g2p import (
    HIGH_CLASS,
    INITIAL,
    SONORANTS,
    SyllableParse,
    parse_bare_consonant,
    parse_syllable,
)
from syllaba.languages.th.wordlists import load_dictionary_words

PseudoMorphemes = tuple[PseudoMorpheme, ...]


class PartType(Enum):
    SYLLABLE = auto()
    BARE_CONSONANT = auto()
    WORD = auto()
    SILENT = auto()


class Part(NamedTuple):
    """A word has `morphemes`. A syllable has a `parse`, whose pronunciation depends on context."""

    cost: float
    part_type: PartType
    text: str
    morphemes: PseudoMorphemes = ()
    parse: SyllableParse | None = None

    @property
    def consonant(self) -> str:
        return self.text.lstrip("เแโใไ")[:1]

    @property
    def is_word(self) -> bool:
        return (
            self.part_type is not PartType.BARE_CONSONANT and self.text in load_dictionary_words()
        )


# Pali consonant clusters, whose first consonant is only a coda.
_PALI_CLUSTERS = re.compile(
    "ก[กข]|ค[คฆ]|จ[จฉ]|ช[ชฌ]|ญ[จฉชญ]|ฏ[ฏฐ]|ฐฐ|ฑฒ|ณ[ฑฐณห]|ต[ตถส]|ท[ทธ]|ป[ปผ]|พ[พภ]|ลล|ส[สตถ]|ษ[ฐฏ]|ศจ"
)
# Assimilated Indic words, which form compounds without a linking syllable.
_NEVER_LINK = ("รถ", "บท", "ทัพ", "ประเทศ", "มวล", "กฏ")
_LINKING_FINALS = "คฆจชฏฐฑฒตถทธปพภลศษส"
_INDIC_SIGNS = re.compile("[ฆฌญฎฏฐฑฒณธภศษฬฤ์]|รร|[จชตถทพคขสลป]$|[ตท]ร$")
_NATIVE_SIGNS = re.compile("[่้๊๋็ใแึืฝฟซฮำ]|เ.{1,2}[ีอิ]")
# Second parts of Pali and Sanskrit compounds that look like native words.
_INDIC_HEADS = re.compile("กร|การ|กาย|ชน|ทาน|มาน|ยาน|สาร|วาร|นาม|คม|นคร|สถาน|แพทย์")
# Long second parts before which any Indic stem links.
_LINKING_HEADS = ("ศาสตร์", "วิทยา", "มนตรี", "กรรม")


def _is_indic(part: Part) -> bool:
    if _INDIC_HEADS.fullmatch(part.text):
        return True
    has_signs = len(part.morphemes) > 1 or bool(_INDIC_SIGNS.search(part.text))
    return has_signs and not _NATIVE_SIGNS.search(part.text)


def _takes_combining_form(part: Part, next_part: Part) -> bool:
    if part.text not in load_combining_forms() or _PALI_CLUSTERS.fullmatch(
        part.text[-1] + next_part.consonant
    ):
        return False
    is_fragment = not next_part.is_word or len(next_part.text) < 3
    return _is_indic(next_part) or (is_fragment and not _NATIVE_SIGNS.search(next_part.text))


def _get_linking_syllable(text: str, part: Part, next_part: Part) -> tuple[Syllable, ...]:
    """Return the coda of `text` repeated with a short a, where an Indic compound requires it."""
    parse = parse_syllable(text)
    letters = parse.final_letters if parse else ""
    if not letters or letters[0] not in _LINKING_FINALS or part.text in _NEVER_LINK:
        return ()
    if "์" in text or _PALI_CLUSTERS.fullmatch(letters + next_part.consonant):
        return ()
    if _NATIVE_SIGNS.search(text) or _NATIVE_SIGNS.search(next_part.text):
        return ()
    if part.is_word and next_part.is_word and len(next_part.text) > 2 and not _is_indic(next_part):
        return ()
    if (
        part.is_word
        and len(next_part.morphemes) > 1
        and not next_part.text.endswith(_LINKING_HEADS)
    ):
        return ()
    return (
        parse_bare_consonant(letters if letters[1:] == "ร" else letters[-1]).compute_syllable(),
    )


def _pronounce_isolated(part: Part, leader: str) -> PseudoMorphemes:
    parse = part.parse
    if (
        leader
        and part.part_type is PartType.WORD
        and len(part.morphemes) == 1
        and part.text[0] in SONORANTS
    ):
        parse = parse_syllable(part.text)
    if parse is None:
        return part.morphemes
    if parse.leading_consonant:
        return (
            (
                part.text,
                (
                    parse_bare_consonant(parse.leading_consonant).compute_syllable(),
                    parse.compute_syllable(parse.leading_consonant),
                ),
            ),
        )
    return ((part.text, (parse.compute_syllable(leader),)),)


def _pronounce_before(part: Part, leader: str, next_part: Part) -> PseudoMorphemes:
    if _takes_combining_form(part, next_part):
        return load_combining_forms()[part.text]
    *preceding, (text, syllables) = _pronounce_isolated(part, leader)
    parse = part.parse
    if parse and parse.final_letters == "ร" and text != "การ" and "์" not in text:
        # ร is the onset of a new syllable, as in พิจารณา.
        if next_part.consonant == "ณ" or not (part.is_word and next_part.is_word):
            open_syllable = parse._replace(final="").compute_syllable(
                parse.leading_consonant or leader
            )
            syllables = (
                *syllables[:-1],
                open_syllable,
                parse_bare_consonant("ร").compute_syllable(),
            )
    elif syllables and syllables[-1].final:
        syllables += _get_linking_syllable(text, part, next_part)
    return (*preceding, (text, syllables))


def _is_abbreviation(word: str, last: Part) -> bool:
    return (
        last.part_type is PartType.BARE_CONSONANT
        and all(letter in INITIAL for letter in word)
        and (len(word) == 1 or word not in load_dictionary_words())
    )


def join_parts(parts: Sequence[Part]) -> PseudoMorphemes:
    """Pronounce `parts`. A bare consonant or silent letter joins an adjacent pseudo-morpheme."""
    word = "".join(part.text for part in parts)
    if parts and _is_abbreviation(word, parts[-1]):
        return tuple(
            (letter, (parse_bare_consonant(letter)._replace(vowel="@@").compute_syllable(),))
            for letter in word
        )
    is_loanword = is_english(word)
    result: list[PseudoMorpheme] = []
    leader, is_open = "", False
    for part, next_part in zip(parts, [*parts[1:], None], strict=False):
        is_bare = part.part_type is PartType.BARE_CONSONANT
        if is_loanword and part.parse and not is_bare and not is_native_part(part.text, word):
            pronunciation = pronounce_english_syllable(
                part.parse, part.text, not result, next_part is None
            )
            morphemes: PseudoMorphemes = ((part.text, pronunciation),)
        elif next_part and next_part.part_type is not PartType.SILENT and not is_loanword:
            morphemes = _pronounce_before(part, leader, next_part)
        else:
            morphemes = _pronounce_isolated(part, leader)
        is_leader = (
            is_bare and next_part is not None and (not result or is_open or part.text in HIGH_CLASS)
        )
        if result and (is_open or (is_bare and not is_leader) or part.part_type is PartType.SILENT):
            text, syllables = result.pop()
            morphemes = ((text + morphemes[0][0], syllables + morphemes[0][1]), *morphemes[1:])
        result += morphemes
        is_open = is_leader or not result[-1][1]
        leader = part.text if is_leader and part.text != "อ" else ""
    return tuple(result)

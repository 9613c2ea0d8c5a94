"""Phonological rules at syllable boundaries, numbered as in the Standard Korean Pronunciation."""

import re
from collections.abc import Iterable
from enum import IntEnum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from syllaba.languages.data_files import read_data_mapping
from syllaba.languages.ko.hangul import CODAS, ONSETS, compose_syllable, decompose_syllable


class BoundaryType(IntEnum):
    """The morphological context of a syllable boundary, which the orthography omits."""

    PLAIN = auto()  # inside a morpheme, or before a particle, ending or suffix
    FREE = auto()  # before a word or a root, so the coda is first neutralised (15)
    TENSE = auto()  # the onset is tensed (24 to 28)
    ADD_N = auto()  # ㄴ comes before 이, 야, 여, 요 or 유 (29, 30)
    KEEP_N = auto()  # ㄴ + ㄹ is ㄴㄴ, not ㄹㄹ (20)
    LINKING_S = auto()  # the coda ㅅ is silent and tenses the onset (30)


class CodaOnsetPair(NamedTuple):
    coda: str
    onset: str
    # Whether the onset is the first syllable's written coda.
    is_resyllabified: bool = False


def _parse_jamo_map(text: str) -> dict[str, str]:
    return {entry[0]: entry[1:] for entry in text.split()}


CLUSTERS = _parse_jamo_map(
    "ㄳㄱㅅ ㄵㄴㅈ ㄶㄴㅎ ㄺㄹㄱ ㄻㄹㅁ ㄼㄹㅂ ㄽㄹㅅ ㄾㄹㅌ ㄿㄹㅍ ㅀㄹㅎ ㅄㅂㅅ"
)
# 9 to 11
NEUTRALISED = _parse_jamo_map(
    "ㄲㄱ ㅋㄱ ㄳㄱ ㄺㄱ ㅅㄷ ㅆㄷ ㅈㄷ ㅊㄷ ㅌㄷ ㅎㄷ ㅍㅂ ㅄㅂ ㄿㅂ "
    "ㄵㄴ ㄶㄴ ㄼㄹ ㄽㄹ ㄾㄹ ㅀㄹ ㄻㅁ"
)
TENSED = _parse_jamo_map("ㄱㄲ ㄷㄸ ㅂㅃ ㅅㅆ ㅈㅉ")
ASPIRATED = _parse_jamo_map("ㄱㅋ ㄷㅌ ㅂㅍ ㅈㅊ")
NASALISED = _parse_jamo_map("ㄱㅇ ㄷㄴ ㅂㅁ")
PALATALISED = _parse_jamo_map("ㄷㅈ ㅌㅊ")


def _build_vowel_map(onsets: Iterable[str], written: str, spoken: str) -> dict[int, str]:
    return {
        ord(compose_syllable(onset, written, coda)): compose_syllable(onset, spoken, coda)
        for onset in onsets
        for coda in CODAS
    }


# 5
NO_GLIDE = _build_vowel_map("ㅈㅉㅊ", "ㅕ", "ㅓ")
SPOKEN_VOWELS = NO_GLIDE | _build_vowel_map(filter(None, ONSETS), "ㅢ", "ㅣ")
ROOT_RESPELLINGS = read_data_mapping("ko", "root_respellings.tsv")
# 밟 keeps its ㄹ before a vowel or ㅎ.
ROOT = re.compile("|".join(ROOT_RESPELLINGS).replace("밟", "밟(?![아-잏하-힣])"))


def neutralise_coda(coda: str) -> str:
    """Return the pronunciation of `coda` before a pause."""
    return NEUTRALISED.get(coda, coda)


def _split_coda(coda: str) -> tuple[str, str]:
    """Split `coda` into the retained jamo and the jamo that can move to the next onset."""
    cluster = CLUSTERS.get(coda)
    return (cluster[0], cluster[1]) if cluster else ("", coda)


def _apply_before_vowel(coda: str, vowel: str) -> CodaOnsetPair:
    if coda == "ㅇ":
        return CodaOnsetPair(coda, "")
    retained, moved = _split_coda(coda)
    if moved == "ㅎ":  # 12.4
        retained, moved = "", retained
    if retained and moved == "ㅅ":  # 14
        moved = "ㅆ"
    if vowel in "ㅣㅕ":  # 17
        moved = PALATALISED.get(moved, moved)
    return CodaOnsetPair(retained, moved, bool(moved))


def _apply_before_h(coda: str, vowel: str, boundary_type: BoundaryType) -> CodaOnsetPair:
    """Rule 12.1. The suffix 히 takes the written coda; other morphemes take it neutralised."""
    is_suffix = boundary_type is BoundaryType.PLAIN and vowel in "ㅣㅕ"
    retained, moved = _split_coda(coda)
    if not (is_suffix and moved in ASPIRATED):
        retained, moved = "", neutralise_coda(coda)
    if moved not in ASPIRATED:
        return CodaOnsetPair(moved, "ㅎ")
    return CodaOnsetPair(retained, "ㅊ" if is_suffix and coda == "ㄷ" else ASPIRATED[moved], True)


def _apply_before_consonant(coda: str, onset: str, boundary_type: BoundaryType) -> CodaOnsetPair:
    retained, last = _split_coda(coda)
    if (
        last == "ㅎ" and boundary_type is not BoundaryType.FREE and onset in "ㄱㄷㅈㅅ"
    ):  # 12.1, 12.2
        return CodaOnsetPair(retained, ASPIRATED.get(onset, "ㅆ"))
    if (
        coda == "ㄺ" and onset == "ㄱ" and boundary_type is BoundaryType.TENSE
    ):  # 11, after a verb stem
        return CodaOnsetPair("ㄹ", "ㄲ")
    coda = neutralise_coda(coda)
    if coda in NASALISED or boundary_type is BoundaryType.TENSE:  # 23 to 28
        onset = TENSED.get(onset, onset)
    if onset == "ㄹ" and coda == "ㄴ" and boundary_type is not BoundaryType.KEEP_N:  # 20
        coda = "ㄹ"
    elif onset == "ㄹ" and coda not in ("", "ㄹ"):  # 19
        onset = "ㄴ"
    elif onset == "ㄴ" and coda == "ㄹ":  # 20
        onset = "ㄹ"
    if onset in "ㄴㅁ":  # 18
        coda = NASALISED.get(coda, coda)
    return CodaOnsetPair(coda, onset)


@cache
def apply_boundary_rules(
    coda: str, onset: str, vowel: str, boundary_type: BoundaryType
) -> CodaOnsetPair:
    """Return the pronunciation of a written `coda` and `onset`. `vowel` follows the onset."""
    if boundary_type is BoundaryType.LINKING_S:
        return CodaOnsetPair("", TENSED[onset])
    if onset == "ㅎ":
        return _apply_before_h(coda, vowel, boundary_type)
    if onset or boundary_type is BoundaryType.ADD_N:
        return _apply_before_consonant(coda, onset or "ㄴ", boundary_type)
    if boundary_type is BoundaryType.PLAIN:
        return _apply_before_vowel(coda, vowel)
    return (
        CodaOnsetPair("ㅇ", "")
        if coda == "ㅇ"
        else CodaOnsetPair("", neutralise_coda(coda), bool(coda))
    )


@lru_cache(1 << 18)
def link_syllables(first: str, second: str, boundary_type: BoundaryType) -> tuple[str, str, bool]:
    """Return both syllables after the boundary rules, and whether the coda was resyllabified."""
    (onset, vowel, coda), next_jamo = decompose_syllable(first), decompose_syllable(second)
    pair = apply_boundary_rules(coda, next_jamo[0], next_jamo[1], boundary_type)
    second = compose_syllable(pair.onset, *next_jamo[1:]).translate(NO_GLIDE)
    return compose_syllable(onset, vowel, pair.coda), second, pair.is_resyllabified


@cache
def neutralise_syllable(syllable: str) -> str:
    onset, vowel, coda = decompose_syllable(syllable)
    return compose_syllable(onset, vowel, neutralise_coda(coda))


def respell_word(word: str) -> str:
    """Apply the rules for specific vowels and roots, which precede the boundary rules."""
    return ROOT.sub(lambda match: ROOT_RESPELLINGS[match[0]], word).translate(SPOKEN_VOWELS)

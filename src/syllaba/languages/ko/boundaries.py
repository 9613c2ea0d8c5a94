"""Classifies syllable boundaries. Rule numbers are those of the Standard Korean Pronunciation.

Morphological analysis is slow, so the two syllables first select the candidate rules, and each rule
tests the orthography before it requests a morpheme. Most words are never analysed.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from syllaba.languages.data_files import read_data_rows
from syllaba.languages.ko import exceptions
from syllaba.languages.ko.hangul import compose_syllable, decompose_syllable
from syllaba.languages.ko.morphology import (
    BOUND_TAGS,
    LINKING_S,
    MAX_CHUNK_LENGTH,
    NOUN_TAGS,
    STEM_TAGS,
    Boundary,
    analyse_morphemes,
    is_noun,
)
from syllaba.languages.ko.rules import TENSED, BoundaryType, neutralise_coda

Rule = Callable[[Boundary], BoundaryType | None]

Y_VOWELS = "ㅑㅒㅕㅖㅛㅠ"
IRREGULAR = {
    (head, tail): BoundaryType[name]
    for head, tail, name in read_data_rows("ko", "irregular_boundaries.tsv")
}
IRREGULAR_PAIRS = {head[-1] + tail[0] for head, tail in IRREGULAR}
HEAD_STARTS = {head[0] for head in exceptions.TENSED_HEADS}
MODIFIER_ENDS = {modifier[-1] for modifier in exceptions.TENSING_MODIFIERS}
I_ROOT_STARTS = {root[0] for root in exceptions.I_ROOTS}
COPULA = re.compile("입니|일까|일지|일텐|일듯|일수록")


def _is_sino_korean(text: str) -> bool:
    return exceptions.SINO_KOREAN.issuperset(text)


def _match_irregular_word(boundary: Boundary) -> BoundaryType | None:
    for (head, tail), boundary_type in IRREGULAR.items():
        if boundary.head.endswith(head) and boundary.tail.startswith(tail):
            return (
                boundary_type
                if boundary_type is BoundaryType.PLAIN or boundary.is_in_noun
                else None
            )
    return None


def _match_free_root(boundary: Boundary) -> BoundaryType | None:
    """Rule 15. Inside a noun, only the suffixes 이 and 음 leave a stem's coda in the spelling."""
    if not boundary.is_morpheme_internal:
        return None if boundary.right.tag.startswith(BOUND_TAGS) else BoundaryType.FREE
    suffixes = "이" if boundary.is_in_noun else "이인일임입여였아어애앤앨앴"
    return None if boundary.tail[0] in suffixes else BoundaryType.FREE


def _match_h_initial_root(boundary: Boundary) -> BoundaryType:
    """Rule 12: 맏형 versus 굳혀."""
    return BoundaryType.FREE


def _match_n_retention(boundary: Boundary) -> BoundaryType | None:
    """Rule 20, proviso: 생산량 versus 난로."""
    if boundary.index < 2 or len(boundary.left_surface) < 2:
        return None
    is_suffix = boundary.right_surface in exceptions.L_SUFFIXES and boundary.right.tag != "NNP"
    return BoundaryType.KEEP_N if is_suffix or not boundary.is_morpheme_internal else None


def _match_tensing_after_stem(boundary: Boundary) -> BoundaryType | None:
    """Rules 11, 24 and 25."""
    # Kiwi misreads bare dictionary forms such as 참다. 안다 is more often 'knows' than 'to hug'.
    if (
        boundary.tail == "다"
        and boundary.head in exceptions.NASAL_STEM_ENDS
        and boundary.head != "안"
    ):
        return BoundaryType.TENSE
    is_ending = boundary.left.tag.startswith(STEM_TAGS) and boundary.right.tag.startswith("E")
    # Kiwi keeps a noun made with the ending 기 whole: 줄넘기.
    is_nominal = (
        boundary.is_in_noun
        and boundary.right_surface == "기"
        and not _is_sino_korean(boundary.head[-1])
    )
    return BoundaryType.TENSE if is_ending or is_nominal else None


def _match_tensing_after_l(boundary: Boundary) -> BoundaryType | None:
    """Rule 27, and counters after 열 and 여덟."""
    left = boundary.left
    if left.tag.startswith("E") and left.form[0] in "ᆯ을" and len(boundary.left_surface) == 1:
        # No word 다 follows -ㄹ: this is a stem in ㄹ that Kiwi does not know.
        return None if boundary.tail == "다" else BoundaryType.TENSE
    is_counter = left.tag == "NR" and boundary.head.endswith(("열", "여덟")) and boundary.is_in_noun
    return BoundaryType.TENSE if is_counter else None


def _match_sino_korean_l(boundary: Boundary) -> BoundaryType | None:
    """Rule 26. A doubled character is exempt, and so are two words run together."""
    if boundary.head[-1] == boundary.tail[0]:
        return None
    if boundary.is_morpheme_internal:
        if boundary.right.tag.startswith(BOUND_TAGS + STEM_TAGS):
            return None
        return (
            BoundaryType.TENSE
            if _is_sino_korean(boundary.left_surface[-2:] + boundary.right_surface[:2])
            else None
        )
    is_affixed = len(boundary.left_surface) == 1 or len(boundary.right_surface) == 1
    return BoundaryType.TENSE if is_affixed and boundary.is_in_noun else None


def _match_tensed_sino_korean(boundary: Boundary) -> BoundaryType | None:
    if not boundary.is_in_noun:
        return None
    left_surface, right_surface = boundary.left_surface, boundary.right_surface
    if len(left_surface) == 1:
        is_tensed = (
            boundary.is_morpheme_internal
            and right_surface[0] in exceptions.TENSED_ROOTS
            and _is_sino_korean(left_surface)
        )
        is_tensed &= right_surface[0] != "법" or bool(decompose_syllable(left_surface)[2])
    else:
        is_tensed = right_surface in exceptions.TENSED_SUFFIXES and is_noun(left_surface)
    return BoundaryType.TENSE if is_tensed else None


def _match_compound_head(boundary: Boundary) -> BoundaryType | None:
    """Rule 28."""
    if not (boundary.tail.startswith(exceptions.TENSED_HEADS) and boundary.is_in_noun):
        return None
    left_surface, right_surface = boundary.left_surface, boundary.right_surface
    if right_surface not in exceptions.TENSED_HEADS:
        return None
    if len(left_surface) > 1 and right_surface in exceptions.NON_SUFFIX_HEADS:
        is_tensed = not is_noun(left_surface[-1] + right_surface)
    elif 1 in (len(left_surface), len(right_surface)) and _is_sino_korean(
        left_surface[-2:] + right_surface
    ):
        # A Sino-Korean word is not a native compound: 국가 and 암살 versus 강가 and 창살.
        is_native = len(right_surface) > 1 or right_surface in exceptions.NATIVE_HOMOGRAPHS
        is_tensed = (
            is_native
            and left_surface in exceptions.TENSING_MODIFIERS
            and left_surface != right_surface
        )
    else:
        is_tensed = is_noun(left_surface)
    return BoundaryType.TENSE if is_tensed else None


def _match_compound_modifier(boundary: Boundary) -> BoundaryType | None:
    """Rule 28, where the modifier causes the tensing."""
    if (
        boundary.head not in exceptions.TENSING_MODIFIERS
        or len(boundary.tail) < 2
        or not boundary.is_in_noun
    ):
        return None
    right_surface = boundary.right_surface
    if (
        boundary.left_surface != boundary.head
        or len(right_surface) < 2
        or boundary.right.tag == "NNP"
    ):
        return None
    return (
        BoundaryType.TENSE
        if is_noun(right_surface) and not is_noun(boundary.head + right_surface[0])
        else None
    )


def _match_linking_s(boundary: Boundary) -> BoundaryType | None:
    """Rule 30.1."""
    if boundary.left.tag == LINKING_S:
        return BoundaryType.LINKING_S
    if not (boundary.is_morpheme_internal and boundary.is_in_noun):
        return None
    left_surface = boundary.left_surface
    without_coda = left_surface[:-1] + compose_syllable(
        *decompose_syllable(left_surface[-1])[:2], ""
    )
    return BoundaryType.LINKING_S if is_noun(without_coda) and not is_noun(left_surface) else None


def _is_root_boundary(boundary: Boundary) -> bool:
    """Whether the two sides can be the halves of a compound or of a derived word."""
    is_root = boundary.right.tag == "XSN" or not boundary.right.tag.startswith(BOUND_TAGS)
    return is_root and not boundary.left.tag.startswith(("J", "EC", "EF"))


def _match_n_insertion_before_i(boundary: Boundary) -> BoundaryType | None:
    """Rules 29 and 30.3."""
    if not boundary.tail.startswith(exceptions.I_ROOTS) or COPULA.match(boundary.tail):
        return None
    if not _is_root_boundary(boundary):
        return None
    left_surface, right_surface = boundary.left_surface, boundary.right_surface
    if boundary.right.tag.startswith(STEM_TAGS):
        inserts_n = right_surface.startswith(exceptions.I_STEMS)
    elif right_surface in ("일", "입"):
        # These are also Sino-Korean: 생일, 개봉일 and 몰입 versus 밭일 and 맨입.
        is_native = not _is_sino_korean(left_surface[-1]) or boundary.left.tag == "MAG"
        inserts_n = is_native and boundary.right.tag != "NR" and boundary.left.tag != "NNP"
    else:
        inserts_n = right_surface in exceptions.I_NOUNS
    return BoundaryType.ADD_N if inserts_n else None


def _match_n_insertion_before_y(boundary: Boundary) -> BoundaryType | None:
    """Rules 29 and 30.3."""
    if boundary.index > 1 and boundary.head[-2:] == boundary.tail[:2]:
        return BoundaryType.ADD_N
    if not _is_root_boundary(boundary) or (
        boundary.is_morpheme_internal and not boundary.is_in_noun
    ):
        return None
    left_surface, right_surface = boundary.left_surface, boundary.right_surface
    if len(right_surface) > 1:
        # 색연필 is 색 + 연필, but 촬영장 is 촬영 + 장.
        inserts_n = not boundary.is_morpheme_internal or (
            is_noun(right_surface)
            and (len(left_surface) > 1 or not is_noun(left_surface + right_surface[0]))
        )
    elif _is_sino_korean(left_surface[-1] + right_surface):
        is_number = boundary.left.tag == boundary.right.tag == "NR"
        inserts_n = is_number or (len(left_surface) > 1 and right_surface in exceptions.Y_SUFFIXES)
    else:
        inserts_n = (
            not boundary.is_morpheme_internal
            or is_noun(left_surface)
            or decompose_syllable(left_surface[-1])[2] == "ㅅ"
        )
    return BoundaryType.ADD_N if inserts_n else None


@lru_cache(1 << 18)
def _select_candidate_rules(pair: str) -> tuple[Rule, ...]:
    """Return the rules that could apply between two syllables, in order of precedence."""
    first, second = pair[0], pair[1]
    coda, (onset, vowel, _) = decompose_syllable(first)[2], decompose_syllable(second)
    is_sonorant = neutralise_coda(coda) in ("ㄴ", "ㄹ", "ㅁ", "ㅇ")
    candidates: dict[Rule, bool] = {_match_irregular_word: pair in IRREGULAR_PAIRS}
    if onset in TENSED:
        is_stem = first in exceptions.NASAL_STEM_ENDS or coda in ("ㄵ", "ㄺ", "ㄻ", "ㄼ", "ㄾ")
        is_suffix = second in exceptions.TENSED_SUFFIXES | exceptions.TENSED_ROOTS
        candidates |= {
            _match_tensing_after_stem: is_stem and second in exceptions.LAX_ENDING_STARTS,
            _match_tensing_after_l: coda == "ㄹ" or first == "덟",
            _match_sino_korean_l: coda == "ㄹ" and onset in "ㄷㅅㅈ" and _is_sino_korean(pair),
            _match_tensed_sino_korean: is_suffix and (is_sonorant or not coda),
            _match_compound_head: is_sonorant and second in HEAD_STARTS,
            _match_compound_modifier: first in MODIFIER_ENDS,
            _match_linking_s: coda == "ㅅ" and first not in exceptions.ROOTS_IN_S,
        }
    elif onset == "ㅎ":
        candidates[_match_h_initial_root] = vowel in "ㅣㅕ" and second not in exceptions.HI_FORMS
    elif onset == "ㄹ":
        candidates[_match_n_retention] = coda == "ㄴ"
    elif coda and not onset:
        is_stem = first in exceptions.UNAMBIGUOUS_STEM_ENDS or coda in "ㅆㅎㄶㅀㄵ"
        if not is_stem and second not in exceptions.ENDING_STARTS:
            candidates |= {
                _match_n_insertion_before_i: second in I_ROOT_STARTS,
                _match_n_insertion_before_y: vowel in Y_VOWELS,
                _match_free_root: coda != neutralise_coda(coda) or coda == "ㄷ",
            }
    return tuple(rule for rule, is_applicable in candidates.items() if is_applicable)


def classify_internal_boundary(word: str, index: int) -> BoundaryType:
    """Return the type of the boundary before `word[index]`."""
    if rules := _select_candidate_rules(word[index - 1 : index + 1]):
        boundary = Boundary.create_in_word(word, index)
        for rule in rules:
            if boundary_type := rule(boundary):
                return boundary_type
    return BoundaryType.PLAIN


def is_verb_after_object(word: str, following: str) -> bool:
    """Rule 24 by context: 신고 is the noun 'report', but a verb in 신을 신고."""
    if (
        len(following) != 2
        or word[-1] not in "을를"
        or _match_tensing_after_stem not in _select_candidate_rules(following)
    ):
        return False
    text = f"{word[-MAX_CHUNK_LENGTH:]} {following}"
    return _match_tensing_after_stem(Boundary(text, len(text) - 1)) is not None


def _get_last_tag(word: str, following: str) -> str:
    """A short word is ambiguous alone: 살 is flesh, years of age, or 'will live'."""
    if len(word) <= 2:
        return Boundary(f"{word} {following[:MAX_CHUNK_LENGTH]}", len(word)).left.tag
    return analyse_morphemes(word[-MAX_CHUNK_LENGTH:])[-1].tag


def classify_word_boundary(word: str, following: str) -> BoundaryType:
    """Return the type of the boundary between two words with no pause between them."""
    coda, (onset, vowel, _) = decompose_syllable(word[-1])[2], decompose_syllable(following[0])
    if onset in TENSED:
        if coda == "ㄹ" or word[-1] == "덟":
            tag = _get_last_tag(word, following)
            if tag == "ETM" or (tag == "NR" and word.endswith(("열", "여덟"))):  # 27
                return BoundaryType.TENSE
    elif onset == "ㄹ":
        return BoundaryType.KEEP_N
    elif coda and not onset and (vowel in Y_VOWELS or following.startswith(exceptions.I_ROOTS)):
        # 29, note 2. A particle or a long adverb closes the phrase.
        tag = _get_last_tag(word, following)
        is_same_phrase = tag.startswith(("ETM", "MM", *NOUN_TAGS)) or (
            tag == "MAG" and len(word) == 1
        )
        if is_same_phrase and not COPULA.match(following):
            return BoundaryType.ADD_N
    return BoundaryType.FREE

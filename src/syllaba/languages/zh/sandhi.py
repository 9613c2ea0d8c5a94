"""Tone sandhi: 一, 不, and sequences of third tones."""

from collections.abc import Sequence
from itertools import pairwise

import rjieba

from syllaba.languages.data_files import read_data_lines
from syllaba.languages.zh.phones import Pinyin

DIGITS = frozenset("零一二三四五六七八九")
# 一 keeps its first tone as an ordinal or as a digit of a longer number.
FIRST_TONE_YI_LEFT_CONTEXTS = DIGITS | frozenset("第初十")
FIRST_TONE_YI_RIGHT_CONTEXTS = DIGITS | frozenset("月号楼")
FIRST_TONE_YI_WORDS = read_data_lines("zh", "first_tone_yi_words.txt")


def _select_yi_tone(
    word: str, index: int, previous_character: str, next_character: str, next_syllable: str
) -> str:
    is_multiplier = next_character in ("百", "千") and previous_character != "第"
    if not is_multiplier and (
        previous_character in FIRST_TONE_YI_LEFT_CONTEXTS
        or next_character in FIRST_TONE_YI_RIGHT_CONTEXTS
        or 0 < index == len(word) - 1
        or (next_character == "十")
        or any(word.startswith(entry, index - entry.index("一")) for entry in FIRST_TONE_YI_WORDS)
    ):
        return "yi1"
    # 个 is a fourth tone even where it has the neutral tone.
    return "yi2" if next_syllable[-1] == "4" or next_character == "个" else "yi4"


def _raise_third_tone(syllables: list[str], index: int) -> None:
    if syllables[index].endswith("3") and syllables[index + 1].endswith("3"):
        syllables[index] = syllables[index][:-1] + "2"


def _apply_third_tone_sandhi(word: str, pinyin: Pinyin) -> list[str]:
    """The inner pair changes first: 展览馆 is 2 2 3, and 纸老虎 is 3 2 3."""
    syllables = list(pinyin)
    indices = range(len(word) - 1)
    is_right_branching = (
        len(word) == 3 and rjieba.has_word(word[1:]) and not rjieba.has_word(word[:2])
    )
    for index in reversed(indices) if is_right_branching else indices:
        _raise_third_tone(syllables, index)
    return syllables


def apply_tone_sandhi(words: Sequence[str], pronunciations: Sequence[Pinyin]) -> list[Pinyin]:
    """Convert citation tones to surface tones. No rule applies across an empty pronunciation."""
    spoken = [
        _apply_third_tone_sandhi(word, pinyin) if pinyin else []
        for word, pinyin in zip(words, pronunciations, strict=True)
    ]
    text = "".join(words)
    citation = [
        syllable
        for word, pinyin in zip(words, pronunciations, strict=True)
        for syllable in pinyin or [""] * len(word)
    ]
    start = 0
    for word, syllables in zip(words, spoken, strict=True):
        for index, syllable in enumerate(syllables):
            text_index = start + index
            if (
                syllable in ("yi1", "bu4")
                and text_index + 1 < len(text)
                and (following := citation[text_index + 1])
            ):
                if word[index] == "不" and following.endswith("4"):
                    syllables[index] = "bu2"
                elif word[index] == "一":
                    previous_character, next_character = (
                        text[text_index - 1 : text_index],
                        text[text_index + 1],
                    )
                    syllables[index] = _select_yi_tone(
                        word, index, previous_character, next_character, following
                    )
        start += len(word)
    # A monosyllable forms a prosodic foot with its neighbour. Two longer words do not.
    for left, right in pairwise(spoken):
        if min(len(left), len(right)) == 1 and left[-1][-1] == right[0][-1] == "3":
            left[-1] = left[-1][:-1] + "2"
    return [tuple(syllables) for syllables in spoken]

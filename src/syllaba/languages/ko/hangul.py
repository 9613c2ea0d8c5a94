"""Hangul syllables and their jamo. The silent onset ㅇ and a missing coda are both ''."""

import re
from functools import cache

ONSETS = (*"ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆ", "", *"ㅈㅉㅊㅋㅌㅍㅎ")
VOWELS = tuple("ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ")
CODAS = ("", *"ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ")
HANGUL_WORD = re.compile("[가-힣]+")


@cache
def decompose_syllable(syllable: str) -> tuple[str, str, str]:
    """Return the onset, the vowel and the coda."""
    remainder, coda = divmod(ord(syllable) - ord("가"), len(CODAS))
    onset, vowel = divmod(remainder, len(VOWELS))
    return ONSETS[onset], VOWELS[vowel], CODAS[coda]


@cache
def compose_syllable(onset: str, vowel: str, coda: str) -> str:
    remainder = ONSETS.index(onset) * len(VOWELS) + VOWELS.index(vowel)
    return chr(ord("가") + remainder * len(CODAS) + CODAS.index(coda))

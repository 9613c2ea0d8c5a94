"""English loanwords, whose tones, vowel lengths and finals do not follow the spelling rules."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from syllaba.languages.th.phones import FALLING, HIGH, LONG_VOWELS, LOW, MID, Syllable
from syllaba.languages.th.syllable_g2p import (
    ENGLISH_FINAL,
    HIGH_CLASS,
    LITERAL_ONSETS,
    SyllableParse,
    parse_bare_consonant,
    shorten_vowel,
)
from syllaba.languages.th.wordlists import (
    load_dictionary_words,
    load_english_loanwords,
    load_word_counts,
)

SMOOTHING = 5
# The log odds above which a word is English, and the bonus for a listed loanword.
MIN_LOG_ODDS, LISTED_BONUS = 6, 8
COMMON_WORD_COUNT = 300
# Final syllables with a falling tone: -er, -ium, -le, -tion and -a.
_FALLING_ENDING = re.compile("^เ.*(?:อร์|ียม|ิล)$|^ชัน$|^[^เ].?า$")
_SILENT_STOP = re.compile("[ตทปพ]์$")


def _extract_character_ngrams(word: str) -> list[str]:
    padded = f" {word} "
    return [
        padded[index : index + order]
        for order in (2, 3)
        for index in range(len(padded) - order + 1)
    ]


@cache
def _compute_log_odds() -> dict[str, float]:
    """Return the log odds of each character n-gram in loanwords against other words."""

    def count_ngrams(words: Iterable[str]) -> Counter[str]:
        return Counter(ngram for word in words for ngram in _extract_character_ngrams(word))

    loans, others = (
        count_ngrams(load_english_loanwords()),
        count_ngrams(load_dictionary_words() - load_english_loanwords().keys()),
    )
    ratio = others.total() / loans.total()
    return {
        ngram: math.log((loans[ngram] * ratio + SMOOTHING) / (others[ngram] + SMOOTHING))
        for ngram in loans.keys() | others.keys()
    }


def is_english(word: str) -> bool:
    odds = _compute_log_odds()
    score = sum(odds.get(ngram, 0) for ngram in _extract_character_ngrams(word))
    return score + LISTED_BONUS * (word in load_english_loanwords()) > MIN_LOG_ODDS


def is_native_part(syllable: str, word: str) -> bool:
    """Whether `syllable` is the Thai word in a mixed compound, such as สาว in สาวเสิร์ฟ."""
    return (
        word not in load_english_loanwords()
        and load_word_counts().get(syllable, 0) > COMMON_WORD_COUNT
        and syllable in load_dictionary_words()
        and (len(syllable) > 2 or syllable[0] in HIGH_CLASS)
    )


def pronounce_english_syllable(
    parse: SyllableParse, text: str, is_first: bool, is_last: bool
) -> tuple[Syllable, ...]:
    onset, vowel, final, tone = parse.compute_syllable()
    is_dead = final in ("k", "t", "p")
    is_short_in_english = vowel == "@@" or (vowel == "xx" and is_dead)
    if is_short_in_english and final and "ร์" not in text and not (is_last and is_dead):
        vowel = shorten_vowel(vowel)
    if parse.tone_mark:
        pass
    elif is_dead:
        tone = LOW if is_last and tone == LOW else HIGH
    elif final and is_first and _SILENT_STOP.search(text):
        tone = HIGH
    elif final or vowel in LONG_VOWELS:
        tone = FALLING if is_last and not is_first and _FALLING_ENDING.search(text) else MID
    onset = LITERAL_ONSETS.get(parse.onset_letters, onset)
    pronunciation = Syllable(onset, vowel, ENGLISH_FINAL.get(parse.final_letters, final), tone)
    return (
        (parse_bare_consonant(parse.leading_consonant).compute_syllable(), pronunciation)
        if parse.leading_consonant
        else (pronunciation,)
    )

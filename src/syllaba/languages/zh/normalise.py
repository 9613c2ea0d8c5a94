"""Mandarin text normalisation. The output is the spoken form in simplified characters."""

import re
import unicodedata

import opencc

from syllaba.languages.zh.numerals import expand_numbers

HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
UNSPOKEN = re.compile(r"[\W_]+")
# NFKC would make these look like parts of a number: 1，200 is two numbers, and ①2 is not 12.
# It would also turn marks and emoji such as ™ and 🈶 into words.
SEPARATORS = re.compile("[，\u2460-\u24ff™℠ℹ㊗㊙\U0001f100-\U0001f2ff]")
CIRCLE_AS_ZERO = re.compile("(?<=[一二三四五六七八九])○+")
VARIANT_CHARACTERS = str.maketrans("〇妳牠祂", "零你它他")
# Taiwan writes 著 for the particle 着 too. These are the uses that stay 著.
PARTICLE_ZHE = re.compile("(?<![显名原巨专编土昭卓所合论译撰遗拙])著(?![名作称述者书录有])")

_to_simplified = opencc.OpenCC("t2s").convert


def _simplify(text: str) -> str:
    # A few results are themselves traditional forms, so one pass is not always the last.
    while (simplified := _to_simplified(text)) != text:
        text = PARTICLE_ZHE.sub("着", simplified)
    return text.translate(VARIANT_CHARACTERS).replace("甚么", "什么")


def normalise_text(text: str) -> str:
    text = unicodedata.normalize("NFKC", SEPARATORS.sub(" ", text)).upper()
    text = CIRCLE_AS_ZERO.sub(lambda circles: "零" * len(circles[0]), _simplify(text))
    return UNSPOKEN.sub(" ", expand_numbers(text))

"""Normalising and segmenting Mandarin."""

import random
import re

import cn2an
import pytest

from syllaba.languages import load_language
from syllaba.languages.zh.numerals import expand_cardinal

MANDARIN = load_language("zh")
FRAGMENTS = [
    *"我们银行长著乾隆後髮麼甚么一不〇○年月日第个元度",
    *"0123456789０５,.:-~/%‰°℃¥$，。“”《》 \t\u3000\u00a0\u200b\ufe0f\u0301😀™½²①㎞ßǰの٣_",
    *("km", "Ok", "[noise]", "<s>", "</s>", "#0", "<eps>", "2008", "000", "\U00020bb7", "\uf900"),
]


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("今天\u3000下雨", "今天 下雨"),
        ("今天\u00a0下雨\v了", "今天 下雨 了"),
        ("\ufeff今\u200b天", "今天"),
        ("他說：「頭髮很乾。」", "他说 头发很干"),
        ("乾隆看著著名的書", "乾隆看着著名的书"),
        ("著作", "著作"),
        ("ｉＰｈｏｎｅ１２", "IPHONE十二"),
        ("好😀🈶™", "好"),
        ("[noise]你好<laugh>", "你好"),
        ("<s> 你 #0 好 <eps> </s>", "你 好"),
        ("二○○八年，二〇一〇年", "二零零八年 二零一零年"),
        ("2008年8月8日", "二零零八年八月八日"),
        ("2024-03-05", "二零二四年三月五日"),
        ("3000年历史", "三千年历史"),
        ("1990-1995年", "一九九零到一九九五年"),
        ("8:05", "八点零五分"),
        ("3:2", "三比二"),
        ("第2名有2个人", "第二名有两个人"),
        ("2月2日", "二月二日"),
        ("涨了3.5%", "涨了百分之三点五"),
        ("1/3", "三分之一"),
        ("3-5天", "三到五天"),
        ("气温-3℃", "气温零下三摄氏度"),
        ("$1,200", "一千二百美元"),
        ("1，200", "一 二百"),
        ("5km", "五公里"),
        ("20020人", "两万零二十人"),
        ("13812345678", "一三八一二三四五六七八"),
        ("007", "零零七"),
    ],
)
def test_normalise(written, spoken):
    assert MANDARIN.normalise(written) == spoken


def test_cardinals_round_trip_through_cn2an():
    rng = random.Random(1)
    for _ in range(1000):
        digits = str(int("".join(rng.choices("0000123456789", k=rng.randint(1, 12)))))
        assert cn2an.cn2an(expand_cardinal(digits), "normal") == int(digits)


def test_normalise_is_idempotent_and_segmentation_is_lossless():
    rng = random.Random(2)
    for _ in range(4000):
        line = "".join(rng.choices(FRAGMENTS, k=rng.randint(0, 10)))
        spoken = MANDARIN.normalise(line)
        assert MANDARIN.normalise(spoken) == spoken, line
        assert not re.search(r"[^\w ]|[\d_]", spoken), line
        words = MANDARIN.segment(spoken)
        assert "".join(words) == spoken.replace(" ", "")
        assert all(word.split() == [word] for word in words)
        assert all("".join(MANDARIN.syllables(word)) == word for word in words)


def test_words_end_at_spaces_and_at_a_change_of_script():
    assert MANDARIN.tokenize("我们用GPS导航，银 行") == ["我们", "用", "GPS", "导航", "银", "行"]


def test_an_unsegmented_megabyte_gives_the_words_of_its_parts():
    sentence = "我們明天去銀行取20元"
    repeat_count = 2**20 // len(sentence.encode()) + 1
    assert MANDARIN.tokenize(sentence * repeat_count) == MANDARIN.tokenize(sentence) * repeat_count


def test_overlong_number_is_expanded_digit_by_digit():
    assert MANDARIN.normalise("7" * 10_000 + "个") == "七" * 10_000 + "个"

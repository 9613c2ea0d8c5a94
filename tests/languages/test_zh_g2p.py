"""Mandarin pronunciations, phone sets, overrides and scoring units."""

import gzip
import random
import zlib

import pytest

from helpers import run_command, write_file
from syllaba.core.errors import SyllabaError
from syllaba.languages import load_language
from syllaba.languages.base import flatten_phones
from syllaba.languages.zh import phones, polyphones

MANDARIN = load_language("zh")
SYLLABLE_MANDARIN = load_language("zh", "syllable")


def format_pronunciations(pronunciations):
    return [" ".join(flatten_phones(pronunciation)) for pronunciation in pronunciations]


def get_tones(*words):
    return "".join(
        final[-1] for pronunciation in MANDARIN.pronounce(words) for _, final in pronunciation
    )


def get_inventory(language):
    return {phone for group in language.phone_set().groups for phone in group}


@pytest.mark.parametrize(
    ("text", "pinyin"),
    [
        ("银行行长", "yin2 hang2 hang2 zhang3"),
        ("绿色女儿", "lv4 se4 nv3 er2"),
        ("乡长还款", "xiang1 zhang3 huan2 kuan3"),
        ("单亲家庭", "dan1 qin1 jia1 ting2"),
        ("曾国藩", "zeng1 guo2 fan1"),
        ("认真地学习", "ren4 zhen1 de5 xue2 xi2"),
        ("跑得很快", "pao3 de5 hen3 kuai4"),
        ("我得去", "wo3 dei3 qu4"),
        ("为学生提供", "wei4 xue2 sheng1 ti2 gong1"),
        ("改名为北京", "gai3 ming2 wei2 bei3 jing1"),
        ("桥长三米", "qiao2 chang2 san1 mi3"),
        ("你好 不是一个", "ni3 hao3 bu4 shi4 yi1 ge4"),
        ("用GPS", "yong4 GPS"),
    ],
)
def test_pinyin_has_citation_tones(text, pinyin):
    assert MANDARIN.transcribe(text) == pinyin


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("你好", "23"),
        ("展览馆", "223"),
        ("纸老虎", "323"),
        ("很 好", "23"),
        ("不 是", "24"),
        ("不 好", "43"),
        ("一样", "24"),
        ("一 天", "41"),
        ("一百", "43"),
        ("第一 次", "414"),
        ("十一 岁", "214"),
        ("一月", "14"),
        ("统一 战线", "3144"),
    ],
)
def test_tone_sandhi(words, expected):
    assert get_tones(*words.split()) == expected


def test_sandhi_does_not_cross_an_oov_word():
    assert MANDARIN.pronounce(["很", "OK", "好"]) == [(("h", "en3"),), None, (("h", "ao3"),)]


def test_variants_are_ordered_by_probability():
    assert format_pronunciations(MANDARIN.variants("行")) == ["x ing2", "h ang2"]
    assert format_pronunciations(MANDARIN.variants("一")) == ["ii i1", "ii i2", "ii i4"]
    assert format_pronunciations(MANDARIN.variants("银行")) == ["ii in2 h ang2"]
    assert format_pronunciations(SYLLABLE_MANDARIN.variants("好")) == ["hao"]
    assert MANDARIN.variants("GPS") == []


def test_polyphone_tables_contain_valid_pinyin():
    for word, pronunciations in polyphones.PRONUNCIATIONS.items():
        assert all(len(pinyin) == len(word) for pinyin in pronunciations), word
    listed = [
        s
        for pronunciations in polyphones.PRONUNCIATIONS.values()
        for pinyin in pronunciations
        for s in pinyin
    ]
    selected = [*polyphones.PINYIN_BY_CONTEXT.values(), *polyphones.SURNAMES.values()]
    assert [s for s in listed + selected if not phones.is_syllable(s)] == []


@pytest.mark.parametrize("language", [MANDARIN, SYLLABLE_MANDARIN], ids=["default", "syllable"])
def test_any_word_gets_known_phones_for_each_character(language):
    rng = random.Random(3)
    common = [bytes([a, b]).decode("gb2312") for a in range(176, 215) for b in range(161, 255)]
    ambiguous = [*"一不好很个第", *(word for word in polyphones.PRONUNCIATIONS if len(word) == 1)]
    inventory_phones = get_inventory(language)
    for _ in range(500):
        words = language.segment("".join(rng.choices(common, k=4) + rng.choices(ambiguous, k=6)))
        for word, in_context in zip(words, language.pronounce(words), strict=True):
            variants = language.variants(word)
            assert len(set(variants)) == len(variants) > 0
            for pronunciation in (in_context, *variants):
                assert len(pronunciation) == len(language.syllables(word))
                assert set(flatten_phones(pronunciation)) <= inventory_phones


def test_phone_sets():
    assert 400 <= len(get_inventory(SYLLABLE_MANDARIN)) <= 415
    assert ("a1", "a2", "a3", "a4", "a5") in MANDARIN.phone_set().groups
    assert {
        phone for question in MANDARIN.phone_set().questions for phone in question
    } == get_inventory(MANDARIN)


def test_an_unseen_phone_takes_the_nearest_trained_one():
    assert SYLLABLE_MANDARIN.nearest_phone("zhuang", {"ma", "zhi", "chuang", "SIL"}) == "chuang"
    assert SYLLABLE_MANDARIN.nearest_phone("ning", {"nan", "ming", "ba"}) == "ming"
    assert MANDARIN.nearest_phone("ang5", {"ang1", "an5", "b"}) == "ang1"
    assert MANDARIN.nearest_phone("zh", {"z", "m", "a1"}) == "z"


@pytest.mark.parametrize("language", [MANDARIN, SYLLABLE_MANDARIN], ids=["default", "syllable"])
def test_nearest_phone_is_trained_and_fixes_trained_phones(language):
    all_phones = sorted(get_inventory(language))
    trained = set(random.Random(4).sample(all_phones, 60))
    for phone in all_phones:
        nearest = language.nearest_phone(phone, trained)
        assert nearest == phone if phone in trained else nearest in trained


def test_scoring_units():
    assert {name: tokenize("银行 好") for name, tokenize in MANDARIN.scoring_units().items()} == {
        "word": ["银行", "好"],
        "char": ["银", "行", "好"],
        "syllable": ["yin2", "hang2", "hao3"],
        "toneless_syllable": ["yin", "hang", "hao"],
        "phone": ["ii", "in2", "h", "ang2", "h", "ao3"],
    }


@pytest.mark.parametrize("unit", ["char", "syllable", "toneless_syllable", "phone"])
def test_scoring_units_ignore_spaces(unit):
    tokenize, text = MANDARIN.scoring_units()[unit], "我觉得这个东西很便宜"
    assert tokenize(" ".join(text)) == tokenize(text)


def test_overrides(tmp_path):
    lines = "# ours\n樂樂行\tyue4 le4 hang2\n行 hang2\n行 heng2\n旅 lü4\nwifi wai1 fa3 yi3\n"
    path = write_file(tmp_path / "overrides", lines)
    language = load_language("zh", overrides=path)
    assert language.tokenize("去乐乐行旅行") == ["去", "乐乐行", "旅行"]
    assert language.transcribe("乐乐行旅行 旅") == "yue4 le4 hang2 lv3 xing2 lv4"
    assert format_pronunciations(language.variants("行")) == ["h ang2", "h eng2"]
    assert language.variants("WIFI") == [(("uu", "uai1", "f", "a2", "ii", "i3"),)]
    assert format_pronunciations(MANDARIN.variants("行")) == ["x ing2", "h ang2"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("银行", "expected its pinyin"),
        ("银行 yin2", "one syllable for each character"),
        ("银行 yin2 hang", "'hang' is not a pinyin syllable"),
        ("银行 yin2 hxng2", "'hxng2' is not a pinyin syllable"),
        ("银，行 yin2 hang2", "expected one word"),
        ("B超 bi4 chao1", "in one script"),
    ],
)
def test_malformed_override_error_has_line_number(tmp_path, line, message):
    with pytest.raises(SyllabaError, match=f"overrides:2: .*{message}"):
        load_language("zh", overrides=write_file(tmp_path / "overrides", f"好 hao3\n{line}\n"))


def test_pronounce_command_takes_windows_files(tmp_path):
    text, overrides = tmp_path / "text", tmp_path / "overrides"
    text.write_bytes("單縣\u30002個\r\n".encode("gb18030"))
    overrides.write_bytes("单县 shan4 xian4\r\n".encode("utf-16"))
    options = ["--lang", "zh", "--encoding", "gb18030", "--overrides", overrides]
    process = run_command("local/pronounce.py", *options, text)
    assert process.stdout == "單縣\u30002個\tshan4 xian4 liang3 ge4\n"


def test_held_out_polyphones(corpora):
    """The lists and rules were developed on the sentences whose checksum is even."""
    correct = []
    with gzip.open(corpora / "zh/gold/polyphones.tsv.gz", "rt", encoding="utf-8") as lines:
        for sentence, expected in (line.rstrip("\n").split("\t") for line in lines):
            if zlib.crc32(sentence.encode()) % 2:
                before, character, after = sentence.split("▁")
                index = (
                    sum(
                        len(MANDARIN.syllables(word))
                        for word in MANDARIN.tokenize(before + character)
                    )
                    - 1
                )
                pinyin = MANDARIN.transcribe(MANDARIN.normalise(before + character + after)).split()
                correct.append(pinyin[index : index + 1] == [expected.replace("u:", "v")])
    print(f"{sum(correct)} of {len(correct)} correct: {sum(correct) / len(correct):.1%}")
    assert sum(correct) >= 0.9 * len(correct) > 0


def test_first_pronunciations_match_the_aishell_lexicon(corpora):
    def strip_tones(word_phones):
        return tuple(phone.rstrip(phones.TONES) for phone in word_phones)

    references = {}
    with gzip.open(corpora / "zh/gold/aishell_lexicon.txt.gz", "rt", encoding="utf-8") as lines:
        for word, *word_phones in map(str.split, lines):
            references.setdefault(word, set()).add(strip_tones(word_phones))
    words = random.Random(5).sample(sorted(references), 10_000)
    match_count = sum(
        strip_tones(flatten_phones(pronunciation)) in references[word]
        for word in words
        for pronunciation in MANDARIN.variants(word)[:1]
    )
    print(f"{match_count} of {len(words)} agree")
    assert match_count >= 0.98 * len(words)

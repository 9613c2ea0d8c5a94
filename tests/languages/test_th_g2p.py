import contextlib
import gzip
import hashlib
import random
from collections import defaultdict

import pytest

from helpers import run_command, write_file
from syllaba.languages import load_language
from syllaba.languages.th import phones
from syllaba.languages.th.language import Thai

THAI = load_language("th")
NOTATIONS = [
    (phones.to_lotus, phones.from_lotus),
    (phones.to_phones, phones.from_phones),
    (phones.to_ipa, phones.from_ipa),
]


@pytest.mark.parametrize(
    ("word", "lotus"),
    [
        ("กา ก่า ก้า ก๊า ก๋า", "k-aa-z^-0|k-aa-z^-1|k-aa-z^-2|k-aa-z^-3|k-aa-z^-4|"),
        ("ขา ค่า ค้า หมา", "kh-aa-z^-4|kh-aa-z^-2|kh-aa-z^-3|m-aa-z^-4|"),
        ("ขาด มาก รัก", "kh-aa-t^-1|m-aa-k^-2|r-a-k^-3|"),
        ("ตลาด แสดง", "t-a-z^-1|l-aa-t^-1|s-a-z^-1|d-xx-ng^-0|"),
        ("จันทร์ แพทย์", "c-a-n^-0|ph-xx-t^-2|"),
        ("เล่น ทราย", "l-e-n^-2|s-aa-j^-0|"),
        ("พัฒนา", "ph-a-t^-3|th-a-z^-3|n-aa-z^-0|"),
        ("ราชการ", "r-aa-t^-2|ch-a-z^-3|k-aa-n^-0|"),
        ("ผลงาน", "ph-o-n^-4|ng-aa-n^-0|"),
        ("ชาติ", "ch-aa-t^-2|"),
        ("ฮีเลียม", "h-ii-z^-0|l-iia-m^-2|"),
    ],
)
def test_g2p_rules(word, lotus):
    assert phones.to_lotus(phones.from_ipa(THAI.transcribe(word))) == lotus


def test_phone_groups_follow_pseudo_morphemes():
    state, centre, latin = THAI.pronounce(["รัฐบาล", "กลาง", "zxqv"])
    assert state == (("r", "a3", "t^", "th", "a1"), ("b", "aa0", "n^"))
    assert centre == (("k", "l", "aa0", "ng^"),)
    assert latin is None


def test_phone_set():
    phone_set = THAI.phone_set()
    names = [phone for group in phone_set.groups for phone in group]
    assert len(names) == len(set(names))
    assert ("aa0", "aa1", "aa2", "aa3", "aa4") in phone_set.groups
    assert all(question and set(question) <= set(names) for question in phone_set.questions)
    assert THAI.nearest_phone("ia3", {"iia3", "a3"}) == "iia3"
    assert THAI.nearest_phone("s^", {"t^", "s"}) == "t^"


@pytest.mark.parametrize(("format_notation", "parse_notation"), NOTATIONS)
def test_notations_round_trip(format_notation, parse_notation):
    rng = random.Random(1)
    tables = [list(phones.ONSETS), list(phones.VOWELS), ["", *phones.FINALS], phones.TONES]
    for _ in range(1000):
        word = [phones.Syllable(*map(rng.choice, tables)) for _ in range(3)]
        # IPA writes no length on a diphthong that has a final.
        if not any(vowel in ("ia", "va", "ua") and final for _, vowel, final, _ in word):
            assert parse_notation(format_notation(word)) == word


@pytest.mark.parametrize(("format_notation", "parse_notation"), NOTATIONS)
def test_corrupt_notation_raises_or_parses_to_valid_syllables(format_notation, parse_notation):
    rng = random.Random(2)
    pronunciation = format_notation(phones.from_lotus("kl-vva-z^-0|m-aa-j^-4|ph-@-z^-3|"))
    for _ in range(2000):
        symbols = list(pronunciation)
        symbols[rng.randrange(len(symbols))] = rng.choice([*pronunciation, "", "9"])
        with contextlib.suppress(ValueError):
            syllables = parse_notation(
                "".join(symbols) if isinstance(pronunciation, str) else symbols
            )
            assert phones.from_phones(phones.to_phones(syllables)) == syllables


def test_overrides_take_precedence_and_align_to_pseudo_morphemes():
    thai = Thai()
    thai.override("ผลงาน", "pʰ o n ˩˩˦ . l a ˦˥ . ŋ aː n ˧")
    thai.override("ผลงาน", "pʰ o n ˩˩˦ . ŋ aː n ˧")
    thai.override("แมวกิน", "m ɛːw ˧")
    with_linking_syllable, canonical = thai.variants("ผลงาน")
    assert with_linking_syllable == (("ph", "o4", "n^", "l", "a3"), ("ng", "aa0", "n^"))
    assert canonical == THAI.pronounce(["ผลงาน"])[0]
    assert thai.transcribe("แมวกินปลา") == "m ɛːw ˧ . p l aː ˧"


def test_pronounce_command(tmp_path):
    overrides = write_file(tmp_path / "overrides", "เพลา pʰ eː ˧ . l aː ˧\n")
    command = ("local/pronounce.py", "--lang", "th", "--overrides", overrides)
    process = run_command(*command, input="เพลา\nเเม\u200bว zxqv\nจะ\nฯ\n")
    pronunciations = [line.split("\t")[1] for line in process.stdout.splitlines()]
    assert pronunciations == ["pʰ eː ˧ . l aː ˧", "m ɛːw ˧ . zxqv", "t͡ɕ aʔ ˨˩", ""]
    write_file(overrides, "\nเพลา phee\n")
    assert (
        "overrides:2: เพลา: 'phee' is not an IPA"
        in run_command(*command, input="", status=1).stderr
    )


@pytest.mark.parametrize(
    ("notation", "pronunciation"),
    [
        ("lotus", "kl-xx-z^-0|m-aa-j^-4|"),
        ("ipa", "k l ɛː ˧ . m aːj ˩˩˦"),
        ("kaldi", "kl xx0 z^ m aa4 j^"),
        ("kaldi", "k l xx0 m aa4 j^"),
    ],
)
def test_convert_dictionary(tmp_path, notation, pronunciation):
    source = write_file(
        tmp_path / "dictionary", f"\ufeffเเกลหมาย\t{pronunciation}\r\n\r\nแกลหมาย {pronunciation}"
    )
    run_command(
        "local/convert_thai_dictionary.py", "--notation", notation, source, tmp_path / "lexicon"
    )
    assert (tmp_path / "lexicon").read_text() == "แกลหมาย k l xx0 m aa4 j^\n"


def test_convert_dictionary_reads_comments_variants_and_multiword_entries(tmp_path):
    lines = ["word\tphones", "กา\tk-aa-z^-0| # crow", "กา(2)\tk-a-z^-1|", "กา กา\tk-aa-z^-0|"]
    source = write_file(tmp_path / "dictionary", "\n".join(lines))
    run_command("local/convert_thai_dictionary.py", source, tmp_path / "lexicon")
    assert (tmp_path / "lexicon").read_text() == "กา k aa0\nกา k a1\nกา กา\tk aa0\n"


def test_all_malformed_entries_are_reported(tmp_path):
    source = write_file(tmp_path / "dictionary", "กา k-aa-z^-0|\nขา\nคา kh-y-z^-0|\n")
    command = ("local/convert_thai_dictionary.py", source, tmp_path / "lexicon")
    rejected, skipped = (
        run_command(*command, status=1),
        run_command(*command, "--skip-malformed", "true"),
    )
    for process in (rejected, skipped):
        assert "dictionary:2: ขา: no phones" in process.stderr
        assert "dictionary:3: คา:" in process.stderr
    assert (tmp_path / "lexicon").read_text() == "กา k aa0\n"


def test_held_out_wiktionary_words(corpora):
    """The rules were developed on the words whose digest starts with an even byte."""
    references = defaultdict(set)
    with gzip.open(corpora / "th/gold/wiktionary.tsv.gz", "rt", encoding="utf-8") as lines:
        for word, pronunciation in (line.rstrip("\n").split("\t") for line in lines):
            if hashlib.sha256(word.encode()).digest()[0] % 2:
                references[word].add(pronunciation)
    correct_count = sum(
        THAI.transcribe(THAI.normalise(word)) in pronunciations
        for word, pronunciations in references.items()
    )
    print(f"{correct_count} of {len(references)} words are correct")
    assert correct_count / len(references) >= 0.87

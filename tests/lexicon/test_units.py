import random
from collections import Counter

import pytest

from syllaba.languages import load_language
from syllaba.lexicon import LexiconOptions, UnitOptions
from syllaba.lexicon.bpe import BpeModel
from syllaba.lexicon.units import Units, WordCounts
from syllaba.lexicon.user_lexicon import syllabify_phones

THAI_COUNTS = {
    "the": 10,
    "มา": 9,
    "โรงเรียน": 8,
    "รัฐ": 5,
    "มานะ": 4,
    "รัฐบาล": 2,
    "โรงงาน": 1,
    "บาลี": 1,
}


def create_units(counts, language_code="th", user_lexicon=None, **options):
    words = WordCounts(Counter(counts), dict(counts))
    return Units(words, load_language(language_code), UnitOptions(**options), user_lexicon or {})


def build_lexicon(units, output_dir):
    return units.build_lexicon([], LexiconOptions(), output_dir)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"min_count": 5}, "มา โรงเรียน รัฐ"),
        ({"vocabulary_size": 2}, "มา โรงเรียน"),
        ({"units": "hybrid", "min_count": 5}, "มา โรงเรียน รัฐ นะ บาล โรง งาน บา ลี"),
        ({"units": "hybrid", "whole_words": 2, "most_syllables": 2}, "มา โรงเรียน รัฐ นะ"),
        ({"units": "hybrid", "size_by_count": 4, "word_share": 25}, "มา โรง เรียน รัฐ"),
        ({"units": "hybrid", "vocabulary_size": 3, "word_share": 0}, "มา โรง เรียน"),
        ({"units": "syllable", "vocabulary_size": 3}, "มา โรง เรียน"),
    ],
)
def test_size_limits_count_only_units_with_a_pronunciation(tmp_path, options, expected):
    units = create_units(THAI_COUNTS, **options)
    assert list(build_lexicon(units, tmp_path)) == expected.split()
    assert len(units.vocabulary) == len(set(units.vocabulary))
    assert (tmp_path / "unpronounced.txt").read_text() == "the 10\n"


def test_subword_unit_keeps_its_word_internal_pronunciations(tmp_path):
    lexicon = build_lexicon(create_units(THAI_COUNTS, units="hybrid", min_count=5), tmp_path)
    assert {" ".join(phones) for phones in lexicon["รัฐ"]} == {"r a3 t^", "r a3 t^ th a1"}


def test_subword_units_inherit_phones_from_user_lexicon(tmp_path):
    user_lexicon = {"โรงงาน": {("l", "oo0", "ng^", "ng", "a0", "n^"): 1.0}}
    lexicon = build_lexicon(
        create_units(THAI_COUNTS, user_lexicon=user_lexicon, units="hybrid", min_count=5), tmp_path
    )
    assert list(lexicon["โรง"]) == [("l", "oo0", "ng^")]
    assert list(lexicon["งาน"]) == [("ng", "a0", "n^")]


def test_syllabification_preserves_phones():
    rng = random.Random(0)
    for _ in range(300):
        reference = tuple(tuple(rng.choices("abc", k=2)) for _ in range(rng.randint(1, 4)))
        phones = tuple(rng.choices("abcd", k=rng.randint(1, 9)))
        syllables = syllabify_phones(reference, phones)
        assert (len(syllables), sum(syllables, ())) == (len(reference), phones)


def test_compound_splits_into_whole_words():
    counts = {"人口": 5, "普查": 5, "人口普查局": 1}
    options = {"units": "hybrid", "min_count": 2}
    assert create_units(counts, "zh", **options).tokenize_word("人口普查局") == list("人口普查局")
    split = create_units(counts, "zh", split_compounds=True, **options)
    assert split.tokenize_word("人口普查局") == ["人口", "普查", "局"]


def test_bpe_encodes_around_rare_syllables():
    pieces = BpeModel({"ab": 9, "cd": 9, "abcd": 1, "abXYcd": 1}, list, size=8)
    assert list(pieces.encode_words(["abXYcd", "Zab", "Z"])) == ["ab X Y cd", "Z ab", "Z"]


@pytest.mark.parametrize("unit_type", ["syllable", "piece", "hybrid"])
def test_tokenization_round_trips(tmp_path, unit_type):
    rng = random.Random(1)
    words = ["".join(rng.choices("가나다라마바사아자차", k=rng.randint(1, 5))) for _ in range(400)]
    units = create_units(
        Counter(words[:300]), "ko", units=unit_type, vocabulary_size=24, whole_words=5
    )
    (source := tmp_path / "text").write_text(
        f"{' '.join(words[:300])}\n\n{' '.join(words[300:])}\n"
    )
    lines = [
        "".join(line.split()).replace("▁", " ").split() for line in units.tokenize_file(source)
    ]
    assert lines == [words[:300], [], words[300:]]

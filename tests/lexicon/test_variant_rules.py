import itertools
import random
import re

import pytest

from helpers import write_file
from syllaba.core.errors import SyllabaError
from syllaba.languages import load_language
from syllaba.languages.base import flatten_phones
from syllaba.lexicon.variants import VariantOptions
from syllaba.lexicon.variants.rules import read_rules
from syllaba.lexicon.variants.variation import MAX_VARIANT_COUNT, Variation

PHONES = ["k", "r", "l", "w", "f", "a1", "a2", "aa1", "aa2"]


def load_variation(tmp_path, text, elided="dropped", phones=PHONES):
    return Variation(read_rules(write_file(tmp_path / "rules", text), ["all"], phones), elided)


def format_variants(variation, phones, word="word"):
    variants = variation.generate_variants(word, tuple(phones.split()))
    return [" ".join(phone.name for phone in variant.derived_phones) for variant in variants]


@pytest.mark.parametrize(
    ("rules", "canonical", "variants"),
    [
        ("x: r -> / k _", "k r a1 r", ["k a1 r"]),
        ("x: r → ∅ / k _  # comment", "k r a1", ["k a1"]),
        ("x: r->l / !k _", "r a1 k r", ["l a1 k r"]),
        ("x: r -> l / _ $edge", "r a1 r", ["r a1 l"]),
        ("x: r -> l / $edge k _", "k r k r", ["k l k r"]),
        ("x: r -> l / a1 k _", "r k r", []),
        ("x: k w -> f", "k w a1", ["f a1"]),
        ("x: aa? -> a?", "aa2 aa1", ["a2 aa1", "aa2 a1", "a2 a1"]),
        ("$liquid = r l\nx: $liquid -> l|r", "r l", ["l l", "r r", "l r"]),
        ("x: k r -> f\ny: r -> l", "k r", ["f", "k l"]),
        ("x: r -> l\ny: l -> w", "r", ["l"]),
        ("x: r ->", "r", []),
        ("x: word = a1\ny: r -> l", "k r", ["a1", "k l"]),
        ("x: other = a1", "k r", []),
    ],
)
def test_rules_generate_expected_variants(tmp_path, rules, canonical, variants):
    assert format_variants(load_variation(tmp_path, rules), canonical) == [canonical, *variants]


@pytest.mark.parametrize(
    ("elided", "canonical", "expected"),
    [
        ("zero_length", "k r a1", ["k r a1", "k>r a1<r"]),
        ("zero_length", "r a1 r", ["r a1 r", "a1<r r", "r a1>r", "a1<r>r"]),
        ("fused", "k r a1", ["k+r a1"]),
        ("fused", "r a1", ["r a1"]),
    ],
)
def test_elided_phone_treatments(tmp_path, elided, canonical, expected):
    assert format_variants(load_variation(tmp_path, "x: r ->", elided), canonical) == expected


def test_variants_match_regular_expression_reference(tmp_path):
    rules = "x: r -> / k _\ny: l -> r / _ !k\nz: w -> k l / $edge _"
    variation, rng = load_variation(tmp_path, rules, phones=list("krlw")), random.Random(1)
    changes = {"(?<=k)r": "", "l(?!k)": "r", "^w": "kl"}
    for _ in range(300):
        word = "".join(rng.choices("krlw", k=rng.randint(1, 5)))
        alternatives = [[letter] for letter in word]
        for pattern, target in changes.items():
            for match in re.finditer(pattern, word):
                alternatives[match.start()].append(target)
        actual = {"".join(v.base_phones) for v in variation.generate_variants("word", tuple(word))}
        assert actual == set(map("".join, itertools.product(*alternatives)))


def test_variant_limit_keeps_fewest_rule_applications(tmp_path):
    variants = list(load_variation(tmp_path, "x: r -> l").generate_variants("word", ("r",) * 60))
    assert [len(variant.applied_sites) for variant in variants] == [0] + [1] * (
        MAX_VARIANT_COUNT - 1
    )


def test_variation_json_round_trips(tmp_path):
    variation = load_variation(tmp_path, "x: r|l -> / !k _ a?\ny: word = k a1", "zero_length")
    variation.write(tmp_path / "variation.json")
    assert Variation.read(tmp_path / "variation.json") == variation


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("r -> l", "expected 'NAME: PHONES"),
        ("x: rr -> l", "unknown phone 'rr'; did you mean 'r'"),
        ("x: r -> l / $stop _", r"unknown class '\$stop'"),
        ("x: r -> l / k", "one _"),
        ("x: r -> l|w", "as many phones"),
        ("x: !r -> l", "belong in the context"),
        ("x: word = a?", "single phones"),
        ("$edge = k", "already defined"),
    ],
)
def test_syntax_error_reports_line_number(tmp_path, line, message):
    with pytest.raises(SyllabaError, match=f"rules:3: .*{message}"):
        load_variation(tmp_path, f"# rules\n\n{line}\n")


def test_rules_are_selected_by_name(tmp_path):
    path = write_file(tmp_path / "rules", "shift: r -> l\ndrop: r ->\n")
    assert [rule.target for rule in read_rules(path, ["drop"], PHONES)] == [()]
    with pytest.raises(SyllabaError, match=r"unknown rule 'dorp'.* has: shift, drop"):
        read_rules(path, ["dorp"], PHONES)


@pytest.mark.parametrize(
    ("language_code", "rule", "word", "homophone"),
    [
        ("th", "cluster_drop", "ปลา", "ปา"),
        ("th", "r_to_l", "รัก", "ลัก"),
        ("th", "kw_to_f", "ควัน", "ฟัน"),
        ("th", "shortening", "วาน", "วัน"),
        ("th", "syllable_drop", "สวัสดี", "หวัดดี"),
        ("ko", "h_drop", "아홉", "아옵"),
        ("ko", "glide_drop", "봐", "바"),
        ("ko", "o_to_u", "그리고", "그리구"),
        ("ko", "syllable_drop", "그런데", "근데"),
    ],
)
def test_built_in_rules(language_code, rule, word, homophone):
    language = load_language(language_code)
    phones = flatten_phones(language.phone_set().groups)
    rules = read_rules(
        VariantOptions().get_rule_path(language_code), [rule], phones, language.normalise
    )
    canonical, casual = (flatten_phones(language.variants(text)[0]) for text in (word, homophone))
    variants = Variation(rules).generate_variants(word, canonical)
    assert [variant.base_phones for variant in variants] == [canonical, casual]

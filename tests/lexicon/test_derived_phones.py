import subprocess

import pytest

from helpers import run_command, write_file
from syllaba.languages import load_language
from syllaba.lexicon.dictionary import Dictionary
from syllaba.lexicon.pronunciations import build_decoding_dictionary


@pytest.fixture
def prepare(tmp_path):
    """Run prepare_dict.py on a language that only the user's files describe."""
    lexicon = write_file(tmp_path / "lexicon.txt", "kra k r a\nka k a\npi p i\n")
    rules = write_file(tmp_path / "my.rules", "drop: r -> / k|p _\n")
    write_file(tmp_path / "data/utt2spk", "u1 s\nu2 s\nu3 s\n")
    write_file(tmp_path / "data/utt2domain", "u1 radio\nu2 talk\nu3 talk\n")
    text = write_file(tmp_path / "data/text", "u1 kra ka\nu2 pi\nu3 ka\n")

    def prepare(*options, status=0):
        files = ["--lexicon", lexicon, "--variant-rules", rules, text, tmp_path / "dict"]
        result = run_command(
            "steps/prepare_dict.py", "--variants", "drop", *options, *files, status=status
        )
        return result.stderr if status else Dictionary.read(tmp_path / "dict")

    return prepare


def read_lines(path):
    return path.read_text().splitlines()


@pytest.mark.parametrize(
    ("elided", "kra", "pra"),
    [
        ("dropped", {"k r a": 1, "k a": 0.5}, {"p r a": 1, "p a": 0.5}),
        ("zero_length", {"k r a": 1, "k>r a<r": 0.5}, {"p r a": 1, "p a<r": 0.5}),
        ("fused", {"k+r a": 1}, {"p r a": 1}),
    ],
)
def test_decoding_dictionary_applies_rules_with_trained_phones_only(prepare, elided, kra, pra):
    trained = prepare("--elided-phones", elided, "--variant-probability", "0.5")
    words = {"kra": {("k", "r", "a"): 1.0}, "pra": {("p", "r", "a"): 1.0}}
    decoding = build_decoding_dictionary(words, trained, load_language("generic"))
    actual = {w: {" ".join(p): n for p, n in decoding.lexicon[w].items()} for w in words}
    assert actual == {"kra": kra, "pra": pra}
    assert decoding.lexicon["kra"] == trained.lexicon["kra"]
    assert decoding.phones == trained.phones


@pytest.mark.parametrize(
    ("roots", "expected"),
    [
        ("state", "not-shared split k k>r"),
        ("phone", "shared split k k>r"),
        ("all", "shared split a a<r i k k>r p r"),
    ],
)
def test_marked_phone_shares_tree_root_with_base_phone(prepare, tmp_path, roots, expected):
    prepare("--elided-phones", "zero_length")
    run_command(
        "utils/prepare_lang.py", "--tree-roots", roots, tmp_path / "dict", tmp_path / "lang"
    )
    assert expected in read_lines(tmp_path / "lang/phones/roots.txt")
    assert "shared split SIL" in read_lines(tmp_path / "lang/phones/roots.txt")
    assert {"k>r", "r k>r", "a<r"} <= set(read_lines(tmp_path / "lang/phones/extra_questions.txt"))


def test_domain_lang_dir_lists_all_phones_and_uses_one_domain(prepare, tmp_path):
    assert prepare("--domain-attribute", "true").domains == ("talk", "radio")
    for domain in ("talk", "radio"):
        options = ["--domain", domain, "--position-dependent", "true"]
        run_command("utils/prepare_lang.py", *options, tmp_path / "dict", tmp_path / domain)
    assert read_lines(tmp_path / "talk/phones.txt") == read_lines(tmp_path / "radio/phones.txt")
    assert "pi pi p~radio_B i~radio_E" in read_lines(tmp_path / "radio/phones/align_lexicon.txt")
    assert "p~radio_B p" in read_lines(tmp_path / "radio/phones/origins.txt")
    command = ["fstprint", f"--isymbols={tmp_path}/radio/phones.txt", tmp_path / "radio/L.fst"]
    arcs = map(str.split, subprocess.check_output(command, text=True).splitlines())
    assert all("~radio" in arc[2] or arc[2] == "<eps>" for arc in arcs if len(arc) > 2)
    directories = tmp_path / "dict", tmp_path / "other"
    result = run_command("utils/prepare_lang.py", "--domain", "radoi", *directories, status=1)
    assert "did you mean 'radio'" in result.stderr


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("u1 radio\nu2 talk\n", "should name the domain of: u3"),
        ("u1 radio\nu2 ../talk\nu3 talk\n", "at u2: a domain's name may hold only"),
    ],
)
def test_invalid_utt2domain_is_rejected(prepare, tmp_path, table, message):
    write_file(tmp_path / "data/utt2domain", table)
    assert message in prepare("--domain-attribute", "true", status=1)


def test_word_rule_matches_headword_in_another_case(prepare, tmp_path):
    write_file(tmp_path / "my.rules", "drop: Pi = i\n")
    assert prepare().lexicon["pi"].keys() == {("p", "i"), ("i",)}


def test_variant_rules_without_variants_is_rejected(prepare):
    assert "no variant rule is chosen" in prepare("--variants", "", status=1)


def test_derived_phone_name_collision_is_rejected(prepare, tmp_path):
    write_file(tmp_path / "lexicon.txt", "kra k r a\nka k+r a\npi p i\n")
    assert "collide with derived phones: k+r" in prepare("--elided-phones", "fused", status=1)

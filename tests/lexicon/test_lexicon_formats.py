import random

import pytest

from helpers import run_command, write_file
from syllaba.core.errors import SyllabaError
from syllaba.languages import load_language
from syllaba.lexicon.dictionary import Dictionary, read_lexicon
from syllaba.lexicon.user_lexicon import read_word_list

UNWEIGHTED = "<unk> 1 SPN\nlive 1 l ay v\nlive 1 l ih v\nnew▁york 1 n uw y ao k\n"
WEIGHTED = UNWEIGHTED.replace("1 l ay", "0.5 l ay")


def format_lexicon(lexicon):
    return "; ".join(
        f"{word} {probability:g} {' '.join(phones)}"
        for word, variants in lexicon.items()
        for phones, probability in variants.items()
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            ";;; # My words\n# more words\nlive l ih v\nlive(2) l ay v # adjective\n"
            "new york\tn uw y ao k\n",
            UNWEIGHTED,
        ),
        (
            "<unk>\tspn\nlive\t1\t0.1\t1.2\t0.9\tl ih v\nlive\t0.5\tl ay v\nnew york\tn uw y ao k",
            WEIGHTED,
        ),
        ("live [LIVE] l ih v\nlive [] 0.5 l ay v\nnew york\t[New_York] 1 n uw y ao k\n", WEIGHTED),
        (
            'word;prob;phones\nlive;1;l ih v\nlive;0,5;l ay v\n;;\n"new york";1;n uw y ao k',
            WEIGHTED,
        ),
    ],
    ids=["cmudict", "mfa", "htk", "spreadsheet"],
)
def test_prepare_dict_reads_format(tmp_path, text, expected):
    lexicon, transcripts = write_file(tmp_path / "my.dict", text), tmp_path / "text"
    write_file(transcripts, "u1 live new york\n")
    run_command("steps/prepare_dict.py", "--lexicon", lexicon, transcripts, tmp_path / "dict")
    assert (tmp_path / "dict/lexiconp.txt").read_text() == expected
    phones = (tmp_path / "dict/nonsilence_phones.txt").read_text().split()
    assert phones == ["ao", "ay", "ih", "k", "l", "n", "uw", "v", "y"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (";;; x\n#TAG  T\n;SEMI  S\n(PAREN  T\nT(1)  T", "#TAG 1 T; ;SEMI 1 S; (PAREN 1 T; T 1 T"),
        (";;; x\n#remark on words\n#\na p ;;; remark", "a 1 p"),
        ("#old p\n## title\na p #remark", "a 1 p"),
        ("a 1 p\nb 1 q", "a 1 p; b 1 q"),
        ("a 1 p\nb q", "a 1 p; b 1 q"),
        ("a\t1\t0\t1\t1\tp\nb\t1e-05\tq", "a 1 p; b 1e-05 q"),
        ("a 1\tp\nb 0.5\tq", "a 1 p; b 0.5 q"),
        ("apollo 1\tp\nroute 66\tq\nplan p\tp", "apollo▁1 1 p; route▁66 1 q; plan▁p 1 p"),
        ("a p\t# remark\nb q\t\t", "a 1 p; b 1 q"),
        ("a 1 p\nb q 1\nc 2 p", "a 1 1 p; b 1 q 1; c 1 2 p"),
        ("a 1 2 3 4 5\nb 7\nc 1", "a 1 1 2 3 4 5; b 1 7; c 1 1"),
        ("a 1 1 p\nb 0.5 q 1", "a 1 1 p; b 0.5 q 1"),
        ("a 1 p 9\nb 1 q", "a 1 p 9; b 1 q"),
        ("a 1.0 2 p\nb 1.0 3 q", "a 1 2 p; b 1 3 q"),
        ("a 0.9 0.1 1.0 1.0 2 p\nb p 2", "a 0.9 2 p; b 1 p 2"),
        ("a [x] p\nb p [x]\n\\'em [y]", "a 1 [x] p; b 1 p [x]; 'em 1 [y]"),
        ('a\t"""p q"\nb "p q', 'a 1 "p q; b 1 "p q'),
        ("My words,\nWord,Phones\na,p q", "a 1 p q"),
        ("a,p q\nb,q,,", "a 1 p q; b 1 q"),
    ],
)
def test_line_is_parsed_by_evidence_of_whole_file(tmp_path, text, expected):
    assert format_lexicon(read_lexicon(write_file(tmp_path / "lexicon", text))) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1 p\nb 1 q 1", ":1: a: '1' may be a number column or a phone"),
        ("a 0.5 p\nb 1 p\nc q 1", ":2: b: '1' may be a number column or a phone"),
        ("a 57 p\nb 3 q", ":1: a: '57' may be a number column or a phone"),
        ("a p\nb q\nc p\tq", ":3: c: 'p' before the tab may be part of the word"),
        ("a p\nb 0.5 0.2 q", ":2: b: expected 1 or 4 number columns"),
        ("a p\nb 1.5 q", ":2: b: expected a probability above 0 and at most 1, not '1.5'"),
        ("a p\nb -0.7 q", ":2: b: expected a probability"),
        ("a p\nb 0.5", ":2: b: has no phones"),
        ("a\t0.5\tp q\nb\tn/a\tq p", ":2: b: expected the phones in the last column"),
        ("a\tp q\tnoun\nb\tq p\tverb", ":1: a: expected the phones in the last column"),
        ("My words\t\na\tp q\nb\tq p", ":1: My: put # before a title"),
        ("a p #1", ":1: a: '#1' is a symbol of the graph"),
    ],
)
def test_ambiguous_or_invalid_line_is_reported(tmp_path, text, message):
    with pytest.raises(SyllabaError, match=message):
        read_lexicon(write_file(tmp_path / "lexicon", text))


@pytest.mark.parametrize("seed", range(40))
def test_random_lexicon_is_read_exactly_or_rejected_as_ambiguous(tmp_path, seed):
    rng = random.Random(seed)
    phone_set = rng.choice(["abc", "ab12", "123", "ab9"])
    number_columns = rng.choice([[""], ["1"], ["1", "0.5"], ["", "1", "0.5", "0.5 0.1 1.0 1"]])
    expected, lines = {}, []
    for index in range(50):
        phones, numbers = rng.choices(phone_set, k=rng.randint(1, 6)), rng.choice(number_columns)
        expected[f"w{index}"] = {tuple(phones): float(numbers[:3] or 1)}
        lines.append(f"w{index} {numbers} {' '.join(phones)}\n")
    path = write_file(tmp_path / "lexicon", "".join(lines))
    if "1" in phone_set and number_columns not in ([""], ["1", "0.5"]):
        with pytest.raises(SyllabaError, match="may be a number column or a phone"):
            read_lexicon(path)
    else:
        assert read_lexicon(path) == expected


def test_dict_dir_keeps_words_of_its_lexiconp(tmp_path):
    """An LM may already contain these words."""
    lexicon = {word: {("1", "2", "1", "1"): 1.0} for word in ("a", "a(2)", "#a", ";;;", '"a"')}
    Dictionary(lexicon, [("1",), ("2",)], []).write(tmp_path)
    assert Dictionary.read(tmp_path).lexicon == {**lexicon, "<unk>": {("SPN",): 1.0}}


def test_word_list_has_optional_phones(tmp_path):
    path = write_file(tmp_path / "words", "#old\nAda\nbo(2) 0.5 b o # name\nbo bo\tb o b o\n")
    words = read_word_list(path, "utf-8", load_language("generic"), ["b", "o"])
    assert words == {"Ada": {}, "bo": {("b", "o"): 0.5}, "bo▁bo": {("b", "o", "b", "o"): 1.0}}


def test_skipped_headword_is_reported(tmp_path):
    lexicon = write_file(tmp_path / "lexicon", "뉴 욕\tn u\n누\tn u\n")
    text = write_file(tmp_path / "text", "u1 누\n")
    result = run_command(
        "steps/prepare_dict.py", "--lang=ko", "--lexicon", lexicon, text, tmp_path / "d"
    )
    assert "not one word after normalisation: 뉴 욕" in result.stderr

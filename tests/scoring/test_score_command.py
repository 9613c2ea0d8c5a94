import csv
import json
import random
import re
import subprocess
import unicodedata

import pytest

from helpers import run_command, write_file
from syllaba.languages import load_language
from syllaba.scoring.errors import MAX_UNITS, PHONEMIC_UNIT, Scorer, count_errors

PIECES = {
    "ko": ["학교에", "갑니다", "국민", "3개", "25", "TV", "같이", "[noise]", "“네!”", "😀"],
    "zh": ["今天", "下雨", "學校", "银行", "3个", "25%", "OK", "一", "[noise]", "，", "😀"],
    "th": ["กิน", "ข้าว", "เด็กๆ", "ทํางาน", "เเมว", "25", "๓", "OK", "[noise]", "!", "😀"],
    "generic": ["the", "café", "Cat", "3", "[noise]", "<unk>", "it's"],
}


@pytest.fixture
def score(tmp_path):
    def score(references, hypotheses, *options, status=0):
        files = write_file(tmp_path / "ref", references), write_file(tmp_path / "hyp", hypotheses)
        process = run_command("steps/score.py", *options, *files, status=status)
        if status:
            return process.stderr
        return json.loads(process.stdout) if "--json" in options else process.stdout

    return score


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


@pytest.mark.parametrize(
    ("lang", "unit", "reference", "hypothesis", "errors", "total"),
    [
        ("th", "word", "ข้าว", "ข่าว", 1, 1),
        ("th", "pm", "ข้าว", "ข่าว", 1, 1),
        ("th", "char", "ข้าว", "ขาว", 1, 4),
        ("th", "word", "กิน\u200bข้าว ท\u0e4d\u0e32 เเมว", "กินข้าวทำแมว", 0, None),
        ("ko", "syllable", unicodedata.normalize("NFD", "학교"), "학교", 0, 2),
        ("ko", "syllable", "학교", unicodedata.normalize("NFD", "학교"), 0, 2),
        ("ko", "syllable", "학교에 간다.", "학교 에간다", 0, 5),
        ("ko", "word", "학교에 간다.", "학교 에간다", 2, 2),
        ("ko", "phonemic_syllable", "국민", "궁민", 0, 2),
        ("zh", "char", "今天\u3000下雨。", "今 天下\xa0雨", 0, 4),
        ("zh", "char", "学校有三个", "學校有3個", 0, 5),
        ("zh", "syllable", "他买", "她卖", 1, 2),
        ("zh", "toneless_syllable", "他买", "她卖", 0, 2),
        ("generic", "word", "a [noise] b c", "a <unk> c", 1, 3),
    ],
)
def test_worked_examples(score, lang, unit, reference, hypothesis, errors, total):
    result = score(f"u {reference}", f"u {hypothesis}", "--json", "--lang", lang, "--unit", unit)
    assert (result["unit"], result["errors"]) == (unit, errors)
    assert total in (None, result["total"])


def test_korean_counts_equal_sclite(score, tmp_path):
    rng = random.Random(0)
    sides = [
        {f"s{n % 3}_{n}": rng.choices("가나다라", k=rng.randint(1, 15)) for n in range(300)}
        for _ in "rh"
    ]
    for name, side in zip("rh", sides, strict=True):
        write_file(tmp_path / name, "".join(f"{' '.join(side[key])} ({key})\n" for key in side))
    words = ["sclite", "-r", "r", "trn", "-h", "h", "trn", "-i", "spu_id", "-e", "utf-8"]
    table = subprocess.check_output([*words, "-o", "rsum", "stdout"], cwd=tmp_path, text=True)
    expected = {
        name: [int(cells.replace("|", " ").split()[index]) for index in (1, 3, 4, 5, 6)]
        for name, cells in re.findall(r"\| (s\d|Sum) +\|(.*)", table)
    }
    write_file(tmp_path / "utt2spk", "".join(f"{key} {key[:2]}\n" for key in sides[0]))
    texts = ("".join(f"{key} {''.join(side[key])}\n" for key in side) for side in sides)
    result = score(*texts, "--json", "--lang", "ko", "--unit", "syllable", "--details", tmp_path)
    rows = [*read_rows(tmp_path / "per_speaker.tsv"), {"speaker": "Sum", **result}]
    keys = ("total", "substitutions", "deletions", "insertions", "errors")
    assert {row["speaker"]: [int(row[key]) for key in keys] for row in rows} == expected


@pytest.mark.parametrize("code", PIECES)
def test_references_and_hypotheses_are_treated_alike(code):
    rng, language = random.Random(1), load_language(code)
    for unit in language.scoring_units():
        scorer = Scorer(code, unit)
        for _ in range(40):
            text = " ".join(rng.choices(PIECES[code], k=rng.randint(0, 8)))
            units = scorer.tokenize_reference(text)
            # What a faultless recogniser would print, with and without spaces between words.
            words = language.tokenize(text)
            for hypothesis in (text, " ".join(words), language.join_words(words)):
                assert scorer.tokenize_hypothesis(hypothesis) == units


def test_phonemic_output_is_normalised_without_g2p():
    scorer = Scorer("ko", PHONEMIC_UNIT, spells_sounds=True)
    reference = scorer.tokenize_reference("국민")
    assert count_errors(reference, scorer.tokenize_hypothesis("궁 <unk> 민")).errors == 0
    assert count_errors(reference, scorer.tokenize_hypothesis("국민")).errors == 1


def test_rates_are_pooled(score):
    result = score("a x\nb 1 2 3 4 5 6 7 8 9\n", "b 1 2 3 4 5 6 7 8 9\na y\n", "--json")
    assert (result["rate"], result["accuracy"]) == (10, 90)


@pytest.mark.parametrize(
    ("hypotheses", "kind", "message"),
    [("a x\n", "missing", "no hypothesis"), ("a x\nb\n", "empty", "an empty hypothesis")],
)
def test_missing_hypothesis_is_counted_and_reported(score, hypotheses, kind, message):
    result = score("a x\nb y y y\n", hypotheses, "--json")
    assert (result["deletions"], result["rate"], result[kind]) == (3, 75, 1)
    assert f"1 of 2 utterances have {message}" in score("a x\nb y y y\n", hypotheses)


def test_an_empty_file_is_all_deletions(score):
    assert score("a x\nb y\n", "", "--json")["deletions"] == 2


def test_words_for_an_empty_reference_are_insertions(score):
    result = score("a x y\nb\nc\n", "a x y\nb z\nc\n", "--json")
    assert (result["insertions"], result["rate"], result["empty"]) == (1, 50, 0)


def test_paired_test_against_another_system(score, tmp_path):
    text = "".join(f"u{n} x\n" for n in range(6))
    other = write_file(tmp_path / "other", "u0 y\nu1 y\nu2 y\nu3 y\nu4 x\n")
    output = score(text, text, "--against", other)
    assert "the other system's rate is 83.33%; paired test: p = 0.0625" in output
    assert "in the other system, 1 of 6 utterances have no hypothesis" in output


def test_ids_do_not_become_formulas(score, tmp_path):
    text = "=1+1 a\n@x a\n-2 a\n"
    write_file(tmp_path / "utt2spk", "=1+1 +s\n@x +s\n-2 t\n")
    score(text, text.replace("-2 a", "-2 b b b"), "--details", tmp_path / "out")
    rows = read_rows(tmp_path / "out/per_utterance.tsv")
    assert [row["utterance"] for row in rows] == ["'-2", "'=1+1", "'@x"]
    assert float(rows[0]["accuracy"]) == -200
    assert [row["speaker"] for row in read_rows(tmp_path / "out/per_speaker.tsv")] == ["'+s", "t"]


@pytest.mark.parametrize(
    ("encoding", "options"),
    [
        ("utf-8-sig", []),
        ("utf-16", []),
        ("euc-kr", ["--encoding", "euc-kr", "--hyp-encoding", "cp949"]),
    ],
)
def test_a_file_saved_on_windows_scores_as_a_clean_one(tmp_path, encoding, options):
    (tmp_path / "ref").write_bytes("b\t학교에 간다\r\n\r\na\t네".encode(encoding))
    (tmp_path / "hyp").write_bytes("a 네\nb 학교에 온다\n".encode(encoding))
    process = run_command(
        "steps/score.py", "--lang", "ko", *options, tmp_path / "ref", tmp_path / "hyp"
    )
    assert "1 errors in 3: 1 substitutions" in process.stdout


@pytest.mark.parametrize(
    ("references", "hypotheses", "options", "message"),
    [
        ("a x\n", "a x\nz x\n", [], "ref: these hypotheses have no reference: z"),
        ("a x\n", "a x\na y\n", [], "hyp:2: duplicate id a"),
        ("今天下雨\n", "今天下雨\n", ["--lang", "zh"], "the references hold nothing to score"),
        ("", "", [], "the references hold nothing to score"),
        ("a x\n", "a x\n", ["--unit", "chars"], "did you mean 'char'?"),
    ],
)
def test_invalid_input_is_rejected(score, references, hypotheses, options, message):
    assert message in score(references, hypotheses, *options, status=1)


def test_utterance_above_max_units_is_rejected(score):
    error = score(f"long {'x' * (MAX_UNITS + 1)}\n", "long y\n", "--unit", "char", status=1)
    assert "long has 200,001 units" in error


def test_encoding_does_not_apply_to_hypotheses(tmp_path):
    reference, hypothesis = tmp_path / "ref", write_file(tmp_path / "hyp", "a 今天 下雨\n")
    reference.write_bytes("a 今天下雨\n".encode("gb18030"))
    options = ("--lang", "zh", "--unit", "char", "--encoding", "gb18030")
    process = run_command(
        "steps/score.py", *options, "--against", hypothesis, reference, hypothesis
    )
    assert "0 errors in 4" in process.stdout
    assert "the other system's rate is 0.00%" in process.stdout
    error = run_command("steps/score.py", *options, reference, reference, status=1).stderr
    assert "ref:1: not utf-8 text; name the hypotheses' encoding with --hyp-encoding" in error


def test_details_lose_no_user_file(score, tmp_path):
    write_file(tmp_path / "out/per_speaker.tsv", "my notes\n")
    write_file(tmp_path / "out/other.txt", "other\n")
    for hypotheses in ("a x\n", "a y\n"):
        score("a x\n", hypotheses, "--details", tmp_path / "out")
    assert read_rows(tmp_path / "out/per_speaker.tsv")[0]["errors"] == "1"
    backups = [path for path in (tmp_path / "out/.backup").rglob("*") if path.is_file()]
    assert [path.read_text() for path in backups] == ["my notes\n"]
    assert (tmp_path / "out/other.txt").read_text() == "other\n"


def test_details_do_not_replace_an_input(tmp_path):
    reference = write_file(tmp_path / "per_utterance.tsv", "a\tx\n")
    run_command("steps/score.py", "--details", tmp_path, reference, reference, status=1)
    assert reference.read_text() == "a\tx\n"


@pytest.mark.parametrize(("unit", "errors", "total"), [("word", 1, 5), ("char", 1, 20)])
def test_generic_scoring_ignores_case_and_punctuation(score, unit, errors, total):
    reference = "u “Hello, World.” It's the END!\n"
    result = score(reference, "u hello world its the end\n", "--json", "--unit", unit)
    assert (result["errors"], result["total"]) == (errors, total)

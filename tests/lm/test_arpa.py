import gzip
import random
import subprocess
import unicodedata

import kenlm
import pytest

from helpers import run_command, write_file
from syllaba.core.errors import SyllabaError
from syllaba.lm import api

ARPA = """\\data\\
ngram 1=5
ngram 2=3

\\1-grams:
-1\t<unk>
-99\t<s>\t-0.5
-0.5\t</s>
-0.4\t학교\t-0.25
-0.7\t가
\n\\2-grams:
-0.1\t<s> 학교
-0.2\t학교 가
-0.9\t학교 <unk>

\\end\\
"""
VARIANTS = {
    "comments": ("made by hand\n# ngram 1=9\n\n" + ARPA).encode(),
    "blank lines": ARPA.replace("\n", "\n \n\n").encode(),
    "no blank lines": ARPA.replace("\n\n", "\n").rstrip().encode(),
    "spaces": ARPA.replace("\t", "  ").replace("\n", " \n ").replace("=", " = ").encode(),
    "wide spaces": ARPA.replace("학교 ", "학교\u3000").encode(),
    "UNK": ARPA.replace("<unk>", "<UNK>").encode(),
    "BOM and CRLF": ARPA.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": ARPA.encode("utf-16"),
    "decomposed": unicodedata.normalize("NFD", ARPA).encode(),
    "empty order": ARPA.replace("2=3", "2=3\nngram 3=0").encode(),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_layout_variants_parse_to_the_same_model(name, tmp_path, assert_models_equal):
    (tmp_path / "variant").write_bytes(VARIANTS[name])
    clean = api.read_arpa(write_file(tmp_path / "clean", ARPA))
    assert_models_equal(api.read_arpa(tmp_path / "variant"), clean)
    assert api.arpa_vocabulary(tmp_path / "variant") == ["가", "학교"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\end\\\n", "", ":16: the file is truncated"),
        ("2=3", "2=4", ":17: line 3 declares 4 2-grams; found 3"),
        ("1=5", "1=4", ":12: line 2 declares 4 1-grams; found 5"),
        ("\\data\\", "", ":1: not an ARPA file"),
        ("-0.2\t", "0.2\t", ":14: expected a log probability, not '0.2'"),
        ("-0.25", "nan", ":9: expected a backoff weight"),
        ("학교 가", "학교 집", ":14: '집' is not among the unigrams"),
        ("학교 가", "학교", ":14: expected a log probability, 2 word"),
        ("학교 <unk>", "학교 가", ":15: this 2-gram is listed twice"),
        ("\t가", "\t학교", ":10: '학교' is listed twice"),
        ("</s>", "end", ":12: the unigram section lacks </s>"),
        ("2=3\n", "2=3\n" + "".join(f"ngram {n}=1\n" for n in range(3, 8)), ":8: orders above 6"),
    ],
)
def test_parse_errors_have_line_numbers(old, new, message, tmp_path):
    with pytest.raises(SyllabaError, match=f"arpa{message}"):
        api.read_arpa(write_file(tmp_path / "arpa", ARPA.replace(old, new)))


def test_commands_accept_legacy_encodings_and_reject_truncated_files(tmp_path):
    text, arpa = write_file(tmp_path / "text", "학교 가\n"), tmp_path / "arpa"
    arpa.write_bytes(("by hand\n" + ARPA.replace("<unk>", "<UNK>\n")).encode("euc-kr"))
    assert "--encoding" in run_command("steps/perplexity.py", arpa, text, status=1).stderr
    text.write_text("학교 가\n", encoding="utf-16")
    process = run_command("steps/perplexity.py", "--encoding", "euc-kr", arpa, text)
    assert f"perplexity {10 ** (0.8 / 3):.2f}" in process.stdout
    write_file(arpa, ARPA[: ARPA.index("-0.9")])
    process = run_command("steps/prune_lm.py", "--max-ngrams", 6, arpa, tmp_path / "out", status=1)
    assert "arpa:14: the file is truncated" in process.stderr
    assert not (tmp_path / "out").exists()


def test_missing_suffixes_keep_their_backed_off_probability(tmp_path, get_probability):
    trigram = "\\3-grams:\n-0.3\t<s> 학교 </s>\n\\end\\"
    text = ARPA.replace("2=3", "2=3\nngram 3=1").replace("\\end\\", trigram)
    model = api.read_arpa(write_file(tmp_path / "arpa", text))
    assert get_probability(model, "학교", "</s>") == pytest.approx(10**-0.75)
    assert get_probability(model, "<s>", "학교", "</s>") == pytest.approx(10**-0.3)


def test_mutated_files_raise_or_evaluate(tmp_path):
    rng, rejected_count = random.Random(0), 0
    fragments = ["", " ", "\n", "-", "9", "e9", "\\", "inf", "<s>", "\u200b", "\\end\\", "가"]
    for _ in range(200):
        start = rng.randrange(len(ARPA))
        text = ARPA[:start] + rng.choice(fragments) + ARPA[start + rng.choice([0, 1, 9]) :]
        try:
            model = api.read_arpa(write_file(tmp_path / "arpa", text))
        except SyllabaError as error:
            assert str(error).startswith(f"{tmp_path}/arpa:")
            rejected_count += 1
        else:
            assert api.evaluate(model, [["학교", "가"]]).perplexity > 0
    assert 100 < rejected_count < 200


@pytest.mark.parametrize("seed", range(10))
def test_round_trip(seed, make_text, tmp_path, assert_models_equal):
    text = [*make_text(60, 30, seed), ["-1.5", "\\end\\", "ngram", "ข้าว", "\\2-grams:"]]
    model = api.train(text, api.TrainOptions(seed % 5 + 1, api.SMOOTHINGS[seed % 7]))
    path = tmp_path / ("arpa.gz" if seed % 2 else "arpa")
    api.write_arpa(model, path)
    assert_models_equal(api.read_arpa(path), model)
    assert (gzip.open if seed % 2 else open)(path, "rb").read(6) == b"\\data\\"


@pytest.mark.parametrize(("sentences", "order"), [(["1"], 5), (["12", "21"], 1), (["1231"] * 3, 3)])
def test_kenlm_kaldi_and_opengrm_read_the_output(sentences, order, tmp_path, get_probability):
    model = api.train(sentences, api.TrainOptions(order))
    api.write_arpa(model, tmp_path / "arpa")
    score = kenlm.Model(str(tmp_path / "arpa")).score("1", eos=False)
    assert 10**score == pytest.approx(get_probability(model, "<s>", "1"), rel=1e-5)
    ids = (tmp_path / "arpa").read_text()
    for index, word in enumerate(model.words[:3], 4):
        ids = ids.replace(word, str(index))
    write_file(tmp_path / "numbers", ids)
    for command in [
        "arpa2fst --disambig-symbol=#0 arpa G.fst",
        "arpa-to-const-arpa --unk-symbol=4 --bos-symbol=5 --eos-symbol=6 numbers G.carpa",
        "ngramread --ARPA arpa model",
    ]:
        subprocess.run(command.split(), cwd=tmp_path, check=True)

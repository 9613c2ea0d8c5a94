import json
import unicodedata

import kenlm
import pytest

from helpers import run_command, write_file
from syllaba.lm import api

TEXT = "학교 에 간다\n학교 가 좋다\n집 에 간다\n"
TEXT_VARIANTS = {
    "windows": (TEXT.replace("\n", "\r\n\r\n").replace(" ", "\t").rstrip(), "utf-8-sig"),
    "unicode": (unicodedata.normalize("NFD", TEXT).replace(" ", "\u200b\u3000\xa0\v"), "utf-16"),
    "reserved": ("<s> </s>\n" + TEXT.replace(" ", " </s> #0 <eps> <s> "), "utf-8"),
}


@pytest.mark.parametrize("variant_name", TEXT_VARIANTS)
def test_text_variants_give_the_same_model_and_perplexity(
    variant_name, tmp_path, assert_models_equal
):
    clean, variant = write_file(tmp_path / "clean", TEXT), tmp_path / "ข้าว, 'x' $(y)"
    variant.write_bytes(str.encode(*TEXT_VARIANTS[variant_name]))
    run_command("steps/train_lm.py", variant, tmp_path / "arpa.gz")
    model = api.read_arpa(tmp_path / "arpa.gz")
    assert_models_equal(model, api.train(clean))
    assert api.evaluate(model, variant) == api.evaluate(model, clean)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (TEXT.encode("euc-kr"), [], "text:1: not utf-8 text"),
        (b"", [], "holds no words"),
        (b"<s> </s>\n", [], "holds no words"),
        (b"a\n", ["--min-counts", "2,1"], "non-decreasing"),
        (b"a\n", ["--min-counts", "9" * 5000], "non-decreasing"),
        (b"a\n", ["--max-ngrams", "2"], "below the 4 unigrams"),
    ],
    ids=range(6),
)
def test_invalid_input_is_rejected(content, options, message, tmp_path):
    (tmp_path / "text").write_bytes(content)
    process = run_command(
        "steps/train_lm.py", *options, tmp_path / "text", tmp_path / "arpa", status=1
    )
    assert message in process.stderr
    assert not (tmp_path / "arpa").exists()


def test_train_interpolate_prune_and_score(make_text, save_text, tmp_path):
    heldout, a, b, mixed, small = (
        save_text("heldout", make_text(50, 40, 2)),
        *map(tmp_path.joinpath, "abms"),
    )
    words = write_file(tmp_path / "lexicon", "".join(f"말{index} m a l\n" for index in range(30)))
    run_command(
        "steps/train_lm.py", "--vocabulary", words, save_text("text", make_text(200, 40)), a
    )
    api.write_arpa(api.train(make_text(100, 20, 1), api.TrainOptions(2)), b)
    process = run_command("steps/interpolate_lms.py", "--heldout", heldout, a, b, mixed)
    weights = api.estimate_weights([api.read_arpa(a), api.read_arpa(b)], heldout)
    assert f"{a}: weight {weights[0]:.4f}" in process.stderr
    run_command("steps/prune_lm.py", "--max-ngrams", 100, "--max-order", 2, mixed, small)
    assert api.read_arpa(small).sizes == [33, 67]
    report = json.loads(
        run_command("steps/perplexity.py", "--json", "--ranks", "true", small, heldout).stdout
    )
    assert report["perplexity"] == api.evaluate(api.read_arpa(small), heldout).perplexity
    oovs = [int(word[1:]) >= 30 for word in heldout.read_text().split()]
    assert report["oov"] == pytest.approx(100 * sum(oovs) / len(oovs))
    assert [rank is None for ranks in report["ranks"] for rank in ranks] == oovs


@pytest.fixture
def units(make_text, save_text, tmp_path):
    save_text("units/sources/near.txt", make_text(400, 40))
    save_text("units/sources/far.txt", [sentence[::-1] for sentence in make_text(400, 50, 1)])
    save_text("units/sources/empty.txt", [])
    save_text("units/heldout.txt", make_text(100, 40, 2))
    save_text("units/vocabulary.txt", [[f"말{index}"] for index in range(45)])
    return tmp_path / "units"


def test_build_lms(units, tmp_path, assert_normalised):
    sizes = ["--order", 4, "--first-pass-ngrams", 300, "--rescoring-ngrams", 2000]
    run_command("steps/build_lms.py", *sizes, units, tmp_path / "lm")
    summary = json.loads((tmp_path / "lm/summary.json").read_text())
    assert summary["sources"]["near"]["weight"] > summary["sources"]["far"]["weight"] > 0
    for name, size, order in [("first_pass", 300, 3), ("rescoring", 2000, 4)]:
        path = tmp_path / f"lm/{name}.arpa"
        model = api.read_arpa(path)
        assert (len(model.words), sum(model.sizes)) == (48, size)
        assert kenlm.Model(str(path)).order == order
        assert_normalised(model)
        actual = api.evaluate(model, units / "heldout.txt").perplexity
        assert summary[name]["perplexity"] == pytest.approx(actual, abs=1e-3)


def test_halves_of_one_text_are_pooled(units, make_text, save_text, tmp_path):
    first, second = make_text(400, 40), make_text(400, 40, 3)
    save_text("units/sources/more.txt", second)
    run_command("steps/build_lms.py", "--first-pass-order", 2, units, tmp_path / "lm")
    summary = json.loads((tmp_path / "lm/summary.json").read_text())
    near, all_sources = summary["pools"]
    assert (near["sources"], all_sources["sources"]) == (["more", "near"], ["far", "more", "near"])

    heldout, words = units / "heldout.txt", (units / "vocabulary.txt").read_text().split()
    pooled = api.evaluate(api.train(first + second, vocabulary=words), heldout)
    assert near["perplexity"] == pytest.approx(pooled.perplexity, abs=1e-3)
    halves = [api.train(text, vocabulary=words) for text in (first, second)]
    mixed = api.evaluate(api.interpolate(halves, api.estimate_weights(halves, heldout)), heldout)
    assert summary["unpruned"]["perplexity"] < mixed.perplexity
    assert len(summary["first_pass"]["ngrams"]) == 2


def test_dominant_source_is_not_pooled(units, make_text, save_text, tmp_path):
    save_text("units/sources/near.txt", make_text(4000, 40))
    save_text("units/heldout.txt", [["말1", "other", "말2", "말3"]])
    run_command("steps/build_lms.py", units, tmp_path / "lm")
    summary = json.loads((tmp_path / "lm/summary.json").read_text())
    assert (summary["pools"], summary["unpruned"]["oov"]) == ([], 25)


def test_removed_words_are_reported_with_their_mass(units, tmp_path):
    # Of 200 counts, simple backoff gives "odd" 0.99 * 4 / 200.
    text = [["말1"] * 195 + ["odd"] * 4]
    api.write_arpa(api.train(text, api.TrainOptions(2, "simple-backoff")), tmp_path / "own")
    arguments = ["--arpa", tmp_path / "own", units, tmp_path / "lm"]
    process = run_command("steps/build_lms.py", "--max-lost-mass", 1, *arguments, status=1)
    assert "lacks 1 words" in process.stderr
    assert "1.98% of its probability mass: odd" in process.stderr
    run_command("steps/build_lms.py", *arguments)
    assert api.arpa_vocabulary(tmp_path / "lm/first_pass.arpa") == ["말1"]


def test_subtitles_train_and_score_as_plain_text(tmp_path, assert_models_equal):
    lines = enumerate(TEXT.splitlines(), 1)
    cues = (f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{line}\n\n" for n, line in lines)
    subtitles, plain = (
        write_file(tmp_path / "a.srt", "".join(cues)),
        write_file(tmp_path / "plain", TEXT),
    )
    run_command("steps/train_lm.py", subtitles, tmp_path / "arpa")
    assert_models_equal(model := api.read_arpa(tmp_path / "arpa"), api.train(plain))
    assert api.evaluate(model, subtitles) == api.evaluate(model, plain)


def test_vocabulary_may_be_a_cmudict_lexicon(tmp_path):
    lexicon = write_file(tmp_path / "dict", ";;; comment\nread R IY D\nread(2) R EH D\nit IH T\n")
    text = write_file(tmp_path / "text", "read it\n")
    run_command("steps/train_lm.py", "--vocabulary", lexicon, text, tmp_path / "arpa")
    assert api.arpa_vocabulary(tmp_path / "arpa") == ["it", "read"]

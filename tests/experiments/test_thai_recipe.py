import csv
import json
import math
import random

import kenlm
import pytest

from helpers import run_command, write_file
from syllaba.experiments.thai.text import compute_type_token_curve
from syllaba.languages import load_language

RECIPE = "egs/thai/run.sh"
# Six words are seen 4 times or more. The rest are seen three times, twice and once.
TRAINING = "ฉัน|ไป|โรงเรียน|\n" * 5 + "เขา|มา|ทำงาน|\n" * 4 + "นักเรียน|\n" * 3 + "โรงแรม|\n" * 2
TRAINING += "นักร้อง|computing|\n"
# The first line has a new word of known PMs, and the second a Latin word.
TEST = "ฉัน|ไป|โรงงาน|\nเขา|มา|โรงแรม|nowhere|\nฉัน|ไป|โรงเรียน|\nนักร้อง|\n"


def read_rows_by_system(path):
    with path.open() as stream:
        return {row["system"]: row for row in csv.DictReader(stream, delimiter="\t")}


@pytest.fixture(scope="module")
def workdir(tmp_path_factory):
    directory = tmp_path_factory.mktemp("thai")
    write_file(directory / "best/news/news_00001.txt", TRAINING)
    write_file(directory / "best/news/news_00010.txt", TEST)
    all_pm_options = ("--H3.size_by_count", 0, "--H3.whole_words", 4, "--systems", "H3")
    run_command(
        RECIPE,
        "--text",
        directory / "best",
        "--workdir",
        directory,
        "--nj",
        2,
        "--rivals",
        "B0 B1 B2 B3 H1 H1_long pieces",
        *all_pm_options,
    )
    return directory


def test_oov_of_each_lexicon(workdir):
    rows = read_rows_by_system(workdir / "exp/lm_results.tsv")
    actual = {name: (int(rows[name]["units"]), float(rows[name]["oov"])) for name in rows}
    assert [actual[f"B{n}"] for n in range(4)] == [(9, 10), (8, 20), (7, 30), (6, 30)]
    assert (actual["H1"][0], rows["H1"]["whole_words"], actual["H3"][1]) == (6, "4", 0)
    assert (rows["H3"]["latin"], rows["H3"]["oov_with_latin"]) == ("9.091", "9.091")
    assert (rows["H1_long"]["order"], rows["H1"]["order"]) == ("5", "3")
    assert rows["H3"]["lines_in_training"] == "1"


def test_perplexity_matches_kenlm(workdir):
    model = kenlm.Model(str(workdir / "exp/studies/text/H3/lm.arpa"))
    lines = ["ฉัน ไป โรง งาน", "เขา มา โรง แรม nowhere", "ฉัน ไป โรงเรียน", "นัก ร้อง"]
    scores = [score for line in lines for score, _, is_oov in model.full_scores(line) if not is_oov]
    row = read_rows_by_system(workdir / "exp/lm_results.tsv")["H3"]
    assert float(row["perplexity"]) == pytest.approx(10 ** (-sum(scores) / len(scores)), abs=0.01)


def test_perplexity_per_pm_of_a_word_lexicon(tmp_path):
    text, test = (
        write_file(tmp_path / "t.txt", TRAINING),
        write_file(tmp_path / "e.txt", "ฉัน|ไป|โรงเรียน|\n"),
    )
    options = ("--systems", "B0", "--studies", "false", "--workdir", tmp_path)
    run_command(RECIPE, "--text", text, "--test-text", test, *options)
    score = kenlm.Model(str(tmp_path / "exp/studies/text/B0/lm.arpa")).score("ฉัน ไป โรงเรียน")
    row = read_rows_by_system(tmp_path / "exp/lm_results.tsv")["B0"]
    assert float(row["perplexity_per_pm"]) == pytest.approx(10 ** (-score / 5), abs=0.01)
    assert (
        "up to date" in run_command(RECIPE, "--test-text", test, *options).stderr.splitlines()[-1]
    )
    changed = run_command(RECIPE, "--test-text", test, "--B0.min_count", 2, "--dry-run", *options)
    assert "B0.min_count changed" in changed.stdout


def test_lines_are_held_out_without_test_text(tmp_path):
    text = write_file(tmp_path / "plain.txt", "ฉันไปโรงเรียน\n" * 19 + "แมวไป\n")
    run_command(RECIPE, "--text", text, "--workdir", tmp_path, "--systems", "B0", "--rivals", "")
    row = read_rows_by_system(tmp_path / "exp/lm_results.tsv")["B0"]
    assert (row["set"], row["lines"], float(row["oov"])) == ("held_out", "1", 50)


def test_the_recipe_needs_a_corpus_or_text(tmp_path):
    assert (
        "give --corpus, --text or both"
        in run_command(RECIPE, "--workdir", tmp_path, status=2).stderr
    )


def test_type_token_curve_matches_random_samples():
    counts = {"มา": 300, "โรงเรียน": 60, "โรงงาน": 20, "นักเรียน": 8, "นักร้อง": 4, "แมว": 1}
    curve = list(compute_type_token_curve(counts | {"latin": 50}, load_language("th")))
    assert curve[-1] == {"tokens": 393, "word_types": 6, "pm_types": 7}
    tokens, rng = [word for word, n in counts.items() for _ in range(n)], random.Random(0)
    for point in curve[-5:]:
        mean = sum(len(set(rng.sample(tokens, point["tokens"]))) for _ in range(200)) / 200
        assert math.isclose(point["word_types"], mean, abs_tol=0.7)


def test_coov_and_miv(tmp_path):
    write_file(tmp_path / "test/text", "a ฉัน ไป โรงงาน\nb เขา มา โรงแรม\nc ฉัน มา\n")
    write_file(tmp_path / "vocabulary.txt", "ฉัน\nไป\nเขา\nมา\n")
    write_file(tmp_path / "B3/test.txt", "a ฉันไปโรงเรียน\nb เขามาโรงเรียน\nc ฉันมา\n")
    write_file(tmp_path / "H1/test.txt", "a แต่ฉันไปโรงงาน\nb เรามาแรม\n")
    inputs = ("--systems", "B3", "H1", "--sets", "test", "--vocabulary", "vocabulary.txt")
    run_command("local/study_thai_speech.py", *inputs, "--synthetic", "true", "out", cwd=tmp_path)
    rows = read_rows_by_system(tmp_path / "out/recognition.tsv")
    actual = {
        name: [float(row[key]) for key in ("pm_error", "coov", "miv")] for name, row in rows.items()
    }
    assert actual == {"B3": [20, 0, 0], "H1": [50, 50, 50]}
    assert (
        "synthetic speech" in json.loads((tmp_path / "out/sections.json").read_text())[0]["title"]
    )

"""The whole recipe, with whole-syllable models, on a few minutes of synthetic speech."""

import csv

import pytest

from helpers import run_command, write_file
from syllaba.report.sections import read_sections

TEMPLATE = "{我|他|老师|同学}{今天|明天|晚上}{想吃|要做|去买}{饺子|面条|米饭|火锅}\n"
SMALL_CONF = """
layout=kaldi
synthetic=true
gaussians_per_state=1
mono_iterations=6
tri1_iterations=2
tri2_iterations=3
tri3_iterations=3
study_utterances=8
"""


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    """A function that runs the recipe in one work directory and returns its exp/."""
    directory = tmp_path_factory.mktemp("mandarin")
    sizes = ["--minutes", 2, "--test-minutes", 0.3, "--voices", 4, "--test-voices", 1]
    sentences = write_file(directory / "sentences.txt", TEMPLATE)
    run_command("local/synthesise_corpus.py", "--lang", "zh", *sizes, sentences, directory)
    confs = [
        "--config",
        "conf/syllables.conf",
        "--config",
        write_file(directory / "small.conf", SMALL_CONF),
    ]
    paths = [
        "--corpus",
        directory / "speech",
        "--text",
        directory / "text",
        "--workdir",
        directory / "work",
    ]

    def run_recipe(*options):
        run_command("egs/mandarin/run.sh", *confs, *paths, "--nj", 1, *options)
        return directory / "work/exp"

    return run_recipe


def test_studies_add_sections_and_change_no_result(recipe):
    exp = recipe("--studies", "false")
    assert not (exp / "studies").exists()
    results = (exp / "results.tsv").read_text()
    rows = list(csv.DictReader(results.splitlines(), delimiter="\t"))
    assert all(float(row["rate"]) < 30 for row in rows)

    recipe()
    assert (exp / "results.tsv").read_text() == results
    assert [path.name for path in (exp / "systems").iterdir()] == [rows[0]["system"]]
    (section,) = read_sections(exp / "studies/recognition")
    assert [row[0] for row in section.table[1::5]] == ["no LM", "cheating (upper bound)"]
    assert section.table[-1][5] > 80
    report = " ".join((exp / "RESULTS.md").read_text().split())
    assert "Trained on the transcripts of train" in report
    assert "It is an upper bound, not a result" in report

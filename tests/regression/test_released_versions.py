"""What a release stored opens whole, and gives the release's transcripts and timestamps."""

import csv
import json
import os
from typing import NamedTuple

import pytest

from helpers import ROOT, run_command
from syllaba.data.datadir import read_table

# A release's path.sh selects its own library only if none is on PYTHONPATH.
RELEASE_ENVIRONMENT = {
    k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "SYLLABA_ENV")
}


class ReleasedRun(NamedTuple):
    recipe: str
    options: tuple
    work_dir: object


@pytest.fixture(scope="module", params=["demo", "korean"])
def released_run(request, release_dir, tmp_path_factory):
    """The demo has a GMM with MBR; the Korean run has an MLP and the noisy channel."""
    options = request.getfixturevalue("korean_options") if request.param == "korean" else ()
    recipe, work_dir = f"egs/{request.param}/run.sh", tmp_path_factory.mktemp("work")
    run_command(release_dir / recipe, *options, "--workdir", work_dir, env=RELEASE_ENVIRONMENT)
    return ReleasedRun(recipe, options, work_dir)


def run_both_versions(release_dir, *arguments):
    released = run_command(release_dir / "tools/bin/syllaba", *arguments, env=RELEASE_ENVIRONMENT)
    return released.stdout, run_command(ROOT / "tools/bin/syllaba", *arguments).stdout


def read_test_cer(work_dir):
    with (work_dir / "exp/results.tsv").open(encoding="utf-8") as stream:
        rows = csv.DictReader(stream, delimiter="\t")
        return next(float(r["rate"]) for r in rows if (r["set"], r["unit"]) == ("test", "syllable"))


def test_a_released_model_gives_the_same_words_and_timestamps(release_dir, released_run):
    model_dir, data_dir = (released_run.work_dir / name for name in ("model", "data/corpus/test"))
    assert json.loads((model_dir / "model.json").read_bytes())["format"] == 1
    outputs = run_both_versions(release_dir, "transcribe", "--format", "json", model_dir, data_dir)
    expected, actual = (
        [word for transcript in json.loads(output) for word in transcript["words"]]
        for output in outputs
    )
    assert len(expected) > 50
    assert [word["text"] for word in actual] == [word["text"] for word in expected]
    for key in ("start", "end", "confidence"):
        assert [w[key] for w in actual] == pytest.approx([w[key] for w in expected], abs=0.011)


def test_a_released_model_gives_the_same_forced_alignment(release_dir, released_run):
    data_dir = released_run.work_dir / "data/corpus/test"
    audio_paths, texts = read_table(data_dir / "wav.scp"), read_table(data_dir / "text")
    utterance_id = max(texts, key=lambda key: len(texts[key]))
    arguments = released_run.work_dir / "model", audio_paths[utterance_id], texts[utterance_id]
    expected, actual = run_both_versions(release_dir, "align", *arguments)
    assert expected.count("intervals [") > 30
    assert actual == expected


def test_a_released_work_directory_resumes_without_training_gmms_again(released_run):
    recipe, options, work_dir = released_run
    released_cer = read_test_cer(work_dir)
    log = run_command(recipe, *options, "--workdir", work_dir).stderr
    assert "train_sat.py: exp/tri3 (up to date)" in log
    assert read_test_cer(work_dir) <= released_cer + 2

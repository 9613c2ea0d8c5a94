"""conf/accurate.conf from end to end, on synthetic speech and with whisper-tiny."""

import json
import os
import shutil

import numpy as np
import pytest
import soundfile

from helpers import run_command, write_file
from syllaba.data.audio import read_audio
from syllaba.data.datadir import DataDir, read_table
from syllaba.scoring.errors import Scorer, sum_counts

OPTIONS = (
    *("--config", "conf/accurate.conf", "--encoder", "openai/whisper-tiny"),
    *("--encoder-copies", 1, "--head-width", 96),
)


@pytest.fixture(scope="module")
def work_dir(tmp_path_factory):
    directory = tmp_path_factory.mktemp("encoder")
    run_command("egs/demo/run.sh", *OPTIONS, "--workdir", directory)
    return directory


@pytest.fixture(scope="module")
def run_offline(work_dir, tmp_path_factory):
    """Runs a subcommand on a copy of the packed model, with no access to Hugging Face."""
    directory = tmp_path_factory.mktemp("offline")
    model_dir = shutil.copytree(work_dir / "model", directory / "model")
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(directory / "empty")}

    def run_subcommand(options, *arguments, model_dir=model_dir):
        command = "tools/bin/syllaba", *options.split(), model_dir, *arguments
        return run_command(*command, env=environment).stdout

    return run_subcommand


def compute_cer(references, hypotheses):
    return sum_counts(list(Scorer("ko", "syllable").score(references, hypotheses).values())).rate


def test_the_encoder_model_is_scored_and_packed(work_dir):
    description = json.loads((work_dir / "model/acoustic/acoustic_model.json").read_bytes())
    assert description["type"] == "encoder"
    references = read_table(work_dir / "data/test/text")
    assert compute_cer(references, read_table(work_dir / "exp/systems/main/test.txt")) < 10
    plan = run_command("egs/demo/run.sh", *OPTIONS, "--workdir", work_dir, "--dry-run").stdout
    assert "train_encoder_model.py" in plan
    assert "would be built" not in plan


def test_the_packed_model_transcribes_as_the_recipe_did(work_dir, run_offline, tmp_path):
    output = run_offline("transcribe --nj 2", work_dir / "data/corpus/test")
    hypotheses = read_table(write_file(tmp_path / "text", output))
    assert compute_cer(read_table(work_dir / "exp/systems/main/test.txt"), hypotheses) < 1


def test_audio_over_30_seconds_is_transcribed_and_aligned(work_dir, run_offline, tmp_path):
    data = DataDir.read(work_dir / "data/corpus/test")
    clips = [read_audio(entry, 16000) for entry in data.tables["wav.scp"].values()]
    ends = np.cumsum([len(clip) / 16000 for clip in clips])
    count = np.searchsorted(ends, 33) + 1
    soundfile.write(audio_path := tmp_path / "long.wav", np.concatenate(clips[:count]), 16000)
    texts = [data.text[key] for key in data.tables["wav.scp"]][:count]
    assert compute_cer({"a": " ".join(texts)}, {"a": run_offline("transcribe", audio_path)}) < 25
    ctm = run_offline(
        "align --format ctm", audio_path, write_file(tmp_path / "t", "\n".join(texts))
    )
    centres = [float(row[2]) + float(row[3]) / 2 for row in map(str.split, ctm.splitlines())]
    expected = [index for index, text in enumerate(texts) for _ in text.split()]
    assert np.searchsorted(ends, centres).tolist() == expected


def test_an_added_word_is_recognised(work_dir, run_offline, tmp_path):
    data = DataDir.read(work_dir / "data/corpus/test")
    key, audio_path = next(iter(data.tables["wav.scp"].items()))
    ctm = run_offline("align --format ctm --tier phones", audio_path, data.text[key])
    phones = " ".join(line.split()[4] for line in ctm.splitlines())
    words = write_file(tmp_path / "words.txt", f"바나나킥 {phones}")
    run_offline(f"adapt --word-probability 0.1 --words {words}", tmp_path / "new")
    assert run_offline("transcribe", audio_path, model_dir=tmp_path / "new") == "바나나킥\n"


def test_a_relative_encoder_directory_is_resolved_where_the_user_is(tmp_path):
    (tmp_path / "my encoder").mkdir()
    arguments = "egs/demo/run.sh", "--encoder", "my encoder", "--help"
    usage = run_command(*arguments, cwd=tmp_path).stdout
    assert f"[here:{tmp_path}/myencoder]" in "".join(usage.split())


def test_an_encoder_with_another_sample_rate_is_refused(tmp_path):
    arguments = *OPTIONS, "--sample-rate", 8000, "--workdir", tmp_path
    stderr = run_command("egs/demo/run.sh", *arguments, status=2).stderr
    assert "an encoder needs sample_rate=16000" in stderr

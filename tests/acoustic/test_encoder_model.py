"""The encoder model's steps on the demo corpus, with the lowest layer of whisper-tiny."""

import json
import os
import shutil
import subprocess
import time

import numpy as np
import pytest

from helpers import ROOT, run_command
from syllaba.acoustic.base import load_acoustic_model
from syllaba.acoustic.neural import trainer
from syllaba.acoustic.neural.distortion import add_reverberation
from syllaba.acoustic.neural.feature_cache import read_samples
from syllaba.acoustic.neural.runtime import torch
from syllaba.data.datadir import DataDir


@pytest.fixture(scope="module")
def workdir(demo, tmp_path_factory):
    directory = tmp_path_factory.mktemp("encoder model")
    encoder, train = directory / "encoder", directory / "train"
    run_command(
        "steps/prepare_encoder.py", "--encoder=openai/whisper-tiny", "--encoder-layers=1", encoder
    )
    options = "--for-training", "--copies", 1, "--nj", 2
    run_command("steps/make_encoder_features.py", *options, encoder, demo / "data/train", train)
    options = "--epochs", 10, "--width", 96
    inputs = encoder, train, demo / "exp/tri3"
    run_command("steps/train_encoder_model.py", *options, *inputs, directory / "model")
    return directory


def test_model_decodes_offline_with_the_source_graph(demo, workdir, tmp_path):
    graph, test = demo / "exp/tri3/graph_main", demo / "data/test"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    run_command(
        "steps/decode.py", workdir / "model", graph, test, tmp_path / "decoded", env=offline
    )
    unit = "--lang", "ko", "--unit", "syllable"
    directories = tmp_path / "decoded", tmp_path / "text"
    run_command("steps/tune.py", *unit, "--sets", "test", graph, test / "text", *directories)
    scored = run_command(
        "steps/score.py", *unit, "--json", test / "text", tmp_path / "text/test.txt"
    )
    assert json.loads(scored.stdout)["rate"] < 10


def test_cached_features_give_the_same_frames_as_samples(workdir):
    """Half of these utterances have only a distorted copy, which must not be used."""
    model, data = load_acoustic_model(workdir / "model"), DataDir.read(workdir / "train")
    utterance_ids = sorted(data.utt2spk)[:8]
    flags = {data.tables["utt2encoder_feats"][name][-1] for name in utterance_ids}
    assert flags == {"0", "1"}
    inputs = model.read_frames(data, utterance_ids), read_samples(data, utterance_ids)
    for utterance_id, frames, samples in zip(utterance_ids, *inputs, strict=True):
        mfccs = np.zeros((int(data.tables["utt2num_frames"][utterance_id]), 13), np.float32)
        np.testing.assert_array_equal(frames, model.compute_frames(mfccs, samples))
        log_likelihoods = model.compute_log_likelihoods(frames, is_adapted=False)
        assert log_likelihoods.shape == (len(mfccs), model.hmm.pdf_count)


def test_killed_extraction_resumes_with_identical_archives(demo, workdir, tmp_path):
    arguments = ["--for-training", "--copies=1", "--nj=1", workdir / "encoder", demo / "data/train"]
    command = [ROOT / "steps/make_encoder_features.py", *arguments, tmp_path / "train"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not any(tmp_path.glob(".train.resume/*/*.json")):
            time.sleep(0.02)
        process.kill()
    assert "resuming with" in run_command(*command).stderr
    archives = list((workdir / "train/data").iterdir())
    assert len(archives) > 2
    for archive in archives:
        assert archive.read_bytes() == (tmp_path / "train/data" / archive.name).read_bytes()


def test_features_of_another_encoder_are_rejected(demo, workdir, tmp_path):
    encoder = shutil.copytree(workdir / "encoder", tmp_path / "encoder")
    config = json.loads((encoder / "encoder.json").read_text()) | {"fingerprint": "other"}
    (encoder / "encoder.json").write_text(json.dumps(config))
    arguments = encoder, workdir / "train", demo / "exp/tri3", tmp_path / "model"
    message = run_command("steps/train_encoder_model.py", *arguments, status=1).stderr
    assert "run steps/make_encoder_features.py" in message


def test_training_is_independent_of_thread_count_and_interruption(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_INTERVAL_SECONDS", 0)
    expected, visited_steps = torch.tensor([1.0, -2.0, 0.5]), []

    def train(name, thread_count, failing_step=None):
        def compute_loss(parameters, step_index, part_index):
            if step_index == failing_step:
                raise InterruptedError
            visited_steps.append(step_index)
            inputs = torch.tensor(
                np.random.default_rng([step_index, part_index]).normal(size=(8, 3))
            )
            return (inputs.float() @ (parameters["weight"] - expected)).square().mean()

        (tmp_path / name).mkdir(exist_ok=True)
        schedule, initial = trainer.Schedule(80, 3, 0.2, 0.1, 0), {"weight": torch.zeros(3)}
        arguments = schedule, tmp_path / name, thread_count, "cpu"
        return trainer.train_parameters(initial, compute_loss, *arguments)[0]["weight"]

    uninterrupted = train("uninterrupted", 1)
    assert torch.allclose(uninterrupted, expected, atol=0.05)
    with pytest.raises(InterruptedError):
        train("interrupted", 3, failing_step=30)
    visited_steps.clear()
    assert torch.equal(train("interrupted", 2), uninterrupted)
    assert min(visited_steps) == 30


def test_reverberation_has_no_delay_and_the_requested_decay():
    impulse = np.zeros(16000, np.float32)
    impulse[0] = 1
    energy = add_reverberation(impulse, 0.5, 3, np.random.default_rng(0)) ** 2
    assert 10 * np.log10(energy[0] / energy[1:].sum()) == pytest.approx(3, abs=0.01)
    # Half of the RT60 later, the level is 30 dB lower.
    decay_db = 10 * np.log10(energy[100:2100].sum() / energy[4100:6100].sum())
    assert decay_db == pytest.approx(30, abs=1.5)

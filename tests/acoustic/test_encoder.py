"""The Whisper encoder against transformers, and the checkpoints that prepare_encoder.py accepts."""

import json
import os
import re
import shutil

import numpy as np
import pytest

from helpers import run_command, write_file
from syllaba.acoustic.neural.encoder import WhisperEncoder
from syllaba.acoustic.neural.encoder_files import EncoderConfig, prepare_encoder
from syllaba.acoustic.neural.runtime import add_package_group, torch
from syllaba.core.errors import SyllabaError
from syllaba.data.audio import read_recording
from syllaba.data.datadir import DataDir

TINY = "openai/whisper-tiny"


@pytest.fixture(scope="module")
def transformers():
    add_package_group("neural-tests")
    import transformers

    return transformers


@pytest.fixture(scope="module")
def encoder_dir(tmp_path_factory):
    prepare_encoder(TINY, [2, 3, 4], directory := tmp_path_factory.mktemp("encoder"))
    return directory


@pytest.fixture(scope="module")
def speech(demo):
    """More than 30 s."""
    data = DataDir.read(demo / "data/train")
    recordings = sorted(data.tables["wav.scp"])[:30]
    return np.concatenate([read_recording(data, name, 16000) for name in recordings])[: 35 * 16000]


@pytest.fixture(scope="module")
def sharded_checkpoint(transformers, tmp_path_factory):
    """Random weights, stored like large-v3-turbo's: 128 mel bins and float16. It is sharded too."""
    torch.manual_seed(0)
    sizes = {"d_model": 32, "encoder_ffn_dim": 64, "decoder_ffn_dim": 8, "init_std": 0.2}
    heads = {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
    config = transformers.WhisperConfig(
        num_mel_bins=128, encoder_layers=3, decoder_layers=1, **sizes, **heads
    )
    directory = tmp_path_factory.mktemp("sharded")
    transformers.WhisperModel(config).half().save_pretrained(directory, max_shard_size="30KB")
    return directory


def compute_reference_states(transformers, source, samples):
    model = transformers.WhisperModel.from_pretrained(source, dtype=torch.float32).encoder
    extractor = transformers.WhisperFeatureExtractor(feature_size=model.config.num_mel_bins)
    log_mel = extractor(samples, sampling_rate=16000, return_tensors="pt").input_features
    model.layer_norm = torch.nn.Identity()
    with torch.no_grad():
        return [state[0] for state in model(log_mel, output_hidden_states=True).hidden_states]


def compute_relative_error(actual, expected):
    actual, expected = np.asarray(actual, np.float32), np.asarray(expected, np.float32)
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def test_hidden_states_equal_transformers(transformers, encoder_dir, speech):
    samples = speech[: 30 * 16000]
    expected = compute_reference_states(transformers, TINY, samples)
    actual = WhisperEncoder(encoder_dir, quantize=False).compute_hidden_states(samples)
    for state, layer in zip(actual, (2, 3, 4), strict=True):
        assert compute_relative_error(state, expected[layer]) < 1e-3


def test_sharded_checkpoint_with_128_mel_bins_equals_transformers(
    transformers, sharded_checkpoint, speech, tmp_path
):
    assert len(list(sharded_checkpoint.glob("model-*.safetensors"))) > 2
    samples = speech[: 30 * 16000]
    prepare_encoder(str(sharded_checkpoint), [2], tmp_path)
    (actual,) = WhisperEncoder(tmp_path, quantize=False).compute_hidden_states(samples)
    expected = compute_reference_states(transformers, sharded_checkpoint, samples)[2]
    assert compute_relative_error(actual, expected) < 1e-3


def test_int8_features_are_close_to_float32(encoder_dir, speech):
    actual, expected = (
        WhisperEncoder(encoder_dir, quantize=quantize).compute_features(speech[:64000], 398)
        for quantize in (True, False)
    )
    assert 0 < compute_relative_error(actual, expected) < 0.15


def test_rows_beyond_30_seconds_match_the_same_audio_alone(encoder_dir, speech):
    encoder = WhisperEncoder(encoder_dir)
    features = encoder.compute_features(speech, 3498).astype(np.float32)
    assert features.shape == (1749, 3 * 384)
    # Both excerpts are at other positions of their windows; the first spans a window boundary.
    for first_row in (500, 1520):
        alone = encoder.compute_features(speech[first_row * 320 :][: 200 * 320], 400)
        alone = np.diff(alone.astype(np.float32), axis=0)
        changes = np.diff(features, axis=0)
        scores = [np.vdot(alone, changes[first_row + lag :][:199]) for lag in range(-3, 4)]
        assert np.argmax(scores) == 3


@pytest.mark.parametrize("sample_count", [0, 1, 400, 561])
def test_short_silence_gives_finite_features(encoder_dir, sample_count):
    frame_count = max(0, 1 + (sample_count - 400) // 160)
    samples = np.zeros(sample_count, np.float32)
    features = WhisperEncoder(encoder_dir).compute_features(samples, frame_count)
    assert len(features) == (frame_count + 1) // 2
    assert np.isfinite(features).all()


def test_revision_is_recorded(encoder_dir):
    config = EncoderConfig.read(encoder_dir)
    assert config.source == TINY
    assert re.fullmatch("[0-9a-f]{40}", config.revision)


def test_offline_error_explains_a_local_copy(tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    arguments = "--encoder", TINY, tmp_path / "encoder"
    message = run_command("steps/prepare_encoder.py", *arguments, status=1, env=offline).stderr
    assert "copy config.json and model.safetensors" in message
    assert "--encoder DIRECTORY" in message


@pytest.mark.parametrize(
    ("changes", "layers", "expected"),
    [
        ({"model*": None, "pytorch_model.bin": "pickle"}, [], "has no model.safetensors"),
        ({"model-00002*": None}, [], "file may be missing"),
        ({"model.safetensors": "a Git LFS pointer"}, [], "not a valid safetensors file"),
        ({"config.json": None}, [], "has no config.json"),
        ({"config.json": json.dumps({"model_type": "hubert"})}, [], "model_type is 'hubert'"),
        ({}, [4], "has 3 layers, not 4"),
    ],
)
def test_invalid_checkpoint_is_rejected(sharded_checkpoint, tmp_path, changes, layers, expected):
    checkpoint = shutil.copytree(sharded_checkpoint, tmp_path / "checkpoint")
    for pattern, content in changes.items():
        for path in checkpoint.glob(pattern):
            path.unlink()
        if content:
            write_file(checkpoint / pattern, content)
    with pytest.raises(SyllabaError, match=expected):
        prepare_encoder(str(checkpoint), layers, tmp_path)

from itertools import pairwise

import numpy as np
import pytest

from syllaba.features import DiarizationOptions, VadOptions
from syllaba.inference.diarization import cluster_speakers
from syllaba.inference.vad import detect_speech_segments

SAMPLE_RATE = 8000


def make_modulated_noise(rng, seconds):
    """The modulation frequency, 4 Hz, is a typical syllable rate."""
    time = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    return rng.normal(0, 1, len(time)) * np.sin(4 * np.pi * time) ** 2


@pytest.mark.parametrize("seed", range(5))
def test_vad_keeps_speech_at_any_level_and_drops_silence(seed):
    rng = np.random.default_rng(seed)
    parts, is_speech = [], []
    for _ in range(8):
        speech = make_modulated_noise(rng, rng.uniform(1, 40)) * rng.choice([0.01, 0.3])
        parts += [speech, np.zeros(3 * SAMPLE_RATE)]
        is_speech += [np.ones(len(speech), bool), np.zeros(3 * SAMPLE_RATE, bool)]
    samples, is_speech = np.concatenate(parts), np.concatenate(is_speech)
    samples += rng.normal(0, 0.001, len(samples))
    segments = detect_speech_segments(samples.astype(np.float32), SAMPLE_RATE, VadOptions())
    is_detected = np.zeros(len(samples), bool)
    for segment in segments:
        is_detected[segment] = True
        assert 0 < segment.stop - segment.start <= 15 * SAMPLE_RATE
    assert all(first.stop <= second.start for first, second in pairwise(segments))
    assert is_detected[is_speech].all()
    assert is_detected[~is_speech].mean() < 0.2


@pytest.mark.parametrize("seconds", [0.1, 5, 100])
def test_vad_rejects_stationary_noise(seconds):
    noise = np.random.default_rng(0).normal(0.2, 0.05, round(seconds * SAMPLE_RATE))
    assert detect_speech_segments(noise.astype(np.float32), SAMPLE_RATE, VadOptions()) == []


@pytest.mark.parametrize("segment_count", [1, 30, 700])
def test_diarization_gives_pure_clusters(segment_count):
    rng = np.random.default_rng(segment_count)
    means, speakers = rng.normal(0, 15, (3, 13)), rng.integers(3, size=segment_count)
    segments = [rng.normal(means[speaker], 8, (300, 13)) for speaker in speakers]
    labels = cluster_speakers(segments, DiarizationOptions())
    assert len(set(zip(labels, speakers, strict=True))) == len(set(labels))
    assert len(set(labels)) == len(set(speakers)) * (1 + segment_count // 600)


def test_frame_count_cap_keeps_a_long_talk_in_one_cluster():
    rng = np.random.default_rng(0)
    topic_means = rng.normal(0, 3, (4, 13))
    segments = [rng.normal(topic_means[index % 4], 8, (1000, 13)) for index in range(200)]
    assert set(cluster_speakers(segments, DiarizationOptions())) == {0}
    assert len(set(cluster_speakers(segments, DiarizationOptions(max_cluster_frames=10**6)))) > 1

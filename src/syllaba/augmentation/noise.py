"""Noise sources: the user's files, or coloured noise and babble."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from syllaba.augmentation import AugmentOptions, list_audio_files
from syllaba.augmentation.effects import compute_rms, generate_coloured_noise
from syllaba.augmentation.utterances import read_utterances, split_by_recording
from syllaba.core.audio_suffixes import AUDIO_SUFFIXES
from syllaba.core.errors import SyllabaError
from syllaba.data.audio import Samples, UnusableAudio, read_audio
from syllaba.data.datadir import DataDir
from syllaba.parallel.workers import Workers

BABBLE_UTTERANCE_COUNT = 100
BABBLE_SPEAKER_COUNT = 6


def _read_excerpt(cache_path: Path, length: int, rng: np.random.Generator) -> Samples:
    """Return a random excerpt at unit power, looping a short file. Only the excerpt is read."""
    samples = np.memmap(cache_path, np.float32, "r")
    while True:
        start = rng.integers(len(samples))
        head = samples[start : start + length]
        excerpt: Samples = np.concatenate([head, np.resize(samples[:length], length - len(head))])
        if excerpt.any():
            return excerpt / np.float32(compute_rms(excerpt))


@dataclass(frozen=True)
class NoiseSources:
    """Paths of raw float32 files in a scratch directory. None of them is all zeros."""

    sample_rate: int
    noise_files: Sequence[Path] = ()
    # Utterances for babble noise, each with its speaker.
    babble_sources: Sequence[tuple[Path, str]] = ()

    def sample_noise(self, length: int, speaker: str, rng: np.random.Generator) -> Samples:
        if self.noise_files:
            return _read_excerpt(
                self.noise_files[int(rng.integers(len(self.noise_files)))], length, rng
            )
        others = [path for path, source_speaker in self.babble_sources if source_speaker != speaker]
        if not others or rng.random() < 0.5:
            return generate_coloured_noise(length, self.sample_rate, rng)
        selected = rng.integers(len(others), size=BABBLE_SPEAKER_COUNT)
        babble: Samples = np.sum(
            [_read_excerpt(others[index], length, rng) for index in selected], axis=0
        )
        return babble


def _cache_noise_file(sample_rate: int, scratch_dir: Path, task: tuple[int, Path]) -> Path:
    task_index, path = task
    try:
        samples = read_audio(str(path), sample_rate)
    except UnusableAudio as error:
        raise SyllabaError(f"the noise file {path}: {error}") from None
    if not (samples.any() and np.isfinite(samples).all()):
        raise SyllabaError(f"the noise file {path} is silent or corrupt; remove it")
    samples.tofile(cache_path := scratch_dir / f"noise.{task_index}")
    return cache_path


def _cache_babble_sources(
    sample_rate: int, scratch_dir: Path, task: tuple[int, DataDir]
) -> list[tuple[Path, str]]:
    task_index, part = task
    babble_sources = []
    for index, (_, speaker, samples) in enumerate(read_utterances([part], sample_rate)):
        if samples.any():
            samples.tofile(cache_path := scratch_dir / f"babble.{task_index}.{index}")
            babble_sources.append((cache_path, speaker))
    return babble_sources


def prepare_noise_sources(
    data: DataDir, scratch_dir: Path, options: AugmentOptions, workers: Workers
) -> NoiseSources:
    if noise_dir := options.noise:
        files = list_audio_files(noise_dir)
        if not files:
            raise SyllabaError(
                f"{noise_dir} is not a directory of {', '.join(AUDIO_SUFFIXES)} files"
            )
        cache_file = partial(_cache_noise_file, options.rate, scratch_dir)
        return NoiseSources(
            options.rate, list(workers.map(cache_file, list(enumerate(files)), "noise"))
        )
    names = sorted(data.utt2spk)
    selected = random.Random(options.seed).sample(names, min(len(names), BABBLE_UTTERANCE_COUNT))
    parts = enumerate(split_by_recording(data, selected))
    babble_sources = workers.map(partial(_cache_babble_sources, options.rate, scratch_dir), parts)
    return NoiseSources(options.rate, babble_sources=list(chain.from_iterable(babble_sources)))

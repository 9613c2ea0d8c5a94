"""Random distortions of training audio, for robustness to other rooms, channels and voices."""

import numpy as np
import soxr
from scipy import signal

from syllaba.acoustic.neural.log_mel import SAMPLE_RATE
from syllaba.augmentation.effects import (
    TELEPHONE_RATE,
    add_noise,
    apply_telephone_band,
    compute_rms,
    perturb_speed,
)
from syllaba.augmentation.noise import NoiseSources
from syllaba.data.audio import Samples

SPEED_RANGE = (0.88, 1.15)
REVERBERATION_PROBABILITY, NOISE_PROBABILITY, NARROWBAND_PROBABILITY = 0.5, 0.6, 0.35
RT60_RANGE_SECONDS, DIRECT_TO_REVERBERANT_RANGE_DB = (0.2, 0.8), (-4, 10)
SNR_RANGE_DB = (8, 25)
FIRST_REFLECTION_SAMPLES = 40


def add_reverberation(
    samples: Samples, rt60: float, direct_ratio_db: float, generator: np.random.Generator
) -> Samples:
    """Convolve with a direct path at lag 0, which keeps the alignment, and a decaying tail."""
    length = round(rt60 * SAMPLE_RATE)
    response = generator.standard_normal(length) * np.logspace(0, -3, length)
    response[:FIRST_REFLECTION_SAMPLES] = 0
    response *= 10 ** (-direct_ratio_db / 20) / np.linalg.norm(response)
    response[0] = 1
    reverberant: Samples = signal.fftconvolve(samples, response.astype(np.float32))[: len(samples)]
    return reverberant * np.float32(compute_rms(samples) / compute_rms(reverberant))


def distort_samples(
    samples: Samples, speaker: str, noises: NoiseSources, generator: np.random.Generator
) -> tuple[Samples, float]:
    """Return the distorted 16 kHz samples, and their speed relative to `samples`."""
    if not samples.any():
        return samples, 1.0
    speed = round(generator.uniform(*SPEED_RANGE), 3)
    samples = perturb_speed(samples, speed)
    if generator.random() < REVERBERATION_PROBABILITY:
        rt60 = generator.uniform(*RT60_RANGE_SECONDS)
        direct_ratio_db = generator.uniform(*DIRECT_TO_REVERBERANT_RANGE_DB)
        samples = add_reverberation(samples, rt60, direct_ratio_db, generator)
    if generator.random() < NOISE_PROBABILITY:
        noise = noises.sample_noise(len(samples), speaker, generator)
        samples = add_noise(samples, noise, generator.uniform(*SNR_RANGE_DB))
    if generator.random() < NARROWBAND_PROBABILITY:
        if generator.random() < 0.5:
            narrowband = apply_telephone_band(samples, SAMPLE_RATE)
        else:
            narrowband = soxr.resample(samples, SAMPLE_RATE, TELEPHONE_RATE)
        samples = soxr.resample(narrowband, TELEPHONE_RATE, SAMPLE_RATE)
    return samples.astype(np.float32, copy=False), speed

"""Signal processing: additive noise, speed perturbation and a telephone band-pass filter."""

import numpy as np
import soxr
from scipy import fft

from syllaba.data.audio import Samples

TELEPHONE_RATE = 8000
TELEPHONE_BAND_HZ = (300, 3400)
# A brick-wall filter would ring.
TRANSITION_WIDTH_HZ = 100
# Coloured noise is flat below this, or energy outside the mel filter bank would dominate the SNR.
MIN_COLOURED_HZ = 100


def compute_rms(samples: Samples) -> float:
    return float(np.sqrt(np.mean(np.square(samples, dtype=np.float64))))


def add_noise(speech: Samples, noise: Samples, snr: float) -> Samples:
    """The SNR compares mean power over the whole utterance, silence included."""
    return speech + noise * np.float32(compute_rms(speech) / compute_rms(noise) * 10 ** (-snr / 20))


def perturb_speed(speech: Samples, speed: float) -> Samples:
    """Change tempo and pitch together, as Kaldi's speed perturbation does."""
    resampled: Samples = soxr.resample(speech, speed, 1)
    return resampled


def generate_coloured_noise(length: int, sample_rate: int, rng: np.random.Generator) -> Samples:
    """Between white and brown: power falls by 0 to 6 dB an octave."""
    fft_size = fft.next_fast_len(length, real=True)
    frequencies = np.maximum(
        fft.rfftfreq(fft_size, 1 / sample_rate).astype(np.float32), MIN_COLOURED_HZ
    )
    spectrum = fft.rfft(rng.standard_normal(fft_size, np.float32)) * frequencies ** -rng.uniform(
        0, 1
    )
    noise: Samples = fft.irfft(spectrum, fft_size)[:length]
    return noise


def apply_telephone_band(speech: Samples, sample_rate: int) -> Samples:
    """Return the band from 300 to 3400 Hz, sampled at 8 kHz."""
    narrowband = soxr.resample(speech, sample_rate, TELEPHONE_RATE)
    # The padding prevents circular convolution.
    fft_size = fft.next_fast_len(len(narrowband) + TELEPHONE_RATE // 10, real=True)
    low, high = TELEPHONE_BAND_HZ
    corners = (low - TRANSITION_WIDTH_HZ, low, high, high + TRANSITION_WIDTH_HZ)
    gains = np.interp(fft.rfftfreq(fft_size, 1 / TELEPHONE_RATE), corners, (0, 1, 1, 0))
    band: Samples = fft.irfft(fft.rfft(narrowband, fft_size) * gains, fft_size).astype(np.float32)
    return band[: len(narrowband)]


def prevent_clipping(samples: Samples) -> Samples:
    scaled: Samples = samples / np.abs(samples).max(initial=1)
    return scaled

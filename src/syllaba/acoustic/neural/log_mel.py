"""Whisper's input features: a log-mel spectrogram with 100 frames per second."""

from functools import cache

import numpy as np

from syllaba.acoustic.neural.runtime import torch

SAMPLE_RATE, WINDOW_SAMPLES, HOP_SAMPLES = 16000, 400, 160
# In log10 units: values further below the maximum of the input are clamped.
DYNAMIC_RANGE = 8.0
# Slaney's mel scale is linear below the knee and logarithmic above it.
KNEE_HERTZ, KNEE_MEL, MELS_PER_LOG_HERTZ = 1000.0, 15.0, 27 / np.log(6.4)


@cache
def _create_filterbank(mel_bin_count: int) -> torch.Tensor:
    """Return triangular filters of unit area, as (mel bins, FFT bins)."""
    nyquist_mel = KNEE_MEL + MELS_PER_LOG_HERTZ * np.log(SAMPLE_RATE / 2 / KNEE_HERTZ)
    mels = np.linspace(0, nyquist_mel, mel_bin_count + 2)
    edges = KNEE_HERTZ * np.where(
        mels < KNEE_MEL, mels / KNEE_MEL, np.exp((mels - KNEE_MEL) / MELS_PER_LOG_HERTZ)
    )
    frequencies = np.fft.rfftfreq(WINDOW_SAMPLES, 1 / SAMPLE_RATE)
    filters = [
        np.interp(frequencies, (low, centre, high), (0, 2 / (high - low), 0))
        for low, centre, high in zip(edges, edges[1:], edges[2:], strict=False)
    ]
    return torch.from_numpy(np.array(filters, np.float32))


def compute_log_mel(samples: torch.Tensor, mel_bin_count: int) -> torch.Tensor:
    """Return (mel bins, frames) for `samples` in [-1, 1]. Frame i is centred at i * 10 ms."""
    window = torch.hann_window(WINDOW_SAMPLES, device=samples.device)
    spectrum = torch.stft(samples, WINDOW_SAMPLES, HOP_SAMPLES, window=window, return_complex=True)
    power = (spectrum.real.square() + spectrum.imag.square())[:, :-1]
    log_mel = (_create_filterbank(mel_bin_count).to(power.device) @ power).clamp(min=1e-10).log10()
    return (torch.maximum(log_mel, log_mel.max() - DYNAMIC_RANGE) + 4) / 4

"""Detection of narrowband (telephone) audio, on which a wideband model makes more errors."""

import numpy as np

from syllaba.data.audio import Audio
from syllaba.features import NARROWBAND_SAMPLE_RATE, WIDEBAND_SAMPLE_RATE

FFT_SIZE, MAX_FRAME_COUNT = 256, 128
# The band above this is clear of a resampler's transition band.
HIGH_BAND_HZ = 4500
# Upsampled telephone audio has only quantisation noise in the high band.
MAX_HIGH_BAND_DB = -65


def _lacks_high_band(audio: Audio, sample_rate: int) -> bool:
    frames = audio.samples[: len(audio.samples) // FFT_SIZE * FFT_SIZE].reshape(-1, FFT_SIZE)
    frames = frames[:: len(frames) // MAX_FRAME_COUNT + 1]
    power = (np.abs(np.fft.rfft(frames * np.blackman(FFT_SIZE))) ** 2).sum(axis=0)
    high_band = power[np.fft.rfftfreq(FFT_SIZE, 1 / sample_rate) > HIGH_BAND_HZ]
    # The first bins hold any DC offset.
    return bool(high_band.sum() < power[3:].sum() * 10 ** (MAX_HIGH_BAND_DB / 10))


def check_bandwidth(audio: Audio, model_sample_rate: int) -> list[str]:
    """Return a warning if `audio`, which is at `model_sample_rate`, lacks the model's high band."""
    if audio.source_sample_rate < min(model_sample_rate, WIDEBAND_SAMPLE_RATE):
        finding = f"sample rate {audio.source_sample_rate} Hz"
    elif model_sample_rate >= WIDEBAND_SAMPLE_RATE and _lacks_high_band(audio, model_sample_rate):
        finding = f"no energy above {NARROWBAND_SAMPLE_RATE // 2} Hz"
    else:
        return []
    return [
        f"narrowband audio ({finding}) for a {model_sample_rate} Hz model; expect more errors "
        f"than from a model trained with sample_rate={NARROWBAND_SAMPLE_RATE}"
    ]

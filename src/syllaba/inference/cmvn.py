"""Cepstral mean normalisation of features in memory."""

from collections.abc import Sequence

import numpy as np

from syllaba.kaldi.formats import Floats


def normalise_means(speaker_features: Sequence[Floats]) -> list[Floats]:
    """Subtract one speaker's mean, rounded as it is when read from a data dir's cmvn.scp."""
    total = np.sum([features.sum(axis=0, dtype=np.float64) for features in speaker_features], 0)
    mean = total.astype(np.float32) / np.float32(sum(map(len, speaker_features)))
    return [features - mean for features in speaker_features]

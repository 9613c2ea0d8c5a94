"""Confidence intervals and paired significance tests. Both assume independent utterances."""

from collections import Counter
from collections.abc import Sequence
from math import sqrt

import numpy as np

from syllaba.scoring.errors import ErrorCounts, sum_counts

SIGNIFICANCE_LEVEL = 0.05
RESAMPLES = 2000
NORMAL_QUANTILE = 1.96
# A smaller value would print as 0 with four decimals.
MIN_P_VALUE = 0.0001


def compute_confidence_interval(counts: Sequence[ErrorCounts]) -> tuple[float, float]:
    """The 95% bootstrap interval of the error rate, with a fixed seed."""
    # Utterances with equal counts form one multinomial category, so time hardly grows with size.
    groups = sorted(Counter((utterance.errors, utterance.total) for utterance in counts).items())
    probabilities = [count / len(counts) for _, count in groups]
    samples = np.random.default_rng(0).multinomial(len(counts), probabilities, RESAMPLES)
    errors, totals = (samples @ np.array([group for group, _ in groups])).T
    rates = np.sort(100 * errors / np.maximum(totals, 1))
    low, high = float(rates[RESAMPLES // 40]), float(rates[-1 - RESAMPLES // 40])
    # With one utterance or no errors, the bootstrap interval has zero width.
    return (low, high) if low < high else _compute_wilson_interval(sum_counts(counts))


def _compute_wilson_interval(counts: ErrorCounts) -> tuple[float, float]:
    """Assumes independent units. Errors beyond the unit count shift the whole interval."""
    total, square = max(counts.total, 1), NORMAL_QUANTILE**2
    capped_errors = min(counts.errors, total)
    half_width = NORMAL_QUANTILE * sqrt(
        capped_errors * (total - capped_errors) / total + square / 4
    )
    low, high = (
        (capped_errors + square / 2 + sign * half_width) / (total + square) for sign in (-1, 1)
    )
    excess_rate = (counts.errors - capped_errors) / total
    return 100 * (max(low, 0.0) + excess_rate), 100 * (high + excess_rate)


def compute_paired_p_value(first: Sequence[ErrorCounts], second: Sequence[ErrorCounts]) -> float:
    """Return the two-sided p-value of the difference between two systems' error counts.

    This is the exact permutation test: each utterance's difference is as likely to have either
    sign. The distribution of their sum is a convolution, done as a product of Fourier transforms.
    """
    differences = [a.errors - b.errors for a, b in zip(first, second, strict=True)]
    max_sum = sum(map(abs, differences))
    size = 2 << max_sum.bit_length()
    angles = np.pi * np.arange(size // 2 + 1) / size
    transform = np.exp(-1j * max_sum * angles)
    for difference, count in Counter(map(abs, differences)).items():
        transform *= np.cos(difference * angles) ** count
    # Item k is the probability that the positive differences sum to k.
    distribution = np.fft.irfft(transform, size)
    one_sided = distribution[: (max_sum - abs(sum(differences))) // 2 + 1].sum()
    return min(max(2 * float(one_sided), MIN_P_VALUE), 1.0)

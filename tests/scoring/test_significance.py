import itertools
import random

import numpy as np
import pytest
from scipy import stats

from syllaba.scoring.errors import ErrorCounts, sum_counts
from syllaba.scoring.significance import compute_confidence_interval, compute_paired_p_value


def make_counts(errors):
    return [ErrorCounts(20, index) for index in errors]


def generate_counts(rng, size, mean_rate=0.2):
    """Some utterances are far harder than others, as in real speech."""
    totals = rng.integers(3, 30, size)
    errors = rng.binomial(totals, rng.beta(5 * mean_rate, 5 * (1 - mean_rate), size))
    return [ErrorCounts(*pair) for pair in zip(totals.tolist(), errors.tolist(), strict=True)]


def test_interval_agrees_with_scipy():
    counts = generate_counts(np.random.default_rng(0), 300)
    expected = stats.bootstrap(
        ([c.errors for c in counts], [c.total for c in counts]),
        lambda errors, totals, axis: 100 * errors.sum(axis) / totals.sum(axis),
        paired=True,
        method="percentile",
        rng=0,
    ).confidence_interval
    assert compute_confidence_interval(counts) == pytest.approx(expected, abs=0.2)


def test_interval_covers_the_true_rate_19_times_in_20():
    rng = np.random.default_rng(1)
    intervals = [compute_confidence_interval(generate_counts(rng, 80)) for _ in range(120)]
    assert 108 <= sum(low <= 20 <= high for low, high in intervals) < 120


def test_interval_does_not_depend_on_the_order_of_utterances():
    counts = generate_counts(np.random.default_rng(2), 50)
    assert compute_confidence_interval(counts) == compute_confidence_interval(counts[::-1])


@pytest.mark.parametrize(
    "counts", [[ErrorCounts(20)] * 15, [ErrorCounts(1000, 230)], [ErrorCounts(4, 4)] * 2]
)
def test_zero_variance_falls_back_to_the_wilson_interval(counts):
    total = sum_counts(counts)
    expected = stats.binomtest(total.errors, total.total).proportion_ci(method="wilson")
    assert compute_confidence_interval(counts) == pytest.approx(
        [100 * end for end in expected], abs=0.01
    )


@pytest.mark.parametrize(
    "counts", [[ErrorCounts(2, 2, 0, 4)], [ErrorCounts(0, 0, 0, 2), ErrorCounts(3, 1)]]
)
def test_interval_contains_a_rate_above_100(counts):
    low, high = compute_confidence_interval(counts)
    assert low <= sum_counts(counts).rate <= high + 1e-9


def test_paired_test_equals_exhaustive_permutation():
    rng = random.Random(3)
    for _ in range(60):
        size = rng.randint(1, 9)
        first, second = (rng.choices(range(7), k=size) for _ in "12")
        differences = np.subtract(first, second)
        sums = np.array(list(itertools.product((-1, 1), repeat=size))) @ differences
        expected = pytest.approx(np.mean(abs(sums) >= abs(differences.sum())))
        assert compute_paired_p_value(make_counts(first), make_counts(second)) == expected
        assert compute_paired_p_value(make_counts(second), make_counts(first)) == expected


def test_differences_of_one_error_give_the_sign_test():
    first = make_counts([1] * 5100 + [0] * 4900 + [3] * 2000)
    second = make_counts([0] * 5100 + [1] * 4900 + [3] * 2000)
    assert compute_paired_p_value(first, second) == pytest.approx(
        stats.binomtest(5100, 10_000).pvalue
    )


def test_p_value_is_clamped():
    assert compute_paired_p_value(make_counts([2] * 50), make_counts([2] * 50)) == 1
    assert compute_paired_p_value(make_counts([2] * 50), make_counts([0] * 50)) == 0.0001

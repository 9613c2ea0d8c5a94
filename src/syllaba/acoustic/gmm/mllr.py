"""MLLR: an affine transform of the Gaussian means, and a diagonal scaling of the variances."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from syllaba.kaldi.formats import Doubles

# Weight of the identity prior, which regularises transforms that are estimated from few Gaussians.
IDENTITY_PRIOR_FRAMES = 20.0
GaussianIndices = NDArray[np.intp]


def build_regression_classes(
    members: GaussianIndices, points: Doubles, counts: Doubles, min_frames: float
) -> Iterator[GaussianIndices]:
    """Bisect `members` along the principal axis while each half has at least `min_frames`."""
    member_counts = counts[members]
    if member_counts.sum() >= 2 * min_frames:
        centred = points[members] - np.average(points[members], axis=0, weights=member_counts)
        axis = np.linalg.eigh((centred * member_counts[:, None]).T @ centred)[1][:, -1]
        sorted_members = members[np.argsort(centred @ axis, kind="stable")]
        halves = np.split(
            sorted_members,
            [np.searchsorted(np.cumsum(counts[sorted_members]), member_counts.sum() / 2)],
        )
        if min(counts[half].sum() for half in halves) >= min_frames:
            for half in halves:
                yield from build_regression_classes(half, points, counts, min_frames)
            return
    yield members


def apply_mllr(
    means: Doubles, variances: Doubles, gaussian_stats: Doubles
) -> tuple[Doubles, Doubles]:
    """Estimate one MLLR transform from `gaussian_stats`; return the adapted means and variances."""
    dimension = means.shape[1]
    counts, sums, squares = np.split(gaussian_stats, [1, dimension + 1], axis=1)
    extended_means = np.column_stack([means, np.ones(len(means))])
    ridges = IDENTITY_PRIOR_FRAMES * (1 / variances).mean(axis=0)
    shifts = np.empty_like(means)
    for row, ridge in enumerate(ridges):
        weighted = extended_means.T / variances[:, row]
        scatter = weighted @ (counts * extended_means) + ridge * np.eye(dimension + 1)
        residuals = sums[:, row] - counts[:, 0] * means[:, row]
        shifts[:, row] = extended_means @ np.linalg.solve(scatter, weighted @ residuals)
    adapted_means = means + shifts
    normalized_residuals = (
        (squares - 2 * adapted_means * sums + counts * adapted_means**2) / variances
    ).sum(axis=0)
    return adapted_means, variances * (normalized_residuals + IDENTITY_PRIOR_FRAMES) / (
        counts.sum() + IDENTITY_PRIOR_FRAMES
    )

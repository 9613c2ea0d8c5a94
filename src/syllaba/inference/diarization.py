"""Speaker diarisation: clustering a recording's segments, so that CMVN and fMLLR are per speaker.

Each cluster is one full-covariance Gaussian. The closest two are merged for as long as that
improves the Bayesian information criterion (BIC).
"""

import math
from collections.abc import Sequence

import numpy as np

from syllaba.features import DiarizationOptions
from syllaba.kaldi.formats import Doubles, Floats


def _accumulate_stats(mfccs: Floats, options: DiarizationOptions) -> Doubles:
    """Return the count, the sums and the scatter in one matrix. Low-energy frames are left out."""
    frames = mfccs[mfccs[:, 0] >= np.percentile(mfccs[:, 0], options.low_energy_percent)]
    extended = np.column_stack([np.ones(len(frames)), frames])
    return np.asarray(extended.T @ extended)


def _compute_costs(stats: Doubles, options: DiarizationOptions) -> Doubles:
    """Return each cluster's negative log-likelihood, up to a constant per frame."""
    counts, dimension = stats[:, 0, 0], stats.shape[1]
    floor = options.variance_floor * np.diag(np.arange(dimension) > 0)
    # With its row of means, this matrix has the covariance's determinant.
    return np.asarray(counts * np.linalg.slogdet(stats / counts[:, None, None] + floor)[1] / 2)


def _merge_clusters(stats: Doubles, options: DiarizationOptions) -> list[int]:
    def cap_counts(selected: Doubles) -> Doubles:
        scales = np.minimum(1, options.max_cluster_frames / selected[:, :1, :1])
        return np.asarray(selected * scales)

    segment_count, dimension = stats.shape[:2]
    parameter_count = dimension * (dimension + 1) / 2 - 1
    costs, labels = _compute_costs(cap_counts(stats), options), np.arange(segment_count)
    delta_bic = np.full((segment_count, segment_count), np.inf)

    def update_delta_bic(cluster: int, others: np.typing.NDArray[np.intp]) -> None:
        merged = cap_counts(stats[others]) + cap_counts(stats[[cluster]])
        penalty = options.bic_penalty_weight * parameter_count / 2 * np.log(merged[:, 0, 0])
        deltas = _compute_costs(merged, options) - costs[others] - costs[cluster] - penalty
        delta_bic[cluster, others] = delta_bic[others, cluster] = deltas

    for cluster in range(1, segment_count):
        update_delta_bic(cluster, np.arange(cluster))
    while True:
        target, source = divmod(int(delta_bic.argmin()), segment_count)
        if delta_bic[target, source] >= 0:
            return list(labels.tolist())
        stats[target] += stats[source]
        costs[target] = _compute_costs(cap_counts(stats[[target]]), options)[0]
        labels[labels == source] = target
        delta_bic[source] = delta_bic[:, source] = np.inf
        update_delta_bic(target, np.setdiff1d(labels, [target]))


def cluster_speakers(segment_mfccs: Sequence[Floats], options: DiarizationOptions) -> list[int]:
    """Label each segment with the index of the first segment in its speaker cluster."""
    stats = np.array([_accumulate_stats(mfccs, options) for mfccs in segment_mfccs])
    labels: list[int] = []
    for part in np.array_split(stats, math.ceil(len(stats) / options.max_segment_count)):
        labels += [len(labels) + label for label in _merge_clusters(part, options)]
    return labels

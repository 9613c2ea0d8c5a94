"""GMM accumulators, batched by pdf, and Kaldi's maximum-likelihood update."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
from _kalpy import gmm, matrix
from numpy.typing import NDArray

from syllaba.acoustic.gmm.gaussians import Gaussians, expand_features
from syllaba.acoustic.gmm.model import GmmHmm, load_gmm_hmm
from syllaba.acoustic.gmm.shards import Shard, TrainingState
from syllaba.kaldi.formats import (
    Doubles,
    Floats,
    Ints,
    encode_array,
    encode_double,
    encode_int,
    load_accumulator,
)
from syllaba.parallel.workers import Workers

# Kaldi's kGmmAll flags, preceded by the type marker of an unsigned 16-bit integer.
GMM_UPDATE_ALL_FLAGS = struct.pack("<bH", -2, 15)
MEAN_PRIOR_FRAMES, VARIANCE_PRIOR_FRAMES = 2, 20


@dataclass(frozen=True)
class GmmStats:
    # One row per Gaussian: occupancy, first-order statistics and second-order statistics.
    gaussian_stats: Doubles
    transition_counts: Doubles
    log_likelihood: float

    def __add__(self, other: "GmmStats") -> "GmmStats":
        return GmmStats(
            self.gaussian_stats + other.gaussian_stats,
            self.transition_counts + other.transition_counts,
            self.log_likelihood + other.log_likelihood,
        )

    @property
    def frame_count(self) -> float:
        return float(self.transition_counts.sum())


def sort_frames_by_pdf(
    model: GmmHmm, alignment: Ints, frame_mask: NDArray[np.bool_]
) -> tuple[Ints, Ints]:
    """Return the indices of the frames in `frame_mask`, sorted by pdf, and their pdf IDs."""
    rows = np.flatnonzero(frame_mask).astype(np.int32)
    pdfs = model.transition_to_pdf[alignment[rows]]
    # NumPy uses radix sort for 16-bit integers.
    order = np.argsort(
        pdfs.astype(np.min_scalar_type(model.transition_to_pdf.max())), kind="stable"
    )
    return rows[order], pdfs[order]


def compute_gmm_stats(
    model: GmmHmm, frames: Floats, alignment: Ints, accumulated_frames: Floats | None = None
) -> GmmStats:
    """Compute posteriors on `frames`, and accumulate `accumulated_frames` (default: `frames`)."""
    rows, pdfs = sort_frames_by_pdf(model, alignment, alignment != 0)
    scoring_features = expand_features(frames[rows])
    accumulated_features = (
        scoring_features
        if accumulated_frames is None
        else expand_features(accumulated_frames[rows])
    )
    gaussian_stats, log_likelihood = np.zeros(model.gaussians.parameters.shape), 0.0
    for posteriors in model.gaussians.compute_posteriors(scoring_features, pdfs):
        gaussian_stats[posteriors.gaussians] = (
            posteriors.probabilities @ accumulated_features[posteriors.frames]
        )
        log_likelihood += posteriors.log_likelihood
    counts = np.bincount(alignment[rows], minlength=len(model.transition_to_pdf))
    return GmmStats(gaussian_stats, counts.astype(np.float64), log_likelihood)


def _accumulate_shard(
    training_state: TrainingState, speaker_independent: bool, shard: Shard
) -> GmmStats:
    frames, alignment = (
        shard.load_frames(training_state.transforms_path),
        shard.load_alignment(training_state.alignment_name),
    )
    accumulated_frames = shard.load_frames() if speaker_independent else None
    return compute_gmm_stats(
        load_gmm_hmm(training_state.model_path), frames, alignment, accumulated_frames
    )


def accumulate_stats(
    training_state: TrainingState,
    shards: Iterable[Shard],
    workers: Workers,
    *,
    speaker_independent: bool = False,
) -> GmmStats:
    return reduce(
        GmmStats.__add__,
        workers.map(partial(_accumulate_shard, training_state, speaker_independent), shards),
    )


def smooth_stats(stats: GmmStats, gaussians: Gaussians) -> GmmStats:
    """Shrink each Gaussian toward its pdf's mean and variance, against low-count overfitting."""
    dimension, gaussian_stats = gaussians.dimension, stats.gaussian_stats

    def compute_mean_and_variance(rows: Doubles) -> tuple[Doubles, Doubles]:
        means, squares = np.hsplit(rows[:, 1:] / np.maximum(rows[:, :1], 1e-10), [dimension])
        return means, squares - means**2

    pdf_stats = np.add.reduceat(gaussian_stats, gaussians.starts[:-1]).repeat(
        gaussians.sizes, axis=0
    )
    (means, variances), (pdf_means, pdf_variances) = (
        compute_mean_and_variance(gaussian_stats),
        compute_mean_and_variance(pdf_stats),
    )
    counts = gaussian_stats[:, :1]
    means += MEAN_PRIOR_FRAMES / (counts + MEAN_PRIOR_FRAMES) * (pdf_means - means)
    prior_weight = VARIANCE_PRIOR_FRAMES / (counts + VARIANCE_PRIOR_FRAMES)
    variances += prior_weight * (pdf_variances - variances)
    gaussian_stats = np.hstack([counts, counts * means, counts * (variances + means**2)])
    return GmmStats(gaussian_stats, stats.transition_counts, stats.log_likelihood)


def serialize_accumulators(stats: GmmStats, gaussians: Gaussians) -> bytes:
    dimension = gaussians.dimension
    parts = [b"<NUMPDFS> ", encode_int(len(gaussians.sizes))]
    for block in np.split(stats.gaussian_stats, gaussians.starts[1:-1]):
        parts += [
            *(
                b"<GMMACCS> <VECSIZE> ",
                encode_int(dimension),
                b"<NUMCOMPONENTS> ",
                encode_int(len(block)),
            ),
            *(b"<FLAGS> ", GMM_UPDATE_ALL_FLAGS, b"<OCCUPANCY> ", encode_array(block[:, 0])),
            *(b"<MEANACCS> ", encode_array(block[:, 1 : dimension + 1])),
            *(b"<DIAGVARACCS> ", encode_array(block[:, dimension + 1 :]), b"</GMMACCS> "),
        ]
    parts += [b"<total_like> ", encode_double(stats.log_likelihood)]
    return b"".join([*parts, b"<total_frames> ", encode_double(stats.frame_count)])


def update_gmm(model: GmmHmm, stats: GmmStats, **update_options: Any) -> None:
    """Update `model` in place with Kaldi's `mle_update`; `model.gaussians` becomes stale."""
    accumulators = load_accumulator(
        gmm.AccumAmDiagGmm(), serialize_accumulators(stats, model.gaussians)
    )
    counts = matrix.DoubleVector()
    counts.from_numpy(stats.transition_counts)
    model.transitions.mle_update(counts)
    model.gmms.mle_update(accumulators, **update_options)

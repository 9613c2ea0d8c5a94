"""Estimation of LDA and MLLT. Silence frames are excluded from all stats."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from _kalpy import transform

from syllaba.acoustic.gmm.accumulators import compute_gmm_stats, sort_frames_by_pdf
from syllaba.acoustic.gmm.gaussians import expand_features
from syllaba.acoustic.gmm.model import GmmHmm, load_gmm_hmm
from syllaba.acoustic.gmm.shards import Shard, TrainingState
from syllaba.features.pipeline import FeaturePipeline
from syllaba.kaldi.formats import (
    Doubles,
    Floats,
    Ints,
    encode_array,
    encode_double,
    encode_int,
    encode_symmetric_matrix,
    load_accumulator,
    to_numpy,
)
from syllaba.parallel.workers import Workers

SCATTER_BLOCK_FRAMES = 512


def _accumulate_lda_stats(
    training_state: TrainingState,
    pipeline: FeaturePipeline,
    silence_phones: Sequence[int],
    shard: Shard,
) -> tuple[Doubles, Doubles]:
    """Return each pdf's count and sum, and the total scatter."""
    model, alignment = (
        load_gmm_hmm(training_state.model_path),
        shard.load_alignment(training_state.alignment_name),
    )
    rows, pdfs = sort_frames_by_pdf(model, alignment, model.is_speech(alignment, silence_phones))
    frames = np.concatenate(list(shard.compute_frames(pipeline)))[rows]
    sums = np.zeros((model.pdf_count, 1 + frames.shape[1]))
    seen_pdfs, starts, counts = np.unique(pdfs, return_index=True, return_counts=True)
    sums[seen_pdfs] = np.column_stack([counts, np.add.reduceat(frames, starts, dtype=np.float64)])
    scatter = np.zeros((frames.shape[1],) * 2)
    for start in range(0, len(frames), 16 * SCATTER_BLOCK_FRAMES):
        block = frames[start : start + 16 * SCATTER_BLOCK_FRAMES].astype(np.float64)
        scatter += block.T @ block
    return sums, scatter


def estimate_lda(
    training_state: TrainingState,
    shards: Sequence[Shard],
    splicing: FeaturePipeline,
    output_dim: int,
    silence_phones: Sequence[int],
    workers: Workers,
) -> Floats:
    task = partial(_accumulate_lda_stats, training_state, splicing, silence_phones)
    shard_stats = workers.map(task, shards)
    sums, scatter = next(shard_stats)
    for shard_sums, shard_scatter in shard_stats:
        sums, scatter = sums + shard_sums, scatter + shard_scatter
    counts, first_order, dim = sums[:, 0], sums[:, 1:], len(scatter)
    within = scatter - (first_order / np.maximum(counts, 1)[:, None]).T @ first_order
    content = [
        *(b"<LDAACCS> <VECSIZE> ", encode_int(dim), b"<NUMCLASSES> ", encode_int(len(counts))),
        *(b"<ZERO_ACCS> ", encode_array(counts), b"<FIRST_ACCS> ", encode_array(first_order)),
        *(
            b"<SECOND_ACCS> ",
            encode_symmetric_matrix(within[np.tril_indices(dim)], dim),
            b"</LDAACCS> ",
        ),
    ]
    options = transform.LdaEstimateOptions()
    options.dim, options.allow_large_dim = min(output_dim, dim), True
    return to_numpy(
        load_accumulator(transform.LdaEstimate(), b"".join(content)).estimate(options)[0]
    )


def compute_expected_parameters(
    posterior_model: GmmHmm,
    model: GmmHmm,
    frames: Floats,
    alignment: Ints,
    silence_phones: Sequence[int],
) -> Floats:
    """For each speech frame, average `model`'s Gaussian parameters under the posteriors."""
    rows, pdfs = sort_frames_by_pdf(model, alignment, model.is_speech(alignment, silence_phones))
    parameters = model.gaussians.parameters
    averages = np.empty((len(rows), parameters.shape[1]), np.float32)
    for part in posterior_model.gaussians.compute_posteriors(expand_features(frames[rows]), pdfs):
        averages[part.frames] = part.probabilities.T @ parameters[part.gaussians]
    result = np.zeros((len(frames), parameters.shape[1]), np.float32)
    result[rows] = averages
    return result


def compute_scatter(frames: Floats, precisions: Floats) -> Doubles:
    """Row d is the lower triangle of the outer products, weighted by dimension d's precision."""
    dim = frames.shape[1]
    total = np.zeros((dim * (dim + 1) // 2, precisions.shape[1]))
    for start in range(0, len(frames), SCATTER_BLOCK_FRAMES):
        block = np.ascontiguousarray(frames[start : start + SCATTER_BLOCK_FRAMES].T)
        products = np.concatenate([block[: row + 1] * block[row] for row in range(dim)])
        total += products @ precisions[start : start + SCATTER_BLOCK_FRAMES]
    return total.T


def _accumulate_mllt_stats(
    training_state: TrainingState, silence_phones: Sequence[int], shard: Shard
) -> Doubles:
    """Return the scatter about the Gaussians' means, with the frame count in a last column."""
    model, frames = (
        load_gmm_hmm(training_state.model_path),
        shard.load_frames(training_state.transforms_path),
    )
    alignment, dim = shard.load_alignment(training_state.alignment_name), frames.shape[1]
    is_speech = model.is_speech(alignment, silence_phones)
    expected = compute_expected_parameters(model, model, frames, alignment, silence_phones)
    stats = compute_gmm_stats(model, frames, alignment * is_speech).gaussian_stats
    precisions = model.gaussians.precisions.astype(np.float64)
    means = model.gaussians.scaled_means / precisions
    # The sum of (x - m)(x - m)' is that of xx', less the symmetric part of (2s - nm)m'.
    offsets = 2 * stats[:, 1 : dim + 1] - stats[:, :1] * means
    cross = np.array([(offsets * precision[:, None]).T @ means for precision in precisions.T])
    corrections = ((cross + cross.transpose(0, 2, 1)) / 2)[:, *np.tril_indices(dim)]
    scatter = compute_scatter(frames[is_speech], -2 * expected[is_speech][:, dim + 1 :])
    return np.column_stack([scatter - corrections, np.full(dim, is_speech.sum())])


def estimate_mllt(
    training_state: TrainingState,
    shards: Sequence[Shard],
    silence_phones: Sequence[int],
    workers: Workers,
) -> Floats:
    task = partial(_accumulate_mllt_stats, training_state, silence_phones)
    stats = sum(workers.map(task, shards), np.zeros(1))
    dim = len(stats)
    content = [b"<MlltAccs> ", encode_double(stats[0, -1]), encode_int(dim), b"<G> "]
    content += [encode_symmetric_matrix(row[:-1], dim) for row in stats]
    return to_numpy(
        load_accumulator(transform.MlltAccs(), b"".join([*content, b"</MlltAccs> "])).update()[0]
    )

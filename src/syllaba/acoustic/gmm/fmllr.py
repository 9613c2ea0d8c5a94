"""fMLLR estimation, on arrays and on training shards. Silence is excluded from the stats."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
from _kalpy import transform

from syllaba.acoustic.description import KALDI_GMM
from syllaba.acoustic.gmm.model import GmmHmm, load_gmm_hmm
from syllaba.acoustic.gmm.shards import Shard, TrainingState
from syllaba.acoustic.gmm.transforms import compute_expected_parameters, compute_scatter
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

FMLLR_ITERATIONS = int(KALDI_GMM.parameters["fmllr_iterations"])
# The weight of a prior at the identity transform, which prevents overfitting to little speech.
FMLLR_PRIOR_FRAMES = KALDI_GMM.parameters["fmllr_prior_frames"]


def _compute_fmllr_stats(frames: Floats, scaled_means: Floats, precisions: Floats) -> Doubles:
    """Return one row for each dimension: the frame count, Kaldi's K, and Kaldi's G."""
    extended = np.column_stack([frames, np.ones(len(frames), np.float32)])
    linear = scaled_means.T.astype(np.float64) @ extended
    counts = np.full(len(linear), len(frames))
    return np.column_stack([counts, linear, compute_scatter(extended, precisions)])


def accumulate_fmllr_stats(
    model: GmmHmm,
    frames: Floats,
    posterior_model: GmmHmm,
    posterior_frames: Floats,
    alignment: Ints,
    silence_phones: Sequence[int],
    speaker_rows: Iterable[tuple[int, slice]],
) -> list[tuple[int, Doubles]]:
    """Return each speaker's stats for `model`. Gaussian posteriors come from `posterior_model`."""
    expected = compute_expected_parameters(
        posterior_model, model, posterior_frames, alignment, silence_phones
    )
    is_speech, dim, result = model.is_speech(alignment, silence_phones), frames.shape[1], []
    for speaker_index, rows in speaker_rows:
        parameters, speech = expected[rows][is_speech[rows]], frames[rows][is_speech[rows]]
        scaled_means, precisions = parameters[:, 1 : dim + 1], -2 * parameters[:, dim + 1 :]
        result.append((speaker_index, _compute_fmllr_stats(speech, scaled_means, precisions)))
    return result


def compute_fmllr_prior(model: GmmHmm) -> Doubles:
    """Return the expected stats of one frame drawn from a uniformly chosen Gaussian."""
    scaled_means, precisions = model.gaussians.scaled_means, model.gaussians.precisions
    dim = precisions.shape[1]
    stats = _compute_fmllr_stats(scaled_means / precisions, scaled_means, precisions)
    # The variances add to G's diagonal.
    diagonal = dim + 2 + np.cumsum(np.arange(1, dim + 1)) - 1
    stats[:, diagonal] += precisions.T.astype(np.float64) @ (1 / precisions)
    return stats / len(precisions)


def solve_fmllr(model: GmmHmm, stats: Doubles, iterations: int) -> Floats:
    dim = len(stats)
    content = [
        *(b"<DIMENSION> ", encode_int(dim), b"<BETA> ", encode_double(stats[0, 0])),
        *(b"<K> ", encode_array(stats[:, 1 : dim + 2]), b"<G> ", encode_int(dim)),
        *(encode_symmetric_matrix(row, dim + 1) for row in stats[:, dim + 2 :]),
    ]
    options = transform.FmllrOptions()
    options.num_iters, options.min_count = iterations, 0
    accumulator = load_accumulator(transform.FmllrDiagGmmAccs(), b"".join(content))
    return to_numpy(accumulator.compute_transform(model.gmms, options)[0])


def group_speaker_stats(
    shard_stats: Iterable[Iterable[tuple[int, Doubles]]],
) -> Iterator[list[Doubles]]:
    """Yield the parts of each speaker's stats. A speaker's shards are consecutive."""
    parts = (part for speakers in shard_stats for part in speakers)
    return ([stats for _, stats in group] for _, group in groupby(parts, lambda part: part[0]))


def _accumulate_shard(
    training_state: TrainingState, posterior_model_path: Path, silence: Sequence[int], shard: Shard
) -> list[tuple[int, Doubles]]:
    return accumulate_fmllr_stats(
        load_gmm_hmm(training_state.model_path),
        shard.load_frames(),
        load_gmm_hmm(posterior_model_path),
        shard.load_frames(training_state.transforms_path),
        shard.load_alignment(training_state.alignment_name),
        silence,
        shard.get_speaker_rows(),
    )


def _solve_speaker(model_path: Path, stats: Doubles) -> Floats:
    return solve_fmllr(load_gmm_hmm(model_path), stats, FMLLR_ITERATIONS)


def estimate_fmllr(
    training_state: TrainingState,
    shards: Sequence[Shard],
    silence_phones: Sequence[int],
    output_path: Path,
    workers: Workers,
    posterior_model_path: Path | None = None,
) -> None:
    """Write a transform for each speaker. The previous transforms affect only the posteriors.

    `posterior_model_path` is the model that matches the present frames, if another one does.
    """
    model_path = training_state.model_path
    prior = FMLLR_PRIOR_FRAMES * compute_fmllr_prior(load_gmm_hmm(model_path))
    task = partial(
        _accumulate_shard, training_state, posterior_model_path or model_path, silence_phones
    )
    totals = (sum(parts, prior) for parts in group_speaker_stats(workers.map(task, shards)))
    np.save(output_path, np.array(list(workers.map(partial(_solve_speaker, model_path), totals))))

"""Domain adaptation of a shared GMM: MLLR, MAP or re-estimation, by each pdf's occupancy.

All three are one update, which interpolates the pdf's statistics with the expected statistics of
its MLLR-adapted Gaussians. The tree and the transitions are unchanged, so graphs can be reused.
"""

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from syllaba.acoustic.gmm.accumulators import GmmStats, accumulate_stats, update_gmm
from syllaba.acoustic.gmm.alignment import import_alignments, import_transforms
from syllaba.acoustic.gmm.mllr import apply_mllr, build_regression_classes
from syllaba.acoustic.gmm.model import GmmHmm
from syllaba.acoustic.gmm.shards import TrainingState, create_shards, store_frames
from syllaba.acoustic.gmm.train import SHARD_FRAMES
from syllaba.core.errors import SyllabaError
from syllaba.data.datadir import DataDir
from syllaba.data.domains import split_by_domain
from syllaba.domains import MapMllrOptions
from syllaba.features.pipeline import FeaturePipeline
from syllaba.kaldi.formats import Doubles
from syllaba.lexicon.lang import read_silence_phone_ids, require_same_phones
from syllaba.parallel.workers import Workers, log_info

METHODS = MLLR, MAP, ML = "mllr", "map", "re-estimation"
ITERATION_COUNT = 3
# Prior weight under re-estimation; keeps a low-occupancy Gaussian from collapsing.
MIN_PRIOR_FRAMES = 2.0


def _select_methods(model: GmmHmm, stats: GmmStats, options: MapMllrOptions) -> NDArray[np.str_]:
    gaussians = model.gaussians
    frames_per_gaussian = (
        np.add.reduceat(stats.gaussian_stats[:, 0], gaussians.starts[:-1]) / gaussians.sizes
    )
    return np.asarray(
        np.take(METHODS, np.digitize(frames_per_gaussian, [options.map_frames, options.ml_frames]))
    )


def _compute_mllr_prior(
    model: GmmHmm, gaussian_stats: Doubles, silence_phone_ids: Sequence[int], min_frames: int
) -> Doubles:
    """Return the expected statistics of one frame per Gaussian under the MLLR-adapted model."""
    gaussians = model.gaussians
    variances = 1 / gaussians.precisions.astype(np.float64)
    means = gaussians.scaled_means * variances
    silence_pdfs = model.transition_to_pdf[np.isin(model.transition_to_phone, silence_phone_ids)]
    is_silence = np.repeat(np.isin(np.arange(len(gaussians.sizes)), silence_pdfs), gaussians.sizes)
    points = means / np.sqrt(variances.mean(axis=0))
    for members in map(np.flatnonzero, (is_silence, ~is_silence)):
        for indices in build_regression_classes(members, points, gaussian_stats[:, 0], min_frames):
            means[indices], variances[indices] = apply_mllr(
                means[indices], variances[indices], gaussian_stats[indices]
            )
    pdfs = map(model.gmms.GetPdf, range(len(gaussians.sizes)))
    relative_weights = np.concatenate([pdf.weights().numpy() * pdf.NumGauss() for pdf in pdfs])
    prior: Doubles = np.column_stack([np.ones(len(means)), means, variances + means**2])
    return prior * relative_weights.astype(np.float64)[:, None]


def _write_adapted_model(
    shared_model: Path,
    stats: GmmStats,
    silence_phone_ids: Sequence[int],
    options: MapMllrOptions,
    output_path: Path,
) -> None:
    model = GmmHmm(shared_model)
    methods = np.repeat(_select_methods(model, stats, options), model.gaussians.sizes)[:, None]
    prior = _compute_mllr_prior(model, stats.gaussian_stats, silence_phone_ids, options.mllr_frames)
    weights = np.where(methods == ML, MIN_PRIOR_FRAMES, options.prior_frames)
    gaussian_stats = weights * prior + (methods != MLLR) * stats.gaussian_stats
    combined_stats = GmmStats(gaussian_stats, np.zeros_like(stats.transition_counts), 0)
    update_gmm(model, combined_stats, min_gaussian_occupancy=0, remove_low_count_gaussians=False)
    model.write(output_path)


def _adapt_to_domain(
    data: DataDir,
    source_dir: Path,
    silence_phone_ids: Sequence[int],
    options: MapMllrOptions,
    output_dir: Path,
    scratch_dir: Path,
    workers: Workers,
) -> None:
    shards, pipeline = (
        create_shards(data, scratch_dir, SHARD_FRAMES),
        FeaturePipeline.read(source_dir),
    )
    store_frames(shards, pipeline, workers)
    import_alignments(source_dir, "source", shards)
    shared_model, alignment_model = source_dir / "final.mdl", source_dir / "final.alimdl"
    training_state = TrainingState(
        shared_model, "source", import_transforms(source_dir, data, scratch_dir / "trans.npy")
    )
    if alignment_model.exists() and training_state.transforms_path is None:
        raise SyllabaError(f"{source_dir} has no fMLLR transforms; run steps/align.py")
    log_likelihood_history = []
    for iteration in range(ITERATION_COUNT):
        stats = accumulate_stats(training_state, shards, workers)
        log_likelihood_history.append(stats.log_likelihood / stats.frame_count)
        training_state = replace(training_state, model_path=scratch_dir / f"{iteration}.mdl")
        _write_adapted_model(
            shared_model, stats, silence_phone_ids, options, training_state.model_path
        )
    shutil.copyfile(training_state.model_path, output_dir / shared_model.name)
    if alignment_model.exists():
        stats = accumulate_stats(training_state, shards, workers, speaker_independent=True)
        _write_adapted_model(
            alignment_model, stats, silence_phone_ids, options, output_dir / alignment_model.name
        )
    pipeline.write(output_dir)
    for name in ("tree", "phones.txt"):
        shutil.copyfile(source_dir / name, output_dir / name)
    methods = _select_methods(GmmHmm(shared_model), stats, options)
    pdf_counts = {method: int((methods == method).sum()) for method in METHODS}
    summary = {
        "frames": stats.frame_count,
        "states": pdf_counts,
        "log_likelihoods": log_likelihood_history,
    }
    (output_dir / "adaptation.json").write_text(json.dumps(summary))
    description = ", ".join(f"{method} {count}" for method, count in pdf_counts.items())
    log_info(f"  {output_dir.name}: pdfs by {description}")


def adapt_to_domains(
    data: DataDir,
    lang_dir: Path,
    source_dir: Path,
    options: MapMllrOptions,
    output_dir: Path,
    scratch_dir: Path,
    workers: Workers,
) -> None:
    """Write a model dir `output_dir`/DOMAIN per domain. `source_dir` has alignments of `data`."""
    require_same_phones(lang_dir, source_dir)
    silence_phone_ids = read_silence_phone_ids(lang_dir)
    for domain, domain_data in split_by_domain(data).items():
        (output_dir / domain).mkdir(parents=True)
        _adapt_to_domain(
            domain_data,
            source_dir,
            silence_phone_ids,
            options,
            output_dir / domain,
            scratch_dir / domain,
            workers,
        )

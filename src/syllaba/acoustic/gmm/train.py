"""GMM training stages, from flat-start monophones to SAT, and forced alignment of a data dir."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from _kalpy import gmm, hmm

from syllaba.acoustic import (
    AlignOptions,
    DeltaOptions,
    LdaOptions,
    MonoOptions,
    SatOptions,
    TreeOptions,
    TriphoneOptions,
)
from syllaba.acoustic.description import KALDI_GMM
from syllaba.acoustic.gmm import alignment
from syllaba.acoustic.gmm.fmllr import estimate_fmllr
from syllaba.acoustic.gmm.model import load_gmm_hmm
from syllaba.acoustic.gmm.shards import (
    FEATURE_TABLES,
    Shard,
    TrainingState,
    create_shards,
    store_frames,
)
from syllaba.acoustic.gmm.training_loop import GmmTrainer, TrainingSchedule
from syllaba.acoustic.gmm.transforms import estimate_lda
from syllaba.acoustic.gmm.tree import build_tree
from syllaba.acoustic.partition import get_frame_counts
from syllaba.core.errors import format_truncated_list
from syllaba.data.datadir import DataDir
from syllaba.features.pipeline import FeaturePipeline
from syllaba.kaldi.formats import encode_array, read_objects, to_kaldi, write_binary
from syllaba.lexicon.lang import read_int_table, read_silence_phone_ids, require_same_phones
from syllaba.parallel.workers import Workers, log_info

SHARD_FRAMES = 175_000
FRAMES_PER_MINUTE = round(60 / KALDI_GMM.frame_shift)
MIN_ALIGNED_FRACTION = 0.9
# Without a boost, early models assign silence frames to the neighbouring phones.
SILENCE_BOOST = 1.25
MODEL_FILES = ("final.mdl", "final.alimdl", "final.occs", "tree", "phones.txt")


@dataclass(frozen=True)
class TrainingContext:
    data: DataDir
    lang_dir: Path
    output_dir: Path
    # Directory for shards and checkpoints.
    work_dir: Path
    options: AlignOptions
    workers: Workers

    def create_trainer(self, data: DataDir) -> GmmTrainer:
        shards = create_shards(data, self.work_dir, SHARD_FRAMES)
        return GmmTrainer(
            shards, read_silence_phone_ids(self.lang_dir), self.work_dir, self.workers
        )


def read_training_data(data_dir: Path) -> DataDir:
    return DataDir.read(data_dir, ("text", *FEATURE_TABLES))


def _select_short_utterances(data: DataDir, minutes: float) -> DataDir:
    """Select `minutes` of each speaker's shortest utterances; 0 selects all.

    The shortest tenth of each speaker's utterances is mostly silence, so it is ranked last.
    """
    if not minutes:
        return data
    lengths = get_frame_counts(data)
    ranks = {}
    for utterance_ids in data.group_by_speaker().values():
        for rank, utterance_id in enumerate(sorted(utterance_ids, key=lengths.__getitem__)):
            ranks[utterance_id] = (rank / len(utterance_ids) - 0.1) % 1
    ordered = sorted(ranks, key=ranks.__getitem__)
    ends = np.cumsum([lengths[utterance_id] for utterance_id in ordered])
    return data.select_utterances(ordered[: np.searchsorted(ends, minutes * FRAMES_PER_MINUTE) + 1])


def train_mono(context: TrainingContext, options: MonoOptions) -> None:
    trainer = context.create_trainer(_select_short_utterances(context.data, options.minutes))
    shards, tree = trainer.shards, context.work_dir / "tree"

    def initialize() -> TrainingState:
        training_state = TrainingState(context.work_dir / "0.mdl", "flat")
        store_frames(shards, FeaturePipeline(), context.workers)
        topology = hmm.HmmTopology()
        read_objects(context.lang_dir / "topo", topology)
        sample = [to_kaldi(shard.load_frames()[::20]) for shard in shards]
        phone_sets = read_int_table(context.lang_dir / "phones/sets.int")
        gmm.gmm_init_mono(topology, sample, phone_sets, str(training_state.model_path), str(tree))
        alignment.compile_graphs(
            training_state.model_path, tree, context.lang_dir, shards, context.workers
        )
        context.workers.run(
            partial(alignment.align_equally, training_state, trainer.silence_phones), shards
        )
        return training_state

    iteration_count = options.iterations
    realign_iterations = [
        iteration
        for iteration in range(1, iteration_count)
        if iteration <= iteration_count // 3 or iteration % 2
    ]
    beam = context.options.align_beam
    schedule = TrainingSchedule(
        iteration_count, options.gaussians, beam, realign_iterations, silence_boost=SILENCE_BOOST
    )
    _write_model_dir(context, trainer, FeaturePipeline(), *trainer.run(initialize, schedule))


def _select_iterations(iteration_count: int, *fractions: float) -> set[int]:
    return {
        max(1, min(round(fraction * iteration_count), iteration_count - 1))
        for fraction in fractions
    }


def train_triphones(
    context: TrainingContext, source_dir: Path, options: TriphoneOptions, tree_options: TreeOptions
) -> None:
    """Train from the alignments in `source_dir`; realign if under MIN_ALIGNED_FRACTION exist.

    The class of `options` selects the stage: deltas, LDA+MLLT or SAT.
    """
    require_same_phones(context.lang_dir, source_dir)
    minutes = 0 if isinstance(options, SatOptions) else options.minutes
    trainer = context.create_trainer(_select_short_utterances(context.data, minutes))
    shards, tree, workers = trainer.shards, context.work_dir / "tree", context.workers

    def initialize() -> TrainingState:
        source_state = TrainingState(source_dir / "final.mdl", "source")
        if (
            alignment.import_alignments(source_dir, source_state.alignment_name, shards)
            < MIN_ALIGNED_FRACTION
        ):
            source_state = replace(
                _align_with_model(context, source_dir, shards), transforms_path=None
            )
        pipeline = (
            FeaturePipeline.read(source_dir)
            if isinstance(options, SatOptions)
            else FeaturePipeline()
        )
        if isinstance(options, LdaOptions):
            pipeline = FeaturePipeline((options.splice, options.splice))
            lda = estimate_lda(
                source_state, shards, pipeline, options.dimension, trainer.silence_phones, workers
            )
            pipeline = replace(pipeline, matrix=lda)
        pipeline.write(context.work_dir)
        store_frames(shards, pipeline, workers)
        if isinstance(options, SatOptions):
            transforms = context.work_dir / "first.transforms.npy"
            if not alignment.import_transforms(source_dir, context.data, transforms):
                estimate_fmllr(source_state, shards, trainer.silence_phones, transforms, workers)
            source_state = replace(source_state, transforms_path=transforms)
        initial_state = TrainingState(
            context.work_dir / "0.mdl", "converted", source_state.transforms_path
        )
        build_tree(
            source_state,
            shards,
            context.lang_dir,
            options.leaves,
            tree_options,
            initial_state.model_path,
            workers,
        )
        alignment.convert_alignments(source_state, initial_state, tree, shards, workers)
        alignment.compile_graphs(initial_state.model_path, tree, context.lang_dir, shards, workers)
        return initial_state

    iteration_count = options.iterations
    schedule = TrainingSchedule(
        iteration_count,
        options.gaussians,
        context.options.align_beam,
        realign_iterations=_select_iterations(iteration_count, 0.35, 0.8),
        mllt_iterations=_select_iterations(iteration_count, 0.1, 0.25, 0.45)
        if isinstance(options, LdaOptions)
        else (),
        fmllr_iterations=_select_iterations(iteration_count, 0.1, 0.25, 0.45)
        if isinstance(options, SatOptions)
        else (),
        gaussians_per_state=tree_options.gaussians_per_state,
        silence_boost=SILENCE_BOOST if isinstance(options, DeltaOptions) else 1,
    )
    training_state, log_likelihood_history = trainer.run(initialize, schedule)
    pipeline = FeaturePipeline.read(context.work_dir)
    if training_state.transforms_path and schedule.mllt_iterations:
        pipeline = replace(
            pipeline, matrix=np.load(training_state.transforms_path)[0] @ pipeline.matrix
        )
    elif training_state.transforms_path:
        alignment.export_transforms(
            training_state.transforms_path, context.data, context.output_dir
        )
        trainer.write_alignment_model(training_state, context.output_dir / "final.alimdl")
    _write_model_dir(context, trainer, pipeline, training_state, log_likelihood_history)


def _write_model_dir(
    context: TrainingContext,
    trainer: GmmTrainer,
    pipeline: FeaturePipeline,
    training_state: TrainingState,
    log_likelihood_history: list[float],
) -> None:
    shutil.copyfile(training_state.model_path, context.output_dir / "final.mdl")
    shutil.copyfile(context.work_dir / "tree", context.output_dir / "tree")
    shutil.copyfile(context.lang_dir / "phones.txt", context.output_dir / "phones.txt")
    pipeline.write(context.output_dir)
    write_binary(
        context.output_dir / "final.occs", encode_array(trainer.compute_occupancies(training_state))
    )
    gmms = load_gmm_hmm(training_state.model_path).gmms
    summary = {
        "states": gmms.NumPdfs(),
        "gaussians": gmms.NumGauss(),
        "log_likelihoods": log_likelihood_history,
    }
    (context.output_dir / "training.json").write_text(json.dumps(summary))
    log_likelihood = log_likelihood_history[-1]
    log_info(
        f"  {gmms.NumPdfs()} pdfs, {gmms.NumGauss()} Gaussians, log-likelihood {log_likelihood:.2f}"
    )
    _export_alignments(training_state, trainer.shards, context.output_dir)


def _export_alignments(
    training_state: TrainingState, shards: Sequence[Shard], output_dir: Path
) -> None:
    if failed := alignment.export_alignments(training_state.alignment_name, shards, output_dir):
        log_info(
            f"  {len(failed)} utterances could not be aligned: {format_truncated_list(failed)}"
        )


def _align_with_model(
    context: TrainingContext, model_dir: Path, shards: Sequence[Shard]
) -> TrainingState:
    training_state, beam = (
        TrainingState(model_dir / "final.mdl", "final"),
        context.options.align_beam,
    )
    silence_phone_ids, workers = read_silence_phone_ids(context.lang_dir), context.workers
    store_frames(shards, FeaturePipeline.read(model_dir), workers)
    alignment.compile_graphs(
        training_state.model_path, model_dir / "tree", context.lang_dir, shards, workers
    )
    if (alignment_model := model_dir / "final.alimdl").exists():
        alignment.align_shards(
            replace(training_state, model_path=alignment_model), shards, beam, workers
        )
        transforms = context.work_dir / "transforms.npy"
        estimate_fmllr(
            training_state, shards, silence_phone_ids, transforms, workers, alignment_model
        )
        training_state = replace(training_state, transforms_path=transforms)
    alignment.align_shards(training_state, shards, beam, workers)
    return training_state


def align_data(context: TrainingContext, model_dir: Path) -> None:
    """Write a copy of the model with alignments and, for a SAT model, fMLLR transforms."""
    require_same_phones(context.lang_dir, model_dir)
    shards = create_shards(context.data, context.work_dir, SHARD_FRAMES)
    training_state = _align_with_model(context, model_dir, shards)
    if training_state.transforms_path:
        alignment.export_transforms(
            training_state.transforms_path, context.data, context.output_dir
        )
    for name in MODEL_FILES:
        if (model_dir / name).exists():
            shutil.copyfile(model_dir / name, context.output_dir / name)
    FeaturePipeline.read(model_dir).write(context.output_dir)
    _export_alignments(training_state, shards, context.output_dir)

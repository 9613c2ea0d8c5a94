"""Alignment with a new lexicon, starting from a model that was trained with another."""

import shutil
from collections.abc import Collection
from pathlib import Path

from syllaba.acoustic.gmm import alignment
from syllaba.acoustic.gmm.phone_mapping import map_model_to_phones
from syllaba.acoustic.gmm.shards import TrainingState, store_frames
from syllaba.acoustic.gmm.train import TrainingContext
from syllaba.acoustic.gmm.training_loop import TrainingSchedule
from syllaba.features.pipeline import FeaturePipeline


def realign_with_new_lexicon(
    context: TrainingContext,
    model_dir: Path,
    iteration_count: int,
    realign_iterations: Collection[int],
    initial_alignment_dir: Path | None = None,
) -> Path:
    """Map the model to the lang dir of `context`, train it further, and return the output dir.

    Before the first of `realign_iterations`, training uses the alignments in
    `initial_alignment_dir`.
    """
    map_model_to_phones(model_dir, context.lang_dir, context.output_dir)
    trainer, tree = context.create_trainer(context.data), context.output_dir / "tree"

    def initialize() -> TrainingState:
        training_state = TrainingState(
            (context.output_dir / "final.mdl").rename(context.work_dir / "0.mdl"), "guided"
        )
        store_frames(trainer.shards, FeaturePipeline.read(model_dir), context.workers)
        alignment.compile_graphs(
            training_state.model_path, tree, context.lang_dir, trainer.shards, context.workers
        )
        if initial_alignment_dir:
            source_state = TrainingState(initial_alignment_dir / "final.mdl", "guide")
            alignment.import_alignments(
                initial_alignment_dir, source_state.alignment_name, trainer.shards
            )
            alignment.convert_alignments(
                source_state, training_state, tree, trainer.shards, context.workers
            )
        return training_state

    training_state, _ = trainer.run(
        initialize,
        TrainingSchedule(iteration_count, 0, context.options.align_beam, realign_iterations),
    )
    shutil.copyfile(training_state.model_path, context.output_dir / "final.mdl")
    alignment.export_alignments(training_state.alignment_name, trainer.shards, context.output_dir)
    return context.output_dir

"""The Viterbi training loop of all GMM stages, with a checkpoint after each iteration."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from syllaba.acoustic.gmm.accumulators import accumulate_stats, smooth_stats, update_gmm
from syllaba.acoustic.gmm.alignment import align_shards
from syllaba.acoustic.gmm.fmllr import estimate_fmllr
from syllaba.acoustic.gmm.model import GmmHmm, load_gmm_hmm
from syllaba.acoustic.gmm.shards import Shard, TrainingState
from syllaba.acoustic.gmm.transforms import estimate_mllt
from syllaba.kaldi.formats import Floats, seed_kaldi, to_kaldi
from syllaba.parallel.workers import Workers, track_progress

# Gaussians are split during this fraction of the iterations.
MIXUP_ITERATION_FRACTION = 0.75
OCCUPANCY_POWER = 0.25
# In standard deviations. With Kaldi's 0.01, split Gaussians take several iterations to diverge.
PERTURB_FACTOR = 0.15


@dataclass(frozen=True)
class TrainingSchedule:
    iteration_count: int
    gaussian_count: int
    beam: float
    realign_iterations: Collection[int]
    mllt_iterations: Collection[int] = ()
    fmllr_iterations: Collection[int] = ()
    gaussians_per_state: int = 0
    silence_boost: float = 1


@dataclass(frozen=True)
class GmmTrainer:
    shards: Sequence[Shard]
    silence_phones: Sequence[int]
    work_dir: Path
    workers: Workers

    def run(
        self, initialize: Callable[[], TrainingState], schedule: TrainingSchedule
    ) -> tuple[TrainingState, list[float]]:
        """Return the final training state, and each iteration's log-likelihood per frame."""
        if not (self.work_dir / "checkpoint.json").exists():
            self._save_checkpoint(initialize(), [])
        training_state, log_likelihood_history = self._load_checkpoint()
        for iteration in track_progress(
            range(len(log_likelihood_history), schedule.iteration_count), "training iterations"
        ):
            training_state = self._realign_and_transform(training_state, iteration, schedule)
            stats = accumulate_stats(training_state, self.shards, self.workers)
            model = GmmHmm(training_state.model_path)
            pdf_count = model.gmms.NumPdfs()
            target_gaussian_count = max(
                schedule.gaussians_per_state * pdf_count or schedule.gaussian_count, pdf_count
            )
            mixup_fraction = (iteration + 1) / int(
                MIXUP_ITERATION_FRACTION * schedule.iteration_count
            )
            seed_kaldi(iteration)
            update_gmm(
                model,
                smooth_stats(stats, model.gaussians),
                mixup=round(pdf_count + mixup_fraction * (target_gaussian_count - pdf_count))
                if mixup_fraction <= 1
                else 0,
                power=0 if schedule.gaussians_per_state else OCCUPANCY_POWER,
                perturb_factor=PERTURB_FACTOR,
                # Flat-start statistics are sparse, so the first iteration uses a lower threshold.
                min_gaussian_occupancy=10 if iteration else 3,
            )
            training_state = replace(
                training_state, model_path=self.work_dir / f"{iteration + 1}.mdl"
            )
            model.write(training_state.model_path)
            log_likelihood_history.append(stats.log_likelihood / stats.frame_count)
            self._save_checkpoint(training_state, log_likelihood_history)
        return training_state, log_likelihood_history

    def _realign_and_transform(
        self, training_state: TrainingState, iteration: int, schedule: TrainingSchedule
    ) -> TrainingState:
        if iteration in schedule.realign_iterations:
            training_state = replace(training_state, alignment_name=str(iteration))
            align_shards(
                training_state,
                self.shards,
                schedule.beam,
                self.workers,
                self.silence_phones,
                schedule.silence_boost,
            )
        transforms = self.work_dir / f"{iteration}.transforms.npy"
        if iteration in schedule.fmllr_iterations:
            estimate_fmllr(
                training_state, self.shards, self.silence_phones, transforms, self.workers
            )
            training_state = replace(training_state, transforms_path=transforms)
        if iteration in schedule.mllt_iterations:
            mllt_matrix = estimate_mllt(
                training_state, self.shards, self.silence_phones, self.workers
            )
            model = GmmHmm(training_state.model_path)
            model.gmms.transform_means(to_kaldi(mllt_matrix))
            np.save(
                transforms,
                mllt_matrix @ np.load(training_state.transforms_path)
                if training_state.transforms_path
                else [mllt_matrix],
            )
            training_state = TrainingState(
                self.work_dir / f"{iteration}.mllt.mdl", training_state.alignment_name, transforms
            )
            model.write(training_state.model_path)
        return training_state

    def _save_checkpoint(
        self, training_state: TrainingState, log_likelihood_history: list[float]
    ) -> None:
        transforms = training_state.transforms_path and training_state.transforms_path.name
        staging_path = self.work_dir / "checkpoint.new"
        staging_path.write_text(
            json.dumps(
                [
                    training_state.model_path.name,
                    training_state.alignment_name,
                    transforms,
                    log_likelihood_history,
                ]
            )
        )
        staging_path.replace(self.work_dir / "checkpoint.json")
        for path in (*self.work_dir.glob("*.mdl"), *self.work_dir.glob("*.transforms.npy")):
            if path not in (training_state.model_path, training_state.transforms_path):
                path.unlink()
        for path in self.work_dir.glob("*/*.ali.npy"):
            if path.name != f"{training_state.alignment_name}.ali.npy":
                path.unlink()

    def _load_checkpoint(self) -> tuple[TrainingState, list[float]]:
        model, alignment, transforms_name, log_likelihood_history = json.loads(
            (self.work_dir / "checkpoint.json").read_text()
        )
        return TrainingState(
            self.work_dir / model, alignment, transforms_name and self.work_dir / transforms_name
        ), log_likelihood_history

    def write_alignment_model(self, training_state: TrainingState, output_path: Path) -> None:
        """Write Kaldi's final.alimdl: the model re-estimated on speaker-independent features."""
        model = GmmHmm(training_state.model_path)
        stats = accumulate_stats(
            training_state, self.shards, self.workers, speaker_independent=True
        )
        update_gmm(model, smooth_stats(stats, model.gaussians), remove_low_count_gaussians=False)
        model.write(output_path)

    def compute_occupancies(self, training_state: TrainingState) -> Floats:
        model = load_gmm_hmm(training_state.model_path)
        counts = np.zeros(model.gmms.NumPdfs(), np.float32)
        for alignment in (
            shard.load_alignment(training_state.alignment_name) for shard in self.shards
        ):
            counts += np.bincount(
                model.transition_to_pdf[alignment[alignment != 0]], minlength=len(counts)
            )
        return counts

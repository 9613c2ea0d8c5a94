"""A GMM-HMM as an AcousticModel, optionally interpolated with an MLP on the same frames."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from _kalpy import gmm

from syllaba.acoustic.base import AlignedUtterance
from syllaba.acoustic.description import GMM_MLP, KALDI_GMM, ModelDescription
from syllaba.acoustic.gmm.fmllr import accumulate_fmllr_stats, compute_fmllr_prior, solve_fmllr
from syllaba.acoustic.gmm.model import GmmHmm
from syllaba.acoustic.hmm import Hmm
from syllaba.acoustic.neural.mlp import NETWORK_FILE, Network
from syllaba.data.datadir import DataDir
from syllaba.features.pipeline import FeaturePipeline, apply_transform
from syllaba.kaldi.formats import Doubles, Floats, to_kaldi


class FmllrAdapter:
    def __init__(self, model: GmmHmm, independent_model: GmmHmm, description: ModelDescription):
        self._model, self.independent_model = model, independent_model
        self._prior_frames = description.parameters["fmllr_prior_frames"]
        self._iterations = int(description.parameters["fmllr_iterations"])

    @cached_property
    def _prior(self) -> Doubles:
        return self._prior_frames * compute_fmllr_prior(self._model)

    def adapt_frames(self, utterance_frames: Sequence[Floats], state: Floats) -> list[Floats]:
        # One product for all: its rounding depends on a row's index, and stored models rely on it.
        adapted = apply_transform(np.concatenate(utterance_frames), state)
        return np.split(adapted, list(accumulate(map(len, utterance_frames[:-1]))))

    def accumulate_stats(
        self,
        utterances: Sequence[AlignedUtterance],
        speaker_states: Mapping[int, Floats],
        silence_phones: Sequence[int],
    ) -> list[tuple[int, Doubles]]:
        frames = np.concatenate([utterance.frames for utterance in utterances])
        alignment = np.concatenate([u.alignment or np.zeros(len(u.frames)) for u in utterances])
        frame_counts = {
            speaker_index: sum(len(utterance.frames) for utterance in group)
            for speaker_index, group in groupby(utterances, lambda u: u.speaker_index)
        }
        bounds = pairwise(accumulate(frame_counts.values(), initial=0))
        speaker_rows = [(s, slice(*rows)) for s, rows in zip(frame_counts, bounds, strict=True)]
        posterior_model, adapted = self.independent_model, frames
        if speaker_states:
            parts = [apply_transform(frames[rows], speaker_states[s]) for s, rows in speaker_rows]
            posterior_model, adapted = self._model, np.concatenate(parts)
        return accumulate_fmllr_stats(
            *(self._model, frames, posterior_model, adapted),
            *(alignment.astype(np.int32), silence_phones, speaker_rows),
        )

    def estimate_state(self, stats: Sequence[Doubles]) -> Floats:
        return solve_fmllr(self._model, sum(stats, self._prior), self._iterations)


class GmmAcousticModel:
    """As in Kaldi, final.alimdl makes it a SAT model, and scores frames without a transform."""

    needs_samples = False

    def __init__(self, model_dir: Path, description: ModelDescription, mlp: Network | None) -> None:
        self.frame_shift, self.acoustic_scale = description.frame_shift, description.acoustic_scale
        self._model = GmmHmm(model_dir / "final.mdl", description.self_loop_scale)
        self.hmm: Hmm = self._model
        self._pipeline = FeaturePipeline.read(model_dir)
        self._mlp, self._parameters = mlp, description.parameters
        self.adapter = None
        if (model_dir / "final.alimdl").exists():
            self.adapter = FmllrAdapter(
                self._model, GmmHmm(model_dir / "final.alimdl"), description
            )

    def preload(self) -> None:
        _ = self._model.gaussians, self.adapter and self.adapter.independent_model.gaussians

    def read_frames(self, data: DataDir, utterance_ids: Sequence[str]) -> Iterator[Floats]:
        return self._pipeline.read_frames(data, utterance_ids)

    def compute_frames(self, normalised_features: Floats, samples: Floats | None) -> Floats:
        return self._pipeline.apply(normalised_features)

    def _select_model(self, is_adapted: bool) -> GmmHmm:
        return self.adapter.independent_model if self.adapter and not is_adapted else self._model

    def compute_log_likelihoods(self, frames: Floats, *, is_adapted: bool) -> Floats:
        model = self._select_model(is_adapted)
        scores = model.gaussians.compute_log_likelihoods(frames)
        # The MLP was trained on the frames of final.mdl.
        if self._mlp and model is self._model:
            scores *= self._parameters["gmm_weight"]
            scores += self._parameters["mlp_weight"] * self._mlp.log_likelihoods(frames)
        return scores

    def create_lazy_decodable(
        self, frames: Floats, scale: float, *, is_adapted: bool, for_alignment: bool
    ) -> tuple[Any, Any] | None:
        if self._mlp and not for_alignment:
            return None
        model = self._select_model(is_adapted)
        matrix = to_kaldi(frames)
        return gmm.DecodableAmDiagGmmScaled(model.gmms, model.transitions, matrix, scale), matrix


def load_model(model_dir: Path, description: ModelDescription) -> GmmAcousticModel:
    has_mlp = description.type == GMM_MLP.type
    description.require_parameters(model_dir, (GMM_MLP if has_mlp else KALDI_GMM).parameters)
    mlp = Network.read(model_dir / NETWORK_FILE) if has_mlp else None
    return GmmAcousticModel(model_dir, description, mlp)

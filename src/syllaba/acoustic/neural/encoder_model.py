"""A frozen Whisper encoder with a trained head, as an AcousticModel."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from syllaba.acoustic.description import ModelDescription
from syllaba.acoustic.hmm import read_hmm
from syllaba.acoustic.neural.encoder import EncoderFeatures, WhisperEncoder
from syllaba.acoustic.neural.encoder_files import (
    EncoderConfig,
    read_tensors,
)
from syllaba.acoustic.neural.feature_cache import find_clean_copy, read_copy, read_samples
from syllaba.acoustic.neural.head import EMBEDDING_DIM, HEAD_FILE, apply_linear, compute_embeddings
from syllaba.acoustic.neural.log_mel import HOP_SAMPLES
from syllaba.acoustic.neural.runtime import select_device, torch
from syllaba.data.datadir import DataDir
from syllaba.kaldi.formats import Floats

DESCRIPTION = ModelDescription("encoder", acoustic_scale=0.25, parameters={"prior_scale": 0.8})
BLOCK_FRAMES, BLOCK_CONTEXT_FRAMES = 30_000, 100


class EncoderAcousticModel:
    """Its `frames` are the head's embeddings, one row for each MFCC frame."""

    needs_samples = True
    adapter = None

    def __init__(self, model_dir: Path, description: ModelDescription) -> None:
        self.frame_shift, self.acoustic_scale = description.frame_shift, description.acoustic_scale
        self.hmm, self._model_dir = read_hmm(model_dir), model_dir
        self._config, self._head = (
            EncoderConfig.read(model_dir),
            read_tensors(model_dir / HEAD_FILE),
        )
        self._scaled_log_priors = description.parameters["prior_scale"] * self._head["log_priors"]

    @cached_property
    def _encoder(self) -> WhisperEncoder:
        """Loaded on first use: cached features do not need it, and CUDA must start after a fork."""
        return WhisperEncoder(self._model_dir, select_device())

    def preload(self) -> None:
        if select_device() == "cpu":
            _ = self._encoder

    def _embed_features(self, features: EncoderFeatures, frame_count: int) -> Floats:
        inputs = torch.from_numpy(features).float()
        inputs.sub_(self._head["feature_mean"]).mul_(self._head["feature_scale"])
        embeddings: Floats = compute_embeddings(self._head, inputs[None])[0, :frame_count].numpy()
        return embeddings

    def embed_samples(self, samples: Floats, frame_count: int) -> Floats:
        """Return `frame_count` frames for 16 kHz `samples` in [-1, 1], of any length."""
        blocks = [np.zeros((0, EMBEDDING_DIM), np.float32)]
        # In blocks, since the encoder's features are much larger than the embeddings.
        for start in range(0, frame_count, BLOCK_FRAMES):
            first = max(0, start - BLOCK_CONTEXT_FRAMES)
            count = min(frame_count, start + BLOCK_FRAMES + BLOCK_CONTEXT_FRAMES) - first
            features = self._encoder.compute_features(samples[first * HOP_SAMPLES :], count)
            blocks.append(self._embed_features(features, count)[start - first :][:BLOCK_FRAMES])
        return np.concatenate(blocks)

    def read_frames(self, data: DataDir, utterance_ids: Sequence[str]) -> Iterator[Floats]:
        """Use the data dir's encoder features where it has them, and its audio elsewhere."""
        copies = [find_clean_copy(data, u, self._config) for u in utterance_ids]
        uncached_ids = (u for u, copy in zip(utterance_ids, copies, strict=True) if not copy)
        uncached_samples = read_samples(data, uncached_ids)
        for utterance_id, copy in zip(utterance_ids, copies, strict=True):
            frame_count = int(data.tables["utt2num_frames"][utterance_id])
            if copy:
                yield self._embed_features(read_copy(*copy, self._config), frame_count)
            else:
                yield self.embed_samples(next(uncached_samples), frame_count)

    def compute_frames(self, normalised_features: Floats, samples: Floats | None) -> Floats:
        if samples is None:
            raise ValueError("an encoder model needs `samples`")
        return self.embed_samples(samples, len(normalised_features))

    def compute_log_likelihoods(self, frames: Floats, *, is_adapted: bool) -> Floats:
        """Return the log posteriors minus the scaled log priors. Each row depends on its frame."""
        logits = apply_linear(self._head, "output", torch.tensor(frames))
        log_likelihoods: Floats = logits.log_softmax(1).sub_(self._scaled_log_priors).numpy()
        return log_likelihoods

    def create_lazy_decodable(
        self, frames: Floats, scale: float, *, is_adapted: bool, for_alignment: bool
    ) -> None:
        return None


def load_model(model_dir: Path, description: ModelDescription) -> EncoderAcousticModel:
    description.require_parameters(model_dir, DESCRIPTION.parameters)
    return EncoderAcousticModel(model_dir, description)

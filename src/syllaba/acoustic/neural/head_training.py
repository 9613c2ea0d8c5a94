"""Cross-entropy and MMI training of the head on another model's alignments."""

import json
import math
import shutil
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from _kalpy import util

from syllaba.acoustic.hmm import read_hmm
from syllaba.acoustic.neural.encoder_files import EncoderConfig, copy_encoder, write_tensors
from syllaba.acoustic.neural.encoder_model import DESCRIPTION
from syllaba.acoustic.neural.head import (
    HEAD_FILE,
    Weights,
    apply_linear,
    compute_embeddings,
    initialize_head,
)
from syllaba.acoustic.neural.options import HeadOptions
from syllaba.acoustic.neural.runtime import functional, select_device, torch
from syllaba.acoustic.neural.sequence_loss import SequenceLoss
from syllaba.acoustic.neural.trainer import Schedule, compute_log_priors, train_parameters
from syllaba.acoustic.neural.training_stream import TrainingStream
from syllaba.acoustic.partition import get_frame_counts
from syllaba.core.errors import SyllabaError
from syllaba.data.datadir import DataDir
from syllaba.kaldi.formats import Ints, read_archive, write_objects
from syllaba.parallel.workers import log_info
from syllaba.pipeline.step import Step

PART_COUNT, CHUNKS_PER_PART, CHUNK_ROWS = 2, 12, 64
# After this fraction of the steps, the loss interpolates cross-entropy with MMI.
MMI_START_FRACTION, MMI_WEIGHT, MMI_ACOUSTIC_SCALE = 0.5, 2 / 3, 0.5
LEARNING_RATE, WARMUP_FRACTION, WEIGHT_DECAY = 2e-3, 0.1, 0.01
INPUT_DROPOUT, HIDDEN_DROPOUT, LABEL_SMOOTHING = 0.15, 0.1, 0.05
# The sample from which the features' mean and variance are estimated.
STATISTICS_CHUNK_COUNT, STATISTICS_CHUNK_ROWS = 2000, 4
MASK_OFFSET_COUNT = 1 << 20


class _Dropout:
    """Slices one random mask at random offsets, which is much faster than drawing each mask."""

    def __init__(self, probability: float, max_size: int, device: str) -> None:
        draws = np.random.default_rng(0).random(max_size + MASK_OFFSET_COUNT, np.float32)
        self._mask = torch.from_numpy(draws >= probability).to(device) / (1 - probability)

    def apply_mask(self, generator: np.random.Generator, inputs: torch.Tensor) -> torch.Tensor:
        offset = int(generator.integers(MASK_OFFSET_COUNT))
        return inputs * self._mask[offset : offset + inputs.numel()].view_as(inputs)


@lru_cache(maxsize=2)
def _shuffle_chunk_starts(row_count: int, epoch: int) -> list[int]:
    """Each epoch covers every row, with other chunk boundaries."""
    generator = np.random.default_rng(epoch)
    starts = generator.permutation(math.ceil(row_count / CHUNK_ROWS)) * CHUNK_ROWS
    return list((starts + generator.integers(CHUNK_ROWS)).tolist())


class _Objective:
    def __init__(
        self, stream: TrainingStream, hidden_dim: int, step_count: int, device: str
    ) -> None:
        log_priors = compute_log_priors(stream.pdf_counts)
        self._log_priors = torch.from_numpy(log_priors).to(device)
        self._sequence_loss = SequenceLoss(stream.bigram_counts, log_priors)
        self._first_mmi_step = MMI_START_FRACTION * step_count
        self._stream, self._device = stream, device
        starts = np.linspace(0, stream.row_count, STATISTICS_CHUNK_COUNT, False, dtype=int)
        sample = torch.from_numpy(stream.read_chunks(starts, STATISTICS_CHUNK_ROWS)[0])
        deviation, mean = torch.std_mean(sample.flatten(0, 1).float(), 0)
        self.mean, self.scale = mean.to(device), 1 / (deviation.to(device) + 1e-3)
        row_count = CHUNKS_PER_PART * CHUNK_ROWS
        self._input_dropout = _Dropout(INPUT_DROPOUT, row_count * len(mean), device)
        self._hidden_dropout = _Dropout(HIDDEN_DROPOUT, row_count * hidden_dim, device)

    def compute_loss(self, weights: Weights, step_index: int, part_index: int) -> torch.Tensor:
        row_count, starts = self._stream.row_count, []
        first_chunk = (step_index * PART_COUNT + part_index) * CHUNKS_PER_PART
        for chunk_number in range(first_chunk, first_chunk + CHUNKS_PER_PART):
            epoch, index = divmod(chunk_number, math.ceil(row_count / CHUNK_ROWS))
            starts.append(_shuffle_chunk_starts(row_count, epoch)[index])
        stored, pdfs = self._stream.read_chunks(starts, CHUNK_ROWS)
        features = torch.from_numpy(stored).to(self._device)
        generator = np.random.default_rng([step_index, part_index])
        embeddings = compute_embeddings(
            weights,
            self._input_dropout.apply_mask(
                generator, features.float().sub_(self.mean).mul_(self.scale)
            ),
            partial(self._hidden_dropout.apply_mask, generator),
        )
        log_posteriors = apply_linear(weights, "output", embeddings).log_softmax(2)
        targets = torch.from_numpy(pdfs).to(self._device, torch.long).flatten()
        loss = (1 - LABEL_SMOOTHING) * functional.nll_loss(log_posteriors.flatten(0, 1), targets)
        loss = loss - LABEL_SMOOTHING * log_posteriors.mean()
        if step_index < self._first_mmi_step:
            return loss
        scores = MMI_ACOUSTIC_SCALE * (log_posteriors - self._log_priors)
        mmi_loss = self._sequence_loss.compute_loss(scores, pdfs) / MMI_ACOUSTIC_SCALE
        return (1 - MMI_WEIGHT) * loss + MMI_WEIGHT * mmi_loss


def _read_alignments(source_dir: Path, data: DataDir) -> Iterator[tuple[str, Ints]]:
    lengths = get_frame_counts(data)
    for path in sorted(source_dir.glob("ali.*.gz")):
        for utterance_id, alignment in read_archive(util.SequentialInt32VectorReader, path):
            if utterance_id not in lengths:
                continue
            if len(alignment) != lengths[utterance_id]:
                raise SyllabaError(
                    f"{path}: {utterance_id} has {len(alignment)} aligned frames, but "
                    f"{lengths[utterance_id]} feature frames; run steps/align.py on this data"
                )
            yield utterance_id, np.array(alignment, np.int32)


def train_encoder_model(
    encoder_dir: Path,
    data_dir: Path,
    source_dir: Path,
    step: Step,
    options: HeadOptions,
    thread_count: int,
) -> None:
    """Write a model dir with the HMM and tree of `source_dir`, the encoder, and a new head."""
    data, config = DataDir.read(data_dir, ("utt2num_frames",)), EncoderConfig.read(encoder_dir)
    hmm, device = read_hmm(source_dir), select_device()
    alignments = _read_alignments(source_dir, data)
    stream = TrainingStream(data, alignments, hmm, config, step.scratch_dir / "targets")
    if not stream.row_count:
        raise SyllabaError(f"{source_dir} has no alignment of {data_dir}; run steps/align.py")
    log_info(f"  {stream.utterance_count:,} of {len(data.utt2spk):,} utterances have an alignment")

    log_priors = compute_log_priors(stream.pdf_counts)
    rows_per_step = PART_COUNT * CHUNKS_PER_PART * CHUNK_ROWS
    step_count = math.ceil(options.epochs * stream.row_count / rows_per_step)
    objective = _Objective(stream, options.width, step_count, device)
    weights, loss_curve = train_parameters(
        initialize_head(config.feature_dim, log_priors, options),
        objective.compute_loss,
        Schedule(step_count, PART_COUNT, LEARNING_RATE, WARMUP_FRACTION, WEIGHT_DECAY),
        *(step.get_checkpoint_dir(), thread_count, device),
    )

    statistics = {
        "feature_mean": objective.mean.cpu(),
        "feature_scale": objective.scale.cpu(),
        "log_priors": torch.from_numpy(log_priors),
    }
    write_tensors(step.draft / HEAD_FILE, weights | statistics)
    copy_encoder(encoder_dir, step.draft)
    write_objects(step.draft / "final.mdl", hmm.transitions)
    for name in ("tree", "phones.txt"):
        shutil.copyfile(source_dir / name, step.draft / name)
    DESCRIPTION.write(step.draft)
    (step.draft / "head_training.json").write_text(json.dumps({"losses": loss_curve}))
    parameter_count = sum(tensor.numel() for tensor in weights.values())
    log_info(f"  {parameter_count:,} parameters, {step_count:,} steps, loss {loss_curve[-1]:.2f}")

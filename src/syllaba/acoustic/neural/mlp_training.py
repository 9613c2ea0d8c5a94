"""Cross-entropy training of the MLP on a GMM-HMM's alignments and fMLLR features."""

import json
import math
import shutil
import threading
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from syllaba.acoustic import NetworkOptions
from syllaba.acoustic.description import GMM_MLP
from syllaba.acoustic.gmm.alignment import import_alignments, import_transforms
from syllaba.acoustic.gmm.model import load_gmm_hmm
from syllaba.acoustic.gmm.shards import Shard, TrainingState, store_frames
from syllaba.acoustic.gmm.train import MODEL_FILES, TrainingContext
from syllaba.acoustic.neural.mlp import NETWORK_FILE, Network, splice_frames
from syllaba.acoustic.neural.runtime import functional, select_device, torch
from syllaba.acoustic.neural.trainer import (
    Parameters,
    Schedule,
    compute_log_priors,
    train_parameters,
)
from syllaba.features.pipeline import FeaturePipeline
from syllaba.kaldi.formats import Doubles, Floats, Ints
from syllaba.lexicon.lang import require_same_phones
from syllaba.parallel.workers import log_info

CONTEXT = np.array((-10, -7, -4, -2, 0, 2, 4, 7, 10), np.int32)
# The last hidden layer is narrow, since the output layer has one unit per pdf.
BOTTLENECK_DIM = 192
PART_COUNT, FRAMES_PER_PART = 2, 512
# Examples are read from the shards in blocks of this many steps.
STEPS_PER_BLOCK = 50
LEARNING_RATE, WARMUP_FRACTION, WEIGHT_DECAY = 3e-3, 0.03, 0.05
# The fraction of silence frames that is trained on.
SILENCE_FRACTION = 0.3
# Each group of frames gets a random affine transform of this scale, to simulate another speaker.
DISTORTION_SCALE, DISTORTION_GROUP_COUNT = 0.3, 8


def _store_examples(
    snapshot: TrainingState, silence_phones: Sequence[int], shard: Shard
) -> Doubles:
    """Write the adapted frames, and shuffled (row, pdf) pairs. Return each pdf's count."""
    model, alignment = (
        load_gmm_hmm(snapshot.model_path),
        shard.load_alignment(snapshot.alignment_name),
    )
    is_sampled = np.random.default_rng(0).random(len(alignment)) < SILENCE_FRACTION
    is_selected = model.is_speech(alignment, silence_phones) | (is_sampled & (alignment != 0))
    rows = np.random.default_rng(1).permutation(np.flatnonzero(is_selected))
    pdfs = model.transition_to_pdf[alignment[rows]]
    np.save(shard.directory / "adapted.npy", shard.load_frames(snapshot.transforms_path))
    np.save(shard.directory / "examples.npy", np.column_stack([rows, pdfs]).astype(np.int32))
    return np.bincount(pdfs, minlength=model.pdf_count).astype(np.float64)


class _ExampleStream:
    def __init__(self, shards: Sequence[Shard], example_count: int) -> None:
        self._shards, self._example_count = shards, example_count
        self._lock = threading.Lock()
        self._block: tuple[int, Floats, Ints, Ints] | None = None

    def _read_block(self, block_index: int) -> tuple[Floats, Ints, Ints]:
        """Return inputs and pdfs from every shard, in proportion, and the rows of each part."""
        inputs, pdfs, size = [], [], STEPS_PER_BLOCK * PART_COUNT * FRAMES_PER_PART
        for shard in self._shards:
            frames = np.load(shard.directory / "adapted.npy", mmap_mode="r")
            examples = np.load(shard.directory / "examples.npy", mmap_mode="r")
            if count := math.ceil(size * len(examples) / self._example_count):
                selected = examples[(block_index * count + np.arange(count)) % len(examples)]
                inputs.append(splice_frames(frames, selected[:, 0], CONTEXT))
                pdfs.append(selected[:, 1])
        rows = np.random.default_rng(block_index).permutation(sum(map(len, pdfs)))[:size]
        part_rows = rows.astype(np.int32).reshape(STEPS_PER_BLOCK, PART_COUNT, -1)
        return np.concatenate(inputs), np.concatenate(pdfs), part_rows

    def read_part(self, step_index: int, part_index: int) -> tuple[Floats, Ints]:
        block_index, step_in_block = divmod(step_index, STEPS_PER_BLOCK)
        with self._lock:
            if self._block is None or self._block[0] != block_index:
                self._block = block_index, *self._read_block(block_index)
            _, inputs, pdfs, part_rows = self._block
        rows = part_rows[step_in_block, part_index]
        return inputs[rows], pdfs[rows]


def _distort_inputs(inputs: Floats, generator: np.random.Generator) -> Floats:
    dim = inputs.shape[1] // len(CONTEXT)
    frames = inputs.reshape(DISTORTION_GROUP_COUNT, -1, dim)
    shape = DISTORTION_GROUP_COUNT, dim + 1, dim
    transforms = DISTORTION_SCALE * generator.standard_normal(shape, np.float32)
    frames = frames + frames @ transforms[:, :-1] / math.sqrt(dim) + transforms[:, -1:]
    return frames.reshape(inputs.shape)


def _compute_loss(
    stream: _ExampleStream, device: str, parameters: Parameters, step_index: int, part_index: int
) -> torch.Tensor:
    inputs, pdfs = stream.read_part(step_index, part_index)
    inputs = _distort_inputs(inputs, np.random.default_rng([step_index, part_index]))
    outputs = torch.from_numpy(inputs).to(device)
    for index in range(len(parameters) // 2):
        outputs = outputs.relu_() if index else outputs
        outputs = torch.addmm(parameters[f"{index}.bias"], outputs, parameters[f"{index}.weight"])
    return functional.cross_entropy(outputs, torch.from_numpy(pdfs).to(device, torch.long))


def _initialize_parameters(dims: Sequence[int], log_priors: Floats) -> Parameters:
    generator, parameters = np.random.default_rng(0), {}
    for index, (input_dim, output_dim) in enumerate(pairwise(dims)):
        layer = generator.standard_normal((input_dim + 1, output_dim), np.float32)
        layer /= math.sqrt(input_dim)
        if index == len(dims) - 2:
            layer *= 0.1
            layer[-1] = log_priors
        parameters[f"{index}.weight"] = torch.from_numpy(layer[:-1])
        parameters[f"{index}.bias"] = torch.from_numpy(layer[-1])
    return parameters


def train_mlp(context: TrainingContext, source_dir: Path, options: NetworkOptions) -> None:
    """Copy the model in `source_dir` to the output directory, and add an MLP to it."""
    require_same_phones(context.lang_dir, source_dir)
    training, pipeline = context.create_trainer(context.data), FeaturePipeline.read(source_dir)
    shards, workers, device = training.shards, context.workers, select_device()
    transforms = import_transforms(source_dir, context.data, context.work_dir / "transforms.npy")
    snapshot = TrainingState(source_dir / "final.mdl", "source", transforms)
    import_alignments(source_dir, snapshot.alignment_name, shards)
    store_frames(shards, pipeline, workers)
    store_examples = partial(_store_examples, snapshot, training.silence_phones)
    pdf_counts = sum(workers.map(store_examples, shards), np.zeros(1))

    log_priors, example_count = compute_log_priors(pdf_counts), int(pdf_counts.sum())
    input_dim = load_gmm_hmm(snapshot.model_path).gmms.Dim() * len(CONTEXT)
    dims = [input_dim, *[options.width] * options.layers, BOTTLENECK_DIM, len(log_priors)]
    step_count = math.ceil(options.epochs * example_count / (PART_COUNT * FRAMES_PER_PART))
    parameters, loss_curve = train_parameters(
        _initialize_parameters(dims, log_priors),
        partial(_compute_loss, _ExampleStream(shards, example_count), device),
        Schedule(step_count, PART_COUNT, LEARNING_RATE, WARMUP_FRACTION, WEIGHT_DECAY),
        *(context.work_dir, workers.jobs, device),
    )

    layers = [
        np.vstack([parameters[f"{index}.weight"].numpy(), parameters[f"{index}.bias"].numpy()])
        for index in range(len(dims) - 1)
    ]
    Network(CONTEXT, layers, log_priors).write(context.output_dir / NETWORK_FILE)
    GMM_MLP.write(context.output_dir)
    pipeline.write(context.output_dir)
    for pattern in (*MODEL_FILES, "ali.*.gz", "trans.[0-9]*", "num_jobs"):
        for path in source_dir.glob(pattern):
            shutil.copyfile(path, context.output_dir / path.name)
    log_probabilities = [-loss for loss in loss_curve]
    (context.output_dir / "network.json").write_text(
        json.dumps({"log_probabilities": log_probabilities})
    )
    parameter_count = sum(layer.size for layer in layers)
    log_info(f"  {parameter_count:,} parameters, cross-entropy {loss_curve[-1]:.2f}")

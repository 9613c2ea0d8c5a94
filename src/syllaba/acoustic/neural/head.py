"""The trainable head, from encoder features at 20 ms to pdf logits at 10 ms."""

import math
from collections.abc import Callable

import numpy as np

from syllaba.acoustic.neural.encoder import SUBSAMPLING
from syllaba.acoustic.neural.options import HeadOptions
from syllaba.acoustic.neural.runtime import functional, torch
from syllaba.kaldi.formats import Floats

HEAD_FILE = "head.safetensors"
EMBEDDING_DIM = 96
KERNEL_SIZE = 3
# Layer i has the dilation DILATIONS[i % 3].
DILATIONS = (1, 2, 4)
Weights = dict[str, torch.Tensor]


def initialize_head(feature_dim: int, log_priors: Floats, options: HeadOptions) -> Weights:
    width, generator, weights = options.width, np.random.default_rng(0), {}
    shapes = {
        "input": (width, feature_dim),
        **{f"convolution{index}": (width, KERNEL_SIZE * width) for index in range(options.layers)},
        "embedding": (SUBSAMPLING * EMBEDDING_DIM, width),
        "output": (len(log_priors), EMBEDDING_DIM),
    }
    for name, shape in shapes.items():
        weight = generator.uniform(-1, 1, shape) / math.sqrt(shape[1])
        weights[f"{name}.weight"] = torch.from_numpy(weight).float()
        weights[f"{name}.bias"] = torch.zeros(shape[0])
    return weights | {"output.bias": torch.from_numpy(log_priors)}


def apply_linear(weights: Weights, name: str, inputs: torch.Tensor) -> torch.Tensor:
    return functional.linear(inputs, weights[f"{name}.weight"], weights[f"{name}.bias"])


def compute_embeddings(
    weights: Weights,
    features: torch.Tensor,
    apply_dropout: Callable[[torch.Tensor], torch.Tensor] = lambda hidden: hidden,
) -> torch.Tensor:
    """Map standardised (chunks, rows, feature dim) to (chunks, 2 * rows, EMBEDDING_DIM)."""

    def normalize(hidden: torch.Tensor) -> torch.Tensor:
        return apply_dropout(functional.layer_norm(hidden, hidden.shape[-1:]))

    chunk_count, row_count, _ = features.shape
    hidden = functional.gelu(apply_linear(weights, "input", features))
    for index in range(sum(name.startswith("convolution") for name in weights) // 2):
        dilation = DILATIONS[index % len(DILATIONS)]
        padded = functional.pad(normalize(hidden), (0, 0, dilation, dilation))
        taps = [padded.narrow(1, tap * dilation, row_count) for tap in range(KERNEL_SIZE)]
        convolved = apply_linear(weights, f"convolution{index}", torch.cat(taps, 2))
        hidden = hidden + functional.gelu(convolved)
    return apply_linear(weights, "embedding", normalize(hidden)).view(
        chunk_count, -1, EMBEDDING_DIM
    )

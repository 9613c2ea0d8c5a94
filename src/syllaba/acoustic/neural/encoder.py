"""Inference with a frozen Whisper encoder, on input of its true length."""

import math
import warnings
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from syllaba.acoustic.neural.encoder_files import WEIGHTS_FILE, EncoderConfig, read_tensors
from syllaba.acoustic.neural.log_mel import HOP_SAMPLES, compute_log_mel
from syllaba.acoustic.neural.runtime import functional, torch

EncoderFeatures = NDArray[np.float16]
Linear = Callable[[torch.Tensor], torch.Tensor]
# The number of 10 ms frames in one encoder frame.
SUBSAMPLING = 2
FRAME_SAMPLES = SUBSAMPLING * HOP_SAMPLES
# AVX2 adds two products of an 8-bit input and a weight in 16 bits, so weights have 7 bits.
MAX_QUANTIZED_WEIGHT = 63


def count_encoder_frames(frame_count: int) -> int:
    return math.ceil(frame_count / SUBSAMPLING)


def _create_float_linear(weight: torch.Tensor, bias: torch.Tensor, scale_rows: bool) -> Linear:
    return partial(functional.linear, weight=weight, bias=bias)


def _create_int8_linear(weight: torch.Tensor, bias: torch.Tensor, scale_rows: bool) -> Linear:
    """With `scale_rows`, each input frame has its own scale, so that outliers spare the others."""
    scales = weight.abs().amax(1).clamp(min=1e-8).double() / MAX_QUANTIZED_WEIGHT
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        quantized = torch.quantize_per_channel(
            weight, scales, torch.zeros(len(scales), dtype=torch.long), 0, torch.qint8
        )
    packed = torch.ops.quantized.linear_prepack(quantized, None if scale_rows else bias)

    def apply_linear(inputs: torch.Tensor) -> torch.Tensor:
        if not scale_rows:
            return torch.ops.quantized.linear_dynamic(inputs, packed)
        row_scales = torch.maximum(inputs.amax(1, True), -inputs.amin(1, True)).clamp_(min=1e-3)
        outputs = torch.ops.quantized.linear_dynamic(inputs.div_(row_scales), packed)
        return torch.addcmul(bias, outputs, row_scales)

    return apply_linear


class _TransformerLayer:
    def __init__(self, weights: dict[str, torch.Tensor], head_count: int, quantize: bool) -> None:
        def get_parameters(module: str) -> tuple[torch.Tensor, torch.Tensor]:
            weight = weights[f"{module}.weight"]
            return weight, weights.get(f"{module}.bias", weight.new_zeros(len(weight)))

        create_linear = _create_int8_linear if quantize else _create_float_linear
        projections = zip(
            *(get_parameters(f"self_attn.{name}_proj") for name in "qkv"), strict=True
        )
        weight, bias = map(torch.cat, projections)
        self._head_count = head_count
        self._attention_norm = get_parameters("self_attn_layer_norm")
        self._attention_input = create_linear(weight, bias, False)
        self._attention_output = create_linear(*get_parameters("self_attn.out_proj"), False)
        self._feedforward_norm = get_parameters("final_layer_norm")
        self._feedforward_input = create_linear(*get_parameters("fc1"), False)
        self._feedforward_output = create_linear(*get_parameters("fc2"), True)

    def __call__(self, hidden: torch.Tensor) -> torch.Tensor:
        frame_count, width = hidden.shape
        normalized = functional.layer_norm(hidden, (width,), *self._attention_norm)
        projected = self._attention_input(normalized).view(1, frame_count, 3, self._head_count, -1)
        attended = functional.scaled_dot_product_attention(*projected.permute(2, 0, 3, 1, 4))
        hidden = hidden + self._attention_output(attended[0].transpose(0, 1).flatten(1))
        normalized = functional.layer_norm(hidden, (width,), *self._feedforward_norm)
        expanded = functional.gelu(self._feedforward_input(normalized))
        return hidden.add_(self._feedforward_output(expanded))


class WhisperEncoder:
    """On a CPU the linear layers use 8-bit arithmetic, unless `quantize` is false."""

    def __init__(self, directory: Path, device: str = "cpu", *, quantize: bool = True) -> None:
        self.config, self._device = EncoderConfig.read(directory), device
        stored = read_tensors(directory / WEIGHTS_FILE)

        def load_module(prefix: str) -> dict[str, torch.Tensor]:
            return {
                name.removeprefix(prefix): tensor.to(device, torch.float32)
                for name, tensor in stored.items()
                if name.startswith(prefix)
            }

        quantize = quantize and device == "cpu"
        self._convolutions = load_module("conv1."), load_module("conv2.")
        self._positions = load_module("embed_positions.")["weight"]
        self._layers = [
            _TransformerLayer(load_module(f"layers.{index}."), self.config.head_count, quantize)
            for index in range(max(self.config.output_layers))
        ]

    def compute_hidden_states(self, samples: NDArray[np.float32]) -> list[torch.Tensor]:
        """Return the output of each of `config.output_layers`, for at most 30 s at 16 kHz."""
        with torch.inference_mode():
            signal = torch.tensor(samples, device=self._device)
            hidden = compute_log_mel(signal, self.config.mel_bin_count)
            for stride, weights in zip((1, SUBSAMPLING), self._convolutions, strict=True):
                hidden = functional.gelu(
                    functional.conv1d(hidden, **weights, stride=stride, padding=1)
                )
            hidden = hidden.T.contiguous() + self._positions[: hidden.shape[1]]
            outputs = []
            for layer_number, layer in enumerate(self._layers, 1):
                hidden = layer(hidden)
                if layer_number in self.config.output_layers:
                    outputs.append(hidden)
            return outputs

    def compute_features(self, samples: NDArray[np.float32], frame_count: int) -> EncoderFeatures:
        """Return the layer-normalised outputs side by side, for 16 kHz `samples` of any length.

        Row i covers frames 2i and 2i + 1 of the `frame_count` MFCC frames.
        """
        row_count, width = count_encoder_frames(frame_count), self.config.width
        features = np.empty((row_count, self.config.feature_dim), np.float16)
        context = self.config.window_context_frames
        window_count = math.ceil(row_count / self.config.max_window_frames)
        for start, end in pairwise(np.linspace(0, row_count, window_count + 1, dtype=int)):
            offset = max(0, start - context)
            window = samples[offset * FRAME_SAMPLES : (end + context) * FRAME_SAMPLES]
            missing = max(0, (end - offset) * FRAME_SAMPLES - len(window))
            padded = np.pad(window, (0, missing + self.config.padding_frames * FRAME_SAMPLES))
            # Whisper centres its windows, and Kaldi does not, which makes a lag of one row.
            rows = slice(start - offset + 1, end - offset + 1)
            states = torch.stack([state[rows] for state in self.compute_hidden_states(padded)], 1)
            normalized = functional.layer_norm(states, (width,)).flatten(1)
            features[start:end] = normalized.half().cpu().numpy()
        return features

"""An MLP that scores a GMM-HMM's pdfs from the same frames. Inference needs only NumPy."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from syllaba.kaldi.formats import Floats, Ints

NETWORK_FILE = "network.npz"


def splice_frames(frames: Floats, rows: Ints, context: Ints) -> Floats:
    """Concatenate the frames at the offsets `context` from each of `rows`."""
    return frames.take(rows[:, None] + context, axis=0, mode="clip").reshape(len(rows), -1)


@dataclass(frozen=True)
class Network:
    # The frames of one input, as offsets from the scored frame.
    context: Ints
    # Each layer's weights, with its biases in the last row. A ReLU follows all but the last.
    layers: list[Floats]
    log_priors: Floats

    @classmethod
    def read(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            layers = [arrays[name] for name in arrays if name.startswith("arr_")]
            return cls(arrays["context"], layers, arrays["log_priors"])

    def write(self, path: Path) -> None:
        np.savez(path, *self.layers, context=self.context, log_priors=self.log_priors)

    def log_likelihoods(self, frames: Floats) -> Floats:
        """Return (frames, pdfs), correct up to a constant in each row."""
        outputs = splice_frames(frames, np.arange(len(frames), dtype=np.int32), self.context)
        for layer in self.layers:
            outputs = outputs @ layer[:-1]
            outputs += layer[-1]
            if layer is not self.layers[-1]:
                np.maximum(outputs, 0, out=outputs)
        outputs -= outputs.max(axis=1, keepdims=True)
        outputs -= self.log_priors
        return outputs

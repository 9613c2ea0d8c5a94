"""A model's Gaussians as one matrix, so that one matrix product scores many frames."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from syllaba.kaldi.formats import Floats, Ints

# Small enough that the scores of all Gaussians fit in the CPU cache.
FRAMES_PER_BLOCK = 128
# Below this, exp() is subnormal in single precision, which is slow.
MIN_EXPONENT = -60


def expand_features(frames: Floats) -> Floats:
    """Return rows [1, x, x**2], in which a diagonal Gaussian's log-likelihood is linear."""
    return np.concatenate([np.ones((len(frames), 1), np.float32), frames, frames * frames], axis=1)


class Posteriors(NamedTuple):
    """The Gaussian posteriors (Gaussians x frames) of the frames aligned to one pdf."""

    gaussians: slice
    frames: slice
    probabilities: Floats
    log_likelihood: float


class Gaussians:
    def __init__(self, gmms: Any) -> None:
        pdfs = [gmms.GetPdf(pdf_id) for pdf_id in range(gmms.NumPdfs())]
        self.sizes = np.array([pdf.NumGauss() for pdf in pdfs])
        self.starts: list[int] = [0, *np.cumsum(self.sizes).tolist()]
        self.dimension: int = gmms.Dim()
        self.scaled_means = np.concatenate([pdf.means_invvars().numpy() for pdf in pdfs])
        self.precisions = np.concatenate([pdf.inv_vars().numpy() for pdf in pdfs])
        gconsts = np.concatenate([pdf.gconsts().numpy() for pdf in pdfs])
        self.parameters = np.column_stack([gconsts, self.scaled_means, -0.5 * self.precisions])

    def compute_posteriors(self, sorted_frames: Floats, sorted_pdfs: Ints) -> Iterator[Posteriors]:
        """Yield the posteriors of each pdf. `sorted_frames` are expanded, and sorted by pdf."""
        bounds = np.searchsorted(sorted_pdfs, np.arange(len(self.starts))).tolist()
        for pdf in np.flatnonzero(np.diff(bounds)).tolist():
            gaussians = slice(self.starts[pdf], self.starts[pdf + 1])
            frames = slice(bounds[pdf], bounds[pdf + 1])
            scores = self.parameters[gaussians] @ sorted_frames[frames].T
            max_scores = scores.max(axis=0)
            scores -= max_scores
            np.exp(np.maximum(scores, MIN_EXPONENT, out=scores), out=scores)
            exp_sums = scores.sum(axis=0)
            scores /= exp_sums
            yield Posteriors(
                gaussians, frames, scores, float((max_scores + np.log(exp_sums)).sum())
            )

    @cached_property
    def _layers(self) -> tuple[Floats, list[slice], Ints]:
        """The parameter rows in layers: layer k holds Gaussian k of each pdf, largest pdfs first.

        The sum over each pdf's Gaussians then takes one vectorised addition per layer.
        """
        order = np.argsort(-self.sizes, kind="stable")
        counts = [int((self.sizes > layer).sum()) for layer in range(self.sizes.max())]
        first_rows = np.array(self.starts)[order]
        rows = np.concatenate([first_rows[:count] + layer for layer, count in enumerate(counts)])
        ends = np.cumsum(counts).tolist()
        layers = [slice(end - count, end) for end, count in zip(ends, counts, strict=True)]
        return self.parameters[rows], layers, np.argsort(order).astype(np.int32)

    def compute_log_likelihoods(self, frames: Floats) -> Floats:
        """Return a matrix of log-likelihoods, frames x pdfs."""
        weights, layers, pdf_positions = self._layers
        result = np.empty((len(frames), len(pdf_positions)), np.float32)
        for start in range(0, len(frames), FRAMES_PER_BLOCK):
            block = slice(start, start + FRAMES_PER_BLOCK)
            scores = weights @ expand_features(frames[block]).T
            layer_scores = [scores[layer] for layer in layers]
            max_scores = layer_scores[0].copy()
            for layer_score in layer_scores[1:]:
                np.maximum(
                    max_scores[: len(layer_score)], layer_score, out=max_scores[: len(layer_score)]
                )
            exp_sums = np.zeros_like(max_scores)
            for layer_score in layer_scores:
                layer_score -= max_scores[: len(layer_score)]
                np.maximum(layer_score, MIN_EXPONENT, out=layer_score)
                exp_sums[: len(layer_score)] += np.exp(layer_score, out=layer_score)
            result[block] = (max_scores + np.log(exp_sums))[pdf_positions].T
        return result

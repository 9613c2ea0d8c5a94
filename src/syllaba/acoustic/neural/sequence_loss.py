"""A lattice-free MMI loss, whose denominator graph is a bigram over pdfs.

The numerator is the same graph, restricted at each frame to the pdfs that the alignment has nearby.
"""

import numpy as np
from scipy import sparse

from syllaba.acoustic.neural.runtime import torch
from syllaba.kaldi.formats import Floats, Ints

# The numerator may move a pdf by this many frames.
TOLERANCE_FRAMES = 3
# The probability of a jump to any pdf, which lets a path cross from one utterance to the next.
LEAK_PROBABILITY = 1e-5
# Keeps the scaled probabilities within the range of float32.
MIN_LOG_LIKELIHOOD = -25.0


class SequenceLoss:
    def __init__(self, bigram_counts: sparse.csr_array, log_priors: Floats) -> None:
        totals = np.maximum(bigram_counts.sum(axis=1), 1)
        self._transitions = (
            (sparse.diags_array(1 / totals) @ bigram_counts).astype(np.float32).tocsr()
        )
        self._transposed = self._transitions.T.tocsr()
        self._priors = np.exp(log_priors)[:, None]
        self._leak = LEAK_PROBABILITY * self._priors

    def _run_forward_backward(self, likelihoods: Floats) -> tuple[Floats, float]:
        """Return the posteriors and the total log probability, for (frames, pdfs, chunks)."""
        posteriors, totals = np.empty_like(likelihoods), np.empty_like(likelihoods[:, 0])
        predicted = self._priors
        for frame, alpha in enumerate(posteriors):
            np.multiply(predicted, likelihoods[frame], out=alpha)
            totals[frame] = np.ones(len(alpha), np.float32) @ alpha
            alpha /= totals[frame]
            predicted = self._transposed @ alpha
            predicted += self._leak
        beta = np.ones_like(likelihoods[0])
        for frame in reversed(range(len(likelihoods))):
            posteriors[frame] *= beta
            weighted = beta * likelihoods[frame]
            weighted /= totals[frame]
            beta = self._transitions @ weighted
            beta += self._leak.T @ weighted
        return posteriors, float(np.log(totals).sum())

    def compute_loss(self, log_likelihoods: torch.Tensor, pdfs: Ints) -> torch.Tensor:
        """Return the loss per frame, for (chunks, frames, pdfs) and their alignments."""
        scores = log_likelihoods.detach()
        scores = (scores - scores.amax(2, True)).clamp_(min=MIN_LOG_LIKELIHOOD).exp_()
        likelihoods = scores.permute(1, 2, 0).contiguous().cpu().numpy()
        chunk_count, frame_count = pdfs.shape
        frames = np.arange(frame_count)[:, None]
        nearby = np.clip(
            frames + np.arange(-TOLERANCE_FRAMES, TOLERANCE_FRAMES + 1), 0, frame_count - 1
        )
        allowed = frames, pdfs[:, nearby], np.arange(chunk_count)[:, None, None]
        masked = np.zeros_like(likelihoods)
        masked[allowed] = likelihoods[allowed]
        gradient, denominator = self._run_forward_backward(likelihoods)
        posteriors, numerator = self._run_forward_backward(masked)
        gradient -= posteriors
        # A term that has this gradient; the loss takes its value from the two totals.
        surrogate = (
            torch.from_numpy(gradient).permute(2, 0, 1).to(scores.device) * log_likelihoods
        ).sum()
        return (surrogate - surrogate.detach() + denominator - numerator) / pdfs.size

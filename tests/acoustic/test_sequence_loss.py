from itertools import pairwise, product

import numpy as np
from scipy import sparse

from syllaba.acoustic.neural.runtime import torch
from syllaba.acoustic.neural.sequence_loss import LEAK_PROBABILITY, TOLERANCE_FRAMES, SequenceLoss


def test_loss_and_gradient_equal_the_sum_over_all_paths():
    generator, priors = np.random.default_rng(0), np.array([0.5, 0.3, 0.2], np.float32)
    counts = np.array([[5.0, 2, 0], [0, 3, 1], [2, 1, 4]])
    transitions = counts / counts.sum(axis=1, keepdims=True) + LEAK_PROBABILITY * priors
    alignments = np.array([[0, 0, 0, 0, 1, 2], [2, 2, 2, 2, 2, 0]], np.int32)
    scores = torch.tensor(generator.normal(size=(2, 6, 3)), dtype=torch.float32, requires_grad=True)

    paths, expected = list(product(range(3), repeat=6)), 0
    graph_scores = [
        np.log(priors[path[0]]) + sum(np.log(transitions[arc]) for arc in pairwise(path))
        for path in paths
    ]
    for chunk_scores, alignment in zip(scores, alignments, strict=True):
        totals = chunk_scores[range(6), torch.tensor(paths)].sum(1) + torch.tensor(graph_scores)
        nearby = [alignment[abs(np.arange(6) - frame) <= TOLERANCE_FRAMES] for frame in range(6)]
        is_allowed = [all(pdf in nearby[i] for i, pdf in enumerate(path)) for path in paths]
        expected += (totals.logsumexp(0) - totals[is_allowed].logsumexp(0)) / alignments.size

    actual = SequenceLoss(sparse.csr_array(counts), np.log(priors)).compute_loss(scores, alignments)
    assert abs(actual.item() - expected.item()) < 1e-5
    gradients = [torch.autograd.grad(loss, scores)[0] for loss in (actual, expected)]
    assert torch.allclose(*gradients, atol=1e-5)

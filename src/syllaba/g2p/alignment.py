"""Grapheme-to-phone alignment by expectation maximisation (EM)."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from syllaba.languages.base import Phones

Floats = NDArray[np.float64]
EM_ITERATIONS = 8
# Phones per grapheme. The limit is raised for a word that cannot be aligned otherwise.
DEFAULT_MAX_CHUNK_SIZE = 3
PROBABILITY_FLOOR = 1e-4


def _compute_forward(weights: Floats, combine: Callable[[Floats, Floats], Floats]) -> Floats:
    """Return the forward weights, indexed by [word, graphemes consumed, phones emitted].

    `weights` is indexed by [word, grapheme, first phone, number of phones].
    """
    word_count, grapheme_count, position_count, size_count = weights.shape
    forward = np.zeros((word_count, grapheme_count + 1, position_count))
    forward[:, 0, 0] = 1
    for grapheme in range(grapheme_count):
        for size in range(size_count):
            valid = slice(position_count - size)
            step = forward[:, grapheme, valid] * weights[:, grapheme, valid, size]
            forward[:, grapheme + 1, size:] = combine(forward[:, grapheme + 1, size:], step)
    return forward


def _compute_posteriors(weights: Floats) -> Floats:
    _, grapheme_count, position_count, size_count = weights.shape
    forward = _compute_forward(weights, np.add)
    backward, posteriors = np.zeros_like(forward), np.zeros_like(weights)
    backward[:, -1, -1] = 1
    for grapheme in reversed(range(grapheme_count)):
        for size in range(size_count):
            valid = slice(position_count - size)
            arc_backward = weights[:, grapheme, valid, size] * backward[:, grapheme + 1, size:]
            backward[:, grapheme, valid] += arc_backward
            posteriors[:, grapheme, valid, size] = forward[:, grapheme, valid] * arc_backward
    return posteriors / forward[:, -1, -1, None, None, None]


def _find_best_chunk_sizes(weights: Floats) -> NDArray[np.int64]:
    word_count, grapheme_count, position_count, size_count = weights.shape
    forward = _compute_forward(weights, np.maximum)
    rows, choices = np.arange(word_count)[:, None], np.arange(size_count)
    best_sizes = np.zeros((word_count, grapheme_count), np.int64)
    position = np.full(word_count, position_count - 1)
    for grapheme in reversed(range(grapheme_count)):
        starts = position[:, None] - choices
        scores = forward[rows, grapheme, starts] * weights[rows, grapheme, starts, choices]
        best_sizes[:, grapheme] = np.where(starts >= 0, scores, -1).argmax(axis=1)
        position -= best_sizes[:, grapheme]
    return best_sizes


def align_graphemes(entries: Sequence[tuple[str, Phones]]) -> list[list[Phones]]:
    """Split each entry's phones into one chunk for each grapheme. A chunk may be empty."""
    # Entries of one shape are computed together.
    shapes: dict[tuple[int, int], list[int]] = defaultdict(list)
    for index, (word, phones) in enumerate(entries):
        shapes[len(word), len(phones)].append(index)
    chunk_ids: dict[Phones, int] = defaultdict(lambda: len(chunk_ids))
    tables = []
    for (grapheme_count, phone_count), entry_indices in shapes.items():
        max_size = max(DEFAULT_MAX_CHUNK_SIZE, phone_count // grapheme_count + 1)
        sizes = range(min(phone_count, max_size) + 1)
        spans = [slice(start, start + size) for start in range(phone_count + 1) for size in sizes]
        chunks = np.array(
            [[chunk_ids[entries[i][1][span]] for span in spans] for i in entry_indices]
        )
        codes = np.array([list(map(ord, entries[index][0])) for index in entry_indices])
        keys = (codes[:, :, None] << 32) + chunks[:, None, :]
        unique_keys, inverse = np.unique(keys, return_inverse=True)
        tables.append(
            (unique_keys, inverse.astype(np.int32).reshape(*codes.shape, phone_count + 1, -1))
        )
    pairs = np.unique(np.concatenate([unique_keys for unique_keys, _ in tables]))
    groups = [(np.searchsorted(pairs, unique_keys), table) for unique_keys, table in tables]
    grapheme_indices = np.unique(pairs >> 32, return_inverse=True)[1]
    # The initial distribution favours one phone per grapheme.
    chunk_sizes = np.array([len(chunk) for chunk in chunk_ids])[pairs & 0xFFFFFFFF]
    probabilities = 0.3 ** np.abs(chunk_sizes - 1.0)
    for _ in range(EM_ITERATIONS):
        counts = np.zeros(len(pairs))
        for ids, table in groups:
            posteriors = _compute_posteriors(probabilities[ids][table])
            counts[ids] += np.bincount(table.ravel(), posteriors.ravel(), len(ids))
        probabilities = np.maximum(
            counts / np.bincount(grapheme_indices, counts)[grapheme_indices], PROBABILITY_FLOOR
        )
    aligned: list[list[Phones]] = [[] for _ in entries]
    for entry_indices, (ids, table) in zip(shapes.values(), groups, strict=True):
        all_ends = _find_best_chunk_sizes(probabilities[ids][table]).cumsum(axis=1).tolist()
        for index, ends in zip(entry_indices, all_ends, strict=True):
            phones = entries[index][1]
            aligned[index] = [phones[a:b] for a, b in zip([0, *ends], ends, strict=False)]
    return aligned

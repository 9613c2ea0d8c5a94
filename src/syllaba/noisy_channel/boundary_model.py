"""Boundary model: source changes between adjacent links, which phrases miss at their edges.

It conditions on one character each side, after Unicode decomposition: in Hangul, coda and onset.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from syllaba.lm.trie import Floats, Ints, compute_keys
from syllaba.noisy_channel.alignment import Link
from syllaba.noisy_channel.phrases import LAST_LINK, LINE_BREAK, SPECIAL_LINKS, assign_ids
from syllaba.text.word_boundary import WORD_START

# Rarer edges share class 0, whose boundaries have zero cost.
MAX_EDGE_CLASSES = 1000
# The additive smoothing count of a boundary.
UNSEEN_COUNT = 0.1


def _get_edge_characters(link_ids: str, is_head: bool) -> str:
    characters = unicodedata.normalize("NFD", link_ids)
    return characters[: 1 + characters.startswith(WORD_START)] if is_head else characters[-1:]


def _assign_edge_classes(link_ids: Ints, links: Sequence[Link], is_head: bool) -> tuple[Ints, Ints]:
    """Return the class of each link's edge, and the id of each class's target character."""
    edges = [
        (_get_edge_characters(source, is_head), _get_edge_characters(target, is_head))
        for source, target in links
    ]
    edges[: len(SPECIAL_LINKS)] = [("", "unseen")] * len(SPECIAL_LINKS)
    edges[LINE_BREAK] = edges[LAST_LINK] = ("", "pause")
    distinct, edge_ids = assign_ids(edges)
    common = np.argsort(-np.bincount(edge_ids[link_ids], minlength=len(distinct)), kind="stable")
    common = common[common != edge_ids[0]][:MAX_EDGE_CLASSES]
    classes = np.zeros(len(distinct), np.int32)
    classes[common] = np.arange(1, len(common) + 1)
    return classes[edge_ids], assign_ids(["rare", *(distinct[edge][1] for edge in common)])[1]


@dataclass(frozen=True)
class BoundaryModel:
    # For each link, the class of its first characters and of its last.
    heads: Ints
    tails: Ints
    # Indexed by tail and head: -log p(source characters | target characters).
    costs: Floats

    @classmethod
    def estimate(cls, link_ids: Ints, links: Sequence[Link]) -> "BoundaryModel":
        heads, head_targets = _assign_edge_classes(link_ids, links, is_head=True)
        tails, tail_targets = _assign_edge_classes(link_ids, links, is_head=False)
        shape = len(tail_targets), len(head_targets)
        boundary_keys = compute_keys(tails[link_ids], heads[np.roll(link_ids, -1)], shape[1])
        counts = (
            np.bincount(boundary_keys, minlength=shape[0] * shape[1]).reshape(shape) + UNSEEN_COUNT
        )
        target_keys = np.add.outer(tail_targets * shape[1], head_targets)
        costs = np.log(np.bincount(target_keys.ravel(), counts.ravel())[target_keys] / counts)
        costs[0] = costs[:, 0] = 0
        return cls(heads, tails, costs.astype(np.float32))

"""An n-gram trie as arrays, in which each n-gram has the indices of its prefix and suffix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
ABSENT = -1


@dataclass(frozen=True)
class Level:
    """The n-grams of one order, sorted by prefix and then by last word.

    `prefix` and `suffix` index the level below: the n-gram without its last or its first word.
    Below the unigrams lies the empty n-gram, whose index is 0.
    """

    prefix: Ints
    word: Ints
    suffix: Ints

    def __len__(self) -> int:
        return len(self.word)


# Levels by order, unigrams first. The index of a unigram is its word id.
Trie = list[Level]


def build_unigram_level(size: int) -> Level:
    empty = np.zeros(size, np.int32)
    return Level(empty, np.arange(size, dtype=np.int32), empty)


def compute_keys(prefix: Ints, word: Ints, vocabulary_size: int) -> Ints:
    keys = prefix.astype(np.int64)
    keys *= vocabulary_size
    keys += word
    return keys


def group_keys(keys: Ints) -> tuple[Ints, Ints]:
    """Return an index of each distinct key, in key order, and each key's rank among those.

    Overwrites `keys`.
    """
    index_bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + index_bits < 64:
        # Sorting keys with the index in their low bits is several times faster than argsort.
        keys <<= index_bits
        keys |= np.arange(len(keys), dtype=np.int32)
        keys.sort()
        indices = keys & ((1 << index_bits) - 1)
        keys >>= index_bits
    else:
        indices = keys.argsort()
        keys = keys[indices]
    is_first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    ranks = np.empty(len(keys), np.int32)
    ranks[indices] = np.cumsum(is_first, dtype=np.int32)
    ranks -= 1
    return indices[is_first], ranks


def find_extensions(trie: Trie, order: int, prefix: Ints, word: Ints) -> Ints:
    """Find n-grams by the index of their prefix, which may be ABSENT, and their last word."""
    level, size = trie[order - 1], len(trie[0])
    if not len(level):
        return np.full(len(word), ABSENT, np.int32)
    level_keys, query_keys = (
        compute_keys(level.prefix, level.word, size),
        compute_keys(prefix, word, size),
    )
    # Searching for sorted keys is cache-friendly.
    distinct, ranks = group_keys(np.maximum(query_keys, 0))
    ngram_indices = np.searchsorted(level_keys, query_keys[distinct].clip(0)).clip(
        max=len(level_keys) - 1
    )[ranks]
    return np.where(level_keys[ngram_indices] == query_keys, ngram_indices, ABSENT).astype(np.int32)


def find_ngrams(trie: Trie, rows: Ints) -> Ints:
    """Return the indices of n-grams of one order, given as rows of word ids."""
    ngram_indices = rows[:, 0]
    for order in range(2, rows.shape[1] + 1):
        ngram_indices = find_extensions(trie, order, ngram_indices, rows[:, order - 1])
    return ngram_indices


def get_ngram_rows(trie: Trie, order: int, selection: Ints | slice) -> Ints:
    """Return the selected n-grams of one order as rows of word ids."""
    columns = []
    for level in reversed(trie[:order]):
        columns.append(level.word[selection])
        selection = level.prefix[selection]
    return np.stack(columns[::-1], axis=1)


def add_prefixes_and_suffixes(trie: Trie, masks: Sequence[Mask]) -> list[Mask]:
    """Extend `masks` to the prefix and suffix of each selected n-gram, as decoders require."""
    keep_masks = [mask.copy() for mask in masks]
    for index in range(len(trie) - 1, 0, -1):
        keep_masks[index - 1][trie[index].prefix[keep_masks[index]]] = True
        keep_masks[index - 1][trie[index].suffix[keep_masks[index]]] = True
    return keep_masks


def build_subtrie(trie: Trie, keep_masks: Sequence[Mask]) -> Trie:
    """`keep_masks` must include the prefix and suffix of each selected n-gram."""
    new_indices = [np.cumsum(mask, dtype=np.int32) - 1 for mask in keep_masks[:-1]]
    levels = [build_unigram_level(int(keep_masks[0].sum()))]
    for level, mask, lower_indices in zip(trie[1:], keep_masks[1:], new_indices, strict=True):
        selection = np.flatnonzero(mask)
        prefix, suffix = (
            lower_indices[level.prefix[selection]],
            lower_indices[level.suffix[selection]],
        )
        levels.append(Level(prefix, new_indices[0][level.word[selection]], suffix))
    return levels

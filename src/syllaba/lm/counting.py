"""N-gram counting, for every order and smoothing method."""

from dataclasses import dataclass

import numpy as np

from syllaba.lm.trie import Ints, Level, Mask, Trie, build_unigram_level, compute_keys, group_keys
from syllaba.lm.vocabulary import START_ID


@dataclass(frozen=True)
class TokenChunk:
    """Word ids to count. N-grams of up to `max_lengths[i]` words end at index i.

    Where `is_counted` is false, they serve only as contexts.
    """

    token_ids: Ints
    max_lengths: Ints
    is_counted: Mask


@dataclass(frozen=True)
class NgramCounts:
    trie: Trie
    occurrences: list[Ints]


def make_token_chunk(token_ids: Ints, order: int) -> TokenChunk:
    is_counted = token_ids != START_ID
    max_lengths = np.ones(len(token_ids), np.int8)
    for _ in range(order - 1):
        max_lengths[1:] = max_lengths[:-1] * is_counted[1:] + 1
    return TokenChunk(token_ids, max_lengths, is_counted)


def count_ngrams(chunk: TokenChunk, order: int, vocabulary_size: int) -> NgramCounts:
    token_ids, is_counted = chunk.token_ids, chunk.is_counted
    counts = NgramCounts(
        [build_unigram_level(vocabulary_size)], [_count_ids(token_ids[is_counted], vocabulary_size)]
    )
    ngram_indices = token_ids
    for length in range(2, order + 1):
        has_length = chunk.max_lengths >= length
        prefix, word, suffix = (
            ngram_indices[:-1][has_length[1:]],
            token_ids[has_length],
            ngram_indices[has_length],
        )
        indices, ranks = group_keys(compute_keys(prefix, word, vocabulary_size))
        counts.trie.append(Level(prefix[indices], word[indices], suffix[indices]))
        counts.occurrences.append(_count_ids(ranks[is_counted[has_length]], len(indices)))
        if length < order:
            ngram_indices = np.zeros_like(token_ids)
            ngram_indices[has_length] = ranks
    return counts


def compute_continuation_counts(counts: NgramCounts) -> list[Ints]:
    """Kneser-Ney counts: below the top order, the number of distinct predecessors of an n-gram."""
    adjusted = []
    for level_counts, higher_level, higher_counts in zip(
        counts.occurrences, counts.trie[1:], counts.occurrences[1:], strict=False
    ):
        predecessor_counts = _count_ids(higher_level.suffix[higher_counts > 0], len(level_counts))
        # An n-gram that starts with <s> has no predecessor, so it keeps its raw count.
        adjusted.append(np.where(predecessor_counts > 0, predecessor_counts, level_counts))
    return [*adjusted, counts.occurrences[-1]]


def _count_ids(ids: Ints, size: int) -> Ints:
    return np.bincount(ids, minlength=size).astype(np.int32)

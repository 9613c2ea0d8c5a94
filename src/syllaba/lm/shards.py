"""Sharded training on disk, for a text whose counts do not fit in memory.

An n-gram belongs to the shard of its penultimate word. That shard also holds its suffix, the
longer n-grams that end in it and all others with its context: all that smoothing needs, apart from
the unigrams and a few totals. Only an n-gram's backoff weight comes from another shard.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from syllaba.core.errors import SyllabaError
from syllaba.lm.counting import NgramCounts, TokenChunk, count_ngrams, make_token_chunk
from syllaba.lm.model import ROWS_PER_BATCH, Entries, Model
from syllaba.lm.options import TrainOptions
from syllaba.lm.smoothing import (
    COUNT_OF_COUNTS_SIZE,
    SMOOTHING_METHODS,
    compute_count_of_counts,
    estimate_model,
)
from syllaba.lm.text import Corpus
from syllaba.lm.trie import Ints, Level, Mask, Trie, find_ngrams, get_ngram_rows
from syllaba.lm.vocabulary import END_ID, START_ID
from syllaba.parallel.workers import track_progress

# Peak memory, measured on text in which hardly any n-gram repeats.
BASE_BYTES = 130 << 20
BYTES_PER_WORD = 400
BYTES_PER_TOKEN = 44
BYTES_PER_NGRAM = 32


def get_available_bytes(corpus: Corpus, options: TrainOptions) -> int:
    return (options.memory << 20) - BASE_BYTES - BYTES_PER_WORD * len(corpus.words)


def fits_in_memory(corpus: Corpus, options: TrainOptions) -> bool:
    per_token = BYTES_PER_TOKEN + BYTES_PER_NGRAM * (options.order - 1)
    return bool(corpus.frequencies.sum() * per_token <= get_available_bytes(corpus, options))


def _assign_shards(corpus: Corpus, options: TrainOptions) -> Ints:
    order, available_bytes = options.order, get_available_bytes(corpus, options)
    # A counted token is stored with its context, and with the n-grams inside that context.
    per_token = BYTES_PER_TOKEN * (order + 1) // 2 + BYTES_PER_NGRAM * order * (order - 1) // 2
    loads = corpus.frequencies * per_token
    # Nothing follows </s>, and only bigrams have <s> as their penultimate word.
    loads[END_ID], loads[START_ID] = 0, corpus.frequencies[START_ID] * BYTES_PER_TOKEN * 3 // 2
    if loads.max() > available_bytes:
        required_megabytes = options.memory + int(loads.max() - available_bytes) // (1 << 20) + 1
        raise SyllabaError(
            f"this text needs --memory {required_megabytes} or more at order {order}"
        )
    word_shards, shard, shard_bytes = [], 0, 0
    for load in loads.tolist():
        if shard_bytes + load > available_bytes:
            shard, shard_bytes = shard + 1, 0
        shard_bytes += load
        word_shards.append(shard)
    return np.array(word_shards, np.min_scalar_type(shard))


def _extract_chunk(chunk: TokenChunk, ends: Ints, order: int) -> TokenChunk:
    """Extract the n-grams that end at the indices `ends`."""
    lengths = chunk.max_lengths[ends]
    starts = np.maximum(ends - lengths + 1, np.concatenate([[0], ends[:-1] + 1]))
    new_ends = np.cumsum(ends - starts + 1) - 1
    indices = np.repeat(ends - new_ends, ends - starts + 1)
    indices += np.arange(len(indices))
    max_lengths, is_counted = np.zeros(len(indices), np.int8), np.zeros(len(indices), bool)
    max_lengths[new_ends], is_counted[new_ends] = lengths, True
    for _ in range(order - 1):
        np.maximum(max_lengths[:-1], max_lengths[1:] - 1, out=max_lengths[:-1])
    return TokenChunk(chunk.token_ids[indices], max_lengths, is_counted)


class ShardedModel:
    """A model trained in a private directory, from which its n-grams can be read once."""

    def __init__(self, corpus: Corpus, options: TrainOptions, directory: Path) -> None:
        self.words = corpus.words
        self.sizes = [len(self.words)] + [0] * (options.order - 1)
        self._options, self._directory = options, directory
        self._word_shards = _assign_shards(corpus, options)
        self._shards = range(int(self._word_shards[-1]) + 1)
        self._unigram_counts = np.zeros(len(self.words), np.int64)
        self._counts_of_counts = [np.zeros(COUNT_OF_COUNTS_SIZE, np.int64) for _ in self.sizes[1:]]
        self._unigram_backoffs = np.ones(len(self.words), np.float32)
        for block in corpus.read_blocks():
            self._distribute_chunk(make_token_chunk(block, options.order))
        for shard in track_progress(self._shards, "counting"):
            self._count_shard(shard)
        for shard in track_progress(self._shards, "smoothing"):
            self._smooth_shard(shard)

    def _append_arrays(self, name: str, *columns: NDArray[Any]) -> None:
        with (self._directory / name).open("ab") as stream:
            for column in columns:
                np.save(stream, column)

    def _pop_arrays(self, name: str) -> list[NDArray[Any]]:
        path, arrays = self._directory / name, []
        with path.open("rb", buffering=0) as stream:
            while stream.tell() < path.stat().st_size:
                arrays.append(np.load(stream))
        path.unlink()
        return arrays

    def _pop_columns(self, name: str, width: int) -> list[NDArray[Any]]:
        """Join the columns of all the `_append_arrays` calls with this name."""
        arrays = self._pop_arrays(name)
        return [np.concatenate(arrays[column::width]) for column in range(width)]

    def _append_trie(self, name: str, trie: Trie) -> None:
        for level in trie:
            self._append_arrays(name, level.prefix, level.word, level.suffix)

    def _pop_trie(self, name: str) -> Trie:
        arrays = self._pop_arrays(name)
        return list(map(Level, arrays[0::3], arrays[1::3], arrays[2::3]))

    def _distribute_chunk(self, chunk: TokenChunk) -> None:
        target_shards = np.roll(self._word_shards[chunk.token_ids], 1)
        for shard in self._shards:
            ends = np.flatnonzero((target_shards == shard) & chunk.is_counted)
            shard_chunk = _extract_chunk(chunk, ends, self._options.order)
            self._append_arrays(
                f"text.{shard}",
                shard_chunk.token_ids,
                shard_chunk.max_lengths,
                shard_chunk.is_counted,
            )

    def _count_shard(self, shard: int) -> None:
        chunk = TokenChunk(*self._pop_columns(f"text.{shard}", 3))
        counts = count_ngrams(chunk, self._options.order, len(self.words))
        del chunk
        adjusted_counts = SMOOTHING_METHODS[self._options.smoothing].get_adjusted_counts(counts)
        self._unigram_counts += adjusted_counts[0]
        for count_of_counts, level_counts in zip(
            self._counts_of_counts, adjusted_counts[1:], strict=True
        ):
            count_of_counts += compute_count_of_counts(level_counts)
        self._append_trie(f"trie.{shard}", counts.trie)
        self._append_arrays(f"counts.{shard}", *counts.occurrences)

    def _smooth_shard(self, shard: int) -> None:
        counts = NgramCounts(
            self._pop_trie(f"trie.{shard}"), [*self._pop_arrays(f"counts.{shard}")]
        )
        adjusted_counts = SMOOTHING_METHODS[self._options.smoothing].get_adjusted_counts(counts)
        adjusted_counts[0] = self._unigram_counts
        model, is_in_shard = estimate_model(
            self.words, counts, adjusted_counts, self._counts_of_counts, self._options
        )
        del counts, adjusted_counts
        self._unigrams = model.probabilities[0]
        if model.backoffs:
            self._unigram_backoffs *= model.backoffs[0]
        for order in range(2, model.order + 1):
            self._store_level(shard, order, model, is_in_shard[order - 1])

    def _store_level(self, shard: int, order: int, model: Model, is_in_shard: Mask) -> None:
        self.sizes[order - 1] += int(is_in_shard.sum())
        self._append_trie(f"trie.{order}.{shard}", model.trie[:order])
        self._append_arrays(
            f"probabilities.{order}.{shard}", model.probabilities[order - 1], is_in_shard
        )
        if order < model.order:
            contexts = np.flatnonzero(model.backoffs[order - 1] != 1)
            rows, backoffs = (
                get_ngram_rows(model.trie, order, contexts),
                model.backoffs[order - 1][contexts],
            )
            target_shards = self._word_shards[rows[:, -2]]
            for target_shard in self._shards:
                selection = np.flatnonzero(target_shards == target_shard)
                self._append_arrays(
                    f"backoffs.{order}.{target_shard}", rows[selection], backoffs[selection]
                )

    def iterate_entries(self, order: int) -> Iterator[Entries]:
        if order == 1:
            rows = np.arange(len(self.words), dtype=np.int32)[:, None]
            yield Entries(rows, self._unigrams, self._unigram_backoffs)
            return
        for shard in self._shards:
            yield from self._iterate_shard_entries(order, shard)

    def _iterate_shard_entries(self, order: int, shard: int) -> Iterator[Entries]:
        trie = self._pop_trie(f"trie.{order}.{shard}")
        probabilities, is_in_shard = self._pop_arrays(f"probabilities.{order}.{shard}")
        backoffs = np.ones_like(probabilities)
        if order < len(self.sizes):
            rows, weights = self._pop_columns(f"backoffs.{order}.{shard}", 2)
            backoffs[find_ngrams(trie, rows)] = weights
        for start in range(0, len(is_in_shard), ROWS_PER_BATCH):
            selection = start + np.flatnonzero(is_in_shard[start : start + ROWS_PER_BATCH])
            yield Entries(
                get_ngram_rows(trie, order, selection),
                probabilities[selection],
                backoffs[selection],
            )

"""LM training, in memory or in shards."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from syllaba.core.errors import SyllabaError
from syllaba.lm.arpa import write_arpa
from syllaba.lm.counting import count_ngrams, make_token_chunk
from syllaba.lm.model import Model, assemble_model, concatenate_entries
from syllaba.lm.options import PruneOptions, TrainOptions, VocabularyOptions
from syllaba.lm.pruning import prune
from syllaba.lm.shards import ShardedModel, fits_in_memory, get_available_bytes
from syllaba.lm.smoothing import SMOOTHING_METHODS, compute_count_of_counts, estimate_model
from syllaba.lm.text import Corpus, Text

DEFAULT_OPTIONS, NO_WORD_LIMITS, NO_PRUNING = TrainOptions(), VocabularyOptions(), PruneOptions()
PRUNING_BYTES_PER_NGRAM = 130


def train(
    text: Text,
    options: TrainOptions = DEFAULT_OPTIONS,
    *,
    vocabulary: Iterable[str] | None = None,
    limits: VocabularyOptions = NO_WORD_LIMITS,
    encoding: str = "utf-8",
) -> Model:
    """Train a model in memory. Words outside `vocabulary` or `limits` are counted as <unk>."""
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Corpus(text, vocabulary, limits, encoding, Path(scratch))
        return load_into_memory(train_corpus(corpus, options, Path(scratch)))


def train_arpa(
    corpus: Corpus, arpa: Path, options: TrainOptions, pruning: PruneOptions, scratch: Path
) -> list[int]:
    """Train and write a model within the memory limit. Return its number of n-grams by order."""
    model = train_corpus(corpus, options, scratch)
    if pruning != NO_PRUNING:
        missing_bytes = sum(model.sizes) * PRUNING_BYTES_PER_NGRAM - get_available_bytes(
            corpus, options
        )
        if missing_bytes > 0:
            raise SyllabaError(
                f"pruning {sum(model.sizes):,} n-grams needs --memory "
                f"{options.memory + (missing_bytes >> 20) + 1}; or keep fewer with --min-counts"
            )
        model = load_into_memory(model)
        model = prune(model, pruning.max_ngrams, pruning.prune_threshold, pruning.max_order)
    write_arpa(model, arpa)
    return model.sizes


def train_corpus(corpus: Corpus, options: TrainOptions, scratch: Path) -> Model | ShardedModel:
    if not fits_in_memory(corpus, options):
        return ShardedModel(corpus, options, Path(tempfile.mkdtemp(dir=scratch)))
    chunk = make_token_chunk(np.concatenate(list(corpus.read_blocks())), options.order)
    counts = count_ngrams(chunk, options.order, len(corpus.words))
    del chunk
    adjusted_counts = SMOOTHING_METHODS[options.smoothing].get_adjusted_counts(counts)
    return estimate_model(
        corpus.words,
        counts,
        adjusted_counts,
        list(map(compute_count_of_counts, adjusted_counts[1:])),
        options,
    )[0]


def load_into_memory(model: Model | ShardedModel) -> Model:
    if isinstance(model, Model):
        return model
    orders = range(1, len(model.sizes) + 1)
    return assemble_model(
        model.words, [concatenate_entries(n, list(model.iterate_entries(n))) for n in orders]
    )

"""Trains the target LM from text sources that differ in domain and in word spacing."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import read_lines
from syllaba.lm.api import Model, TrainOptions, estimate_weights, interpolate, prune, train
from syllaba.lm.text import NoWordsError
from syllaba.noisy_channel import ChannelOptions
from syllaba.noisy_channel.alignment import tokenize_lm_sentences
from syllaba.parallel.workers import Workers, log_info

# Informal text omits spaces, and an LM trained on it merges words. So a large source is split in
# two, by whether a line's mean word length exceeds this multiple of the dev set's.
RUN_ON_RATIO = 1.15
MIN_SPLIT_BYTES = 5_000_000
# A floor on the interpolation weights, so that a small dev set cannot exclude a source.
MIN_LM_WEIGHT = 0.005


class _TextSubset(NamedTuple):
    """The lines of `paths` whose mean word length is in (min_word_length, max_word_length]."""

    paths: Sequence[Path]
    min_word_length: float = 0
    max_word_length: float = math.inf


def _compute_mean_word_length(text: str) -> float:
    """The length includes one space per word."""
    words = text.split()
    return 1 + len("".join(words)) / max(len(words), 1)


def _split_sources(
    sources: Mapping[str, Path], heldout: Sequence[str]
) -> Iterator[tuple[str, _TextSubset]]:
    if not heldout:
        yield "all", _TextSubset(list(sources.values()))
        return
    threshold = RUN_ON_RATIO * _compute_mean_word_length(" ".join(heldout))
    for name, path in sources.items():
        if path.stat().st_size < MIN_SPLIT_BYTES:
            yield name, _TextSubset([path])
        else:
            yield name, _TextSubset([path], max_word_length=threshold)
            yield f"{name} (run-on lines)", _TextSubset([path], min_word_length=threshold)


def _train_subset_lm(
    language_code: str, encoding: str, options: TrainOptions, subset: _TextSubset
) -> Model | None:
    lines = (line for path in subset.paths for _, line in read_lines(path, encoding))
    selected = (
        line
        for line in lines
        if subset.min_word_length < _compute_mean_word_length(line) <= subset.max_word_length
    )
    try:
        return train(tokenize_lm_sentences(selected, language_code), options)
    except NoWordsError:
        return None


def train_interpolated_lm(
    sources: Mapping[str, Path],
    heldout: Sequence[str],
    language_code: str,
    options: ChannelOptions,
    encoding: str,
    workers: Workers,
) -> Model:
    """Without `heldout` text to estimate interpolation weights, the sources are pooled."""
    subsets = dict(_split_sources(sources, heldout))
    task = partial(
        _train_subset_lm,
        language_code,
        encoding,
        TrainOptions(order=options.order, memory=options.memory),
    )
    results = workers.map(task, list(subsets.values()), "target LM")
    models = {name: model for name, model in zip(subsets, results, strict=True) if model}
    if not models:
        raise SyllabaError("the target text has no words")
    weights = [1.0]
    if len(models) > 1:
        weights = estimate_weights(
            list(models.values()), list(tokenize_lm_sentences(heldout, language_code))
        )
        log_info("  LM weights: " + ", ".join(map("{} {:.3f}".format, models, weights)))
    lm = interpolate(list(models.values()), [max(weight, MIN_LM_WEIGHT) for weight in weights])
    models.clear()
    return prune(lm, options.ngrams)

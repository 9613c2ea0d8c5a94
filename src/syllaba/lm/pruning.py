"""Relative-entropy pruning, and restriction to a vocabulary."""

from collections.abc import Collection

import numpy as np

from syllaba.core.errors import SyllabaError
from syllaba.lm.context_mass import compute_context_masses, is_normalised, scale_contexts
from syllaba.lm.model import MIN_MASS, Model, sum_by_context
from syllaba.lm.reestimation import EPSILON, NgramUsage, compute_usage, reestimate_model
from syllaba.lm.trie import Floats, Mask

# An n-gram's gain depends on which others remain, so an iteration keeps at least this fraction.
MIN_KEPT_FRACTION = 0.25


def check_ngram_limit(max_ngrams: int, unigram_count: int) -> None:
    if 0 < max_ngrams < unigram_count:
        raise SyllabaError(
            f"a limit of {max_ngrams} n-grams is below the {unigram_count} unigrams, which are "
            "never pruned; raise the limit or use a smaller vocabulary"
        )


def _compute_level_gains(model: Model, usage: NgramUsage, index: int) -> Floats:
    """Return the relative entropy of removing each n-gram alone, by Stolcke's formula."""
    level, context_count = model.trie[index], model.sizes[index - 1]
    probabilities = np.maximum(model.probabilities[index], EPSILON)
    lower = np.maximum(model.probabilities[index - 1][level.suffix], EPSILON)
    backoff_mass = np.maximum(1 - sum_by_context(level, probabilities, context_count), 0)[
        level.prefix
    ]
    unlisted_mass = np.maximum(1 - sum_by_context(level, lower, context_count), MIN_MASS)[
        level.prefix
    ]
    new_backoff = np.log((backoff_mass + probabilities) / (unlisted_mass + lower))
    old_backoff = np.log(np.maximum(backoff_mass / unlisted_mass, EPSILON))
    gains = usage.compute_match_probabilities(model, index) * (
        np.log(probabilities / lower) - new_backoff
    )
    gains += usage.compute_backoff_probabilities(model, index)[level.prefix] * (
        old_backoff - new_backoff
    )
    return np.asarray(gains, np.float32)


def _compute_gains(model: Model, usage: NgramUsage) -> Floats:
    """Return all gains, unigrams first. A prefix or suffix gets at least its extensions' gain."""
    gains: list[Floats] = [np.full(len(model.words), np.inf, np.float32)]
    gains += [_compute_level_gains(model, usage, index) for index in range(1, model.order)]
    for index in range(model.order - 1, 1, -1):
        np.maximum.at(gains[index - 1], model.trie[index].prefix, gains[index])
        np.maximum.at(gains[index - 1], model.trie[index].suffix, gains[index])
    return np.concatenate(gains)


def _select_top_gains(gains: Floats, count: int) -> Mask:
    """Ties go to the lower index, so that a kept n-gram never loses its prefix or suffix."""
    threshold = np.partition(gains, -count)[-count]
    keep_mask: Mask = gains > threshold
    keep_mask[np.flatnonzero(gains == threshold)[: count - keep_mask.sum()]] = True
    return keep_mask


def prune(model: Model, max_ngrams: int = 0, threshold: float = 0, max_order: int = 0) -> Model:
    """Remove the n-grams of least gain, and re-estimate the others. A limit of 0 is no limit.

    Each remaining context keeps its total mass, so an unnormalised model is not renormalised.
    """
    check_ngram_limit(max_ngrams, len(model.words))
    exceeds_max_order = 0 < max_order < model.order
    if model.order == 1 or not (
        exceeds_max_order or threshold or 0 < max_ngrams < sum(model.sizes)
    ):
        return model
    masses = compute_context_masses(model)
    if is_scaled := not is_normalised(masses):
        model = scale_contexts(model, [1 / level_masses for level_masses in masses])
    usage = compute_usage(model)
    if exceeds_max_order:
        usage = NgramUsage(usage.ending[:max_order], usage.preceding[: max_order - 1])
        model = reestimate_model(
            Model(model.words, model.trie[:max_order], model.probabilities, []), usage
        )
    while True:
        gains = _compute_gains(model, usage)
        count_above_threshold = int((gains > threshold).sum()) if threshold else len(gains)
        target_count = min(count_above_threshold, max_ngrams or count_above_threshold)
        count = max(target_count, int(MIN_KEPT_FRACTION * len(gains)))
        keep_mask = np.split(_select_top_gains(gains, count), np.cumsum(model.sizes[:-1]))
        usage = usage.select_ngrams(keep_mask)
        model = reestimate_model(model.select_ngrams(keep_mask), usage)
        masses = [
            masses[0],
            *(m[mask] for m, mask in zip(masses[1:], keep_mask[:-1], strict=False)),
        ]
        if count == target_count:
            return scale_contexts(model, masses) if is_scaled else model


def restrict(model: Model, vocabulary: Collection[str]) -> Model:
    """Remove every n-gram with a word outside `vocabulary`. The other values do not change."""
    return model.select_words(vocabulary)

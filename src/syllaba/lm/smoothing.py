"""Smoothing methods: count discounting, and the distribution of the discounted mass."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from syllaba.lm.counting import NgramCounts, compute_continuation_counts
from syllaba.lm.model import Model, compute_backoffs, sum_by_context
from syllaba.lm.options import TrainOptions
from syllaba.lm.trie import (
    Floats,
    Ints,
    Level,
    Mask,
    add_prefixes_and_suffixes,
    build_unigram_level,
)
from syllaba.lm.vocabulary import START_ID

SIMPLE_BACKOFF_MASS = 0.01
KATZ_LIMIT = 5
# For a text too small or too regular to estimate discounts from; lmplz offers the same ones.
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
FALLBACK_LINEAR_DISCOUNT = 0.5
COUNT_OF_COUNTS_SIZE = KATZ_LIMIT + 2


def compute_count_of_counts(counts: Ints) -> Ints:
    """Item r is the number of n-grams seen r times. Item 0 is the sum of all counts."""
    count_of_counts = np.bincount(
        np.minimum(counts, COUNT_OF_COUNTS_SIZE), minlength=COUNT_OF_COUNTS_SIZE
    )
    count_of_counts[0] = counts.sum(dtype=np.int64)
    return count_of_counts[:COUNT_OF_COUNTS_SIZE]


def _estimate_ney_discount(count_of_counts: Ints) -> float:
    singletons, doubletons = count_of_counts[1:3].tolist()
    return (
        float(singletons / (singletons + 2 * doubletons))
        if singletons and doubletons
        else FALLBACK_DISCOUNTS[0]
    )


def _subtract_discounts(counts: Ints, discounts: Sequence[float]) -> Floats:
    """Subtract `discounts[r - 1]` from a count r, and the last discount from all higher counts."""
    table: Floats = np.array([0, *discounts])
    return counts - table.take(counts, mode="clip")


def _discount_absolute(counts: Ints, count_of_counts: Ints) -> Floats:
    return _subtract_discounts(counts, [_estimate_ney_discount(count_of_counts)])


def _discount_modified(counts: Ints, count_of_counts: Ints) -> Floats:
    if count_of_counts[1:4].all():
        base = _estimate_ney_discount(count_of_counts)
        discounts = [
            r - (r + 1) * base * count_of_counts[r + 1] / count_of_counts[r] for r in (1, 2, 3)
        ]
        if min(discounts) > 0:
            return _subtract_discounts(counts, discounts)
    return _subtract_discounts(counts, FALLBACK_DISCOUNTS)


def _discount_katz(counts: Ints, count_of_counts: Ints) -> Floats:
    discounts = [_estimate_ney_discount(count_of_counts)] * KATZ_LIMIT
    cutoff_mass = (KATZ_LIMIT + 1) * count_of_counts[KATZ_LIMIT + 1]
    for r in range(1, KATZ_LIMIT + 1):
        if count_of_counts[r] and cutoff_mass < count_of_counts[1]:
            good_turing = (r + 1) * count_of_counts[r + 1] / count_of_counts[r]
            discount = (r - good_turing) / (1 - cutoff_mass / count_of_counts[1])
            if 0 < discount < r and good_turing:
                discounts[r - 1] = discount
    return _subtract_discounts(counts, [*discounts, 0])


def _discount_linear(counts: Ints, count_of_counts: Ints) -> Floats:
    total, singletons = count_of_counts[:2].tolist()
    return counts * float(
        1 - (singletons / total if 0 < singletons < total else FALLBACK_LINEAR_DISCOUNT)
    )


def _discount_fixed_mass(counts: Ints, _: Ints) -> Floats:
    return counts * (1 - SIMPLE_BACKOFF_MASS)


def _keep_counts(counts: Ints, _: Ints) -> Floats:
    return counts.astype(float)


@dataclass(frozen=True)
class Smoothing:
    discount: Callable[[Ints, Ints], Floats]
    # Whether seen n-grams are interpolated with the lower order, rather than only backed off.
    interpolates: bool = False
    counts_continuations: bool = False
    # Witten-Bell: each distinct word after a context counts as one more event.
    counts_new_types: bool = False

    def get_adjusted_counts(self, counts: NgramCounts) -> list[Ints]:
        return (
            compute_continuation_counts(counts)
            if self.counts_continuations
            else list(counts.occurrences)
        )

    def compute_probabilities(
        self, level: Level, counts: Ints, count_of_counts: Ints, context_count: int
    ) -> Floats:
        """Return each n-gram's discounted relative frequency."""
        discounted = self.discount(counts, count_of_counts)
        totals = sum_by_context(
            level, counts + (counts > 0) if self.counts_new_types else counts, context_count
        )
        if not self.interpolates:
            # Katz does not discount high counts, so some contexts would have no backoff mass.
            totals += sum_by_context(level, discounted, context_count) >= totals
        discounted /= np.maximum(totals, 1)[level.prefix]
        return discounted


SMOOTHING_METHODS = {
    "simple-backoff": Smoothing(_discount_fixed_mass),
    "good-turing": Smoothing(_discount_katz),
    "witten-bell": Smoothing(_keep_counts, interpolates=True, counts_new_types=True),
    "absolute": Smoothing(_discount_absolute, interpolates=True),
    "linear": Smoothing(_discount_linear),
    "kneser-ney": Smoothing(_discount_absolute, interpolates=True, counts_continuations=True),
    "modified-kneser-ney": Smoothing(
        _discount_modified, interpolates=True, counts_continuations=True
    ),
}


def _estimate_unigrams(method: Smoothing, counts: Ints) -> Floats:
    probabilities = method.compute_probabilities(
        build_unigram_level(len(counts)), counts, compute_count_of_counts(counts), 1
    )
    receives_mass = counts == 0
    receives_mass[START_ID] = False
    if method.interpolates or not receives_mass.any():
        receives_mass |= counts > 0
    probabilities[receives_mass] += (1 - probabilities.sum()) / receives_mass.sum()
    return probabilities.astype(np.float32)


def estimate_model(
    words: list[str],
    counts: NgramCounts,
    adjusted_counts: Sequence[Ints],
    counts_of_counts: Sequence[Ints],
    options: TrainOptions,
) -> tuple[Model, list[Mask]]:
    """Smooth `adjusted_counts`. Also return masks of the n-grams that pass the count cutoffs.

    The unigram counts and `counts_of_counts` are those of the whole text, also when `counts` covers
    one shard.
    """
    method, trie = SMOOTHING_METHODS[options.smoothing], counts.trie
    cutoff_masks = [
        occurrences >= options.get_min_count(order)
        for order, occurrences in enumerate(counts.occurrences, 1)
    ]
    model = Model(words, trie, [_estimate_unigrams(method, adjusted_counts[0])], [])
    for level, level_counts, mask, count_of_counts in zip(
        trie[1:], adjusted_counts[1:], cutoff_masks[1:], counts_of_counts, strict=True
    ):
        lower = model.probabilities[-1]
        probabilities = method.compute_probabilities(
            level, level_counts, count_of_counts, len(lower)
        )
        if method.interpolates:
            probabilities *= mask
            backoffs = (1 - sum_by_context(level, probabilities, len(lower))).astype(np.float32)
            probabilities += backoffs[level.prefix] * lower[level.suffix]
        else:
            kept_level = Level(level.prefix[mask], level.word[mask], level.suffix[mask])
            probabilities[mask], backoffs = compute_backoffs(kept_level, probabilities[mask], lower)
        model.probabilities.append(probabilities.astype(np.float32))
        model.backoffs.append(backoffs)
    if options.get_min_count(options.order) <= 1:
        return model, cutoff_masks
    keep_masks = add_prefixes_and_suffixes(trie, cutoff_masks)
    return model.select_ngrams(keep_masks), [
        mask[keep_mask] for mask, keep_mask in zip(cutoff_masks, keep_masks, strict=True)
    ]

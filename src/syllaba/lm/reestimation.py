"""Re-estimate a pruned model, minimising its relative entropy from the full model.

Kneser-Ney's lower orders model only the backoff events of the higher orders. After pruning they
must predict all events, so they are re-estimated from the expected n-gram counts of the text that
the full model generates.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from syllaba.lm.model import MIN_MASS, Model, build_normalised_model, sum_by_context
from syllaba.lm.trie import Floats, Level, Mask
from syllaba.lm.vocabulary import END_ID, START_ID

# Generation steps after those needed to reach the longest contexts.
BURN_IN_STEPS = 2
REESTIMATION_ITERATIONS = 2
EPSILON = 1e-30


def _sum_by_suffix(level: Level, values: Floats, size: int) -> Floats:
    return np.bincount(level.suffix, values, size).astype(float, copy=False)


@dataclass(frozen=True)
class NgramUsage:
    """For each n-gram, the probability that a generated token ends it, or directly follows it."""

    ending: list[Floats]
    preceding: list[Floats]

    def select_ngrams(self, keep_masks: Sequence[Mask]) -> "NgramUsage":
        return NgramUsage(
            [values[mask] for values, mask in zip(self.ending, keep_masks, strict=False)],
            [values[mask] for values, mask in zip(self.preceding, keep_masks[:-1], strict=False)],
        )

    def compute_match_probabilities(self, model: Model, index: int) -> Floats:
        """The probability that each n-gram of a level is the longest one that matches a token."""
        ending_probabilities = self.ending[index]
        if index + 1 == model.order:
            return ending_probabilities
        longer = _sum_by_suffix(
            model.trie[index + 1], self.ending[index + 1], len(ending_probabilities)
        )
        return np.maximum(ending_probabilities - longer, 0)

    def compute_backoff_probabilities(self, model: Model, index: int) -> Floats:
        """The probability that a token backs off from each context of level `index` > 0."""
        contexts = self.preceding[index - 1]
        matched = sum_by_context(model.trie[index], self.ending[index], len(contexts))
        return np.maximum(contexts - matched, 0)


def _emit_token(model: Model, states: list[Floats]) -> list[Floats]:
    """Emit one token. `states` has each context's probability of being the longest match."""
    emitted: list[Floats] = []
    covered_mass: Floats = np.zeros(1)
    context_mass = states[-1]
    for index in range(model.order - 1, -1, -1):
        level = model.trie[index]
        emission = context_mass.take(level.prefix)
        emission -= covered_mass
        emission *= model.probabilities[index]
        emitted.insert(0, emission.clip(0, out=emission))
        if index:
            backoff_mass = context_mass * model.backoffs[index - 1]
            covered_mass = _sum_by_suffix(level, backoff_mass.take(level.prefix), len(backoff_mass))
            direct = states[index - 2] if index > 1 else np.zeros(1)
            context_mass = direct + _sum_by_suffix(model.trie[index - 1], backoff_mass, len(direct))
    return emitted


def _advance_states(model: Model, emitted: list[Floats]) -> list[Floats]:
    *states, longest = emitted
    states[-1] += _sum_by_suffix(model.trie[-1], longest, len(states[-1]))
    total = sum(probabilities.sum() for probabilities in states)
    for level, probabilities in zip(model.trie, states, strict=False):
        probabilities[level.word == END_ID] = 0
        probabilities /= total
    states[0][START_ID] += max(1 - sum(probabilities.sum() for probabilities in states), 0)
    return states


def compute_usage(model: Model) -> NgramUsage:
    """`model` must have order 2 or more."""
    first: list[Floats] = [np.zeros(size) for size in model.sizes]
    first[0] += model.probabilities[0]
    states = _advance_states(model, first)
    for _ in range(model.order - 2 + BURN_IN_STEPS):
        states = _advance_states(model, _emit_token(model, states))
    usage = NgramUsage(_emit_token(model, states), states)
    for probabilities in (usage.ending, usage.preceding):
        for index in range(len(probabilities) - 1, 0, -1):
            size = len(probabilities[index - 1])
            probabilities[index - 1] += _sum_by_suffix(
                model.trie[index], probabilities[index], size
            )
    return usage


def _reestimate_level(model: Model, usage: NgramUsage, index: int) -> Floats:
    """Maximise the likelihood of the tokens that reach a level. Levels do not interact."""
    level, estimates = model.trie[index], model.probabilities[index].astype(float)
    contexts = usage.preceding[index - 1] if index else usage.ending[0].sum(keepdims=True)
    if index + 1 == model.order:
        return np.asarray(
            (usage.ending[index] + EPSILON * estimates) / (contexts + EPSILON)[level.prefix]
        )
    # An n-gram that no token reaches keeps its probability.
    prior = MIN_MASS**2 * contexts + EPSILON
    compute_match_probabilities = (
        usage.compute_match_probabilities(model, index) + prior[level.prefix] * estimates
    )
    outgoing_mass = usage.compute_backoff_probabilities(model, index) if index else np.zeros(1)
    higher_level, incoming_mass = (
        model.trie[index + 1],
        usage.compute_backoff_probabilities(model, index + 1),
    )
    direct = np.maximum(contexts - _sum_by_suffix(level, usage.preceding[index], len(contexts)), 0)
    for _ in range(REESTIMATION_ITERATIONS):
        # A token that backs off to here cannot be one of the words that its longer context lists.
        unlisted_mass = 1 - sum_by_context(higher_level, estimates[higher_level.suffix], len(level))
        sample_counts = incoming_mass / np.maximum(unlisted_mass, MIN_MASS)
        total = direct + _sum_by_suffix(level, sample_counts, len(contexts))
        probabilities = total[level.prefix] - _sum_by_suffix(
            higher_level, sample_counts[higher_level.prefix], len(level)
        )
        estimates = compute_match_probabilities / (
            np.maximum(probabilities, 0) + prior[level.prefix]
        )
        sums = sum_by_context(level, estimates, len(contexts)) + outgoing_mass / (total + prior)
        estimates /= sums[level.prefix]
    return estimates


def reestimate_model(model: Model, usage: NgramUsage) -> Model:
    estimates = [_reestimate_level(model, usage, index) for index in range(model.order)]
    return build_normalised_model(model.words, model.trie, estimates)

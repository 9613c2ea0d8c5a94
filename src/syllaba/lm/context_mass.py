"""The total probability after each context, which in a user's ARPA file need not be 1.

Pruning and interpolation divide these masses out, and multiply them back into their result.
"""

from collections.abc import Sequence

import numpy as np

from syllaba.lm.model import MIN_MASS, Model, sum_by_context
from syllaba.lm.trie import Floats
from syllaba.lm.vocabulary import END_ID

# A mass this close to 1 is 1, given the rounding of the logarithms in an ARPA file.
MASS_TOLERANCE = 1e-3


def _round_masses(masses: Floats) -> Floats:
    return np.where(np.abs(masses - 1) < MASS_TOLERANCE, 1.0, np.maximum(masses, MIN_MASS))


def compute_context_masses(model: Model) -> list[Floats]:
    """Item n has the masses of the contexts of n words. Item 0 is the sum of the unigrams."""
    masses = [_round_masses(model.probabilities[0].sum(dtype=float, keepdims=True))]
    for index, (contexts, level) in enumerate(zip(model.trie, model.trie[1:], strict=False)):
        listed = sum_by_context(level, model.probabilities[index + 1], len(contexts))
        covered = sum_by_context(level, model.probabilities[index][level.suffix], len(contexts))
        unlisted = np.maximum(masses[-1][contexts.suffix] - covered, 0)
        masses.append(_round_masses(listed + model.backoffs[index] * unlisted))
        # Nothing follows </s>, so its backoff weight is arbitrary.
        masses[-1][contexts.word == END_ID] = 1
    return masses


def is_normalised(masses: Sequence[Floats]) -> bool:
    return all((level_masses == 1).all() for level_masses in masses)


def scale_contexts(model: Model, factors: Sequence[Floats]) -> Model:
    """Multiply each context's distribution by its factor, indexed as the context masses are."""
    probabilities = [
        values * factors[index][level.prefix]
        for index, (level, values) in enumerate(zip(model.trie, model.probabilities, strict=True))
    ]
    backoffs = [
        values * factors[index + 1] / factors[index][level.suffix]
        for index, (level, values) in enumerate(zip(model.trie, model.backoffs, strict=False))
    ]
    return Model(
        model.words,
        model.trie,
        [values.astype(np.float32) for values in probabilities],
        [values.astype(np.float32) for values in backoffs],
    )

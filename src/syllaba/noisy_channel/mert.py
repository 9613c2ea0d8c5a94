"""Minimum error rate training (MERT) of the feature weights.

Each iteration decodes the dev set and adds sampled paths to a pool. The weights then minimise the
pool's expected errors, which are differentiable, unlike the errors of its best paths.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.optimize import minimize

from syllaba.core.errors import SyllabaError
from syllaba.lm.trie import Floats
from syllaba.noisy_channel.decoder import ChannelDecoder
from syllaba.noisy_channel.input_lattice import InputLattice
from syllaba.noisy_channel.model import ChannelWeights
from syllaba.parallel.workers import log_info
from syllaba.scoring.errors import Scorer, count_errors

ITERATION_COUNT = 3
SAMPLE_COUNT = 100
# Paths are sampled from a flattened posterior, and the risk uses a sharpened one.
SAMPLING_POSTERIOR_SCALE, RISK_POSTERIOR_SCALE = 0.7, 2.0
# Word errors are added, because syllable and character errors ignore spaces.
WORD_ERROR_WEIGHT = 0.25
# The penalty, in errors, for a distance of one step size from the initial weights.
L2_PENALTY = 1.0
STEP_SIZES = ChannelWeights(0.01, 0.2, 0.2, 0.3, 0.3, 0.3, 0.3, 0.3, 0.3)
BOUNDS = {
    "acoustic": (0.01, 1),
    "graph": (0, 0.9),
    "joints": (0, 3),
    "channel": (0, 3),
    "direct": (0, 3),
}
# One row per sampled path of one input: its features, then its error count.
Candidates = Floats


def _make_error_counter(scorer: Scorer, reference: str) -> Callable[[str], float]:
    weighted = [(scorer, 1.0), (Scorer(scorer.language_code, "word"), WORD_ERROR_WEIGHT)]
    references = [
        (unit_scorer, weight, unit_scorer.tokenize_reference(reference))
        for unit_scorer, weight in weighted
    ]

    @cache
    def compute_errors(text: str) -> float:
        return sum(
            weight * count_errors(units, unit_scorer.tokenize_hypothesis(text)).errors
            for unit_scorer, weight, units in references
        )

    return compute_errors


def sample_candidates(
    decoder: ChannelDecoder, examples: Sequence[tuple[InputLattice, str]], scorer: Scorer
) -> Iterator[Candidates]:
    """Each of `examples` is an input lattice and its reference text."""
    parameters = replace(decoder.parameters, posterior_scale=SAMPLING_POSTERIOR_SCALE)
    sampler = replace(decoder, parameters=parameters)
    results = sampler.decode_paths((lattice for lattice, _ in examples), SAMPLE_COUNT)
    for (lattice, reference), (_, paths) in zip(examples, results, strict=True):
        compute_errors = _make_error_counter(scorer, reference)
        distinct = {path.features.tobytes(): path for path in paths}.values()
        yield np.array(
            [
                (*path.features, compute_errors(decoder.format_path(lattice, path)))
                for path in distinct
            ]
        )


def _minimise_risk(tables: Sequence[Candidates], initial_weights: ChannelWeights) -> ChannelWeights:
    sizes = np.array([len(table) for table in tables])
    offsets, rows = sizes.cumsum() - sizes, np.concatenate(tables)
    # One row for each free weight. The two LMs' weights sum to 1, which fixes the scale.
    names = [name for name in ChannelWeights._fields if name != "spelling_lm"]
    if not initial_weights.acoustic:
        names = names[2:]
    directions = np.array(
        [
            ChannelWeights(*np.zeros(len(initial_weights)))._replace(
                **{name: getattr(STEP_SIZES, name)}
            )
            for name in names
        ]
    )
    directions[:, 2] = -directions[:, 1]
    initial_costs, slopes, errors = (
        rows[:, :-1] @ initial_weights,
        rows[:, :-1] @ directions.T,
        rows[:, -1],
    )

    def compute_risk(steps: Floats) -> tuple[float, Floats]:
        scores = -RISK_POSTERIOR_SCALE * (initial_costs + slopes @ steps)
        posteriors = np.exp(scores - np.logaddexp.reduceat(scores, offsets).repeat(sizes))
        expected_errors = np.add.reduceat(posteriors * errors, offsets)
        gradient = (
            -RISK_POSTERIOR_SCALE * (posteriors * (errors - expected_errors.repeat(sizes))) @ slopes
        )
        return expected_errors.sum() + L2_PENALTY * steps @ steps, gradient + 2 * L2_PENALTY * steps

    bounds = [
        (np.array(BOUNDS.get(name, (-5, 5))) - getattr(initial_weights, name))
        / getattr(STEP_SIZES, name)
        for name in names
    ]
    steps = minimize(
        compute_risk, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds
    ).x
    return ChannelWeights(*np.round(initial_weights + steps @ directions, 4).tolist())


def tune_weights(
    initial_weights: ChannelWeights, decode: Callable[[ChannelWeights], Iterable[Candidates]]
) -> ChannelWeights:
    """`decode` must return the candidates of the same examples in the same order on each call."""
    pool: dict[int, Candidates] = {}
    weights = initial_weights
    for _ in range(ITERATION_COUNT):
        for example_index, results in enumerate(decode(weights)):
            pool[example_index] = np.unique(
                np.vstack([pool.get(example_index, results), results]).round(3), axis=0
            )
        if not pool:
            raise SyllabaError("no utterance of the first set has a reference; check the ids")
        weights = _minimise_risk(list(pool.values()), initial_weights)
    log_info(
        "  weights: "
        + ", ".join(f"{name} {weight:.3g}" for name, weight in weights._asdict().items() if weight)
    )
    return weights

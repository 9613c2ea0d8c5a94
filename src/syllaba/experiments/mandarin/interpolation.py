"""LM interpolation with an in-domain ("near") and an out-of-domain ("far") source."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from syllaba.experiments.mandarin import paper
from syllaba.experiments.mandarin.bigrams import Sentences, compute_perplexity, train_bigram
from syllaba.experiments.mandarin.paper import SMOOTHED, UNSMOOTHED, format_change, format_verdict
from syllaba.experiments.mandarin.texts import StudyTexts
from syllaba.lm import api as lm
from syllaba.lm.interpolation import compute_token_scores
from syllaba.lm.trie import Floats
from syllaba.report.sections import Cell, Plot, Section

TITLE = "Study: interpolation"
NO_INTERPOLATION = "nothing"
# Contiguous blocks are held out at regular intervals, since the text may be sorted by topic.
BLOCK_COUNT, HELD_OUT_INTERVAL = 100, 10
PLOTTED_WEIGHTS = np.linspace(0, 0.9, 19).tolist()
METHOD = (
    "The interpolation weight of the added source is estimated by EM on a tenth of the training "
    "text, held out only for that. A mixture has a larger vocabulary, whose rare words raise its "
    "perplexity, so the findings compare perplexity on the training vocabulary."
)


class InterpolationResult(NamedTuple):
    weight: float
    oov_tokens: int
    perplexity: float
    # Perplexity on the test tokens that are in the training vocabulary.
    comparable_perplexity: float


def _evaluate_mixture(weight: float, scores: Floats, base_scores: Floats) -> InterpolationResult:
    in_vocabulary = scores[scores > 0]
    return InterpolationResult(
        weight,
        len(scores) - len(in_vocabulary),
        compute_perplexity(in_vocabulary),
        compute_perplexity(scores[base_scores > 0]),
    )


def split_heldout(text: Sentences) -> tuple[Sentences, Sentences]:
    """Split `text` into nine tenths for training and one tenth held out."""
    block_size = math.ceil(len(text) / BLOCK_COUNT)
    train: list[Sequence[str]] = []
    heldout: list[Sequence[str]] = []
    for index, sentence in enumerate(text):
        (train if index // block_size % HELD_OUT_INTERVAL else heldout).append(sentence)
    return train, heldout


def build_interpolation_section(texts: StudyTexts) -> Section:
    train, heldout = split_heldout(texts.train)
    if not texts.interpolation_sources or not train:
        missing = "a source to interpolate" if train else "a second training sentence"
        return Section(TITLE, [f"Skipped: it needs {missing}."])
    results: dict[tuple[str, str], InterpolationResult] = {}
    lines: dict[str, Sequence[Sequence[float]]] = {}
    for smoothing in (UNSMOOTHED, SMOOTHED):
        full_model, partial_model = (
            train_bigram(texts.train, smoothing),
            train_bigram(train, smoothing),
        )
        base_scores = compute_token_scores(full_model, texts.test)
        results[smoothing, NO_INTERPOLATION] = _evaluate_mixture(0.0, base_scores, base_scores)
        for role, path in texts.interpolation_sources.items():
            source_model = train_bigram(path, smoothing)
            weights = lm.estimate_weights([partial_model, source_model], heldout)
            mixture_scores = compute_token_scores(
                lm.interpolate([full_model, source_model], weights), texts.test
            )
            results[smoothing, role] = _evaluate_mixture(weights[1], mixture_scores, base_scores)
            stacked_scores = np.stack(
                [base_scores, compute_token_scores(source_model, texts.test)]
            )[:, base_scores > 0]
            lines[f"{smoothing}, {role}"] = [
                (weight, compute_perplexity(np.array([1 - weight, weight]) @ stacked_scores))
                for weight in PLOTTED_WEIGHTS
            ]
    names = {NO_INTERPOLATION: NO_INTERPOLATION} | {
        role: f"{role}: {path.stem}" for role, path in texts.interpolation_sources.items()
    }
    table: list[Sequence[Cell]] = [
        ("smoothing", "added source", "weight", "OOV tokens", "perplexity", "on training words"),
        *((smoothing, names[role], *result) for (smoothing, role), result in results.items()),
    ]
    plot = Plot("interpolation weight of the added source", "perplexity on training words", lines)
    return Section(TITLE, [METHOD, *format_findings(results)], table, [plot])


def format_findings(results: Mapping[tuple[str, str], InterpolationResult]) -> Iterator[str]:
    """`results` is keyed by (smoothing, role of the added source)."""
    if (SMOOTHED, "near") not in results:
        return
    perplexities = {key: result.comparable_perplexity for key, result in results.items()}
    unsmoothed, smoothed = (
        (perplexities[name, NO_INTERPOLATION], perplexities[name, "near"])
        for name in (UNSMOOTHED, SMOOTHED)
    )
    oov = results[SMOOTHED, NO_INTERPOLATION].oov_tokens, results[SMOOTHED, "near"].oov_tokens
    yield format_verdict(
        paper.compute_reduction(*smoothed) > 0 and oov[1] < max(oov[0], 1),
        "a near source lowers both perplexity and OOV",
        f"the smoothed perplexity {format_change(*smoothed)} and OOV {format_change(*oov)} "
        f"(paper: they fall by {paper.PERPLEXITY_GAINS[SMOOTHED]}% and {paper.OOV_GAIN}%)",
    )
    yield format_verdict(
        paper.compute_reduction(*unsmoothed) > max(paper.compute_reduction(*smoothed), 0),
        "simple backoff gains more from it",
        f"its perplexity {format_change(*unsmoothed)} "
        f"(paper: {paper.PERPLEXITY_GAINS[UNSMOOTHED]}%)",
    )
    if far := perplexities.get((SMOOTHED, "far")):
        yield (
            f"The near source does {'better' if smoothed[1] < far else 'no better'} than the far "
            f"one, with which the smoothed perplexity {format_change(smoothed[0], far)}. The paper "
            "tried a far source too, but gives figures only for its near one."
        )

"""Linear interpolation of models, merged into one backoff model."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from syllaba.core.errors import SyllabaError
from syllaba.lm.context_mass import compute_context_masses, is_normalised, scale_contexts
from syllaba.lm.model import Model, build_normalised_model
from syllaba.lm.text import Text, read_sentences, sentences_to_ids
from syllaba.lm.trie import Floats, Ints, Level, Trie, build_unigram_level, compute_keys, group_keys
from syllaba.lm.vocabulary import START_ID, UNKNOWN_ID, sort_model_words

EM_TOLERANCE = 1e-7
MAX_EM_ITERATIONS = 2000


def _merge_vocabularies(models: Sequence[Model]) -> list[str]:
    return sort_model_words(itertools.chain.from_iterable(model.words for model in models))


def compute_token_scores(model: Model, sentences: Sequence[Sequence[str]]) -> Floats:
    """Return the probability of each word and sentence end; 0 for an OOV word."""
    text = sentences_to_ids(sentences, model.words)
    scores: Floats = (model.compute_token_probabilities(text) * (text != UNKNOWN_ID))[
        text != START_ID
    ]
    return scores


def estimate_weights(models: Sequence[Model], heldout: Text) -> list[float]:
    """Estimate by EM the weights that maximise the likelihood of `heldout`.

    A model gives probability 0 to its OOV words. Words that are OOV in every model are skipped.
    """
    sentences = read_sentences(heldout)
    return run_weight_em([compute_token_scores(model, sentences) for model in models])


def run_weight_em(rows: Sequence[Floats]) -> list[float]:
    """Each row holds one model's `token_scores`."""
    scores = np.stack(rows)
    scores = scores[:, scores.any(axis=0)]
    weights = np.full(len(rows), 1 / len(rows))
    for _ in range(MAX_EM_ITERATIONS):
        previous_weights, weights = weights, weights * (scores / (weights @ scores)).mean(axis=1)
        if np.abs(weights - previous_weights).max() < EM_TOLERANCE:
            break
    return [float(weight) for weight in weights]


def _merge_tries(models: Sequence[Model], words: list[str]) -> tuple[Trie, list[list[Ints]]]:
    """Return the union of the tries, and for each model and level its n-grams' indices in it."""
    word_ids = {word: index for index, word in enumerate(words)}
    indices: list[list[Ints]] = [
        [np.array([word_ids[word] for word in model.words], np.int32)] for model in models
    ]
    trie = [build_unigram_level(len(words))]
    for index in range(1, max(model.order for model in models)):
        sources = [
            (model.trie[index], source_indices)
            for model, source_indices in zip(models, indices, strict=True)
            if model.order > index
        ]
        prefix = np.concatenate(
            [source_indices[-1][level.prefix] for level, source_indices in sources]
        )
        suffix = np.concatenate(
            [source_indices[-1][level.suffix] for level, source_indices in sources]
        )
        word = np.concatenate([source_indices[0][level.word] for level, source_indices in sources])
        distinct, ranks = group_keys(compute_keys(prefix, word, len(words)))
        trie.append(Level(prefix[distinct], word[distinct], suffix[distinct]))
        for level, source_indices in sources:
            source_indices.append(ranks[: len(level)])
            ranks = ranks[len(level) :]
    return trie, indices


def _mix_context_masses(
    models: Sequence[Model], weights: Sequence[float], trie: Trie, model_indices: list[list[Ints]]
) -> list[Floats] | None:
    """Return the mean mass of each context of `trie`, or None if all `models` are normalised."""
    model_masses = list(map(compute_context_masses, models))
    if all(map(is_normalised, model_masses)):
        return None
    mixed: list[Floats] = [np.zeros(size) for size in (1, *map(len, trie[:-1]))]
    for masses, weight, indices in zip(model_masses, weights, model_indices, strict=True):
        level_masses = masses[0]
        for length, mixed_masses in enumerate(mixed):
            if length:
                # A context that the model lacks has the mass of its suffix.
                level_masses = level_masses[trie[length - 1].suffix]
            if 0 < length < len(masses):
                level_masses[indices[length - 1]] = masses[length]
            mixed_masses += weight / sum(weights) * level_masses
    return mixed


def interpolate(models: Sequence[Model], weights: Sequence[float]) -> Model:
    """Give each n-gram of any model its weighted mean probability, and recompute the backoffs.

    Each context's total mass is the weighted mean of the models', so none is renormalised.
    """
    if len(weights) != len(models) or not (min(weights) >= 0 and 0 < sum(weights) < math.inf):
        raise SyllabaError(f"expected {len(models)} weights, none negative and not all 0")
    # A model of weight 0 would only add words that can never occur.
    models, weights = list(itertools.compress(models, weights)), list(filter(None, weights))
    if len(models) == 1:
        return models[0]
    words = _merge_vocabularies(models)
    trie, model_indices = _merge_tries(models, words)
    mixed: list[Floats] = [np.zeros(len(level), np.float32) for level in trie]
    for model, weight, indices in zip(models, weights, model_indices, strict=True):
        mixture_weight = np.float32(weight / sum(weights))
        scores = np.zeros(len(words), np.float32)
        for index, level in enumerate(trie):
            if index:
                scores = scores[level.suffix]
            if 0 < index < model.order:
                backoffs = np.ones(len(trie[index - 1]), np.float32)
                backoffs[indices[index - 1]] = model.backoffs[index - 1]
                scores *= backoffs[level.prefix]
            if index < model.order:
                scores[indices[index]] = mixture_weight * model.probabilities[index]
            mixed[index] += scores
    masses = _mix_context_masses(models, weights, trie, model_indices)
    if masses is None:
        return build_normalised_model(words, trie, mixed)
    conditional = [
        p / mass[level.prefix] for p, mass, level in zip(mixed, masses, trie, strict=True)
    ]
    return scale_contexts(build_normalised_model(words, trie, conditional), masses)

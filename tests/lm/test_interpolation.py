import numpy as np
import pytest

from syllaba.core.errors import SyllabaError
from syllaba.lm import api


def test_listed_ngrams_get_the_weighted_mean(make_text, assert_normalised):
    models = [
        api.train(make_text(40, words, seed=words), api.TrainOptions(order, smoothing))
        for words, order, smoothing in [
            (9, 3, "linear"),
            (20, 2, "kneser-ney"),
            (30, 1, "absolute"),
        ]
    ]
    mixed = api.interpolate(models, [5, 3, 2])
    assert_normalised(mixed)

    def compute_probability(model, words):
        if words[-1] not in model.words:
            return 0
        *history, word = (model.words.index(w) if w in model.words else 0 for w in words)
        return model.compute_next_word_probabilities(history)[word]

    for order in (1, 2, 3):
        [entries] = mixed.iterate_entries(order)
        ngrams = [[mixed.words[index] for index in row] for row in entries.rows]
        expected = [[compute_probability(model, ngram) for model in models] for ngram in ngrams]
        np.testing.assert_allclose(entries.probabilities, np.dot(expected, [0.5, 0.3, 0.2]), 1e-4)


def test_em_finds_the_weights_of_a_worked_example():
    # Both models give </s> one probability, so the weights are the shares of a and b.
    models = [api.train([text], api.TrainOptions(1)) for text in ("aaa", "bbb")]
    assert api.estimate_weights(models, ["aab", "az"]) == pytest.approx([0.75, 0.25], abs=1e-5)


def test_em_weights_minimise_heldout_perplexity(make_text):
    near, far = api.train(make_text(300, 40)), api.train([s[::-1] for s in make_text(900, 40, 1)])
    heldout = make_text(300, 40, seed=2)

    def compute_perplexity(weights):
        return api.evaluate(api.interpolate([near, far], weights), heldout).perplexity

    best = compute_perplexity(api.estimate_weights([near, far], heldout))
    assert all(best < compute_perplexity([weight, 1 - weight]) for weight in (0, 0.2, 1))


def test_a_model_of_weight_zero_adds_no_words():
    mixed = api.interpolate([api.train(["ab"]), api.train(["xy"])], [1, 0])
    assert mixed.words[3:] == ["a", "b"]


@pytest.mark.parametrize("weights", [[1], [0, 0], [2, -1], [1, float("nan")], [1, float("inf")]])
def test_invalid_weights_are_rejected(weights):
    with pytest.raises(SyllabaError, match="expected 2 weights"):
        api.interpolate([api.train(["a"])] * 2, weights)

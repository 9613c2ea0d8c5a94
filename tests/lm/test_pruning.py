import itertools
import random
import subprocess

import numpy as np
import pytest
from scipy.optimize import minimize

from syllaba.core.errors import SyllabaError
from syllaba.lm import api
from syllaba.lm.model import build_normalised_model
from syllaba.lm.vocabulary import END_ID, START_ID


@pytest.fixture(scope="module")
def full_model(make_text):
    return api.train(make_text(3000, 100))


@pytest.mark.parametrize("smoothing", api.SMOOTHINGS)
def test_pruning_meets_any_size_and_stays_normalised(smoothing, make_text, assert_normalised):
    rng = random.Random(smoothing)
    for seed in range(8):
        text = make_text(rng.choice([1, 20, 200]), rng.choice([2, 40]), seed)
        model = api.train(text, api.TrainOptions(seed % 4 + 2, smoothing))
        size = rng.randint(len(model.words), sum(model.sizes))
        pruned = api.prune(model, size)
        assert sum(pruned.sizes) == size
        for result in pruned, api.prune(model, size, 1e-3, seed % 3 + 1):
            assert_normalised(result)
            assert api.evaluate(result, make_text(20, 40)).perplexity < 1e7


def test_size_decreases_with_the_threshold(full_model):
    sizes = [sum(api.prune(full_model, threshold=limit).sizes) for limit in (0, 1e-6, 1e-4, 1)]
    assert (
        sum(full_model.sizes) == sizes[0] > sizes[1] > sizes[2] > sizes[3] == len(full_model.words)
    )


def test_unigrams_are_never_pruned(full_model):
    with pytest.raises(SyllabaError, match="below the 103 unigrams"):
        api.prune(full_model, 50)


def test_perplexity_is_below_opengrm_at_equal_size(full_model, make_text, tmp_path):
    api.write_arpa(full_model, tmp_path / "arpa")
    for command in [
        "ngramread --ARPA arpa full",
        "ngramshrink --method=relative_entropy --theta=1e-4 full small",
        "ngramprint --ARPA small small.arpa",
    ]:
        subprocess.run(command.split(), cwd=tmp_path, check=True)
    reference_model, test = api.read_arpa(tmp_path / "small.arpa"), make_text(1000, 100, seed=1)
    actual_model = api.prune(full_model, sum(reference_model.sizes))
    assert sum(actual_model.sizes) < sum(full_model.sizes) / 5
    assert (
        api.evaluate(actual_model, test).perplexity < api.evaluate(reference_model, test).perplexity
    )


def test_reestimation_minimises_relative_entropy(make_text):
    """Compare with a general optimiser, on a model small enough to list every history."""
    model = api.train(make_text(60, 4))
    words = range(len(model.words))
    histories = list(itertools.product(words, repeat=2))

    def tabulate_probabilities(source):
        return np.array([source.compute_next_word_probabilities(history) for history in histories])

    full_table, transitions = (
        tabulate_probabilities(model),
        np.zeros((len(histories), len(histories))),
    )
    for (index, history), word in itertools.product(enumerate(histories), words):
        after = (END_ID, START_ID) if word == END_ID else (history[1], word)
        transitions[index, histories.index(after)] += full_table[index, word]
    weights = np.linalg.matrix_power(transitions, 200)[0][:, None] * full_table

    def compute_loss(other):
        return (
            weights * np.log((full_table + 1e-30) / (tabulate_probabilities(other) + 1e-30))
        ).sum()

    def compute_perturbed_loss(steps):
        parts = np.split(np.exp(steps), np.cumsum(pruned.sizes[:-1]))
        values = [
            probabilities * part
            for probabilities, part in zip(pruned.probabilities, parts, strict=True)
        ]
        return compute_loss(build_normalised_model(pruned.words, pruned.trie, values))

    pruned = api.prune(model, 20)
    arguments = {"eps": 1e-3, "maxiter": 8}
    best = minimize(compute_perturbed_loss, np.zeros(20), method="L-BFGS-B", options=arguments)
    assert 0 < compute_loss(pruned) < 1.02 * best.fun


def test_restrict_drops_every_ngram_of_a_word(get_probability):
    small = api.restrict(model := api.train(["abc", "ac"]), ["a", "c"])
    assert small.words[3:] == ["a", "c"]
    assert small.sizes == [5, 3, 2]
    for ngram in itertools.product(["<s>", "a", "c"], ["a", "c"], ["a", "c", "</s>"]):
        assert get_probability(small, *ngram) == get_probability(model, *ngram)

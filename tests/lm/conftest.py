import random

import numpy as np
import pytest

from helpers import write_file


@pytest.fixture(scope="session")
def make_text():
    """Seeded sentences with Zipf's frequencies, in which a word depends on the two before it."""

    def generate_text(sentences, words=300, seed=0):
        rng, weights = random.Random(seed), np.cumsum(1 / np.arange(1, words + 1)).tolist()
        text = []
        for _ in range(sentences):
            ids = [0, 0]
            for step in rng.choices(range(words), cum_weights=weights, k=rng.randint(1, 9)):
                shift = rng.choice([0, 7 * ids[-1], 7 * ids[-1] + ids[-2] % 3])
                ids.append((step + shift) % words)
            text.append([f"말{index}" for index in ids[2:]])
        return text

    return generate_text


@pytest.fixture
def save_text(tmp_path):
    return lambda name, text: write_file(tmp_path / name, "".join(" ".join(s) + "\n" for s in text))


@pytest.fixture(scope="session")
def get_probability():
    def compute_probability(model, *words):
        *history, word = map(model.words.index, words)
        return model.compute_next_word_probabilities(history)[word]

    return compute_probability


@pytest.fixture(scope="session")
def assert_normalised():
    """Check that the probabilities after each context sum to 1."""

    def assert_valid(model):
        contexts = [
            row
            for order in range(1, model.order)
            for entries in model.iterate_entries(order)
            for row in entries.rows.tolist()
        ]
        sample = random.Random(0).sample(contexts, min(len(contexts), 150))
        sums = [model.compute_next_word_probabilities(history).sum() for history in [[], *sample]]
        np.testing.assert_allclose(sums, 1, atol=1e-4)

    return assert_valid


@pytest.fixture(scope="session")
def assert_models_equal():
    def assert_valid(first, second):
        assert (first.words, first.sizes) == (second.words, second.sizes)
        for order in range(1, first.order + 1):
            for left, right in zip(
                first.iterate_entries(order), second.iterate_entries(order), strict=True
            ):
                np.testing.assert_array_equal(left.rows, right.rows)
                np.testing.assert_allclose(left.probabilities, right.probabilities, rtol=1e-4)
                np.testing.assert_allclose(left.backoffs, right.backoffs, rtol=1e-4)

    return assert_valid

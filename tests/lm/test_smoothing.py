import random
import shutil
import subprocess

import numpy as np
import pytest

from syllaba.core.errors import SyllabaError
from syllaba.lm import shards
from syllaba.lm.api import (
    SMOOTHINGS,
    TrainOptions,
    VocabularyOptions,
    evaluate,
    read_arpa,
    read_sentences,
    train,
)

# Bigrams: "<s> a" 3, "<s> b" 1, "a b" 2, "a c" 1, "b </s>" 3, "c </s>" 1.
# Unigrams: a 3, b 3, c 1, </s> 4; with <unk> there are 5 words.
EXAMPLE = [line.split() for line in ("a b", "a b", "a c", "b")]


def interpolate_example(discounted, backoff, unigram_a, unigram_b):
    return discounted + backoff * unigram_b, backoff * unigram_a


# P(b | a), which is seen, and P(a | a), which is not.
WORKED = {
    "simple-backoff": (0.99 * 2 / 3, 0.01 * (0.99 * 3 / 11) / (1 - 0.99 * 4 / 11)),
    "linear": (8 / 11 * 2 / 3, 3 / 11 * (30 / 121) / (1 - 40 / 121)),
    "witten-bell": interpolate_example(2 / 5, 2 / 5, 3.8 / 15, 3.8 / 15),
    "absolute": interpolate_example(1.4 / 3, 1.2 / 3, 2.9 / 11, 2.9 / 11),
    "kneser-ney": interpolate_example(1.4 / 3, 1.2 / 3, 1 / 9 + 2 / 45, 5 / 18 + 2 / 45),
    # Too small to estimate from, so the discounts are 0.5 and 1.
    "modified-kneser-ney": interpolate_example(1 / 3, 1.5 / 3, 0.5 / 6 + 0.1, 1 / 6 + 0.1),
}


@pytest.mark.parametrize("smoothing", WORKED)
def test_worked_example(smoothing, get_probability):
    model = train(EXAMPLE, TrainOptions(2, smoothing))
    actual = get_probability(model, "a", "b"), get_probability(model, "a", "a")
    assert actual == pytest.approx(WORKED[smoothing], rel=1e-5)


def test_three_discounts_of_a_worked_example(get_probability):
    # Four words are seen once, two twice, one three times and </s> four times. By Chen and
    # Goodman's formula the discounts are 0.5, 1.25 and 1, which free 6.5 of 15 counts for 9 words.
    model = train(["abcd", "ee", "ff", "ggg"], TrainOptions(1))
    expected = [(discounted + 6.5 / 9) / 15 for discounted in (0, 0.5, 0.75, 2, 3)]
    actual = [get_probability(model, word) for word in ("<unk>", "a", "e", "g", "</s>")]
    assert actual == pytest.approx(expected)


@pytest.fixture
def opengrm(make_text, save_text, tmp_path):
    text = save_text("text", make_text(2500, words=500))

    def train_both(smoothing, *arguments):
        for command in [
            "ngramsymbols text symbols",
            "farcompilestrings --symbols=symbols --keep_symbols text far",
            "ngramcount --order=3 far counts",
            f"ngrammake {' '.join(arguments)} counts model",
            "ngramprint --ARPA model arpa",
        ]:
            subprocess.run(command.split(), cwd=tmp_path, check=True)
        actual_model, reference_model = (
            train(text, TrainOptions(3, smoothing)),
            read_arpa(tmp_path / "arpa"),
        )
        assert (actual_model.words, actual_model.sizes) == (
            reference_model.words,
            reference_model.sizes,
        )
        return actual_model, reference_model

    return train_both


def get_discounted_probabilities(model, index):
    """Take out the lower order's part, as OpenGrm does not smooth unigrams."""
    level = model.trie[index]
    lower = model.backoffs[index - 1][level.prefix] * model.probabilities[index - 1][level.suffix]
    return model.probabilities[index] - lower


@pytest.mark.parametrize(
    ("smoothing", "bins"),
    [("witten-bell", -1), ("absolute", 1), ("kneser-ney", 1), ("modified-kneser-ney", 3)],
)
def test_interpolated_smoothings_equal_opengrm(smoothing, bins, opengrm):
    method = smoothing.removeprefix("modified-").replace("-", "_")
    actual_model, reference_model = opengrm(smoothing, f"--method={method}", f"--bins={bins}")
    for index in (1, 2):
        np.testing.assert_allclose(
            get_discounted_probabilities(actual_model, index),
            get_discounted_probabilities(reference_model, index),
            rtol=2e-3,
        )
        np.testing.assert_allclose(
            actual_model.backoffs[index - 1], reference_model.backoffs[index - 1], rtol=2e-3
        )


def test_good_turing_equals_opengrm(opengrm):
    actual_model, reference_model = opengrm("good-turing", "--method=katz")
    for index in (1, 2):
        # Where all of a context's counts are high, OpenGrm leaves unseen words next to nothing.
        prefix = actual_model.trie[index].prefix
        is_comparable = (np.bincount(prefix, reference_model.probabilities[index]) < 0.99)[prefix]
        assert is_comparable.mean() > 0.98
        actual, expected = (
            actual_model.probabilities[index][is_comparable],
            reference_model.probabilities[index][is_comparable],
        )
        np.testing.assert_allclose(actual, expected, rtol=2e-3)


@pytest.mark.skipif(not shutil.which("lmplz"), reason="lmplz is not on PATH")
@pytest.mark.parametrize("order", [2, 3, 5])
def test_perplexity_equals_lmplz_on_real_text(order, corpora, save_text, tmp_path):
    sentences = read_sentences(corpora / "zh/text/news_aishell_segmented.txt.gz")
    text, test, arpa = (
        save_text("text", sentences[1:20000:2]),
        sentences[:4000:2],
        tmp_path / "arpa",
    )
    command = ["lmplz", "-o", str(order), "-S", "100M", "--text", text, "--arpa", arpa]
    subprocess.run([*command, "--discount_fallback"], check=True, capture_output=True)
    actual_model, reference_model = train(text, TrainOptions(order)), read_arpa(arpa)
    assert actual_model.sizes == reference_model.sizes
    expected = evaluate(reference_model, test).perplexity
    assert evaluate(actual_model, test).perplexity == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
def test_any_text_gives_a_normalised_model(smoothing, make_text, assert_normalised):
    rng = random.Random(smoothing)
    texts = [["a"], ["aaaa"] * 50, ["ab", "ba"] * 9, [["<unk>"]]]
    texts += [
        make_text(rng.choice([2, 30, 300]), rng.choice([2, 5, 80]), seed) for seed in range(16)
    ]
    for index, text in enumerate(texts):
        options = TrainOptions(index % 5 + 1, smoothing, tuple(rng.choice(["1", "2", "13"])))
        limits = VocabularyOptions(max_words=rng.choice([0, 1, 20]))
        model = train(text, options, limits=limits)
        assert_normalised(model)
        assert 1 <= evaluate(model, make_text(20, 80)).perplexity < 1e7


def test_unseen_vocabulary_words_have_nonzero_probability(get_probability):
    model = train(EXAMPLE, vocabulary=["a", "b", "unseen"])
    assert model.words == ["<unk>", "<s>", "</s>", "a", "b", "unseen"]
    assert get_probability(model, "a", "<unk>") > get_probability(model, "a", "unseen") > 0


def test_limits_on_words_and_counts():
    assert train(EXAMPLE, limits=VocabularyOptions(min_word_count=2)).words[3:] == ["a", "b"]
    assert train(EXAMPLE, limits=VocabularyOptions(max_words=1)).words[3:] == ["a"]
    assert train(EXAMPLE, TrainOptions(3, min_counts=("1", "2"))).sizes == [6, 6, 2]
    assert train(EXAMPLE, TrainOptions(3, min_counts=("3",))).sizes == [6, 2, 0]


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@pytest.mark.parametrize(("order", "min_counts"), [(1, "1"), (2, "2"), (4, "1"), (4, "123")])
def test_sharded_training_gives_the_same_model(
    smoothing, order, min_counts, make_text, assert_models_equal, monkeypatch
):
    text, options = make_text(300, 60), TrainOptions(order, smoothing, tuple(min_counts))
    expected = train(text, options)
    monkeypatch.setattr(shards, "get_available_bytes", lambda *_: 25_000 * order)
    assert_models_equal(train(text, options), expected)


def test_memory_error_names_the_required_amount(make_text, monkeypatch):
    monkeypatch.setattr(shards, "get_available_bytes", lambda *_: 100)
    with pytest.raises(SyllabaError, match="needs --memory 2001"):
        train(make_text(50))

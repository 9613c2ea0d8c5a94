"""No command renormalises a user's ARPA file. KenLM is the reference."""

import itertools
import json
import random

import kenlm
import numpy as np
import pytest

from helpers import run_command, write_file
from syllaba.lm import api

# A uniform unigram model with one bigram, so that the probabilities after <s> sum to 2.
UNNORMALISED_ARPA = """\\data\\
ngram 1=6
ngram 2=1

\\1-grams:
-0.69897 <UNK> 0
-0.69897 </s> -99
-99 <s> 0
-0.69897 A 0
-0.69897 B 0
-0.69897 C 0

\\2-grams:
0 <s> </s>
\\end\\
"""
SENTENCES = ["A B", "B", "B A A B"]


def score_sentences(arpa):
    model = kenlm.Model(str(arpa))
    return [model.score(sentence) for sentence in SENTENCES]


@pytest.fixture
def user_arpa(tmp_path):
    return write_file(tmp_path / "user.arpa", UNNORMALISED_ARPA)


@pytest.fixture
def expected_scores():
    return pytest.approx([-0.69897 * (len(s.split()) + 1) for s in SENTENCES], abs=1e-4)


def test_build_lms_removes_only_the_reported_words(user_arpa, expected_scores, tmp_path):
    write_file(tmp_path / "units/vocabulary.txt", "A\nB\n")
    write_file(tmp_path / "units/heldout.txt", "\n".join(SENTENCES))
    options = ("--arpa", user_arpa, "--max-lost-mass", 25)
    process = run_command("steps/build_lms.py", *options, tmp_path / "units", tmp_path / "lm")
    assert "20.00% of its probability mass: C" in process.stderr
    for name in ("first_pass", "rescoring"):
        assert score_sentences(tmp_path / f"lm/{name}.arpa") == expected_scores
    summary = json.loads((tmp_path / "lm/summary.json").read_text())
    assert summary["rescoring"]["perplexity"] == pytest.approx(5, abs=1e-3)


def test_build_lms_reports_pruning_of_the_rescoring_lm(user_arpa, tmp_path):
    write_file(tmp_path / "units/vocabulary.txt", "A\nB\nC\n")
    write_file(tmp_path / "units/heldout.txt", "A\n")
    options = ("--arpa", user_arpa, "--rescoring-ngrams", 6)
    process = run_command("steps/build_lms.py", *options, tmp_path / "units", tmp_path / "lm")
    assert "has 7 n-grams and was pruned to 6" in process.stderr


def test_interpolation_with_itself_changes_no_score(user_arpa, expected_scores, tmp_path):
    run_command(
        "steps/interpolate_lms.py", "--weights", "0.3,0.7", user_arpa, user_arpa, tmp_path / "out"
    )
    assert score_sentences(tmp_path / "out") == expected_scores


def sum_distribution(model, history):
    word_ids = [model.words.index(word) for word in history]
    return model.compute_next_word_probabilities(word_ids).sum()


def make_unnormalised_model(text, order, seed):
    model, rng = api.train(text, api.TrainOptions(order)), np.random.default_rng(seed)
    for values in (*model.probabilities, *model.backoffs):
        values *= rng.uniform(0.3, 1, len(values)).astype(np.float32)
    return model


@pytest.mark.parametrize("seed", range(4))
def test_interpolation_gives_each_context_the_mean_mass(seed, make_text):
    text = make_text(60, 8, seed)
    models = [make_unnormalised_model(text, 3, seed), make_unnormalised_model(text[::-1], 2, 9)]
    mixed = api.interpolate(models, [0.25, 0.75])
    histories = list(itertools.product(mixed.words[3:], repeat=2))
    for history in random.Random(seed).sample(histories, 30):
        expected = np.dot([sum_distribution(model, history) for model in models], [0.25, 0.75])
        assert sum_distribution(mixed, history) == pytest.approx(expected, abs=3e-3)


@pytest.mark.parametrize("max_order", [0, 1, 2])
def test_pruning_keeps_the_mass_of_each_remaining_context(max_order, make_text):
    model = make_unnormalised_model(make_text(200, 20), 3, 0)
    pruned = api.prune(model, 80, max_order=max_order)
    histories = [
        [pruned.words[word_id] for word_id in row]
        for order in range(1, pruned.order)
        for entries in pruned.iterate_entries(order)
        for row in entries.rows
    ]
    for history in [[], *(history for history in histories if history[-1] != "</s>")]:
        expected = pytest.approx(sum_distribution(model, history), abs=3e-3)
        assert sum_distribution(pruned, history) == expected

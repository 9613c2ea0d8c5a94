import kenlm
import numpy as np
import pytest

from syllaba.lm import api


@pytest.mark.parametrize("order", [1, 3, 5])
@pytest.mark.parametrize("sentences", [1, 40])
def test_perplexity_equals_kenlm_on_the_whole_model(order, sentences, make_text, tmp_path):
    model = api.train(make_text(100), api.TrainOptions(order), limits=api.VocabularyOptions(60))
    api.write_arpa(model, tmp_path / "arpa")
    query, test = kenlm.Model(str(tmp_path / "arpa")), make_text(sentences, seed=1)
    scores = [score for s in test for score, _, oov in query.full_scores(" ".join(s)) if not oov]
    assert api.evaluate(model, test).perplexity == pytest.approx(10 ** -np.mean(scores))


def test_unseen_ngrams_equal_a_plain_count(make_text):
    def extract_ngrams(text, order):
        lines = [["<s>", *sentence, "</s>"][order == 1 :] for sentence in text]
        return [
            tuple(s[start : start + order]) for s in lines for start in range(len(s) - order + 1)
        ]

    training, test = make_text(200, 150), make_text(100, 150, seed=1)
    result = api.evaluate(api.train(training, api.TrainOptions(4)), test)
    for order, rate in enumerate(result.unseen, 1):
        seen = set(extract_ngrams(training, order))
        assert rate == pytest.approx(
            100 * np.mean([g not in seen for g in extract_ngrams(test, order)])
        )


def test_character_perplexity_converts_to_words():
    model = api.train(["今天下雨", "今天好"])
    result = api.evaluate(model, [["今天", "下雨"]], characters=True)
    assert (result.words, result.tokens, result.oov) == (2, 4, 0)
    assert result.perplexity == api.evaluate(model, ["今天下雨"]).perplexity
    assert result.word_perplexity == pytest.approx(result.perplexity ** (5 / 3))


def test_ranks():
    model = api.train(
        ["ab"] * 5 + ["ac"] * 3 + ["ad", "ae", "af"], api.TrainOptions(2, "simple-backoff")
    )
    ranks = api.word_ranks(model, ["ab", "ac", "ae", "z"])
    assert ranks == [[1, 1], [1, 2], [1, 4], [None]]
    summary = api.rank_summary(ranks)
    assert (summary["mean"], summary["top_1"]) == pytest.approx((10 / 6, 400 / 6))


def test_a_larger_vocabulary_trades_oov_for_perplexity(make_text):
    curve = api.vocabulary_curve(make_text(500), make_text(100, seed=1), [10, 50, 200])
    assert curve[10].oov > curve[50].oov > curve[200].oov
    assert curve[10].perplexity < curve[50].perplexity < curve[200].perplexity

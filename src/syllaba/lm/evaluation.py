"""Perplexity, OOV rate, n-gram coverage and word ranks of a model on a text."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import kenlm
import numpy as np

from syllaba.lm.arpa import write_arpa
from syllaba.lm.model import Model
from syllaba.lm.options import TrainOptions, VocabularyOptions
from syllaba.lm.text import Text, read_sentences, sentences_to_ids
from syllaba.lm.training import DEFAULT_OPTIONS, train
from syllaba.lm.trie import get_ngram_rows
from syllaba.lm.vocabulary import START_ID, UNKNOWN, UNKNOWN_ID

RANK_LIMITS = (1, 10, 100)


@dataclass(frozen=True)
class Evaluation:
    """Rates are percentages. Perplexity counts sentence ends and leaves out OOV tokens."""

    perplexity: float
    # The perplexity raised to the mean number of tokens in a word.
    word_perplexity: float
    oov: float
    # For each order from 1 up, the rate of the text's n-grams that the model does not list.
    unseen: list[float]
    log10_probability: float
    sentences: int
    words: int
    tokens: int
    oov_tokens: int


def in_characters(sentences: Iterable[Sequence[str]]) -> list[list[str]]:
    return [
        [token for word in sentence for token in ([word] if word == UNKNOWN else word)]
        for sentence in sentences
    ]


def _load_kenlm_submodel(model: Model, sentences: Iterable[Sequence[str]]) -> kenlm.Model:
    """Load only the n-grams over the words of `sentences` into KenLM, which is much faster."""
    words = {word for sentence in sentences for word in sentence}
    # Keep one top-order n-gram: without it, the ARPA file would omit the backoff weights below.
    top = get_ngram_rows(model.trie, np.flatnonzero(model.sizes)[-1] + 1, slice(1))
    words.update(model.words[word_id] for word_id in top[0])
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "model.arpa")
        write_arpa(model.select_words(words), path)
        return kenlm.Model(str(path), config)


def evaluate(model: Model, text: Text, *, characters: bool = False) -> Evaluation:
    """With `characters`, the text is in words and the model is over their characters."""
    sentences = read_sentences(text)
    words = sum(map(len, sentences))
    if characters:
        sentences = in_characters(sentences)
    query = _load_kenlm_submodel(model, sentences)
    log_probability, oov_count = 0.0, 0
    # Item n counts the tokens whose longest n-gram has order n: in the text, and in the model.
    text_counts, model_counts = [0] * (model.order + 1), [0] * (model.order + 1)
    for sentence in sentences:
        in_vocabulary_length = 1
        for length, (score, match, is_oov) in enumerate(query.full_scores(" ".join(sentence)), 2):
            in_vocabulary_length = 0 if is_oov else in_vocabulary_length + 1
            text_counts[min(length, model.order)] += 1
            model_counts[min(match, in_vocabulary_length)] += 1
            oov_count += is_oov
            log_probability += 0 if is_oov else score
    tokens, sentence_count = sum(map(len, sentences)), len(sentences)
    entropy = -log_probability / (tokens - oov_count + sentence_count)
    with np.errstate(over="ignore"):
        by_token, by_word = np.power(
            10, [entropy, entropy * (tokens + sentence_count) / (words + sentence_count)]
        )
    return Evaluation(
        perplexity=float(by_token),
        word_perplexity=float(by_word),
        oov=100 * oov_count / tokens,
        unseen=[
            100
            * (sum(text_counts[order:]) - sum(model_counts[order:]))
            / max(sum(text_counts[order:]), 1)
            for order in range(1, model.order + 1)
        ],
        log10_probability=log_probability,
        sentences=sentence_count,
        words=words,
        tokens=tokens,
        oov_tokens=oov_count,
    )


def word_ranks(model: Model, text: Text) -> list[list[int | None]]:
    """Rank each word in the vocabulary by P(word | history). The best is 1; an OOV has None.

    Equally likely words share the mean of their ranks, rounded up.
    """
    ranks: list[list[int | None]] = []
    token_ids = sentences_to_ids(read_sentences(text), model.words)
    for sentence in np.split(token_ids, np.flatnonzero(token_ids == START_ID)[1:]):
        word_ids = sentence.tolist()
        ranks.append(
            [
                _compute_rank(model, word_ids[max(index - model.order, 0) : index], word_ids[index])
                for index in range(1, len(word_ids) - 1)
            ]
        )
    return ranks


def _compute_rank(model: Model, history: Sequence[int], word: int) -> int | None:
    if word == UNKNOWN_ID:
        return None
    scores = model.compute_next_word_probabilities(history)
    scores[UNKNOWN_ID] = -1
    higher_count, tie_count = (
        int(np.count_nonzero(mask)) for mask in (scores > scores[word], scores == scores[word])
    )
    return 1 + higher_count + tie_count // 2


def rank_summary(ranks: Iterable[Sequence[int | None]]) -> dict[str, float]:
    """Return the mean and median rank, and the percentage in the top 1, 10 and 100."""
    valid_ranks = np.array([rank for sentence in ranks for rank in sentence if rank])
    if not len(valid_ranks):
        return {}
    top_rates = {
        f"top_{limit}": 100 * float((valid_ranks <= limit).mean()) for limit in RANK_LIMITS
    }
    return {"mean": float(valid_ranks.mean()), "median": float(np.median(valid_ranks)), **top_rates}


def vocabulary_curve(
    training: Text,
    test: Text,
    sizes: Iterable[int],
    options: TrainOptions = DEFAULT_OPTIONS,
    *,
    characters: bool = False,
) -> dict[int, Evaluation]:
    """Evaluate a model for each of `sizes`, with a vocabulary of the most frequent tokens."""
    sentences, test = read_sentences(training), read_sentences(test)
    if characters:
        sentences = in_characters(sentences)
    return {
        size: evaluate(
            train(sentences, options, limits=VocabularyOptions(max_words=size)),
            test,
            characters=characters,
        )
        for size in sizes
    }

"""Text study: word and character LMs, smoothing methods, vocabulary size, and word ranks."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from syllaba.experiments.mandarin import paper
from syllaba.experiments.mandarin.bigrams import train_bigram
from syllaba.experiments.mandarin.paper import SMOOTHED, UNSMOOTHED, format_verdict
from syllaba.experiments.mandarin.texts import StudyTexts
from syllaba.lm import api as lm
from syllaba.report.sections import Cell, Plot, Section

VOCABULARY_FRACTIONS = (1 / 8, 1 / 4, 1 / 2, 1)
RANKED_SENTENCES = 500
FREQUENT_WORD_COUNT = 50
Evaluations = Mapping[str, lm.Evaluation]


def build_smoothing_section(texts: StudyTexts) -> Section:
    characters = lm.in_characters(texts.train)
    by_word, by_character = {}, {}
    table: list[Sequence[Cell]] = [
        ("smoothing", "word LM", "character LM", "per character", "paper: word", "paper: character")
    ]
    for name in dict.fromkeys([*paper.PERPLEXITIES, *lm.SMOOTHINGS]):
        word = by_word[name] = lm.evaluate(train_bigram(texts.train, name), texts.test)
        char = by_character[name] = lm.evaluate(
            train_bigram(characters, name), texts.test, characters=True
        )
        paper_perplexities = paper.PERPLEXITIES.get(name, ("", ""))
        table.append(
            (name, word.perplexity, char.word_perplexity, char.perplexity, *paper_perplexities)
        )
    characters_per_word = (char.tokens + char.sentences) / (char.words + char.sentences)
    unseen = lm.evaluate(lm.train(texts.train, lm.TrainOptions(3)), texts.test).unseen
    method = (
        f"Word perplexities of bigrams, without OOV tokens. {texts.description} The character "
        f"LM's perplexity per character is raised to the power {characters_per_word:.2f}: the test "
        "text's own characters per word, with a sentence's end as one of each. The paper uses its "
        f"corpus's mean word length, 1.39. The training text lacks {unseen[1]:.0f}% of the test "
        f"text's word bigrams and {unseen[2]:.0f}% of its trigrams "
        f"(paper: {paper.UNSEEN_BIGRAMS}% and {paper.UNSEEN_TRIGRAMS}%)."
    )
    findings = [*format_unit_findings(by_word, by_character), *format_smoothing_findings(by_word)]
    return Section("Study: words, characters and smoothing", [method, *findings], table)


def format_unit_findings(by_word: Evaluations, by_character: Evaluations) -> Iterator[str]:
    wins = [
        by_word[name].perplexity < by_character[name].word_perplexity for name in paper.PERPLEXITIES
    ]
    yield format_verdict(
        all(wins),
        "the word LM has the lower perplexity",
        f"it has with {sum(wins)} of the paper's {len(wins)} smoothing methods, though only the "
        "character LM's perplexity includes most OOV words",
    )
    word, character = by_word[SMOOTHED].oov, by_character[SMOOTHED].oov
    yield format_verdict(
        character < word,
        "characters have the lower OOV rate",
        f"{character:.2f}% against {word:.2f}% for words (paper: {paper.CHARACTER_OOV}% and "
        f"{paper.WORD_OOV}%)",
    )


def format_smoothing_findings(by_word: Evaluations) -> Iterator[str]:
    perplexities = {name: result.perplexity for name, result in by_word.items()}
    paper_ranking = [name for name in paper.PERPLEXITIES if name != UNSMOOTHED]
    ranking = sorted(paper_ranking, key=perplexities.__getitem__)
    min_gain, max_gain = (
        paper.compute_reduction(perplexities[UNSMOOTHED], perplexities[ranking[index]])
        for index in (-1, 0)
    )
    yield format_verdict(
        min_gain > paper.MIN_SMOOTHING_GAIN,
        f"each of its smoothing methods reduces simple backoff's perplexity by over "
        f"{paper.MIN_SMOOTHING_GAIN}%",
        f"they reduce it by {min_gain:.1f}% to {max_gain:.1f}%. This depends on the probability "
        "mass that simple backoff reserves, which is 1% here and not given in the paper",
    )
    best = min(perplexities, key=perplexities.__getitem__)
    yield format_verdict(
        ranking[0] == paper_ranking[0],
        f"{paper_ranking[0]} is the best of them",
        f"from the best, the order is {', '.join(ranking)} (paper: {', '.join(paper_ranking)})"
        + (
            f". The paper did not try {best}, which is better still"
            if best not in paper_ranking
            else ""
        ),
    )


def build_vocabulary_section(texts: StudyTexts) -> Section:
    table: list[Sequence[Cell]] = [("unit", "vocabulary", "OOV %", "word perplexity")]
    curves: dict[str, Sequence[Sequence[float]]] = {}
    for unit, text in (("word", texts.train), ("character", lm.in_characters(texts.train))):
        total = len(set(chain(*text)))
        sizes = sorted({math.ceil(fraction * total) for fraction in VOCABULARY_FRACTIONS})
        options = lm.TrainOptions(2, SMOOTHED)
        curve = lm.vocabulary_curve(
            texts.train, texts.test, sizes, options, characters=unit == "character"
        )
        table += [(unit, size, point.oov, point.word_perplexity) for size, point in curve.items()]
        curves[unit] = sorted((point.oov, point.word_perplexity) for point in curve.values())
    paragraphs = [
        f"Bigrams with {SMOOTHED} smoothing over the most frequent units. OOV rates count each "
        "model's own units.",
        format_curve_finding(curves["word"], curves["character"]),
    ]
    plot = Plot("OOV %", "word perplexity", curves)
    return Section("Study: perplexity against OOV", paragraphs, table, [plot])


def format_curve_finding(
    words: Sequence[Sequence[float]], characters: Sequence[Sequence[float]]
) -> str:
    """Each curve is a sorted list of (OOV rate, perplexity) points."""
    rates, perplexities = np.transpose(characters)
    wins = [
        perplexity < np.interp(rate, rates, perplexities)
        for rate, perplexity in words
        if rates[0] <= rate <= rates[-1]
    ]
    if not wins:
        return "The two curves share no OOV rate, so they cannot be compared as in the paper."
    return format_verdict(
        all(wins),
        "the word LM has the lower perplexity at an equal OOV rate",
        f"it has at {sum(wins)} of its {len(wins)} points within the character curve's range",
    )


def build_rank_section(texts: StudyTexts) -> Section:
    title = "Study: the rank of the true word"
    sample = texts.test[:: math.ceil(len(texts.test) / RANKED_SENTENCES)]
    by_sentence = lm.word_ranks(train_bigram(texts.train, UNSMOOTHED), sample)
    ranked = zip(chain(*sample), chain(*by_sentence), strict=True)
    in_vocabulary = [(word, rank) for word, rank in ranked if rank]
    if not in_vocabulary:
        return Section(title, ["The test text has no word of the training text."])
    counts = Counter(chain(*texts.train))
    frequent_words = dict(counts.most_common(FREQUENT_WORD_COUNT))
    groups = {
        "all": [rank for _, rank in in_vocabulary],
        f"the {len(frequent_words)} most frequent": [
            rank for word, rank in in_vocabulary if word in frequent_words
        ],
        "the rest": [rank for word, rank in in_vocabulary if word not in frequent_words],
    }
    table: list[Sequence[Cell]] = [
        ("words", "tokens", "median rank", "first %", "top 10 %", "top 100 %")
    ]
    lines: dict[str, Sequence[Sequence[float]]] = {}
    limits = np.unique(np.geomspace(1, len(counts), 25).round()).tolist()
    medians = []
    for name, ranks in groups.items():
        if summary := lm.rank_summary([ranks]):
            medians.append(round(summary["median"]))
            top_percentages = (summary[f"top_{limit}"] for limit in (1, 10, 100))
            table.append((name, len(ranks), medians[-1], *top_percentages))
            lines[name] = [(limit, _compute_percent_within(ranks, limit)) for limit in limits]
    percent_within = _compute_percent_within(
        groups["all"], paper.RANK_PERCENTILE / 100 * len(counts)
    )
    paragraphs = [
        f"Each in-vocabulary word of {len(sample):,} test sentences is ranked among the "
        f"{len(counts):,} words of the simple backoff bigram. {percent_within:.0f}% rank in the "
        f"top {paper.RANK_PERCENTILE:.0f}% of the vocabulary, as all words of the paper's one "
        "example do."
    ]
    if len(medians) == len(groups):
        claim = "function words are easier to predict than content words"
        evidence = (
            f"the most frequent words, a proxy for function words, have a median rank of "
            f"{medians[1]:,}, and the rest of {medians[2]:,}"
        )
        paragraphs.append(format_verdict(medians[1] < medians[2], claim, evidence))
    plot = Plot("rank", "% of true words at that rank or better", lines, log_x=True)
    return Section(title, paragraphs, table, [plot])


def _compute_percent_within(ranks: Sequence[int], limit: float) -> float:
    return 100 * float(np.mean(np.array(ranks) <= limit))

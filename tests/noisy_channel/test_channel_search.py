"""The beam search against exhaustive enumeration, on a random, highly ambiguous language."""

import math
import random
from collections import Counter

import kenlm
import numpy as np
import pytest

from helpers import write_file
from syllaba.lm.api import write_arpa
from syllaba.noisy_channel import ChannelOptions, ChannelSearchOptions, DecodingParameters
from syllaba.noisy_channel.adaptation import adapt_channel
from syllaba.noisy_channel.decoder import ChannelDecoder
from syllaba.noisy_channel.mert import tune_weights
from syllaba.noisy_channel.model import TEXT_WEIGHTS, Channel, ChannelWeights
from syllaba.noisy_channel.training import ChannelTrainer
from syllaba.parallel.workers import Workers

SOURCES_BY_TARGET = {"a": "x", "b": "xy", "c": "yz", "d": "z"}
UNPRUNED = ChannelSearchOptions(search_beam=1000, max_spellings=100_000)
PHRASES_ONLY = ChannelWeights(
    joints=0, channel=0.8, direct=0.2, phrases=0.3, syllables=0.1, words=-0.4
)


@pytest.fixture(scope="module")
def pairs():
    rng = random.Random(0)
    words = ["".join(rng.choices("abcd", k=rng.randint(1, 3))) for _ in range(15)]
    lines = [" ".join(rng.choices(words, k=rng.randint(1, 4))) for _ in range(150)]
    return [
        ("".join(rng.choice(SOURCES_BY_TARGET.get(character, " ")) for character in line), line)
        for line in lines
    ]


@pytest.fixture(scope="module")
def channel(pairs, tmp_path_factory):
    directory = tmp_path_factory.mktemp("random")
    files = [
        write_file(directory / f"{side}.txt", "\n".join(p[side] for p in pairs)) for side in (0, 1)
    ]
    trainer = ChannelTrainer("generic", ChannelOptions(order=3, phrase_count=1), "utf-8", Workers())
    return trainer.train(*files, None, ())


@pytest.fixture(scope="module")
def lm_cost(channel, tmp_path_factory):
    arpa = tmp_path_factory.mktemp("lm") / "lm.arpa"
    write_arpa(channel.lm.convert_to_ngram_model(channel.tokens), arpa)
    model = kenlm.Model(str(arpa))
    return lambda marked: -model.score(" ".join(marked)) * math.log(10)


def count_phrase_pairs(pairs):
    counts = Counter()
    for source, target in pairs:
        written = [
            mark + character
            for w in target.split()
            for mark, character in zip(["▁", "", ""], w, strict=False)
        ]
        source_tokens = source.replace(" ", "")
        for start in range(len(source_tokens)):
            for end in range(start + 1, min(start + 3, len(source_tokens)) + 1):
                counts[source_tokens[start:end], "".join(written[start:end])] += 1
    return counts


def enumerate_derivations(source_tokens, counts):
    """Yield every target of `source_tokens`, with its weighted cost excluding the LM."""
    if not source_tokens:
        yield "", 0.0
    for (source, target), count in counts.items():
        if source_tokens.startswith(source):
            features = [
                math.log(sum(n for pair, n in counts.items() if pair[1] == target) / count),
                math.log(sum(n for pair, n in counts.items() if pair[0] == source) / count),
                *(1, len(source), target.count("▁")),
            ]
            cost = np.dot(features, PHRASES_ONLY[4:])
            for remainder, remaining_cost in enumerate_derivations(
                source_tokens[len(source) :], counts
            ):
                yield target + remainder, cost + remaining_cost


@pytest.mark.parametrize("source_tokens", ["x", "zy", "xyz", "zzx", "yxy"])
def test_best_path_and_samples_match_enumeration(channel, pairs, lm_cost, source_tokens):
    paths = [
        (s, cost + lm_cost(s))
        for s, cost in enumerate_derivations(source_tokens, count_phrase_pairs(pairs))
    ]
    decoder = ChannelDecoder(channel, PHRASES_ONLY, UNPRUNED)
    ((lattice, (best, *samples)),) = decoder.decode_paths(
        [decoder.build_lattice(source_tokens)], 2000
    )
    assert best.features @ PHRASES_ONLY == pytest.approx(min(cost for _, cost in paths), abs=1e-3)

    probabilities = Counter()
    for marked, cost in paths:
        probabilities[marked.replace("▁", " ").strip()] += math.exp(-cost)
    sample_counts = Counter(decoder.format_path(lattice, sample) for sample in samples)
    for text, probability in probabilities.items():
        assert sample_counts[text] / len(samples) == pytest.approx(
            probability / probabilities.total(), abs=0.04
        )


def test_decoding_parameters_control_sampling(channel):
    def sample_paths(**values):
        decoder = ChannelDecoder(channel, PHRASES_ONLY, UNPRUNED, DecodingParameters(**values))
        ((_, paths),) = decoder.decode_paths([decoder.build_lattice("xyzzyx")], 50)
        return [tuple(path.links) for path in paths]

    assert sample_paths() == sample_paths() != sample_paths(sampling_seed=1)
    assert len(set(sample_paths(posterior_scale=20))) < len(set(sample_paths(posterior_scale=0.2)))


def test_paths_do_not_depend_on_the_batch(channel, pairs):
    decoder = ChannelDecoder(channel, TEXT_WEIGHTS, ChannelSearchOptions())
    lattices = [decoder.build_lattice(source) for source, _ in [("", ""), *pairs[:20]]]
    unbatched = [decoder.decode_paths([lattice], 10) for lattice in lattices]
    for (_, batched), ((_, single),) in zip(
        decoder.decode_paths(lattices, 10), unbatched, strict=True
    ):
        assert [path.links.tolist() for path in batched] == [path.links.tolist() for path in single]


def test_each_source_token_gets_one_valid_target(channel):
    rng = random.Random(1)
    strings = ["".join(rng.choices("xyz?", k=rng.randint(0, 40))) for _ in range(50)]
    texts = ChannelDecoder(channel, TEXT_WEIGHTS, ChannelSearchOptions(1, 1)).decode_strings(
        strings
    )
    for string, text in zip(strings, texts, strict=True):
        for source, letter in zip(string, text.replace(" ", ""), strict=True):
            assert source in SOURCES_BY_TARGET.get(letter, "?")


def test_the_lm_is_a_distribution_after_every_history(channel):
    tokens = np.arange(len(channel.tokens))
    for history in np.unique(channel.lm.histories):
        costs, _ = channel.lm.score_tokens(np.full(len(tokens), history), tokens.copy())
        assert np.exp(-costs).sum() == pytest.approx(1, abs=1e-4)


def test_mert_penalises_the_feature_that_predicts_errors():
    """The path with more words has the lower LM cost, and all the errors."""
    correct, incorrect = (
        ChannelWeights(0, 0, 5, 0, 0, 0, 0, 0, 1),
        ChannelWeights(0, 0, 4.5, 0, 0, 0, 0, 0, 2),
    )
    weights = tune_weights(
        TEXT_WEIGHTS, lambda _: [np.array([[*correct, 0], [*incorrect, 1]])] * 50
    )
    assert np.dot(correct, TEXT_WEIGHTS) > np.dot(incorrect, TEXT_WEIGHTS)
    assert np.dot(correct, weights) < np.dot(incorrect, weights)


def test_adaptation_adds_words_and_keeps_existing_ones(korean_channel, korean_pairs):
    """The first has only known syllables, and the second has new ones."""
    new_pairs = {"궁민이 간다": "궁미니 간다", "닭이 밟는다": "달기 밤는다"}
    channel = Channel.load(korean_channel)
    adapted = adapt_channel(channel, [*new_pairs] * 3, "ko", 0.5)
    before, after = (
        ChannelDecoder(model, TEXT_WEIGHTS, ChannelSearchOptions()) for model in (channel, adapted)
    )
    assert not set(before.decode_strings(new_pairs.values())) & set(new_pairs)
    for sentences in (new_pairs, korean_pairs):
        assert list(after.decode_strings(sentences.values())) == list(sentences)

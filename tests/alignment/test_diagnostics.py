from collections import Counter

import numpy as np

from syllaba.alignment.durations import find_duration_modes, find_suspect_phones
from syllaba.alignment.pronunciation_counts import PronunciationCounter
from syllaba.lexicon.derived_phones import add_variants
from syllaba.lexicon.dictionary import Dictionary
from syllaba.lexicon.variants.rules import Rule
from syllaba.lexicon.variants.variation import Variation


def split_phones(text):
    return tuple(text.split())


def test_rule_rates_count_sites_and_words():
    words = {"kra": "k r a", "krakra": "k r a k r a", "ka": "k a", "<unk>": "SPN"}
    lexicon = {word: {split_phones(pronunciation): 1.0} for word, pronunciation in words.items()}
    variation = Variation((Rule("drop", ("r",), (), left=(("k",),)),), "zero_length")
    counter = PronunciationCounter(
        add_variants(Dictionary(lexicon, [("k",), ("r",), ("a",)], []), variation)
    )
    assert counter.add_utterance(["kra", "ka", "krakra"], split_phones("SIL k a k a SIL k r a k a"))
    assert counter.add_utterance(["new", "kra"], split_phones("SPN k r a SIL"))
    assert not counter.add_utterance(["ka"], ("k", "r", "a"))
    counts = {"chances": 4, "applied": 2, "words_with_chance": 3, "words_changed": 2, "words": 5}
    assert list(counter.summarize_rules()) == [{"rule": "drop", "rate": 50, **counts}]
    assert {
        "word": "kra",
        "phones": "k a",
        "rules": "drop",
        "count": 1,
    } in counter.summarize_words()


def test_bimodal_histograms_are_detected():
    rng = np.random.default_rng(0)
    for size in (60, 300, 5000):
        for _ in range(30):
            unimodal = 2 + rng.gamma(rng.uniform(1, 8), rng.uniform(0.5, 3), size).astype(int)
            assert find_duration_modes(Counter(unimodal.tolist())) is None
    bimodal = np.concatenate([rng.normal(6, 1, 400), rng.normal(16, 1.5, 300)]).round()
    assert find_duration_modes(Counter(bimodal.astype(int).tolist())) == (6, 16)


def test_suspect_phone_needs_min_occurrences():
    histograms = {"r": {2: 60, 3: 25, 4: 15}, "a": {2: 25, 3: 60, 4: 15}, "rare": {2: 9}}
    [row] = find_suspect_phones(histograms, 2)
    assert (row["phone"], row["percent_at_minimum"]) == ("r", 60)

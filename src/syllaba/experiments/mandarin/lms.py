"""The six language models of the paper's recognition experiment."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from syllaba.core.textfile import read_blocks
from syllaba.experiments.mandarin.bigrams import Sentences, rank_sources_by_perplexity, train_bigram
from syllaba.experiments.mandarin.paper import ACCURACIES, SMOOTHED, UNSMOOTHED
from syllaba.languages.base import Language, Phones
from syllaba.lexicon.dictionary import Lexicon
from syllaba.lexicon.pronunciations import PronunciationEstimator
from syllaba.lm import api as lm

NO_LM, CHARACTERS, WORDS, SMOOTHED_WORDS, INTERPOLATED, CHEATING = ACCURACIES
# These limits keep graph compilation fast.
MAX_EXTERNAL_WORDS = 15_000
MAX_NGRAMS = 100_000


@dataclass(frozen=True)
class CandidateLms:
    models: dict[str, lm.Model]
    # The pronunciations of each model's units.
    lexicons: dict[str, Lexicon]
    # The source that is interpolated, if any.
    near_source: str | None


def _find_frequent_words(path: Path) -> list[str]:
    counts: Counter[str] = Counter()
    for block in read_blocks(path):
        counts.update(block.split())
    return [word for word, _ in counts.most_common(MAX_EXTERNAL_WORDS)]


def _build_syllable_lexicon(characters: Lexicon) -> Lexicon:
    """Represent each syllable by one character, preferring one with a single pronunciation."""
    representatives: dict[Phones, str] = {}
    for character in sorted(characters, key=lambda unit: (len(characters[unit]), unit)):
        pronunciations = characters[character]
        representatives.setdefault(max(pronunciations, key=pronunciations.__getitem__), character)
    return {character: {phones: 1.0} for phones, character in representatives.items()}


def train_candidate_lms(
    train: Sentences,
    dev: Sentences,
    test: Sentences,
    sources: Mapping[str, Path],
    language: Language,
    user_lexicon: Lexicon,
    min_variant_probability: float,
) -> CandidateLms:
    """Train the six LMs. Only the cheating LM is trained on `test`."""
    near_source = next(iter(rank_sources_by_perplexity(sources, dev)), None)
    external_words = _find_frequent_words(sources[near_source]) if near_source else []
    words, characters = (
        PronunciationEstimator(language),
        PronunciationEstimator(language, language.syllables),
    )
    for counter in (words, characters):
        counter.add_sentences(train)
    characters.add_words(dict.fromkeys(chain(*train)))
    all_words = dict.fromkeys(chain(*train, external_words, *dev, *test))
    words.add_words(all_words)
    word_lexicon = words.build_lexicon(all_words, user_lexicon, min_variant_probability)
    character_text = [
        [unit for word in line for unit in language.syllables(word)] for line in train
    ]
    character_lexicon = characters.build_lexicon(
        dict.fromkeys(chain(*character_text)), user_lexicon, min_variant_probability
    )
    syllable_lexicon = _build_syllable_lexicon(character_lexicon)

    vocabulary = word_lexicon.keys() & chain(*train)
    models = {
        NO_LM: lm.train([list(syllable_lexicon)], lm.TrainOptions(1, UNSMOOTHED)),
        CHARACTERS: train_bigram(character_text, UNSMOOTHED, character_lexicon),
        WORDS: train_bigram(train, UNSMOOTHED, vocabulary),
        SMOOTHED_WORDS: train_bigram(train, SMOOTHED, vocabulary),
    }
    if near_source:
        components = [
            models[SMOOTHED_WORDS],
            train_bigram(sources[near_source], SMOOTHED, word_lexicon.keys() & external_words),
        ]
        models[INTERPOLATED] = lm.interpolate(components, lm.estimate_weights(components, dev))
    # It is trained on dev too, so that the decoding weights tuned on dev carry over to test.
    models[CHEATING] = train_bigram(
        [*dev, *test], SMOOTHED, word_lexicon.keys() & chain(*dev, *test)
    )
    lexicons = {NO_LM: syllable_lexicon, CHARACTERS: character_lexicon} | {
        name: {word: word_lexicon[word] for word in model.words if word in word_lexicon}
        for name, model in models.items()
        if name not in (NO_LM, CHARACTERS)
    }
    pruned = {
        name: lm.prune(model, MAX_NGRAMS + len(model.words)) for name, model in models.items()
    }
    return CandidateLms(pruned, lexicons, near_source)

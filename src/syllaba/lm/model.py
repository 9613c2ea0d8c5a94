"""A backoff n-gram model in memory."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from syllaba.lm.trie import (
    ABSENT,
    Floats,
    Ints,
    Level,
    Mask,
    Trie,
    build_subtrie,
    build_unigram_level,
    compute_keys,
    find_extensions,
    find_ngrams,
    get_ngram_rows,
    group_keys,
)
from syllaba.lm.vocabulary import SPECIAL_WORDS, START_ID

# Probability mass below this is rounding error.
MIN_MASS = 1e-6
ROWS_PER_BATCH = 1 << 14


@dataclass(frozen=True)
class Entries:
    """N-grams of one order, as rows of word ids."""

    rows: Ints
    probabilities: Floats
    backoffs: Floats


@dataclass(frozen=True)
class Model:
    """Probabilities and backoff weights, not logarithms, for each level of the trie.

    The top level has no backoff weights. `words` is in the order of `model_words`.
    """

    words: list[str]
    trie: Trie
    probabilities: list[Floats]
    backoffs: list[Floats]

    @property
    def order(self) -> int:
        return len(self.trie)

    @property
    def sizes(self) -> list[int]:
        return [len(level) for level in self.trie]

    def iterate_entries(self, order: int) -> Iterator[Entries]:
        for start in range(0, self.sizes[order - 1], ROWS_PER_BATCH):
            span = slice(start, start + ROWS_PER_BATCH)
            probabilities = self.probabilities[order - 1][span]
            backoffs = (
                self.backoffs[order - 1][span]
                if order < self.order
                else np.ones_like(probabilities)
            )
            yield Entries(get_ngram_rows(self.trie, order, span), probabilities, backoffs)

    def compute_token_probabilities(self, text: Ints) -> Floats:
        """Return the probability of each word id in `text`, whose sentences have <s> and </s>."""
        scores, ngram_indices = self.probabilities[0][text].astype(float), text
        for order in range(2, self.order + 1):
            context = np.where(text == START_ID, ABSENT, np.roll(ngram_indices, 1))
            ngram_indices = find_extensions(self.trie, order, context, text)
            scores[context != ABSENT] *= self.backoffs[order - 2][context[context != ABSENT]]
            scores[ngram_indices != ABSENT] = self.probabilities[order - 1][
                ngram_indices[ngram_indices != ABSENT]
            ]
        return scores

    def compute_next_word_probabilities(self, history: Sequence[int]) -> Floats:
        """Return P(word | history) for every word. `history` holds word ids."""
        scores = self.probabilities[0].astype(float)
        for length in range(1, min(len(history), self.order - 1) + 1):
            context = history[-length]
            for level, word in zip(self.trie[1:length], history[-length:][1:], strict=True):
                span = _get_extension_range(level, context)
                matches = np.flatnonzero(level.word[span] == word)
                if not len(matches):
                    return scores
                context = span.start + int(matches[0])
            span = _get_extension_range(self.trie[length], context)
            scores *= self.backoffs[length - 1][context]
            scores[self.trie[length].word[span]] = self.probabilities[length][span]
        return scores

    def select_ngrams(self, keep_masks: Sequence[Mask]) -> "Model":
        """Keep the masked n-grams, with their probabilities and backoff weights unchanged."""
        return Model(
            [self.words[index] for index in np.flatnonzero(keep_masks[0]).tolist()],
            build_subtrie(self.trie, keep_masks),
            [values[mask] for values, mask in zip(self.probabilities, keep_masks, strict=False)],
            [values[mask] for values, mask in zip(self.backoffs, keep_masks[:-1], strict=False)],
        )

    def select_words(self, words: Collection[str]) -> "Model":
        """Keep the n-grams over `words` and SPECIAL_WORDS, with their values unchanged."""
        allowed = {*words, *SPECIAL_WORDS}
        keep_masks = [np.array([word in allowed for word in self.words])]
        for level in self.trie[1:]:
            keep_masks.append(keep_masks[-1].take(level.prefix) & keep_masks[0].take(level.word))
        return self.select_ngrams(keep_masks)


def _get_extension_range(level: Level, context: int) -> slice:
    start, stop = np.searchsorted(level.prefix, np.array([context, context + 1], np.int32))
    return slice(int(start), int(stop))


def sum_by_context(level: Level, values: Floats | Ints | Mask, context_count: int) -> Floats:
    return np.bincount(level.prefix, values, context_count).astype(float, copy=False)


def compute_backoffs(level: Level, probabilities: Floats, lower: Floats) -> tuple[Floats, Floats]:
    """Return a level's probabilities and the backoff weights that make each context sum to 1.

    `probabilities` is rescaled only in a context whose listed mass exceeds 1, or that lists every
    word of the `lower` order.
    """
    listed_mass = sum_by_context(level, probabilities, len(lower))
    unlisted_mass = 1 - sum_by_context(level, lower[level.suffix], len(lower))
    is_full = unlisted_mass < MIN_MASS
    backoff_mass = np.maximum(1 - listed_mass, MIN_MASS * unlisted_mass)
    rescaled = np.flatnonzero((is_full | (listed_mass > 1))[level.prefix])
    probabilities = probabilities.astype(np.float32)
    probabilities[rescaled] /= listed_mass[level.prefix[rescaled]]
    return probabilities, np.divide(
        backoff_mass, unlisted_mass, out=np.ones_like(unlisted_mass), where=~is_full
    ).astype(np.float32)


def build_normalised_model(words: list[str], trie: Trie, probabilities: Sequence[Floats]) -> Model:
    """Compute the backoff weights with which every context sums to 1."""
    unigrams = probabilities[0] / probabilities[0].sum(dtype=float)
    model = Model(words, trie, [unigrams.astype(np.float32)], [])
    for level, values in zip(trie[1:], probabilities[1:], strict=True):
        values, backoffs = compute_backoffs(level, values, model.probabilities[-1])
        model.probabilities.append(values)
        model.backoffs.append(backoffs)
    return model


def concatenate_entries(order: int, parts: Sequence[Entries]) -> Entries:
    nothing = np.zeros(0, np.float32)
    parts = [Entries(np.zeros((0, order), np.int32), nothing, nothing), *parts]
    return Entries(
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.probabilities for part in parts]),
        np.concatenate([part.backoffs for part in parts]),
    )


class DuplicateNgramError(ValueError):
    def __init__(self, order: int, index: int) -> None:
        super().__init__(f"{order}-gram at index {index} is a duplicate")
        self.order, self.index = order, index


def assemble_model(words: list[str], orders: Sequence[Entries]) -> Model:
    """Link n-grams into a model. The unigrams must list every word once.

    A prefix or suffix that is missing, as after SRILM's pruning, is added with the probability
    that the backoff path gives it.
    """
    orders = list(orders)
    trie = [build_unigram_level(len(words))]
    entry_indices: list[Ints] = [orders[0].rows[:, 0].argsort()]
    while len(trie) < len(orders):
        rows = orders[len(trie)].rows
        prefix, suffix = find_ngrams(trie, rows[:, :-1]), find_ngrams(trie, rows[:, 1:])
        missing = np.concatenate([rows[prefix == ABSENT, :-1], rows[suffix == ABSENT, 1:]])
        if len(missing):
            del trie[-1], entry_indices[-1]
            missing = np.unique(missing, axis=0)
            ones = np.ones(len(missing), np.float32)
            parts = [orders[len(trie)], Entries(missing, ones * np.nan, ones)]
            orders[len(trie)] = concatenate_entries(len(trie) + 1, parts)
            continue
        indices, ranks = group_keys(compute_keys(prefix, rows[:, -1], len(words)))
        if len(indices) < len(rows):
            duplicates = np.flatnonzero(ranks == np.bincount(ranks).argmax())
            raise DuplicateNgramError(len(trie) + 1, int(duplicates[1]))
        trie.append(Level(prefix[indices], rows[indices, -1], suffix[indices]))
        entry_indices.append(indices)
    pairs = list(zip(orders, entry_indices, strict=True))
    probabilities = [entries.probabilities[indices] for entries, indices in pairs]
    backoffs = [entries.backoffs[indices] for entries, indices in pairs[:-1]]
    for lower, (level, values) in enumerate(zip(trie[1:], probabilities[1:], strict=True)):
        added = np.flatnonzero(np.isnan(values))
        weights = backoffs[lower][level.prefix[added]]
        values[added] = np.minimum(weights * probabilities[lower][level.suffix[added]], 1)
    return Model(words, trie, probabilities, backoffs)

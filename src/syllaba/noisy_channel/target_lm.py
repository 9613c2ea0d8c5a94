"""The target LM as a backoff automaton, which scores many hypotheses in one call."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from syllaba.lm.model import Model
from syllaba.lm.trie import Floats, Ints, Level, compute_keys, group_keys
from syllaba.lm.vocabulary import START_ID

EMPTY_HISTORY = 0
MIN_PROBABILITY = 1e-30


def _convert_to_costs(parts: list[Floats]) -> Floats:
    return np.asarray(-np.log(np.concatenate(parts).clip(MIN_PROBABILITY)), np.float32)


@dataclass(frozen=True)
class TargetLm:
    """Each array has a row for the empty n-gram, then for the unigrams, the bigrams and so on."""

    # Ascending: the row of an n-gram's prefix, and its last token.
    keys: Ints
    costs: Floats
    backoff_costs: Floats
    suffixes: Ints
    # The longest suffix that some n-gram extends. Hypotheses that agree in it can be merged.
    histories: Ints
    tokens: Ints

    @classmethod
    def from_ngram_model(cls, model: Model) -> "TargetLm":
        offsets = np.cumsum([0, 1, *model.sizes])
        levels = list(zip(model.trie, offsets, strict=False))
        prefixes = np.concatenate([level.prefix + offset for level, offset in levels])
        suffixes = np.concatenate([[0], *(level.suffix + offset for level, offset in levels)])
        last_tokens = np.concatenate([level.word for level in model.trie])
        is_extended = np.bincount(prefixes, minlength=len(suffixes)) > 0
        histories = np.arange(len(suffixes))
        for _ in model.trie:
            histories = np.where(is_extended[histories], histories, suffixes[histories])
        one = np.ones(1, np.float32)
        return cls(
            np.insert(compute_keys(prefixes, last_tokens, len(model.words)), 0, -1),
            _convert_to_costs([one, *model.probabilities]),
            _convert_to_costs([one, *model.backoffs]),
            suffixes.astype(np.int32),
            histories.astype(np.int32),
            np.array(len(model.words)),
        )

    def convert_to_ngram_model(self, words: list[str]) -> Model:
        """The inverse of `from_ngram_model`."""
        prefixes, last_tokens = np.divmod(self.keys, len(words))
        offsets = [0, 1]
        while offsets[-1] < len(prefixes):
            offsets.append(int(prefixes.searchsorted(offsets[-1])))
        spans = [slice(*span) for span in pairwise(offsets[1:])]
        trie = [
            Level(
                *np.array(
                    [prefixes[span] - offset, last_tokens[span], self.suffixes[span] - offset], "i4"
                )
            )
            for span, offset in zip(spans, offsets, strict=False)
        ]
        probabilities = [np.exp(-self.costs[span]) for span in spans]
        backoffs = [np.exp(-self.backoff_costs[span]) for span in spans[:-1]]
        return Model(words, trie, probabilities, backoffs)

    @property
    def start(self) -> int:
        return int(self.histories[1 + START_ID])

    def score_tokens(self, histories: Ints, tokens: Ints) -> tuple[Floats, Ints]:
        """Return each token's cost after its history, and the history that follows."""
        vocabulary_size = int(self.tokens)
        # Many queries are duplicates, and a search for sorted keys is cache-friendly.
        distinct, ranks = group_keys(compute_keys(histories, tokens, vocabulary_size))
        histories, tokens = histories[distinct], tokens[distinct]
        costs, rows = np.zeros(len(tokens), np.float32), 1 + tokens
        pending = np.flatnonzero(histories != EMPTY_HISTORY)
        while len(pending):
            query_keys = compute_keys(histories[pending], tokens[pending], vocabulary_size)
            positions = self.keys[:-1].searchsorted(query_keys)
            is_found = self.keys[positions] == query_keys
            rows[pending[is_found]] = positions[is_found]
            pending = pending[~is_found]
            costs[pending] += self.backoff_costs[histories[pending]]
            histories[pending] = self.suffixes[histories[pending]]
            pending = pending[histories[pending] != EMPTY_HISTORY]
        return (costs + self.costs[rows])[ranks], self.histories[rows][ranks]

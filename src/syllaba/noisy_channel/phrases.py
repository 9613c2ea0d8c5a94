"""The phrase table, as a trie whose transitions read a source token and write target text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from syllaba.lm.counting import count_ngrams, make_token_chunk
from syllaba.lm.trie import Floats, Ints, Mask, compute_keys, group_keys
from syllaba.lm.vocabulary import END, END_ID, START_ID, UNKNOWN
from syllaba.noisy_channel import ChannelOptions
from syllaba.noisy_channel.alignment import Link, split_lm_tokens
from syllaba.text.word_boundary import WORD_START

Name = TypeVar("Name")
ROOT, NO_TOKEN = 0, -1
# Special source tokens. No real token contains a space.
UNKNOWN_SOURCE, EPSILON_SOURCE, END_SOURCE = " unseen", " none", " last"
# The first link ids. In a sequence of link ids, the second separates the lines.
SPECIAL_LINKS: list[Link] = [
    (UNKNOWN_SOURCE, UNKNOWN),
    (EPSILON_SOURCE, ""),
    (END_SOURCE, END),
    (UNKNOWN_SOURCE, WORD_START + UNKNOWN),
]
LINE_BREAK, LAST_LINK = START_ID, END_ID


@dataclass(frozen=True)
class PhraseTable:
    """One row per phrase, with its features relative to its prefix. Field names are stored keys."""

    # Sorted: the state of the phrase without its last link, and that link's source token.
    keys: Ints
    # The state after the phrase: ROOT, unless some phrase extends it.
    states: Ints
    links: Ints
    # -log p(source | target), -log p(target | source), and counts of phrases, syllables, words.
    features: Floats
    # For each link, a row of LM tokens, padded with NO_TOKEN.
    spellings: Ints
    # The size of the source vocabulary.
    sounds: Ints

    def find_transitions(self, states: Ints, source_ids: Ints) -> tuple[Ints, Ints]:
        """Return the first row and the row count for each pair of a state and a source id."""
        keys = compute_keys(states, source_ids, int(self.sounds))
        first = self.keys.searchsorted(keys)
        return first, self.keys.searchsorted(keys, "right") - first


def assign_ids(names: Sequence[Name]) -> tuple[list[Name], Ints]:
    ids = {name: index for index, name in enumerate(dict.fromkeys(names))}
    return list(ids), np.array([ids[name] for name in names], np.int32)


def _extend_side_ids(side: Ints, prefix: Ints, last: Ints) -> Ints:
    """Assign ids to the distinct source or target sides of phrases that are one link longer."""
    return group_keys(compute_keys(side[prefix], last, int(last.max(initial=0)) + 1))[1]


def _compute_conditional_costs(side: Ints, counts: Floats) -> Floats:
    return np.log(np.bincount(side, counts)[side] / counts)


def build_token_matrix(links: Sequence[Link], tokens: Mapping[str, int]) -> Ints:
    rows = [
        [tokens.get(token, tokens[UNKNOWN]) for token in split_lm_tokens(target)]
        for _, target in links
    ]
    width = max(map(len, rows))
    return np.array([row + [NO_TOKEN] * (width - len(row)) for row in rows], np.int32)


def count_link_units(links: Sequence[Link]) -> Ints:
    """Return the number of target syllables and of word starts in each link."""
    return np.array([(len(target.split()), target.count(WORD_START)) for _, target in links])


def build_phrase_table(
    link_ids: Ints, links: Sequence[Link], tokens: Mapping[str, int], options: ChannelOptions
) -> tuple[PhraseTable, list[str]]:
    """Return the phrase table of the sequence `link_ids`, and the source vocabulary."""
    ngram_counts = count_ngrams(
        make_token_chunk(link_ids, options.phrase_length), options.phrase_length, len(links)
    )
    source_tokens, link_source_ids = assign_ids([source for source, _ in links])
    link_target_ids = assign_ids([target for _, target in links])[1]
    link_target_ids[LINE_BREAK] = len(links)
    sizes = count_link_units(links)
    sizes[LAST_LINK] = 0
    source_side: Ints = np.zeros(1, np.int32)
    target_side = source_side
    costs, prefix_rows, row_count = np.zeros((1, 2)), np.array([ROOT]), 0
    parents, last_links, features = [], [], []
    for length, (level, occurrences) in enumerate(
        zip(ngram_counts.trie, ngram_counts.occurrences, strict=True), 1
    ):
        counts = occurrences.clip(1).astype(float)
        source_side = _extend_side_ids(source_side, level.prefix, link_source_ids[level.word])
        target_side = _extend_side_ids(target_side, level.prefix, link_target_ids[level.word])
        prefix_costs = costs[level.prefix]
        costs = np.column_stack(
            [_compute_conditional_costs(side, counts) for side in (target_side, source_side)]
        )
        keep_mask: Mask = np.ones(len(level), bool)
        if length == 1:
            costs[: len(SPECIAL_LINKS)] = 0
        else:
            keep_mask = (occurrences >= options.phrase_count) & (prefix_rows[level.prefix] > ROOT)
        surviving_indices = np.flatnonzero(keep_mask)
        parents.append(prefix_rows[level.prefix[surviving_indices]])
        last_links.append(level.word[surviving_indices])
        starts = (level.word[surviving_indices] >= len(SPECIAL_LINKS)) & (length == 1)
        features.append(
            np.column_stack(
                [
                    (costs - prefix_costs)[surviving_indices],
                    starts,
                    sizes[level.word[surviving_indices]],
                ]
            )
        )
        prefix_rows = np.where(keep_mask, row_count + keep_mask.cumsum(), ROOT)
        prefix_rows[LINE_BREAK : LINE_BREAK + (length == 1)] = ROOT
        row_count += len(surviving_indices)
    parent, link = np.concatenate(parents), np.concatenate(last_links)
    is_extended = np.bincount(parent, minlength=row_count + 1)[1:] > 0
    states = np.where(is_extended, np.arange(1, row_count + 1), ROOT)
    keys = compute_keys(parent, link_source_ids[link], len(source_tokens))
    order = keys.argsort(kind="stable")
    table = PhraseTable(
        keys[order],
        states[order].astype(np.int32),
        link[order],
        np.concatenate(features)[order].astype(np.float32),
        build_token_matrix(links, tokens),
        np.array(len(source_tokens)),
    )
    return table, source_tokens

"""The lexicon transducer L, from phones to words."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import pywrapfst

EPSILON = 0


class Entry(NamedTuple):
    word_id: int
    phone_ids: tuple[int, ...]
    probability: float


def assign_disambiguation_indices(entries: Sequence[Entry]) -> list[int]:
    """Return N of the symbol #N for each homophone and each prefix of another entry, else 0."""
    counts = Counter(entry.phone_ids for entry in entries)
    prefixes = {phone_ids[:length] for phone_ids in counts for length in range(1, len(phone_ids))}
    last_index: Counter[tuple[int, ...]] = Counter()
    indices = []
    for _, phone_ids, _ in entries:
        last_index[phone_ids] += counts[phone_ids] > 1 or phone_ids in prefixes
        indices.append(last_index[phone_ids])
    return indices


def _make_weight(cost: float) -> pywrapfst.Weight:
    """Round to 6 digits, so that L does not depend on the last bits of the platform's log()."""
    return _parse_weight(f"{cost:.6g}")


@cache
def _parse_weight(text: str) -> pywrapfst.Weight:
    return pywrapfst.Weight("tropical", text)


def build_lexicon_fst(
    entries: Sequence[Entry],
    silence_labels: Sequence[int],
    silence_probability: float,
    backoff_labels: tuple[int, int] | None = None,
) -> pywrapfst.VectorFst:
    """Build L with optional silence between words, sorted by output label.

    `silence_labels` holds the silence phone and, for L_disambig.fst, its disambiguation symbol.
    `backoff_labels` holds #0 as a phone and as a word, for the self-loop that passes it to G.
    """
    fst, no_cost = pywrapfst.VectorFst(), _make_weight(0)
    add_arc, add_state, make_arc = fst.add_arc, fst.add_state, pywrapfst.Arc
    start_state, loop_state = add_state(), add_state()
    fst.set_start(start_state)
    silence_states = [add_state() for _ in silence_labels if silence_probability]
    word_exits = [(loop_state, -math.log(1 - silence_probability))]
    word_exits += [(state, -math.log(silence_probability)) for state in silence_states[:1]]
    for next_state, cost in word_exits:
        add_arc(start_state, make_arc(EPSILON, EPSILON, _make_weight(cost), next_state))
    next_states = [*silence_states[1:], loop_state]
    for state, label, next_state in zip(silence_states, silence_labels, next_states, strict=False):
        add_arc(state, make_arc(label, EPSILON, no_cost, next_state))
    if backoff_labels:
        add_arc(loop_state, make_arc(*backoff_labels, no_cost, loop_state))
    for word_id, phone_ids, probability in entries:
        state, cost = loop_state, -math.log(probability)
        for phone_id in phone_ids[:-1]:
            next_state = add_state()
            weight = _make_weight(cost) if word_id else no_cost
            add_arc(state, make_arc(phone_id, word_id, weight, next_state))
            state, word_id, cost = next_state, EPSILON, 0
        for next_state, exit_cost in word_exits:
            weight = _make_weight(cost + exit_cost)
            add_arc(state, make_arc(phone_ids[-1], word_id, weight, next_state))
    fst.set_final(loop_state)
    return fst.arcsort("olabel")

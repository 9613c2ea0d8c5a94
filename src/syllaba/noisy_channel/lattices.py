"""Converting Kaldi's lattices to the channel's input lattices."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from _kalpy import lat

from syllaba.decoding.lattices import Lattice, iterate_arcs
from syllaba.languages.markup import TAG
from syllaba.noisy_channel.alignment import tokenize_source
from syllaba.noisy_channel.input_lattice import InputLattice
from syllaba.noisy_channel.phrases import END_SOURCE, EPSILON_SOURCE


class _Arc(NamedTuple):
    source: int
    target: int
    token_id: int
    acoustic_cost: float
    graph_cost: float


def split_token(token: str, token_type: str) -> list[str]:
    """Return the channel's source tokens for an entry of words.txt; none for a tag."""
    return [] if TAG.fullmatch(token) else tokenize_source(token, token_type)


def _get_costs(weight: Any) -> tuple[float, float]:
    """The pair only refers to `weight`, so it must be read while that is alive."""
    pair = weight.Weight()
    return pair.Value2(), pair.Value1()


def _list_arcs(lattice: Lattice) -> list[_Arc]:
    """A final weight becomes an arc to an added final state."""
    final_state = lattice.NumStates()
    arcs = [_Arc(s, a.nextstate, a.olabel, *_get_costs(a.weight)) for s, a in iterate_arcs(lattice)]
    final_arcs = (
        _Arc(s, final_state, 0, *_get_costs(lattice.Final(s))) for s in range(final_state)
    )
    return arcs + [arc for arc in final_arcs if arc.graph_cost < math.inf]


def _compute_extra_costs(arcs: list[_Arc]) -> list[float]:
    """Return how much more the best path through each arc costs than the best path of all."""
    costs = [arc.graph_cost + arc.acoustic_cost for arc in arcs]
    final_state = max(arc.target for arc in arcs)
    forward, backward = [0.0] + [math.inf] * final_state, [math.inf] * final_state + [0.0]
    for arc, cost in zip(arcs, costs, strict=True):
        forward[arc.target] = min(forward[arc.target], forward[arc.source] + cost)
    for arc, cost in zip(arcs[::-1], costs[::-1], strict=True):
        backward[arc.source] = min(backward[arc.source], backward[arc.target] + cost)
    return [
        forward[arc.source] + cost + backward[arc.target] - forward[final_state]
        for arc, cost in zip(arcs, costs, strict=True)
    ]


def convert_lattice(
    lattice: Lattice, source_tokens: Mapping[int, list[str]], acoustic_scale: float, beam: float
) -> InputLattice:
    """Prune the lattice under its own LM, and split each arc into one for each source token."""
    pruned = lat.CompactLattice(lattice)
    pruned.Connect()
    if not pruned.NumStates():
        return InputLattice.from_tokens([])
    pruned.ScaleLattice(acoustic_scale=acoustic_scale)
    lat.PruneLattice(beam, pruned)
    pruned.TopSort()
    arcs, final_state = _list_arcs(pruned), pruned.NumStates()
    # The states inside a split arc are numbered right after its source state.
    inner_counts = np.zeros(final_state + 1, int)
    added_counts = [max(len(source_tokens[arc.token_id]) - 1, 0) for arc in arcs]
    np.add.at(inner_counts, [arc.source for arc in arcs], added_counts)
    new_ids = (np.arange(final_state + 1) + inner_counts.cumsum() - inner_counts).tolist()
    last_used_ids, rows, labels = new_ids.copy(), [], []
    for arc, extra_cost in zip(arcs, _compute_extra_costs(arcs), strict=True):
        parts = source_tokens[arc.token_id] or [
            END_SOURCE if arc.target == final_state else EPSILON_SOURCE
        ]
        source, costs = new_ids[arc.source], (arc.acoustic_cost / acoustic_scale, arc.graph_cost)
        for index in range(len(parts)):
            target = new_ids[arc.target]
            if index < len(parts) - 1:
                target = last_used_ids[arc.source] = last_used_ids[arc.source] + 1
            rows.append((source, target, arc.token_id, index, len(parts), *costs, extra_cost))
            source, costs = target, (0, 0)
        labels += parts
    table = np.array(rows)
    ids = table[:, :5].astype(int)
    return InputLattice(ids[:, 0], ids[:, 1], labels, table[:, 5:7], table[:, 7], ids[:, 2:])

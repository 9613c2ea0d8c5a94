"""Beam search over a batch of input lattices, one depth at a time.

A hypothesis is a lattice state, a phrase table state, the last link's tail class and an LM history.
An edge is one transition into a hypothesis. All edges within the beam are kept, so that paths can
be sampled from them.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from syllaba.lm.trie import Floats, Ints
from syllaba.noisy_channel import ChannelSearchOptions, DecodingParameters
from syllaba.noisy_channel.input_lattice import InputLattice
from syllaba.noisy_channel.model import Channel, ChannelWeights
from syllaba.noisy_channel.phrases import LAST_LINK, LINE_BREAK, NO_TOKEN, ROOT, UNKNOWN_SOURCE
from syllaba.noisy_channel.target_lm import EMPTY_HISTORY

HYPOTHESIS = np.dtype(
    [("phrase", "i4"), ("tail", "i4"), ("history", "i4"), ("cost", "f8"), ("total", "f8")]
)
EPSILON = 1e-6


class Edges(NamedTuple):
    predecessors: Ints
    arc: Ints
    row: Ints
    lm_cost: Floats
    boundary_cost: Floats
    # The hypothesis id, plus the cumulative posterior of its edges up to and including this one.
    cumulative_posterior: Floats


class DecodedPath(NamedTuple):
    """A path through one lattice: its arcs, and the phrase table's link on each."""

    arcs: Ints
    links: Ints
    features: Floats


def expand_ranges(offsets: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Return the range index and the value of each member of the given ranges."""
    parent_indices = np.repeat(np.arange(len(counts)), counts)
    return parent_indices, np.arange(len(parent_indices)) + (offsets - counts.cumsum() + counts)[
        parent_indices
    ]


def _find_runs(*columns: NDArray[Any]) -> tuple[Ints, Ints]:
    """Return where each run of equal rows starts, and the run of each row."""
    is_first = np.zeros(len(columns[0]), bool)
    is_first[0] = True
    for column in columns:
        is_first[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(is_first), is_first.cumsum() - 1


def _compute_relative_costs(costs: Floats, states: Ints) -> Floats:
    offsets, runs = _find_runs(states)
    return costs - np.minimum.reduceat(costs, offsets)[runs]


class ChannelBeamSearch:
    def __init__(
        self,
        channel: Channel,
        lattices: Sequence[InputLattice],
        weights: ChannelWeights,
        options: ChannelSearchOptions,
        parameters: DecodingParameters,
    ) -> None:
        self._channel, self._options, self._parameters = channel, options, parameters
        self._weights = weights
        self._row_costs = channel.phrases.features @ np.array(weights[4:], np.float32)
        compute_depths = [lattice.compute_depths() for lattice in lattices]
        bounds = np.cumsum([0, *map(len, compute_depths)])
        self._first_arcs = np.cumsum([0, *(len(lattice.ends) for lattice in lattices)])
        self._last_states = bounds[1:] - 1
        offset_lattices = list(zip(lattices, bounds, strict=False))
        self._starts = np.concatenate(
            [lattice.starts + first for lattice, first in offset_lattices]
        )
        self._ends = np.concatenate([lattice.ends + first for lattice, first in offset_lattices])
        get_source_id, unknown_id = channel.source_ids.get, channel.source_ids[UNKNOWN_SOURCE]
        self._source_ids = np.array(
            [
                get_source_id(token, unknown_id)
                for lattice in lattices
                for token in lattice.source_tokens
            ]
        )
        self._costs = np.concatenate([lattice.costs for lattice in lattices])
        self._arc_costs = self._costs @ weights[:2]
        self._slack = np.full(bounds[-1], np.inf)
        np.minimum.at(
            self._slack, self._ends, np.concatenate([lattice.slack for lattice in lattices])
        )

        # The hypotheses of a state are contiguous. Those of the start states come first.
        self._state_offsets, self._state_counts = np.zeros((2, bounds[-1]), np.int64)
        self._state_offsets[bounds[:-1]], self._state_counts[bounds[:-1]] = (
            np.arange(len(lattices)),
            1,
        )
        self._hypotheses = np.zeros(len(lattices), HYPOTHESIS)
        self._hypotheses["history"] = channel.lm.start
        self._hypotheses["tail"] = channel.boundary_model.tails[LINE_BREAK]
        self._hypothesis_count = len(lattices)
        depth = np.concatenate(compute_depths)[self._ends]
        order = np.lexsort((self._ends, depth))
        layers = pairwise([*_find_runs(depth[order])[0], len(order)])
        edge_batches = [self._decode_layer(order[first:last]) for first, last in layers]
        self._edges = Edges(*map(np.concatenate, zip(*edge_batches, strict=True)))

    def _expand_hypotheses(self, arcs: Ints) -> tuple[Ints, Ints, Ints]:
        """On each arc, each hypothesis may continue its phrase or start a new one."""
        starts = self._starts[arcs]
        parent_indices, predecessors = expand_ranges(
            self._state_offsets[starts], self._state_counts[starts]
        )
        arcs, table = arcs[parent_indices], self._channel.phrases
        states = np.column_stack(
            [np.full(len(arcs), ROOT), self._hypotheses["phrase"][predecessors]]
        )
        offsets, counts = table.find_transitions(states.ravel(), self._source_ids[arcs].repeat(2))
        counts[1::2] *= states[:, 1] != ROOT
        parent_indices, rows = expand_ranges(offsets, counts)
        return predecessors[parent_indices // 2], arcs[parent_indices // 2], rows

    def _score_targets(self, histories: Ints, links: Ints) -> tuple[Floats, Ints]:
        costs = np.zeros(len(links), np.float32)
        for tokens in self._channel.phrases.spellings[links].T:
            if len(active := np.flatnonzero(tokens != NO_TOKEN)):
                token_costs, histories[active] = self._channel.lm.score_tokens(
                    histories[active], tokens[active]
                )
                costs[active] += token_costs
        return costs, histories

    def _prune_by_beam(self, costs: Floats, arcs: Ints, margin: float) -> Ints:
        """Return the surviving indices. The beam at each state is reduced by its slack."""
        states, beam = self._ends[arcs], self._options.search_beam
        threshold = (beam - self._slack[states]).clip(0) + margin
        return np.flatnonzero(_compute_relative_costs(costs, states) <= threshold)

    def _decode_layer(self, arcs: Ints) -> Edges:
        """Create the hypotheses at the end states of `arcs`, which are sorted by end state."""
        table, weights, hypotheses = self._channel.phrases, self._weights, self._hypotheses
        predecessors, arcs, rows = self._expand_hypotheses(arcs)
        boundary_model, links = self._channel.boundary_model, table.links[rows]
        boundary_costs = boundary_model.costs[
            hypotheses["tail"][predecessors], boundary_model.heads[links]
        ]
        edge_costs = self._arc_costs[arcs] + self._row_costs[rows] + weights.joints * boundary_costs
        # A rare target usually has a high LM cost, so `direct` serves as the LM lookahead.
        lookahead = weights.spelling_lm * table.features[rows, 1] * self._parameters.lookahead_scale
        survivors = self._prune_by_beam(
            hypotheses["cost"][predecessors] + edge_costs + lookahead,
            arcs,
            self._parameters.lm_margin,
        )
        predecessors, arcs, rows, links = (
            column[survivors] for column in (predecessors, arcs, rows, links)
        )
        edge_costs, boundary_costs = edge_costs[survivors], boundary_costs[survivors]
        lm_costs, histories = self._score_targets(hypotheses["history"][predecessors], links)
        edge_costs += weights.spelling_lm * lm_costs
        costs, states = hypotheses["cost"][predecessors] + edge_costs, self._ends[arcs]
        # All paths end in one hypothesis.
        histories[links == LAST_LINK] = EMPTY_HISTORY
        recombination_keys = {
            "phrase": table.states[rows],
            "tail": boundary_model.tails[links],
            "history": histories,
        }

        survivors = self._prune_by_beam(costs, arcs, 0)
        survivors = survivors[
            np.lexsort(
                [column[survivors] for column in (costs, *recombination_keys.values(), states)]
            )
        ]
        offsets, parent_indices = _find_runs(
            *(column[survivors] for column in (states, *recombination_keys.values()))
        )
        within_limit = self._limit_hypotheses(
            states[survivors[offsets]], costs[survivors[offsets]]
        )[parent_indices]
        survivors, (offsets, parent_indices) = (
            survivors[within_limit],
            _find_runs(parent_indices[within_limit]),
        )

        best, new_hypotheses = survivors[offsets], np.zeros(len(offsets), HYPOTHESIS)
        for name, column in {**recombination_keys, "cost": costs}.items():
            new_hypotheses[name] = column[best]
        totals = (
            hypotheses["total"][predecessors[survivors]]
            - self._parameters.posterior_scale * edge_costs[survivors]
        )
        new_hypotheses["total"] = np.logaddexp.reduceat(totals, offsets)
        cumulative_posteriors = (
            np.exp(totals - new_hypotheses["total"][parent_indices])
            .cumsum()
            .clip(parent_indices + EPSILON, parent_indices + 1)
        )
        cumulative_posteriors[np.append(offsets[1:], len(survivors)) - 1] = np.arange(
            1, len(offsets) + 1
        )
        cumulative_posteriors += self._hypothesis_count
        self._store_hypotheses(new_hypotheses, states[best])
        return Edges(
            predecessors[survivors],
            arcs[survivors],
            rows[survivors],
            lm_costs[survivors],
            boundary_costs[survivors],
            cumulative_posteriors,
        )

    def _limit_hypotheses(self, states: Ints, costs: Floats) -> NDArray[np.bool_]:
        """Return a mask of the `max_spellings` best hypotheses of each state."""
        offsets, runs = _find_runs(states)
        within_limit = np.zeros(len(states), bool)
        ranks = np.arange(len(states)) - offsets[runs]
        within_limit[np.lexsort((costs, states))] = ranks < self._options.max_spellings
        return within_limit

    def _store_hypotheses(self, new_hypotheses: NDArray[Any], states: Ints) -> None:
        first, self._hypothesis_count = (
            self._hypothesis_count,
            self._hypothesis_count + len(new_hypotheses),
        )
        if self._hypothesis_count > len(self._hypotheses):
            self._hypotheses = np.resize(self._hypotheses, 2 * self._hypothesis_count)
        self._hypotheses[first : self._hypothesis_count] = new_hypotheses
        offsets, runs = _find_runs(states)
        self._state_offsets[states[offsets]], self._state_counts[states[offsets]] = (
            first + offsets,
            np.bincount(runs),
        )

    def sample_paths(self, sample_count: int = 0) -> Iterator[list[DecodedPath]]:
        """Yield for each lattice its best path, then `sample_count` sampled paths."""
        edges, table, lattice_count = self._edges, self._channel.phrases, len(self._last_states)
        hypothesis_ids = self._state_offsets[self._last_states].repeat(1 + sample_count)
        active_paths, rng = (
            np.arange(len(hypothesis_ids)),
            np.random.default_rng(self._parameters.sampling_seed),
        )
        path_id_steps, edge_steps = [], []
        while len(active_paths):
            # All lattices use the same random numbers, so that results do not depend on the batch.
            uniform_samples = np.append(0, rng.uniform(0, 1 - EPSILON, sample_count))[
                active_paths % (1 + sample_count)
            ]
            selected = edges.cumulative_posterior.searchsorted(
                hypothesis_ids + uniform_samples, "right"
            )
            path_id_steps.append(active_paths)
            edge_steps.append(selected)
            is_unfinished = edges.predecessors[selected] >= lattice_count
            active_paths, hypothesis_ids = (
                active_paths[is_unfinished],
                edges.predecessors[selected[is_unfinished]],
            )
        path_ids = np.concatenate(path_id_steps[::-1])
        order = path_ids.argsort(kind="stable")
        selected, offsets = np.concatenate(edge_steps[::-1])[order], _find_runs(path_ids[order])[0]
        arcs, rows = edges.arc[selected], edges.row[selected]
        edge_features = np.column_stack(
            [
                self._costs[arcs],
                edges.lm_cost[selected],
                edges.boundary_cost[selected],
                table.features[rows],
            ]
        )
        features, links = np.add.reduceat(edge_features, offsets), table.links[rows]
        arcs -= self._first_arcs[path_ids[order] // (1 + sample_count)]
        spans = [slice(*span) for span in pairwise([*offsets.tolist(), len(arcs)])]
        for first in range(0, len(spans), 1 + sample_count):
            path_indices = range(first, first + 1 + sample_count)
            yield [
                DecodedPath(arcs[spans[index]], links[spans[index]], features[index])
                for index in path_indices
            ]

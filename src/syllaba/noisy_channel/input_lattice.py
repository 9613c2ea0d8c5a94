"""The decoder's input: an acyclic graph with one source token per arc."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from syllaba.lm.trie import Floats, Ints
from syllaba.noisy_channel.phrases import END_SOURCE


@dataclass(frozen=True)
class InputLattice:
    """State 0 is the start, and states are topologically sorted. LAST_SOUND ends every path."""

    starts: Ints
    ends: Ints
    source_tokens: list[str]
    # For each arc, the acoustic cost and the graph cost.
    costs: Floats
    # For each arc, the cost of the best path through it minus the cost of the best path.
    slack: Floats
    # For each arc: the id of the recogniser's unit that contains it (0 for none), its offset in
    # that unit, and the unit's length in source tokens.
    origins: Ints

    @classmethod
    def from_tokens(cls, source_tokens: Sequence[str]) -> "InputLattice":
        indices = np.arange(len(source_tokens) + 1)
        costs = np.zeros((len(indices), 2))
        origins = np.zeros((len(indices), 3), int)
        return cls(indices, indices + 1, [*source_tokens, END_SOURCE], costs, costs[:, 0], origins)

    @classmethod
    def from_units(cls, units: Sequence[tuple[int, list[str]]]) -> "InputLattice":
        """Build a linear lattice. Each of `units` is a unit id and its source tokens."""
        lattice = cls.from_tokens(
            [source for _, source_tokens in units for source in source_tokens]
        )
        origins = [
            (unit, index, len(tokens)) for unit, tokens in units for index in range(len(tokens))
        ]
        lattice.origins[:-1] = np.reshape(origins, (-1, 3))
        return lattice

    def compute_depths(self) -> list[int]:
        """Return for each state the maximum number of arcs from the start state."""
        compute_depths = [0] * (int(self.ends.max()) + 1)
        for start, end in sorted(zip(self.starts.tolist(), self.ends.tolist(), strict=True)):
            compute_depths[end] = max(compute_depths[end], compute_depths[start] + 1)
        return compute_depths

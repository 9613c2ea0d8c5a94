"""The HMM that every type of acoustic model has: transitions and decision tree."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from _kalpy import hmm, tree
from numpy.typing import NDArray

from syllaba.acoustic.description import ModelDescription
from syllaba.kaldi.formats import Ints, read_objects


class Hmm:
    """Its tables are indexed by transition id. Id 0 marks a frame that could not be aligned."""

    def __init__(self, transitions: Any, self_loop_scale: float) -> None:
        self.transitions, self.self_loop_scale = transitions, self_loop_scale

    @property
    def pdf_count(self) -> int:
        return int(self.transitions.NumPdfs())

    def _tabulate(self, get_value: Callable[[int], int]) -> Ints:
        transition_ids = range(1, self.transitions.NumTransitionIds() + 1)
        return np.array([0, *map(get_value, transition_ids)], np.int32)

    @cached_property
    def transition_to_pdf(self) -> Ints:
        return np.array(self.transitions.TransitionIdToPdfArray(), np.int32)

    @cached_property
    def transition_to_phone(self) -> Ints:
        return self._tabulate(self.transitions.TransitionIdToPhone)

    @cached_property
    def transition_to_pdf_class(self) -> Ints:
        return self._tabulate(self.transitions.TransitionIdToPdfClass)

    @cached_property
    def _self_loop_and_final_flags(self) -> tuple[Ints, Ints]:
        return self._tabulate(self.transitions.IsSelfLoop), self._tabulate(self.transitions.IsFinal)

    def is_speech(self, alignment: Ints, silence_phones: Sequence[int]) -> NDArray[np.bool_]:
        return np.isin(self.transition_to_phone, [0, *silence_phones], invert=True)[alignment]

    def find_phone_starts(self, alignment: Ints) -> Ints:
        """Return each phone's first frame. A forward transition precedes its state's self-loops."""
        is_self_loop, is_final = self._self_loop_and_final_flags
        state_starts = np.flatnonzero(is_self_loop[alignment] == 0).astype(np.int32)
        follows_final = is_final[alignment[state_starts[:-1]]] != 0
        return state_starts.compress(np.concatenate([[True], follows_final]))


def read_hmm(model_dir: Path) -> Hmm:
    transitions = hmm.TransitionModel()
    read_objects(model_dir / "final.mdl", transitions)
    return Hmm(transitions, ModelDescription.read(model_dir).self_loop_scale)


def read_tree(path: Path) -> Any:
    context_dependency = tree.ContextDependency()
    read_objects(path, context_dependency)
    return context_dependency

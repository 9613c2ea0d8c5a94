"""Minimum Bayes risk (MBR) decoding: the hypothesis with the fewest expected errors.

A Hangul or Han character is a whole syllable, on which paths with different tokenisations can
agree. Tokens of such characters are therefore decoded character by character.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from _kalpy import fstext, lat
from rapidfuzz.distance import Levenshtein

from syllaba.decoding import DEFAULT_CONSTANTS, DecodingConstants
from syllaba.decoding.best_path import LatticeScales, TokenTable, get_best_path
from syllaba.decoding.lattices import Lattice, iterate_arcs
from syllaba.decoding.postprocessing import Hypothesis, map_words_to_tokens
from syllaba.parallel.resource import WorkerResource
from syllaba.text.word_boundary import WORD_START

SYLLABIC_CHARACTERS = re.compile("[\u3007\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff]+")


class MbrToken(NamedTuple):
    token_id: int
    # The token with the characters that MBR selected, and with any word boundary marker.
    text: str


def _split_labels(lattice: Lattice, labels: dict[int, list[int]]) -> Lattice:
    """Replace each arc with a chain of arcs that carry its token's `labels`."""
    result, zero_cost = lat.CompactLattice(), fstext.CompactLatticeWeight.One()
    for state in range(lattice.NumStates()):
        result.SetFinal(result.AddState(), lattice.Final(state))
    result.SetStart(lattice.Start())
    for state, arc in iterate_arcs(lattice):
        *inner_labels, last = labels.get(arc.olabel) or [arc.olabel]
        for label in inner_labels:
            source, state = state, result.AddState()
            result.AddArc(source, lat.CompactLatticeArc(label, label, zero_cost, state))
        result.AddArc(state, lat.CompactLatticeArc(last, last, arc.weight, arc.nextstate))
    return result


def _assign_labels(token_labels: list[list[int]], mbr_labels: list[int]) -> list[list[int]]:
    """Assign each MBR label to the token that it aligns with; an insertion to the one before."""
    token_indices = [index for index, labels in enumerate(token_labels) for _ in labels]
    path_labels = [label for labels in token_labels for label in labels]
    assigned: list[list[int]] = [[] for _ in token_labels]
    for edit in Levenshtein.opcodes(path_labels, mbr_labels):
        for index, label in enumerate(mbr_labels[edit.dest_start : edit.dest_end], edit.src_start):
            assigned[token_indices[max(min(index, edit.src_end - 1), 0)]].append(label)
    return assigned


class MbrPostprocessor(WorkerResource):
    def __init__(
        self,
        lang_dir: Path,
        scales: LatticeScales,
        constants: DecodingConstants = DEFAULT_CONSTANTS,
    ) -> None:
        super().__init__(lang_dir, scales, constants)
        self._table, self.scales, self._constants = TokenTable(lang_dir), scales, constants

    @cached_property
    def _character_labels(self) -> dict[int, list[int]]:
        """A character's label is its code point plus the token count. Empty if none is needed."""
        offset = len(self._table.tokens)
        labels = {
            token_id: [offset + ord(character) for character in characters]
            for token_id, token in self._table.tokens.items()
            if SYLLABIC_CHARACTERS.fullmatch(characters := token.removeprefix(WORD_START))
        }
        is_needed = self._table.has_word_boundaries or any(len(x) > 1 for x in labels.values())
        return labels if is_needed else {}

    def decode_mbr(self, lattice: Lattice) -> list[MbrToken]:
        tokens, labels = self._table.tokens, self._character_labels
        scaled, scale = self.scales.scale_lattice(lattice), self._constants.mbr_posterior_scale
        scaled.ScaleLattice(acoustic_scale=scale, lm_scale=scale)
        lat.PruneLattice(self._constants.mbr_beam, scaled)
        best_ids = get_best_path(lattice, self.scales)
        if not (labels and best_ids):
            return [MbrToken(i, tokens[i]) for i in lat.MinimumBayesRisk(scaled).GetOneBest()]
        mbr_labels = list(lat.MinimumBayesRisk(_split_labels(scaled, labels)).GetOneBest())
        assigned = _assign_labels([labels.get(i, [i]) for i in best_ids], mbr_labels)
        result, marker, offset = [], "", len(tokens)
        for token_id, token_labels in zip(best_ids, assigned, strict=True):
            # The word boundary of a deleted token moves to the next.
            marker = WORD_START if tokens[token_id].startswith(WORD_START) else marker
            text = "".join(chr(i - offset) if i >= offset else tokens[i] for i in token_labels)
            if text:
                result.append(MbrToken(token_id, marker + text.replace(WORD_START, "")))
                marker = ""
        return result

    def get_hypotheses(self, lattices: Iterable[Lattice]) -> Iterator[Hypothesis]:
        for mbr_tokens in map(self.decode_mbr, lattices):
            texts = [token.text for token in mbr_tokens]
            words = map_words_to_tokens(texts, self._table.merge_tokens(texts))
            yield Hypothesis([token.token_id for token in mbr_tokens], words)

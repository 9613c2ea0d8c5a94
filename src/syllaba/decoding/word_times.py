"""Timestamps and confidences for a hypothesis, from the lattice's posteriors."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from _kalpy import lat

from syllaba.acoustic.hmm import Hmm
from syllaba.decoding import DecodingConstants
from syllaba.decoding.lattices import Lattice
from syllaba.decoding.postprocessing import WordSpan
from syllaba.lexicon.lang import read_int_table


class Timing(NamedTuple):
    start_frame: float
    end_frame: float
    confidence: float


class TokenTimer:
    def __init__(self, hmm: Hmm, graph_dir: Path, constants: DecodingConstants) -> None:
        self._hmm, self._constants = hmm, constants
        entries = read_int_table(graph_dir / "phones/align_lexicon.int")
        self._lexicon = lat.WordAlignLatticeLexiconInfo(entries)

    def compute_token_times(
        self, scaled_lattice: Lattice, token_ids: Sequence[int]
    ) -> list[Timing]:
        """Average over the paths that agree with each token. The lattice is pruned in place."""
        lat.PruneLattice(self._constants.timestamp_beam, scaled_lattice)
        align_options = lat.WordAlignLatticeLexiconOpts()
        align_options.max_expand = self._constants.word_align_max_expand
        is_aligned, aligned = lat.word_align_lattice_lexicon(
            scaled_lattice, self._hmm.transitions, self._lexicon, align_options
        )
        options = lat.MinimumBayesRiskOptions()
        options.decode_mbr = False
        # Audio that ends inside a word cannot be word-aligned, and gets less precise timestamps.
        mbr = lat.MinimumBayesRisk(aligned if is_aligned else scaled_lattice, token_ids, options)
        timings, previous_end = [], 0.0
        for (start, end), posterior in zip(
            mbr.GetOneBestTimes(), mbr.GetOneBestConfidences(), strict=True
        ):
            start = max(start, previous_end)
            previous_end = max(end, start + 1)
            timings.append(Timing(start, previous_end, posterior))
        return timings


def compute_word_timing(word: WordSpan, token_timings: Sequence[Timing]) -> Timing:
    """Times are interpolated inside a token. The confidence is the lowest of the word's tokens."""
    tokens = token_timings[int(word.start) : math.ceil(word.end)]
    first, last = tokens[0], tokens[-1]
    return Timing(
        first.start_frame + (first.end_frame - first.start_frame) * (word.start % 1),
        last.end_frame - (last.end_frame - last.start_frame) * (-word.end % 1),
        min(1.0, *(token.confidence for token in tokens)),
    )

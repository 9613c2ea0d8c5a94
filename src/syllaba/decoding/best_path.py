"""Best-path decoding of a lattice, and the table that maps its token ids to text."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from _kalpy import fstext, lat

from syllaba.decoding.lattices import Lattice
from syllaba.lexicon.lang import read_symbols
from syllaba.parallel.resource import WorkerResource
from syllaba.text.word_boundary import detokenize, has_word_start_markers


class LatticeScales(NamedTuple):
    """Kaldi's LMWT, which divides the acoustic costs, and WIP, which each token adds."""

    lm_weight: float
    insertion_penalty: float

    def scale_lattice(self, lattice: Lattice) -> Lattice:
        copy = lat.CompactLattice(lattice)
        copy.ScaleLattice(acoustic_scale=1 / self.lm_weight)
        lat.AddWordInsPenToCompactLattice(self.insertion_penalty, copy)
        return copy


def get_best_path(lattice: Lattice, scales: LatticeScales) -> list[int]:
    """Return the token ids."""
    path = lat.lattice_best_path(scales.scale_lattice(lattice))
    return list(fstext.GetLinearSymbolSequence(path)[1])


class TokenTable(WorkerResource):
    """The words.txt of a lang or graph dir, whose tokens may be words or sub-word units."""

    def __init__(self, lang_dir: Path) -> None:
        super().__init__(lang_dir)
        symbols = read_symbols(lang_dir / "words.txt")
        self.tokens = {token_id: token for token, token_id in symbols.items()}
        self.has_word_boundaries = has_word_start_markers(symbols)

    def merge_tokens(self, tokens: Iterable[str]) -> list[str]:
        return detokenize(tokens, marked=self.has_word_boundaries)

    def get_words(self, token_ids: Iterable[int]) -> list[str]:
        return self.merge_tokens(map(self.tokens.__getitem__, token_ids))

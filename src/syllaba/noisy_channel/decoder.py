"""The channel's decoder: input lattices to target words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from syllaba.noisy_channel import ChannelSearchOptions, DecodingParameters
from syllaba.noisy_channel.alignment import tokenize_source
from syllaba.noisy_channel.input_lattice import InputLattice
from syllaba.noisy_channel.model import Channel, ChannelWeights
from syllaba.noisy_channel.search import ChannelBeamSearch, DecodedPath
from syllaba.text.word_boundary import WORD_START, detokenize

# Large enough to hide NumPy's cost per call, and small enough to keep memory flat.
ARCS_PER_BATCH = 20_000


class AlignedWord(NamedTuple):
    """A word and its span in units: 2.0 to 3.5 is the third unit and half of the fourth."""

    text: str
    start: float
    end: float


class ChannelHypothesis(NamedTuple):
    # The recogniser's units on the selected path, as ids of words.txt.
    units: list[int]
    words: list[AlignedWord]


def _batch_lattices(lattices: Iterable[InputLattice]) -> Iterator[list[InputLattice]]:
    batch, arc_count = [], 0
    for lattice in lattices:
        batch.append(lattice)
        arc_count += len(lattice.ends)
        if arc_count >= ARCS_PER_BATCH:
            yield batch
            batch, arc_count = [], 0
    if batch:
        yield batch


@dataclass(frozen=True)
class ChannelDecoder:
    channel: Channel
    weights: ChannelWeights
    options: ChannelSearchOptions
    parameters: DecodingParameters = field(default_factory=DecodingParameters)

    def build_lattice(self, source_tokens: str) -> InputLattice:
        return InputLattice.from_tokens(tokenize_source(source_tokens, self.channel.sound_kind))

    def decode_paths(
        self, lattices: Iterable[InputLattice], sample_count: int
    ) -> Iterator[tuple[InputLattice, list[DecodedPath]]]:
        for batch in _batch_lattices(lattices):
            search = ChannelBeamSearch(
                self.channel, batch, self.weights, self.options, self.parameters
            )
            yield from zip(batch, search.sample_paths(sample_count), strict=True)

    def _get_arc_outputs(self, lattice: InputLattice, path: DecodedPath) -> list[str]:
        """Return the target text of each arc. An unknown source token is copied."""
        outputs = [self.channel.link_texts[link] for link in path.links.tolist()]
        for index in np.flatnonzero(self.channel.copy_mask[path.links]).tolist():
            outputs[index] += lattice.source_tokens[path.arcs[index]]
        return outputs

    def format_path(self, lattice: InputLattice, path: DecodedPath) -> str:
        return " ".join(detokenize(self._get_arc_outputs(lattice, path), marked=True))

    def decode_strings(self, strings: Iterable[str]) -> Iterator[str]:
        """Yield the best target text for each source string."""
        for lattice, (best,) in self.decode_paths(map(self.build_lattice, strings), 0):
            yield self.format_path(lattice, best)

    def decode_lattices(
        self, lattices: Iterable[InputLattice], sample_count: int
    ) -> Iterator[ChannelHypothesis]:
        for lattice, paths in self.decode_paths(lattices, sample_count):
            yield self._align_words(lattice, self._select_mbr_path(lattice, paths))

    def _select_mbr_path(self, lattice: InputLattice, paths: Sequence[DecodedPath]) -> DecodedPath:
        """MBR: minimise the expected character edit distance; break ties by that with spaces."""
        texts = [self.format_path(lattice, path) for path in paths]
        text_counts = Counter(texts)
        unspaced_texts = [text.replace(" ", "") for text in text_counts]
        risks = [
            cdist(variants, variants, scorer=Levenshtein.distance)
            @ np.array(list(text_counts.values()))
            for variants in (list(text_counts), unspaced_texts)
        ]
        return paths[texts.index(list(text_counts)[np.lexsort(risks)[0]])]

    def _align_words(self, lattice: InputLattice, path: DecodedPath) -> ChannelHypothesis:
        units: list[int] = []
        words: list[AlignedWord] = []
        origins = lattice.origins[path.arcs].tolist()
        for output, (unit, offset, unit_length) in zip(
            self._get_arc_outputs(lattice, path), origins, strict=True
        ):
            if not unit:
                continue
            if not offset:
                units.append(unit)
            start, end = (
                len(units) - 1 + position / unit_length for position in (offset, offset + 1)
            )
            remainder, *new_words = output.split(WORD_START)
            if words and (remainder or not new_words):
                words[-1] = AlignedWord(words[-1].text + remainder, words[-1].start, end)
            elif remainder:
                new_words.insert(0, remainder)
            words += [AlignedWord(text, start, end) for text in new_words]
        return ChannelHypothesis(units, words)

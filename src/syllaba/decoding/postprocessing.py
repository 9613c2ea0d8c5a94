"""From lattices to text, through the interface that MBR and the noisy channel implement."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from syllaba.core.errors import SyllabaError
from syllaba.data.datadir import write_table
from syllaba.decoding.best_path import LatticeScales
from syllaba.decoding.lattices import Lattice, LatticeArchive, list_lattice_parts
from syllaba.languages.base import Language
from syllaba.parallel.workers import Workers
from syllaba.text.word_boundary import WORD_START

SYSTEM_FILE = "system.json"


class WordSpan(NamedTuple):
    """A word's range among the tokens: 2.0 to 3.5 is the third token and half of the fourth."""

    text: str
    start: float
    end: float


class Hypothesis(NamedTuple):
    token_ids: list[int]
    words: list[WordSpan]

    def get_text(self, language: Language) -> str:
        return language.join_words(word.text for word in self.words)


class LatticePostprocessor(Protocol):
    @property
    def scales(self) -> LatticeScales:
        """The scales that give the lattice's posteriors, for timestamps and confidences."""

    def get_hypotheses(self, lattices: Iterable[Lattice]) -> Iterator[Hypothesis]:
        """Yield one for each lattice. A lattice is not used after the next has been taken."""


def read_tuned_scales(system_dir: Path) -> LatticeScales:
    path = system_dir / SYSTEM_FILE
    try:
        return LatticeScales(**json.loads(path.read_bytes())["weights"])
    except (ValueError, KeyError, TypeError):
        raise SyllabaError(f"{path} is damaged, or was not written by steps/tune.py") from None


def map_words_to_tokens(tokens: Sequence[str], words: Sequence[str]) -> list[WordSpan]:
    """`words` must hold the same characters as `tokens`."""
    offsets = [0, *accumulate(len(token.removeprefix(WORD_START)) for token in tokens)]
    bounds = np.interp([0, *accumulate(map(len, words))], offsets, range(len(offsets))).tolist()
    return [WordSpan(word, *span) for word, span in zip(words, pairwise(bounds), strict=True)]


def _postprocess_archive(
    postprocessor: LatticePostprocessor, archive: LatticeArchive
) -> dict[str, Hypothesis]:
    utterance_ids = []

    def read_lattices() -> Iterator[Lattice]:
        for utterance_id, lattice in archive.read():
            utterance_ids.append(utterance_id)
            yield lattice

    hypotheses = list(postprocessor.get_hypotheses(read_lattices()))
    return dict(zip(utterance_ids, hypotheses, strict=True))


def write_transcripts(
    postprocessor: LatticePostprocessor,
    language: Language,
    decode_dirs: Mapping[str, Path],
    output_dir: Path,
    workers: Workers,
) -> None:
    """Write SET.txt for each set in `decode_dirs`."""
    task = partial(_postprocess_archive, postprocessor)
    for set_name, decode_dir in decode_dirs.items():
        parts = workers.map(task, list_lattice_parts(decode_dir), set_name)
        texts = {key: value.get_text(language) for part in parts for key, value in part.items()}
        write_table(output_dir / f"{set_name}.txt", texts)

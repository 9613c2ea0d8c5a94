"""ARPA files, plain or gzipped."""

import functools
import gzip
from collections.abc import Iterator
from contextlib import ExitStack
from io import BufferedIOBase
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from syllaba.core.errors import make_parse_error
from syllaba.lm.arpa_parser import ArpaParser
from syllaba.lm.model import DuplicateNgramError, Entries, Model, assemble_model
from syllaba.lm.trie import Floats, Ints
from syllaba.lm.vocabulary import SPECIAL_WORDS, is_word

LOG_OF_ZERO = -99
GZIP_LEVEL = 3
# A logarithm is written with six decimals, as two fragments: "-12.345" and "678".
THOUSAND = 1000


class NgramSource(Protocol):
    @property
    def words(self) -> list[str]: ...
    @property
    def sizes(self) -> list[int]: ...
    def iterate_entries(self, order: int) -> Iterator[Entries]: ...


def arpa_vocabulary(path: Path, encoding: str = "utf-8") -> list[str]:
    """Return a model's words, without <s>, </s> and <unk>. Reads only the unigram section."""
    parser = ArpaParser(path, encoding)
    next(parser.parse_sections())
    return list(filter(is_word, parser.words[len(SPECIAL_WORDS) :]))


def read_arpa(path: Path, encoding: str = "utf-8") -> Model:
    parser = ArpaParser(path, encoding)
    orders = list(parser.parse_sections())
    while not len(orders[-1].rows):
        orders.pop()
    try:
        return assemble_model(parser.words, orders)
    except DuplicateNgramError as error:
        line = parser.get_line_number(error.order, error.index)
        raise make_parse_error(path, line, f"this {error.order}-gram is listed twice") from None


def write_arpa(model: NgramSource, path: Path) -> None:
    """Write `model` to `path`, compressed if it ends in .gz."""
    sizes = [size for size in model.sizes if size]
    # KenLM rejects a unigram model, but accepts one with an empty bigram section.
    declared = sizes if len(sizes) > 1 else [*sizes, 0]
    formatter = _LineFormatter(model.words)
    with ExitStack() as stack:
        stream: BufferedIOBase = stack.enter_context(path.open("wb"))
        if path.suffix == ".gz":
            stream = stack.enter_context(gzip.GzipFile("", "wb", GZIP_LEVEL, stream, mtime=0))
        write = stream.write
        write(b"\\data\\\n")
        for order, size in enumerate(declared, 1):
            write(b"ngram %d=%d\n" % (order, size))
        for order, size in enumerate(declared, 1):
            write(b"\n\\%d-grams:\n" % order)
            for entries in model.iterate_entries(order) if size else ():
                write(formatter.format_lines(entries, with_backoffs=order < len(sizes)))
        write(b"\n\\end\\\n")


@functools.cache
def _build_number_fragments() -> dict[str, NDArray[np.object_]]:
    tails = np.array([f"{number:03}" for number in range(THOUSAND)], object)
    heads = np.concatenate([f"{integer_part}." + tails for integer_part in range(1 - LOG_OF_ZERO)])
    return {
        "tail\t": tails + "\t",
        "tail\n": tails + "\n",
        "positive": heads,
        "negative": "-" + heads,
    }


class _LineFormatter:
    """Joins lines from a table of string fragments, so that no Python code runs per n-gram."""

    def __init__(self, words: list[str]) -> None:
        # As Latin-1, each byte of UTF-8 is one character, and joining is a plain copy.
        encoded_words = np.array([word.encode().decode("latin-1") for word in words], object)
        groups = {
            f"word{ending}": encoded_words + ending for ending in " \t\n"
        } | _build_number_fragments()
        self._fragments = np.concatenate(list(groups.values()))
        starts = np.cumsum([0, *map(len, groups.values())]).tolist()
        self._group_offsets = dict(zip(groups, starts, strict=False))

    def _get_logarithm_indices(self, values: Floats, ending: str) -> list[Ints]:
        logarithms = np.log10(np.maximum(values, 10.0**LOG_OF_ZERO, dtype=float))
        millionths = np.rint(logarithms * THOUSAND**2).astype(np.int32)
        head, tail = np.divmod(np.abs(millionths), THOUSAND)
        head += np.where(
            millionths < 0, self._group_offsets["negative"], self._group_offsets["positive"]
        )
        return [head, tail + self._group_offsets[f"tail{ending}"]]

    def format_lines(self, entries: Entries, with_backoffs: bool) -> bytes:
        *context, word = entries.rows.T
        columns = self._get_logarithm_indices(np.minimum(entries.probabilities, 1), "\t")
        columns += [column + self._group_offsets["word "] for column in context]
        columns.append(word + self._group_offsets["word\t" if with_backoffs else "word\n"])
        if with_backoffs:
            columns += self._get_logarithm_indices(entries.backoffs, "\n")
        fragments = self._fragments.take(np.stack(columns, axis=1).ravel())
        return "".join(fragments.tolist()).encode("latin-1")

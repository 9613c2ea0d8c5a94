"""The ARPA parser. It accepts any whitespace, and validates counts, words and values."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from syllaba.core.errors import SyllabaError, make_parse_error
from syllaba.core.textfile import read_blocks
from syllaba.lm.model import Entries, concatenate_entries
from syllaba.lm.text import LINE_END, split_block
from syllaba.lm.trie import ABSENT, Floats, Ints
from syllaba.lm.vocabulary import END, START, START_ID, canonicalise_token, sort_model_words

MAX_READ_ORDER = 6  # KenLM's limit
MAX_LOGARITHM = 30
ROUNDING_TOLERANCE = 1e-4
HEADING = re.compile(r"\n[^\S\n]*(\\(?:data\\|end\\|\d{1,3}-grams:))[^\S\n]*(?=\n)")
DECLARATION = re.compile(r"ngram\s+(\d{1,3})\s*=\s*(\d{1,18})")


class ArpaParser:
    def __init__(self, path: Path, encoding: str) -> None:
        self.words: list[str] = []
        self._path, self._encoding = path, encoding
        self._declared: list[tuple[int, int]] = []  # for each order: line, number of n-grams
        self._lines: list[list[Ints]] = []
        self._word_ids: dict[str, int] = {}
        self._last_line = 1

    def get_line_number(self, order: int, index: int) -> int:
        return int(np.concatenate(self._lines[order - 1])[index])

    def parse_sections(self) -> Iterator[Entries]:
        """Yield the n-grams of each order. `words` is set once the unigrams have been yielded."""
        spans = self._split_at_headings()
        if not any(is_heading and text == "\\data\\" for _, text, is_heading in spans):
            raise self._make_error(1, "not an ARPA file: it has no \\data\\ line")
        order = 0
        parts: list[Entries] = []
        for line, text, is_heading in spans:
            if not is_heading:
                if order:
                    parts.append(self._parse_entries(line, text, order))
                else:
                    self._parse_counts(line, text)
                continue
            if order:
                yield self._finish_section(line, order, parts)
            elif not self._declared:
                raise self._make_error(line, "expected a line such as 'ngram 1=100' above this one")
            order, parts = order + 1, []
            expected = f"\\{order}-grams:" if order <= len(self._declared) else "\\end\\"
            if text == "\\end\\" and not any(size for _, size in self._declared[order - 1 :]):
                return
            if text != expected:
                raise self._make_error(line, f"expected {expected}, not {text}")
            self._lines.append([])
        raise self._make_error(self._last_line, "the file is truncated: it has no \\end\\ line")

    def _make_error(self, line: int | np.integer[Any], message: str) -> SyllabaError:
        return make_parse_error(self._path, int(line), message)

    def _split_at_headings(self) -> Iterator[tuple[int, str, bool]]:
        """Yield (first line number, text, is_heading) for headings and the text between them."""
        line = 1
        for block in read_blocks(self._path, self._encoding):
            spans = HEADING.split("\n" + block) if "\\" in block else ["\n" + block]
            for index, span in enumerate(spans):
                if index % 2:
                    yield line, span, True
                    line += 1
                    continue
                text = span[1:] if index == len(spans) - 1 else (span + "\n")[1:]
                yield line, text, False
                line += text.count("\n")
            self._last_line = line - 1

    def _parse_counts(self, first_line: int, text: str) -> None:
        for line, content in enumerate(map(str.strip, text.split("\n")), first_line):
            if not content:
                continue
            match, order = DECLARATION.fullmatch(content), len(self._declared) + 1
            if not match or int(match[1]) != order:
                raise self._make_error(line, f"expected 'ngram {order}=COUNT' or \\1-grams:")
            if order > MAX_READ_ORDER:
                raise self._make_error(line, f"orders above {MAX_READ_ORDER} are not supported")
            self._declared.append((line, int(match[2])))

    def _parse_entries(self, first_line: int, text: str, order: int) -> Entries:
        tokens = split_block(text)
        fields = np.fromiter(tokens, object, len(tokens))
        ends = np.flatnonzero(fields == np.array(LINE_END, object))
        widths = np.diff(ends, prepend=-1) - 1
        nonblank_lines = np.flatnonzero(widths)
        starts, widths, lines = (
            (ends - widths)[nonblank_lines],
            widths[nonblank_lines],
            first_line + nonblank_lines,
        )
        self._lines[-1].append(lines)
        has_backoff = widths == order + 2
        for line in lines[~has_backoff & (widths != order + 1)][:1]:
            message = f"expected a log probability, {order} word(s) and an optional backoff weight"
            raise self._make_error(line, message)
        backoffs = np.ones(len(lines), np.float32)
        weights = fields[starts[has_backoff] + order + 1]
        backoffs[has_backoff] = self._parse_logarithms(weights, lines[has_backoff], np.inf)
        probabilities = self._parse_logarithms(fields[starts], lines, ROUNDING_TOLERANCE)
        words = fields[starts[:, None] + np.arange(1, order + 1)].ravel().tolist()
        if order == 1:
            self.words += words
            return Entries(np.zeros((len(lines), 1), np.int32), probabilities, backoffs)
        rows = np.fromiter(map(self._word_ids.get, words, itertools.repeat(ABSENT)), np.int32)
        for index in np.flatnonzero(rows == ABSENT).tolist():
            rows[index] = self._word_ids.get(canonicalise_token(words[index]), ABSENT)
            if rows[index] == ABSENT:
                message = f"'{words[index]}' is not among the unigrams"
                raise self._make_error(lines[index // order], message)
        return Entries(rows.reshape(-1, order), probabilities, backoffs)

    def _parse_logarithms(
        self, fields: NDArray[np.object_], lines: Ints, upper_bound: float
    ) -> Floats:
        try:
            logarithms = fields.astype(float)
        except ValueError:
            logarithms = np.array([_parse_float_or_nan(field) for field in fields])
        for index in np.flatnonzero(~(logarithms < upper_bound))[:1]:
            expected = (
                "a log probability" if upper_bound == ROUNDING_TOLERANCE else "a backoff weight"
            )
            raise self._make_error(lines[index], f"expected {expected}, not '{fields[index]}'")
        return np.asarray(10 ** np.minimum(logarithms, MAX_LOGARITHM), np.float32)

    def _finish_section(self, line: int, order: int, parts: list[Entries]) -> Entries:
        entries = concatenate_entries(order, parts)
        parts.clear()
        declaration_line, size = self._declared[order - 1]
        if (entry_count := len(entries.rows)) != size:
            message = f"line {declaration_line} declares {size} {order}-grams; found {entry_count}"
            raise self._make_error(line, message)
        return self._assign_word_ids(line, entries) if order == 1 else entries

    def _assign_word_ids(self, line: int, unigrams: Entries) -> Entries:
        word_indices: dict[str, int] = {}
        words = self.words
        for index, token in enumerate(words):
            if word_indices.setdefault(canonicalise_token(token) or token, index) != index:
                raise self._make_error(self.get_line_number(1, index), f"'{token}' is listed twice")
        for word in (START, END):
            if word not in word_indices:
                raise self._make_error(line, f"the unigram section lacks {word}")
        self.words = sort_model_words(word_indices)
        self._word_ids = {word: word_id for word_id, word in enumerate(self.words)}
        word_ids = [self._word_ids[word] for word in word_indices]
        self._word_ids.update(zip(words, word_ids, strict=True))
        size = len(self.words)
        probabilities, backoffs = np.zeros(size, np.float32), np.ones(size, np.float32)
        probabilities[word_ids], backoffs[word_ids] = unigrams.probabilities, unigrams.backoffs
        probabilities[START_ID] = 0  # lmplz writes 1, but <s> is never predicted
        return Entries(np.arange(size, dtype=np.int32)[:, None], probabilities, backoffs)


def _parse_float_or_nan(field: str) -> float:
    try:
        return float(field)
    except ValueError:
        return np.nan

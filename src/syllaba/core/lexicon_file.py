"""The one parser of lexicon files: the formats of Kaldi, CMUdict, Sphinx, MFA and HTK.

Where a line could be read in two ways, the other lines decide. docs/lexicons.md has the rules.
"""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, dropwhile, takewhile
from pathlib import Path
from typing import NamedTuple

from syllaba.core.errors import ErrorCollector
from syllaba.core.textfile import clean_text, read_lines

COMMENT_LINE = re.compile(r";;|#(?![^\s#])")
# #1 is no comment: it is a disambiguation symbol, which callers refuse by name.
TRAILING_COMMENT = re.compile(r"\s(?:;;;|#(?!\d+(?!\S))).*")
HEADER_ROW = re.compile(
    r"(head)?words?\s+(prob\w*\s+)?(phones|phonemes|pronunciations?|transcriptions?)", re.IGNORECASE
)
QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')
VARIANT_SUFFIX = re.compile(r"(?<=.)\(\d+\)$")
HTK_ESCAPE = re.compile(r"""^\\(?=['"])""")
HTK_OUTPUT = re.compile(r"\[.*\]")
NUMBER = re.compile(r"-?([0-9]*[.,])?[0-9]+([eE][-+][0-9]+)?")
# MFA and Kaldi's lexiconp_silprob.txt: the probability and three silence columns.
MAX_NUMBER_COLUMNS = 4
CACHED_TOKEN_COUNT = 4096
MAX_HEADER_LINES = 10
AMBIGUOUS_NUMBER = (
    "'{}' may be a number column or a phone; write a probability with a decimal point, such as "
    "1.0, before the phones"
)


class LexiconEntry(NamedTuple):
    line_number: int
    # May contain spaces.
    word: str
    # Empty if the line has only a word.
    phones: tuple[str, ...]
    probability: float
    # The line also has an HTK output symbol or silence probabilities.
    has_unused_columns: bool


class _Row(NamedTuple):
    line_number: int
    word: str
    fields: list[str]


def read_entries(
    path: Path,
    encoding: str,
    errors: ErrorCollector,
    valid_phones: Collection[str] = (),
    *,
    verbatim: bool = False,
) -> Iterator[LexiconEntry]:
    """Yield the entries, and add an error to `errors` for each line that cannot be parsed.

    `valid_phones` only resolves ambiguities; the caller validates the phones. `verbatim` is for a
    dict dir's lexiconp.txt, whose words may already be in a symbol table and must not change.
    """
    has_probabilities = verbatim or path.name.startswith("lexiconp")
    lines = _read_entry_lines(path, encoding, has_probabilities)
    rows: Iterable[_Row]
    if verbatim:
        rows = (_Row(number, f[0], f[1:]) for number, line in lines if (f := line.split()))
        parser = _FieldParser((), valid_phones, has_probabilities)
    else:
        lines = _convert_csv_rows(lines)
        for line_number, message in _find_table_errors(lines):
            errors.add_parse_error(path, line_number, message)
        rows = list(_split_headwords(path, lines, errors, valid_phones))
        parser = _FieldParser(rows, valid_phones, has_probabilities)
    for row in rows:
        try:
            yield parser.parse_row(row)
        except ValueError as error:
            errors.add_parse_error(path, row.line_number, f"{row.word}: {error}")


def read_headwords(path: Path, encoding: str, errors: ErrorCollector) -> list[str]:
    """Read only the words, so that the other columns may hold anything, such as counts."""
    lines = _read_entry_lines(path, encoding, path.name.startswith("lexiconp"))
    return [row.word for row in _split_headwords(path, _convert_csv_rows(lines), errors, ())]


def _read_entry_lines(path: Path, encoding: str, has_probabilities: bool) -> list[tuple[int, str]]:
    """Drop the comments. #WORD is an entry in a file whose comments start with ;;;."""
    lines = [(number, clean_text(line).strip()) for number, line in read_lines(path, encoding)]
    has_hash_words = any(line.startswith(";;;") for _, line in lines)
    phones: set[str] = set()
    if has_hash_words:
        phones.update(*(line.split()[1:] for _, line in lines if not line.startswith(("#", ";;"))))

    def is_entry(line: str) -> bool:
        if not line.startswith(("#", ";;")):
            return bool(line)
        fields = TRAILING_COMMENT.sub("", line).split()[1:]
        if has_probabilities:
            return len(fields) > 1 and _is_probability(fields[0])
        return not COMMENT_LINE.match(line) and bool(fields) and phones.issuperset(fields)

    return [
        (number, TRAILING_COMMENT.sub("", line).rstrip() if "#" in line or ";" in line else line)
        for number, line in lines
        if is_entry(line)
    ]


def _convert_csv_rows(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Turn a spreadsheet's export into unquoted, tab-separated lines without title or header."""
    for delimiter in ",;|":
        if 2 * sum(delimiter in line.split()[0] for _, line in lines) > len(lines):
            rows = ((n, next(csv.reader([line], delimiter=delimiter))) for n, line in lines)
            lines = [(number, "\t".join(cells).strip()) for number, cells in rows if any(cells)]
            break
    else:
        lines = [(n, _unquote_cells(line) if '"' in line else line) for n, line in lines]
    lines = [(number, line) for number, line in lines if line]
    is_header = [HEADER_ROW.fullmatch(line) for _, line in lines[:MAX_HEADER_LINES]]
    return lines[next((index for index, match in enumerate(is_header, 1) if match), 0) :]


def _unquote_cells(line: str) -> str:
    cells = ((cell, QUOTED_CELL.fullmatch(cell)) for cell in line.split("\t"))
    return "\t".join(match[1].replace('""', '"') if match else c for c, match in cells).strip()


def _find_table_errors(lines: Sequence[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """In a tab-separated file, find a title and cells that would be misread as phones."""
    table = [(n, [c for c in line.split("\t") if c.strip()]) for n, line in lines if "\t" in line]
    if 2 * len(table) <= len(lines):
        return
    word, *fields = lines[0][1].split()
    other_fields = chain.from_iterable(line.split()[1:] for _, line in lines[1:])
    may_be_title = "\t" not in lines[0][1] and word.isalpha() and fields
    if may_be_title and set(fields).isdisjoint(other_fields):
        yield lines[0][0], f"{word}: put # before a title, or a tab after a headword"
    has_phone_column = 2 * sum(any(" " in c.strip() for c in row[1:]) for _, row in table) > len(
        table
    )
    for number, (word, *cells) in table if has_phone_column else ():
        columns = " ".join(cells[:-1]).split()
        if not all(_is_number(token) or HTK_OUTPUT.fullmatch(token) for token in columns):
            yield number, f"{word}: expected the phones in the last column, and numbers before them"


def _split_headwords(
    path: Path,
    lines: Sequence[tuple[int, str]],
    errors: ErrorCollector,
    valid_phones: Collection[str],
) -> Iterator[_Row]:
    """The headword ends at the first tab, or at the first space if the line has no tab."""
    heads = [line.partition("\t")[0].split() for _, line in lines if "\t" in line]
    is_tab_separated = 2 * len(heads) >= sum(len(line.split(None, 1)) > 1 for _, line in lines)
    # In "word 1<TAB>phones" the 1 is a probability, unless it is as rare as in "apollo 1".
    has_probability_before_tab = 2 * sum(_is_probability(h[-1]) for h in heads) > len(lines)
    phones = set(valid_phones)
    if heads and not is_tab_separated and not phones:
        phones.update(*(line.split()[1:] for _, line in lines if "\t" not in line))

    def is_word(token: str) -> bool:
        is_number = _is_decimal(token) or (token == "1" and has_probability_before_tab)
        return not (is_number or HTK_OUTPUT.fullmatch(token))

    for number, line in lines:
        word, *fields = line.split()
        if "\t" in line:
            more_words = list(takewhile(is_word, line.partition("\t")[0].split()[1:]))
            if more_words and not is_tab_separated and phones.issuperset(more_words):
                message = f"'{more_words[0]}' before the tab may be part of the word, or a phone"
                errors.add_parse_error(
                    path, number, f"{word}: {message}; put a tab after every headword"
                )
                continue
            word, fields = " ".join([word, *more_words]), fields[len(more_words) :]
        yield _Row(number, HTK_ESCAPE.sub("", VARIANT_SUFFIX.sub("", word)), fields)


@lru_cache(CACHED_TOKEN_COUNT)
def _is_number(token: str) -> bool:
    return bool(NUMBER.fullmatch(token))


@lru_cache(CACHED_TOKEN_COUNT)
def _is_decimal(token: str) -> bool:
    return _is_number(token) and not token.isdecimal()


@lru_cache(CACHED_TOKEN_COUNT)
def _is_probability(token: str) -> bool:
    return _is_number(token) and 0 < float(token.replace(",", ".")) <= 1


class _FieldParser:
    """Tells an output symbol and number columns from phones, by the evidence of all rows."""

    def __init__(
        self, rows: Sequence[_Row], valid_phones: Collection[str], has_probabilities: bool
    ) -> None:
        self._has_probabilities = has_probabilities
        # Tokens that are certainly phones.
        self._phones = set(valid_phones)
        if not valid_phones:
            self._phones.update(*(self._get_certain_phones(row.fields) for row in rows))
        self._has_digit_phones = any(phone.isdecimal() for phone in self._phones)
        firsts = list(chain.from_iterable(self._drop_output(row.fields)[:1] for row in rows))
        self._has_decimals = any(map(_is_decimal, set(firsts) - self._phones))
        self._all_have_probability = all(map(_is_probability, set(firsts)))
        self._all_start_with_number = all(map(_is_number, set(firsts)))

    @staticmethod
    def _get_certain_phones(fields: list[str]) -> list[str]:
        start = 1 if fields[1:] and HTK_OUTPUT.fullmatch(fields[0]) else 0
        phones = list(dropwhile(_is_number, fields[start:]))
        numbers = fields[start : len(fields) - len(phones)]
        if any(map(_is_decimal, numbers[1:])):
            phones += numbers[MAX_NUMBER_COLUMNS:]
        elif len(numbers) > 1 and (len(numbers) != MAX_NUMBER_COLUMNS or not phones):
            phones += numbers[1:]
        return [phone for phone in phones if not _is_decimal(phone)]

    def _drop_output(self, fields: list[str]) -> list[str]:
        is_output = fields[1:] and fields[0] not in self._phones and HTK_OUTPUT.fullmatch(fields[0])
        return fields[1:] if is_output else fields

    def _count_number_columns(self, fields: list[str]) -> int:
        numbers = list(takewhile(_is_number, fields[:MAX_NUMBER_COLUMNS]))
        if not numbers:
            return int(self._has_probabilities)
        if len(numbers) == MAX_NUMBER_COLUMNS and not self._phones.issuperset(numbers[1:]):
            is_certain = any(map(_is_decimal, numbers[1:]))
            if is_certain or (_is_probability(numbers[0]) and not self._has_digit_phones):
                return MAX_NUMBER_COLUMNS
        first = numbers[0]
        if self._has_probabilities or (_is_decimal(first) and first not in self._phones):
            return 1
        if first != "1":
            # A column of counts, or a tone that starts each pronunciation.
            if self._all_start_with_number and not self._has_digit_phones and fields[1:]:
                raise ValueError(AMBIGUOUS_NUMBER.format(first))
            return 0
        if first not in self._phones:
            has_column = self._has_decimals or self._all_have_probability
            return int(has_column or not self._has_digit_phones)
        if self._has_decimals and self._all_have_probability:
            return 1
        if self._has_decimals or self._all_have_probability:
            raise ValueError(AMBIGUOUS_NUMBER.format(first))
        return 0

    def parse_row(self, row: _Row) -> LexiconEntry:
        fields = self._drop_output(row.fields)
        column_count = self._count_number_columns(fields) if fields else 0
        if column_count and not _is_probability(fields[0]):
            raise ValueError(f"expected a probability above 0 and at most 1, not '{fields[0]}'")
        phones = tuple(fields[column_count:])
        if phones and phones[0] not in self._phones and _is_decimal(phones[0]):
            raise ValueError(f"expected 1 or {MAX_NUMBER_COLUMNS} number columns before the phones")
        probability = float(fields[0].replace(",", ".")) if column_count else 1.0
        has_unused_columns = column_count > 1 or len(fields) < len(row.fields)
        return LexiconEntry(row.line_number, row.word, phones, probability, has_unused_columns)

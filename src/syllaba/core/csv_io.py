"""Reading and writing CSV and TSV files, as spreadsheets save and open them."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, takewhile
from pathlib import Path

from syllaba.core.errors import ErrorCollector, SyllabaError, make_parse_error
from syllaba.core.textfile import clean_text, read_blocks

# The headings that each column may have, in lower case. The first one present is used.
Headings = Mapping[str, Sequence[str]]
DELIMITERS = "\t,;|"
MAX_TITLE_LINES = 50
FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")


def _escape_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_PREFIXES) else cell


def write_tsv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """A text cell that would be read as a formula gets a leading apostrophe."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerow(map(_escape_formula, columns))
        writer.writerows(
            [_escape_formula(row.get(column, "")) for column in columns] for row in rows
        )


def read_csv_rows(
    path: Path,
    headings: Headings,
    required: Sequence[str],
    encoding: str,
    errors: ErrorCollector,
    unused_headings: set[str] | None = None,
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the line number and the cells of each row below the header of a CSV or TSV file.

    Headings that match no column of `headings` are added to `unused_headings`.
    """
    # Lines are not stripped, since an empty first cell would shift the others.
    lines = [line for block in read_blocks(path, encoding) for line in block[:-1].split("\n")]
    start, delimiter, header = _find_header(path, lines, [headings[name] for name in required])
    column_indices = {}
    for column, names in headings.items():
        if heading := next((name for name in names if name in header), None):
            if header.count(heading) > 1:
                raise make_parse_error(path, start, f"two columns have the heading {heading}")
            column_indices[column] = header.index(heading)
    if unused_headings is not None:
        unused_headings.update(set(header) - {"", *(header[i] for i in column_indices.values())})
    while start < len(lines):
        line_number = start + 1
        cells, start = _parse_row(lines, start, delimiter, len(header))
        cells = [cell.strip() for cell in cells]
        if not clean_text("".join(cells)) or _normalise_header(cells) == header:
            continue
        if any(cells[len(header) :]):
            remedy = "take tabs out of" if delimiter == "\t" else "put quotes around"
            errors.add_parse_error(
                path, line_number, f"more cells than headings; {remedy} the text"
            )
        elif len(cells) <= max(column_indices.values()):
            errors.add_parse_error(
                path, line_number, f"expected {len(header)} cells, not {len(cells)}"
            )
        else:
            yield line_number, {column: cells[index] for column, index in column_indices.items()}


def normalise_heading(heading: str) -> str:
    """`Start time (ms)` gives start_time_ms."""
    return re.sub(r"[\s()\[\]_-]+", "_", clean_text(heading).lower()).strip("_")


def _normalise_header(cells: Sequence[str]) -> list[str]:
    header = [normalise_heading(cell) for cell in cells]
    while header and not header[-1]:
        header.pop()
    return header


def _find_header(
    path: Path, lines: Sequence[str], required: Sequence[Sequence[str]]
) -> tuple[int, str, list[str]]:
    for line_number, line in enumerate(lines[:MAX_TITLE_LINES], 1):
        for delimiter in DELIMITERS:
            header = _normalise_header(_parse_row([line], 0, delimiter, 0)[0])
            if all(set(names) & set(header) for names in required):
                return line_number, delimiter, header
    raise SyllabaError(f"{path}: no header row with {', '.join(names[0] for names in required)}")


def _parse_row(
    lines: Sequence[str], start: int, delimiter: str, width: int
) -> tuple[list[str], int]:
    """Return a row's cells, and where the next row starts.

    A quoted cell may hold a line break, but never spans a tab or a line that is a complete row.
    Such a quote is part of the sentence: many programs do not escape quotes.
    """
    following_lines = (lines[index] for index in range(start + 1, len(lines)))
    continuation_lines = takewhile(lambda line: line.count(delimiter) < width - 1, following_lines)
    row = (f"{line}\n" for line in chain([lines[start]], continuation_lines))
    reader = csv.reader(row, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        cells = None
    if cells is None or (delimiter == "\t" and "\t" in "".join(cells)):
        return lines[start].split(delimiter), start + 1
    return cells, start + reader.line_num

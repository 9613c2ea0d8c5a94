"""sclite's alignment, computed as a bit-parallel longest common subsequence (LCS).

sclite's costs are 4 for a substitution and 3 for an insertion or a deletion, which is equivalent
to a score of 3 for a match and 1 for a substitution. Expand each unit to three symbols, one shared
by all units and two of its own, and the best score is the LCS length. A row of the LCS table is
one integer with a bit per column.

The edit distance libraries have other costs or tie-breaking, and so give other counts.
"""

from collections.abc import Iterator, Sequence
from math import isqrt

MATCH, SUBSTITUTION, DELETION, INSERTION = "csdi"
SYMBOLS_PER_UNIT = 3
SHARED_SYMBOL, UNIT_SYMBOLS = 0b001, 0b110
MIN_BLOCK_ROWS = 256


class _LcsTable:
    """A row has a zero bit for each hypothesis symbol at which the score increases."""

    def __init__(self, reference: Sequence[str], hypothesis: Sequence[str]) -> None:
        self.reference = reference
        self.first_row = _make_row_mask(len(hypothesis))
        self.match_masks = match_masks = dict.fromkeys(reference, 0)
        for column, unit in enumerate(hypothesis):
            if unit in match_masks:
                match_masks[unit] |= UNIT_SYMBOLS << SYMBOLS_PER_UNIT * column

    def compute_rows(self, row: int, start: int, end: int, columns: int) -> list[int]:
        """Return rows `start` to `end`. `row` is row `start`."""
        row_mask = _make_row_mask(columns)
        shared_mask = row_mask // (SHARED_SYMBOL | UNIT_SYMBOLS)
        rows = [row := row & row_mask]
        for unit in self.reference[start:end]:
            unit_mask = self.match_masks[unit]
            for mask in (shared_mask, unit_mask, unit_mask):
                matches = row & mask
                row = (row + matches) | (row ^ matches)
            rows.append(row := row & row_mask)
        return rows


def _make_row_mask(columns: int) -> int:
    return (1 << SYMBOLS_PER_UNIT * columns) - 1


def _get_score(row: int, columns: int) -> int:
    return SYMBOLS_PER_UNIT * columns - (row & _make_row_mask(columns)).bit_count()


def _trace_back(reference: Sequence[str], hypothesis: Sequence[str]) -> Iterator[str]:
    table = _LcsTable(reference, hypothesis)
    row_index, column = len(reference), len(hypothesis)
    # Only each block's first row is stored; the traceback recomputes the others.
    block = max(MIN_BLOCK_ROWS, isqrt(row_index))
    first_rows = {0: table.first_row}
    for start in range(block, row_index, block):
        first_rows[start] = table.compute_rows(
            first_rows[start - block], start - block, start, column
        )[-1]
    for start, first_row in reversed(first_rows.items()):
        rows = table.compute_rows(first_row, start, row_index, column)
        while row_index > start and column:
            if reference[row_index - 1] == hypothesis[column - 1]:
                edit = MATCH
            else:
                previous_row, row = rows[row_index - start - 1], rows[row_index - start]
                score = _get_score(row, column)
                # sclite's order of preference, among edits that cost the same.
                if score == _get_score(previous_row, column - 1) + 1:
                    edit = SUBSTITUTION
                else:
                    edit = INSERTION if score == _get_score(row, column - 1) else DELETION
            yield edit
            row_index -= edit != INSERTION
            column -= edit != DELETION
        if not column:
            break
    yield DELETION * row_index + INSERTION * column


def compute_edits(reference: Sequence[str], hypothesis: Sequence[str]) -> str:
    """Return one character for each step of the alignment: c, s, d or i."""
    if reference == hypothesis:
        return MATCH * len(reference)
    return "".join(_trace_back(reference, hypothesis))[::-1]

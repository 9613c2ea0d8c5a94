"""RESULTS.md. Its tables are padded, so that it also reads well in a terminal.

Plots become tables, so that the file can be copied alone.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence

from syllaba.report.sections import Cell, Plot, Section, format_cell, is_numeric

MARKUP = re.compile(r"[\\`*|<>\[\]&~$]|(?<!\w)_|_(?!\w)")
# The position before a marker that would turn a paragraph line into a list item or a heading.
BLOCK_MARKER = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+#=]+(?: |$)))", re.MULTILINE)
LINE_WIDTH = 100
MAX_POINTS = 12


def _escape_markup(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _get_display_width(text: str) -> int:
    """Columns in a terminal: two for Han and Hangul, and none for a Thai mark."""
    spacing = (character for character in text if unicodedata.category(character) != "Mn")
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in spacing)


def _format_table(rows: Sequence[Sequence[Cell]]) -> Iterator[str]:
    padded = []
    for column in zip(*rows, strict=True):
        texts = [_escape_markup(format_cell(cell)) for cell in column]
        width, is_right_aligned = max(3, *map(_get_display_width, texts)), is_numeric(column)
        texts.insert(1, "-" * (width - 1) + (":" if is_right_aligned else "-"))
        pad = str.rjust if is_right_aligned else str.ljust
        padded.append([pad(text, width + len(text) - _get_display_width(text)) for text in texts])
    return (f"| {' | '.join(row)} |" for row in zip(*padded, strict=True))


def _subsample_values(xs: Sequence[float]) -> list[float]:
    """Evenly spread values, with both ends."""
    indices = {round(n * (len(xs) - 1) / (MAX_POINTS - 1)) for n in range(MAX_POINTS)}
    return [x for get_position, x in enumerate(xs) if get_position in indices]


def _format_x_value(x: float) -> Cell:
    """Two decimals would round a small value, such as a pruning threshold, to 0."""
    return x if abs(x) >= 1 or round(x, 2) == x else f"{x:.3g}"


def _convert_plot_to_table(plot: Plot) -> list[list[Cell]]:
    """A column for each line if the lines share their x values, and else a row for each point."""
    lines = {name: {point[0]: point[1] for point in points} for name, points in plot.lines.items()}
    xs = sorted({x for line in lines.values() for x in line})
    format_x = int if all(x % 1 == 0 for x in xs) else _format_x_value
    if len(xs) <= 1.5 * max(map(len, lines.values())):
        rows = (
            [format_x(x), *(line.get(x, "") for line in lines.values())]
            for x in _subsample_values(xs)
        )
        return [[plot.x_label, *lines], *rows]
    points: Iterator[list[Cell]] = (
        [name, format_x(x), line[x]]
        for name, line in lines.items()
        for x in _subsample_values(sorted(line))
    )
    return [["", plot.x_label, plot.y_label], *points]


def _is_missing_from_table(line: Sequence[Sequence[float]], table_cells: set[str]) -> bool:
    """Whether the section's own table lacks most of a line's values."""
    return 2 * sum(format_cell(y) in table_cells for _, y in line) < len(line)


def _format_paragraph(text: str) -> str:
    lines = textwrap.fill(
        _escape_markup(text), LINE_WIDTH, break_on_hyphens=False, break_long_words=False
    )
    return BLOCK_MARKER.sub(r"\1\\", lines)


def render_markdown(title: str, sections: Sequence[Section]) -> Iterator[str]:
    yield f"# {_escape_markup(title)}"
    for section in sections:
        yield from ("", f"## {_escape_markup(section.title)}")
        if section.table:
            yield from ("", *_format_table(section.table))
        table_cells = {format_cell(cell) for row in section.table for cell in row}
        for plot in section.plots:
            if any(_is_missing_from_table(line, table_cells) for line in plot.lines.values()):
                caption = _format_paragraph(f"{plot.y_label}, by {plot.x_label}:")
                yield from ("", caption, "", *_format_table(_convert_plot_to_table(plot)))
        for paragraph in section.paragraphs:
            yield from ("", _format_paragraph(paragraph))

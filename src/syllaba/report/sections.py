"""The parts of a report, in any output format. A study writes them to sections.json."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

Cell = str | int | float
SECTIONS_FILE = "sections.json"


@dataclass(frozen=True)
class Plot:
    x_label: str
    y_label: str
    # Each line's name, and its points as x and y.
    lines: dict[str, Sequence[Sequence[float]]]
    log_x: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    # The first row is the header. A float is shown with two decimals.
    table: Sequence[Sequence[Cell]] = ()
    plots: Sequence[Plot] = field(default_factory=list)
    # The header of a column of numbers that the page also draws as bars.
    bar_column: str = ""


def format_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    return f"{cell:,.2f}" if isinstance(cell, float) else f"{cell:,}"


def is_numeric(column: Iterable[Cell]) -> bool:
    return not all(isinstance(cell, str) for cell in column)


def write_sections(sections: Iterable[Section], directory: Path) -> None:
    content = json.dumps(list(map(asdict, sections)), ensure_ascii=False)
    (directory / SECTIONS_FILE).write_text(content, encoding="utf-8")


def read_sections(directory: Path) -> list[Section]:
    return [
        Section(**{**fields, "plots": [Plot(**plot) for plot in fields["plots"]]})
        for fields in json.loads((directory / SECTIONS_FILE).read_bytes())
    ]

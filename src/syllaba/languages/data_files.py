"""Readers for the word lists and tables in languages/CODE/data/."""

from pathlib import Path


def read_data_lines(code: str, name: str) -> list[str]:
    """Return the lines of data file `name` of language `code`, without blanks and # comments."""
    text = (Path(__file__).parent / code / "data" / name).read_text("utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def read_data_rows(code: str, name: str) -> list[list[str]]:
    return [line.split("\t") for line in read_data_lines(code, name)]


def read_data_mapping(code: str, name: str) -> dict[str, str]:
    """Read a table of two columns."""
    return dict(read_data_rows(code, name))

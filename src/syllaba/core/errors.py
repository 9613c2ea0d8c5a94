"""The error that users see as a message, with no traceback."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

MAX_LISTED_ITEMS = 10


class SyllabaError(Exception):
    """An error that the user can fix. The message names the cause and, if possible, the remedy."""


def make_parse_error(path: Path, line_number: int, message: str) -> SyllabaError:
    return SyllabaError(f"{path}:{line_number}: {message}")


def format_unknown_name(category: str, name: str, valid_names: Iterable[str]) -> str:
    import difflib  # slow to import, and an up-to-date step never needs it

    names_by_key = {
        unicodedata.normalize("NFKC", word).casefold(): word for word in sorted(valid_names)
    }
    key = unicodedata.normalize("NFKC", name).casefold()
    nearest = [
        names_by_key[match] for match in difflib.get_close_matches(key, names_by_key, n=1, cutoff=0)
    ]
    suggestion = f"; did you mean '{nearest[0]}'?" if nearest else ""
    return f"unknown {category} '{name}'{suggestion}"


def format_truncated_list(items: Sequence[str], separator: str = ", ") -> str:
    """List the first few items and count the others."""
    remaining_count = len(items) - MAX_LISTED_ITEMS
    suffix = [f"and {remaining_count} more"] if remaining_count > 0 else []
    return separator.join([*items[:MAX_LISTED_ITEMS], *suffix])


class MultipleErrors(SyllabaError):
    def __init__(self, messages: Sequence[str]) -> None:
        super().__init__(messages)
        self.messages = messages

    def __str__(self) -> str:
        count = f"{len(self.messages)} errors:\n  " if len(self.messages) > 1 else ""
        return count + format_truncated_list(self.messages, "\n  ")


class ErrorCollector:
    """Collects errors, so that one run reports them all. A `with` block raises them on exit."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def add_parse_error(self, path: Path, line_number: int, message: str) -> None:
        self.messages.append(str(make_parse_error(path, line_number, message)))

    @contextmanager
    def collect_errors(self) -> Iterator[None]:
        """Record the error that the block raises, and continue after the block."""
        try:
            yield
        except MultipleErrors as error:
            self.messages += error.messages
        except SyllabaError as error:
            self.messages.append(str(error))
        except OSError as error:
            self.messages.append(f"{error.filename}: {error.strerror}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, SyllabaError) and self.messages:
            with self.collect_errors():
                raise error
        elif error:
            return
        if self.messages:
            raise MultipleErrors(self.messages) from None

"""The running step's log, which replaces file descriptor 2 while the step builds its output."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def write_to_log(text: str) -> None:
    """Append `text` to the running step's log; outside a step, to standard error."""
    os.write(2, text.encode(errors="replace"))


@contextmanager
def redirect_native_stderr(log_path: Path) -> Iterator[None]:
    """Append the standard error of Kaldi and child processes to `log_path`.

    `sys.stderr` keeps its destination, so Python's messages still reach the terminal.
    """
    terminal_descriptor, python_stderr = os.dup(2), sys.stderr
    with (
        log_path.open("ab") as stream,
        open(terminal_descriptor, "w", buffering=1, errors="backslashreplace") as sys.stderr,
    ):
        os.dup2(stream.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(terminal_descriptor, 2)
            sys.stderr = python_stderr

"""Child processes: termination with their parent, and descriptions of their exit status."""

import ctypes
import signal

PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl


def exit_with_parent(signal_number: signal.Signals = signal.SIGKILL) -> None:
    """Ask for `signal_number` when the parent dies: an orphan would keep writing its output."""
    _prctl(PR_SET_PDEATHSIG, signal_number)


def find_first_error(output: str) -> str | None:
    """Find the first error line in the output of Kaldi or OpenFst."""
    errors = (
        line for line in output.splitlines() if line.startswith(("ERROR", "FATAL", "ASSERTION"))
    )
    return next(errors, None)


def describe_exit_status(status: int, output: str = "") -> str:
    """Describe why a process failed. A negative `status` is a signal number."""
    if status == -signal.SIGKILL:
        return "killed by SIGKILL; probably out of memory"
    if any(
        marker in output for marker in ("bad_alloc", "Memory allocation", "Cannot allocate memory")
    ):
        return "out of memory"
    if error := find_first_error(output):
        return error
    if status < 0:
        return f"terminated by signal {-status} ({signal.strsignal(-status)})"
    return output.strip().rpartition("\n")[2] or f"exit status {status}"

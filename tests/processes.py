"""For tests that watch, interrupt or kill running commands."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil

from helpers import ROOT

TOY = "tests/toy/toy_step.py"
# The demo, shrunk to a few seconds.
SMALL_DEMO = [
    *("--synthesis-minutes", "1.5", "--synthesis-test-minutes", "0.2", "--synthesis-draws", "300"),
    *("--synthesis-voices", "4", "--synthesis-test-voices", "2"),
    *("--mono-iterations", "6", "--mono-gaussians", "200"),
    *(word for n in "123" for word in (f"--tri{n}-iterations", "4", f"--tri{n}-leaves", "200")),
    *(word for n in "123" for word in (f"--tri{n}-gaussians", "400")),
]


@contextmanager
def start_process(command, *arguments, **run_options):
    """A command in a process group of its own, as a terminal would start it."""
    words = [str(word) for word in (ROOT / command, *arguments)]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    # A test run in the background would hand on its deafness to Ctrl-C.
    words = ["env", "--default-signal=INT", *words]
    with subprocess.Popen(
        words, text=True, start_new_session=True, **pipes, **run_options
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def list_waiting_tasks(gate, count=1):
    """The process ids of toy_tasks.wait_for, once there are enough."""
    path = gate.with_name(f"{gate.name}.started")
    wait_until(lambda: path.exists() and len(path.read_text().split()) >= count)
    return [int(word) for word in path.read_text().split()]


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def read_outputs(workdir):
    """All that a demo run makes, but for logs and the report, which hold times."""
    files = (path for top in ("data", "exp", "model") for path in (workdir / top).rglob("*"))
    return {
        str(path.relative_to(workdir)): path.read_bytes().replace(bytes(workdir), b"")
        for path in files
        if path.is_file()
        and not path.name.startswith(".")
        and path.name not in ("step.log", "report.html", "RESULTS.md")
    }


def list_differences(first, second):
    return sorted(name for name in {*first, *second} if first.get(name) != second.get(name))

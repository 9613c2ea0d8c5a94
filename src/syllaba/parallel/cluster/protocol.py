"""Messages between steps and scheduler daemons, over a Unix socket restricted to one user."""

import os
import socket
import struct
from contextlib import suppress
from enum import Enum, auto
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from syllaba.core.digests import compute_digest
from syllaba.core.environment import RUN_VARIABLE, get_recipe_conf

PEER_CREDENTIALS = struct.Struct("3i")
STOP_TIMEOUT_SECONDS = 60
DAEMON_ARGUMENTS_FILE = "arguments.pickle"


class ControlRequest(Enum):
    """The first message of a connection is a ControlRequest or a StepContext."""

    # Cancel the worker jobs, unless a step is using them.
    RELEASE_WORKERS = auto()
    STOP = auto()


class StepContext(NamedTuple):
    """The process state that a task needs to behave on a node as it does locally."""

    step_id: str
    working_dir: str
    environment: dict[str, str]
    python_path: list[str]
    umask: int


class WorkerRequest(NamedTuple):
    worker_count: int


class Task(NamedTuple):
    task_id: int
    # A pickled function and its argument.
    payload: bytes


class TaskResult(NamedTuple):
    # A pickled result, or an exception.
    value: bytes
    failed: bool
    log: str = ""
    stderr: str = ""
    cpu_milliseconds: int = 0
    peak_kilobytes: int = 0


class TaskCompletion(NamedTuple):
    task_id: int
    result: TaskResult


class ClusterStatus(NamedTuple):
    worker_count: int
    message: str = ""
    error: str = ""


def get_run_directory() -> Path | None:
    """Return the directory of this run.sh's daemons, or None outside a run.sh."""
    run_id, workdir = os.environ.get(RUN_VARIABLE), get_recipe_conf().get("workdir")
    return Path(workdir, f".workers.{run_id}") if run_id and workdir else None


def get_socket_address(daemon_dir: Path) -> str:
    """Return an abstract address: socket files need short paths and a disk that supports them."""
    return f"\0syllaba-{compute_digest(str(daemon_dir))}"


def is_same_user(peer: socket.socket) -> bool:
    credentials = peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, PEER_CREDENTIALS.size)
    return bool(PEER_CREDENTIALS.unpack(credentials)[1] == os.geteuid())


def connect(daemon_dir: Path) -> Connection:
    with socket.socket(socket.AF_UNIX) as peer:
        peer.connect(get_socket_address(daemon_dir))
        if not is_same_user(peer):
            raise PermissionError(f"the daemon socket of {daemon_dir} belongs to another user")
        return Connection(peer.detach())


def broadcast_request(run_dir: Path, request: ControlRequest, exclude: Path | None = None) -> None:
    for daemon_dir in run_dir.glob("*"):
        if daemon_dir != exclude:
            with suppress(OSError), connect(daemon_dir) as connection:
                connection.send(request)
                if request is ControlRequest.STOP:
                    # The connection closes when the daemon exits.
                    connection.poll(STOP_TIMEOUT_SECONDS)

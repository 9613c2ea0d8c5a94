"""The cluster client of a step: sends tasks to the scheduler daemon, starting it if necessary."""

import errno
import os
import pickle
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from syllaba.core.digests import compute_digest
from syllaba.core.environment import RUN_VARIABLE
from syllaba.core.errors import SyllabaError
from syllaba.core.logging import write_to_log
from syllaba.core.resource_usage import add_remote_usage
from syllaba.parallel.cluster import protocol
from syllaba.parallel.cluster.protocol import (
    ClusterStatus,
    ControlRequest,
    StepContext,
    Task,
    TaskCompletion,
    TaskResult,
    WorkerRequest,
)
from syllaba.parallel.pool import LocalPool
from syllaba.parallel.queue_config import Launcher

Item = TypeVar("Item")
Result = TypeVar("Result")
DAEMON_LOG = "scheduler_daemon.log"


def _capture_context() -> StepContext:
    umask = os.umask(0o77)
    os.umask(umask)
    # The run's daemon is unreachable from other nodes, so tasks must not try to use it.
    environment = {key: value for key, value in os.environ.items() if key != RUN_VARIABLE}
    return StepContext(os.urandom(8).hex(), os.getcwd(), environment, sys.path, umask)


def _start_daemon(
    daemon_dir: Path, launcher: Launcher, owner_pid: int
) -> subprocess.Popen[bytes] | None:
    """Start the scheduler daemon and return its process, or None if it is already running."""
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            listener.bind(protocol.get_socket_address(daemon_dir))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return None
            raise
        # Listening before the daemon starts lets the step continue while it imports Dask.
        listener.listen()
        daemon_dir.mkdir(0o700, parents=True, exist_ok=True)
        arguments = launcher, owner_pid, listener.fileno()
        (daemon_dir / protocol.DAEMON_ARGUMENTS_FILE).write_bytes(pickle.dumps(arguments))
        with (daemon_dir / DAEMON_LOG).open("wb") as log:
            # In a new session the daemon survives a killed run, and can cancel the run's jobs.
            return subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "syllaba.parallel.cluster.scheduler_daemon",
                    daemon_dir,
                ],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )


class RemotePool:
    """A pool of cluster workers. `shared_dir` must be readable on all nodes.

    Until a worker connects, one local process runs the tasks, for at most `local_seconds`.
    """

    def __init__(
        self, launcher: Launcher, job_count: int, shared_dir: Path, local_seconds: float = 0
    ) -> None:
        if not shutil.which(launcher.submit_command[0]):
            raise SyllabaError(
                f"{launcher.submit_command[0]} is not on PATH; "
                "log in to the cluster, or use --cmd run.pl"
            )
        run_dir = protocol.get_run_directory()
        self._is_shared = run_dir is not None
        if run_dir:
            for stale_dir in {*run_dir.parent.glob(".workers.[0-9]*")} - {run_dir}:
                shutil.rmtree(stale_dir, ignore_errors=True)
        self._run_dir = run_dir or Path(tempfile.mkdtemp("", ".workers-", shared_dir.absolute()))
        self._daemon_dir = (
            self._run_dir
            / compute_digest([launcher.submit_command, launcher.interface, launcher.max_jobs])[:8]
        )
        # Idle jobs with other resource options must not occupy the cores that these jobs need.
        protocol.broadcast_request(
            self._run_dir, ControlRequest.RELEASE_WORKERS, exclude=self._daemon_dir
        )
        owner_pid = int(os.environ[RUN_VARIABLE]) if run_dir else os.getpid()
        self._daemon_process = _start_daemon(self._daemon_dir, launcher, owner_pid)
        self._connection = protocol.connect(self._daemon_dir)
        self._send_message(_capture_context())
        self._max_workers, self._requested_workers, self._pending_count = job_count, 0, 0
        self._last_task_id, self._local_seconds = 0, local_seconds
        self._local_pool: LocalPool | None = None
        self._unsent_tasks: dict[int, tuple[Callable[[Any], Any], Any]] = {}
        self._results: dict[int, TaskResult] = {}

    def submit(self, function: Callable[[Item], Result], item: Item) -> Callable[[], Result]:
        """Submit a task and return a function that waits for its result."""
        self._last_task_id += 1
        self._unsent_tasks[self._last_task_id] = function, item
        self._pending_count += 1
        if self._requested_workers < min(self._pending_count, self._max_workers):
            self._requested_workers = self._pending_count
            self._send_message(WorkerRequest(self._requested_workers))
        if self._local_seconds <= 0:
            self._dispatch_tasks()
        return partial(self._wait_for_result, self._last_task_id)

    def _wait_for_result(self, task_id: int) -> Any:
        self._pending_count -= 1
        while self._connection.poll():
            self._receive_message()
        if self._local_seconds > 0:
            with suppress(TimeoutError):
                return self._run_locally(task_id)
            self._local_seconds = 0
        self._dispatch_tasks()
        while task_id not in self._results:
            self._receive_message()
        result = self._results.pop(task_id)
        write_to_log(result.log)
        sys.stderr.write(result.stderr)
        add_remote_usage(result.cpu_milliseconds, result.peak_kilobytes)
        if result.failed:
            raise pickle.loads(result.value)
        return pickle.loads(result.value)

    def _run_locally(self, task_id: int) -> Any:
        self._local_pool, start_time = self._local_pool or LocalPool(1), time.monotonic()
        result = self._local_pool.submit(*self._unsent_tasks[task_id])(self._local_seconds)
        self._local_seconds -= time.monotonic() - start_time
        del self._unsent_tasks[task_id]
        return result

    def _dispatch_tasks(self) -> None:
        self._stop_local_pool()
        for task_id in list(self._unsent_tasks):
            self._send_message(
                Task(
                    task_id, pickle.dumps(self._unsent_tasks.pop(task_id), pickle.HIGHEST_PROTOCOL)
                )
            )

    def _stop_local_pool(self) -> None:
        if self._local_pool:
            self._local_pool.close(failed=True)
            self._local_pool = None

    def _send_message(self, message: object) -> None:
        try:
            self._connection.send(message)
        except ConnectionError:
            raise self._make_disconnect_error() from None

    def _receive_message(self) -> None:
        try:
            message: TaskCompletion | ClusterStatus = self._connection.recv()
        except (EOFError, ConnectionError):
            raise self._make_disconnect_error() from None
        if isinstance(message, TaskCompletion):
            self._results[message.task_id] = message.result
        elif message.error:
            raise SyllabaError(message.error)
        elif message.message:
            print(f"  {message.message}", file=sys.stderr, flush=True)
        elif message.worker_count:
            self._local_seconds = 0

    def _make_disconnect_error(self) -> SyllabaError:
        with suppress(OSError):
            write_to_log((self._daemon_dir / DAEMON_LOG).read_text(errors="replace"))
        return SyllabaError("the cluster's scheduler daemon exited unexpectedly")

    def close(self, *, failed: bool) -> None:
        self._stop_local_pool()
        if failed and self._is_shared:
            # The daemon disconnects after stopping the tasks; only then may their output be
            # deleted.
            with suppress(OSError, EOFError):
                self._connection.send(None)
                while self._connection.poll(protocol.STOP_TIMEOUT_SECONDS):
                    self._connection.recv_bytes()
        self._connection.close()
        if self._daemon_process and not self._is_shared:
            self._daemon_process.terminate()
            self._daemon_process.wait()
            shutil.rmtree(self._run_dir, ignore_errors=True)

"""The daemon that runs Dask's scheduler and the autoscaler for the duration of a run."""

import asyncio
import os
import pickle
import shutil
import signal
import socket
import struct
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from distributed import Client, KilledWorker

from syllaba.core.errors import SyllabaError
from syllaba.parallel.cluster import dask_config, task_process
from syllaba.parallel.cluster.autoscaler import Autoscaler
from syllaba.parallel.cluster.protocol import (
    DAEMON_ARGUMENTS_FILE,
    ClusterStatus,
    ControlRequest,
    StepContext,
    Task,
    TaskCompletion,
    TaskResult,
    WorkerRequest,
    is_same_user,
)
from syllaba.parallel.queue_config import Launcher

RECONCILE_INTERVAL_SECONDS = 0.1
# Workers are released after this long without a connected step.
IDLE_TIMEOUT_SECONDS = 120
END_STEP_TIMEOUT_SECONDS = 10
# The message framing of multiprocessing.connection, which the client uses.
LENGTH_HEADER = struct.Struct("!i")


async def _read_message(reader: asyncio.StreamReader) -> Any:
    """Return the next message, or None if the peer has disconnected."""
    try:
        (length,) = LENGTH_HEADER.unpack(await reader.readexactly(LENGTH_HEADER.size))
        return pickle.loads(await reader.readexactly(length))
    except (EOFError, ConnectionError):
        return None


def _write_message(writer: asyncio.StreamWriter, message: TaskCompletion | ClusterStatus) -> None:
    if not writer.is_closing():
        data = pickle.dumps(message)
        writer.writelines([LENGTH_HEADER.pack(len(data)), data])


class SchedulerDaemon:
    def __init__(self, daemon_dir: Path, launcher: Launcher) -> None:
        self._daemon_dir, self._launcher = daemon_dir, launcher
        # The number of workers that each connected step has requested.
        self._requested_workers: dict[asyncio.StreamWriter, int] = {}
        self._target_worker_count, self._idle_deadline = 0, 0.0
        self._status = ClusterStatus(0)
        self._stop_event = asyncio.Event()

    async def run(self, listener: socket.socket, owner: psutil.Process) -> None:
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._stop_event.set)
        try:
            await self._start_dask()
        except Exception as error:
            self._report_error(error)
        await asyncio.start_unix_server(self._handle_connection, sock=listener)
        while not self._stop_event.is_set() and _is_alive(owner):
            try:
                if not self._status.error:
                    await self._reconcile_workers()
            except Exception as error:
                self._report_error(error)
                await self._autoscaler.cancel_jobs()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stop_event.wait(), RECONCILE_INTERVAL_SECONDS)
        if not self._status.error:
            await self._autoscaler.cancel_jobs()

    async def _start_dask(self) -> None:
        dask_config.configure_dask(self._daemon_dir)
        dask_config.write_tls_key(self._daemon_dir)
        security, host = (
            dask_config.load_security(self._daemon_dir),
            dask_config.get_local_address(self._launcher.interface),
        )
        self._scheduler = await dask_config.PrivateScheduler(
            host=host, port=0, protocol="tls", security=security, dashboard=False
        )
        address = self._scheduler.address
        self._client = await Client(
            address, security=security, asynchronous=True, direct_to_workers=True
        )
        self._autoscaler = Autoscaler(
            self._launcher, address, self._daemon_dir, self._report_status
        )

    async def _reconcile_workers(self) -> None:
        if (
            not self._requested_workers
            and self._target_worker_count
            and time.monotonic() > self._idle_deadline
        ):
            self._target_worker_count = 0
            await self._autoscaler.cancel_jobs()
        await self._autoscaler.reconcile_workers(
            self._target_worker_count, [worker.name for worker in self._scheduler.workers.values()]
        )
        if self._autoscaler.worker_count != self._status.worker_count:
            self._status = ClusterStatus(self._autoscaler.worker_count)
            self._broadcast_status(self._status)

    def _broadcast_status(self, status: ClusterStatus) -> None:
        for writer in self._requested_workers:
            _write_message(writer, status)

    def _report_status(self, text: str) -> None:
        self._broadcast_status(self._status._replace(message=text))

    def _report_error(self, error: Exception) -> None:
        expected = isinstance(error, SyllabaError | OSError)
        self._status = ClusterStatus(0, error=str(error) if expected else traceback.format_exc())
        self._broadcast_status(self._status)

    async def _handle_connection(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        message = (
            await _read_message(reader) if is_same_user(writer.get_extra_info("socket")) else None
        )
        if message is ControlRequest.STOP:
            self._stop_event.set()
            await reader.read()
        elif message is ControlRequest.RELEASE_WORKERS:
            self._idle_deadline = 0
        elif isinstance(message, StepContext):
            await self._serve_step(message, reader, writer)
        writer.close()

    async def _serve_step(
        self, context: StepContext, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._requested_workers[writer] = 0
        _write_message(writer, self._status)
        running: set[asyncio.Task[None]] = set()
        while message := await _read_message(reader):
            if isinstance(message, WorkerRequest):
                self._requested_workers[writer] = message.worker_count
                total_requested = sum(self._requested_workers.values())
                self._target_worker_count = max(
                    self._target_worker_count,
                    min(total_requested, self._launcher.max_jobs or total_requested),
                )
            elif not self._status.error:
                running.add(
                    task := asyncio.create_task(self._execute_task(context, message, writer))
                )
                task.add_done_callback(running.discard)
        del self._requested_workers[writer]
        self._idle_deadline = time.monotonic() + IDLE_TIMEOUT_SECONDS
        for task in running:
            task.cancel()
        if not self._status.error:
            with suppress(TimeoutError):
                cleanup = self._client.run(
                    task_process.end_step, context.step_id, on_error="ignore"
                )
                await asyncio.wait_for(cleanup, END_STEP_TIMEOUT_SECONDS)

    async def _execute_task(
        self, context: StepContext, task: Task, writer: asyncio.StreamWriter
    ) -> None:
        key = f"task-{context.step_id}-{task.task_id}"
        # Passed as bytes, so that Dask does not traverse the arguments for nested tasks.
        future = self._client.submit(
            task_process.run_task, pickle.dumps(context), task.payload, key=key, retries=1
        )
        try:
            result = await future
        except task_process.TaskProcessError as error:
            result = _make_failed_result(
                f"a worker died twice on one shard: {error.reason}", error.log
            )
        except KilledWorker:
            result = _make_failed_result(
                f"{dask_config.MAX_WORKER_FAILURES} jobs ended while running one shard; "
                f"raise --time or --mem. {self._autoscaler.log_tail}"
            )
        except Exception as error:
            result = _make_failed_result(f"Dask failed: {error!r}", traceback.format_exc())
        finally:
            future.release()
            # Release immediately: if the worker died now, Dask would rerun the finished task.
            self._scheduler.client_releases_keys([key], self._client.id, f"done-{key}")
        _write_message(writer, TaskCompletion(task.task_id, result))


def _make_failed_result(reason: str, log: str = "") -> TaskResult:
    return TaskResult(pickle.dumps(SyllabaError(reason)), failed=True, log=log)


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


async def main(daemon_dir: Path) -> None:
    launcher, owner_pid, descriptor = pickle.loads(
        (daemon_dir / DAEMON_ARGUMENTS_FILE).read_bytes()
    )
    listener = socket.socket(fileno=descriptor)
    # These variables could hide the run's jobs from squeue and scancel.
    for key in [key for key in os.environ if key.startswith(("SQUEUE_", "SCANCEL_"))]:
        del os.environ[key]
    with suppress(psutil.NoSuchProcess):
        await SchedulerDaemon(daemon_dir, launcher).run(listener, psutil.Process(owner_pid))
    shutil.rmtree(daemon_dir, ignore_errors=True)
    with suppress(OSError):
        daemon_dir.parent.rmdir()
    # Skip Dask's slow shutdown; it has no state to save.
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))

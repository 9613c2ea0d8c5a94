"""A local pool of forked worker processes. It opens no port."""

import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Any, TypeVar

from syllaba.core.errors import SyllabaError
from syllaba.core.processes import describe_exit_status, exit_with_parent

Item = TypeVar("Item")
Result = TypeVar("Result")


def _initialize_worker(parent_pid: int) -> None:
    exit_with_parent()
    if os.getppid() != parent_pid:
        os._exit(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


class LocalPool:
    def __init__(self, job_count: int) -> None:
        context = multiprocessing.get_context("fork")
        self._executor = ProcessPoolExecutor(job_count, context, _initialize_worker, (os.getpid(),))
        existing_children = set(multiprocessing.active_children())
        # The first task forks all the workers.
        self._executor.submit(int)
        self._workers = set(multiprocessing.active_children()) - existing_children

    def submit(self, function: Callable[[Item], Result], item: Item) -> Callable[..., Result]:
        """Submit a task and return a function that waits for its result, with optional timeout."""
        future = self._call_checked(self._executor.submit, function, item)
        return partial(self._call_checked, future.result)

    def _call_checked(self, function: Callable[..., Result], *arguments: Any) -> Result:
        try:
            return function(*arguments)
        except BrokenProcessPool:
            self._executor.shutdown()
            # The executor has terminated the other workers with SIGTERM; skip their statuses.
            statuses = (worker.exitcode or 0 for worker in self._workers)
            status = min(statuses, key=lambda status: status in (0, -signal.SIGTERM))
            hint = "; lower --nj" if status == -signal.SIGKILL else ""
            raise SyllabaError(f"a worker died: {describe_exit_status(status)}{hint}") from None

    def close(self, *, failed: bool) -> None:
        if failed:
            for worker in self._workers:
                worker.kill()
        self._executor.shutdown(cancel_futures=True)

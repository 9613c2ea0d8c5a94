"""Parallel map over shards, on workers that persist for the whole step."""

import math
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

if TYPE_CHECKING:
    from syllaba.parallel.cluster.client import RemotePool
    from syllaba.parallel.pool import LocalPool
    from syllaba.parallel.queue_config import Launcher

Item = TypeVar("Item")
Result = TypeVar("Result")
PROGRESS_DELAY_SECONDS = 3
PROGRESS_LOG_INTERVAL_SECONDS = 20
DEFAULT_CLUSTER_JOBS = 16
# Dispatching a task takes milliseconds, so items with a short measured run time are batched.
TARGET_BATCH_SECONDS = 0.1
MAX_BATCH_SIZE = 8
# Time limit for running tasks locally while no cluster worker has connected.
LOCAL_FALLBACK_SECONDS = 3.0


def log_info(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def track_progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items`; after a delay, show a progress bar (terminal) or periodic lines (log)."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    if sys.stderr.isatty():
        from tqdm import tqdm

        yield from tqdm(items, f"  {label}", total, leave=False, delay=PROGRESS_DELAY_SECONDS)
        return
    next_log_time = time.monotonic() + PROGRESS_LOG_INTERVAL_SECONDS
    for completed_count, item in enumerate(items, 1):
        yield item
        if time.monotonic() > next_log_time:
            log_info(f"  {label}: {completed_count}" + (f" of {total}" if total else ""))
            next_log_time = time.monotonic() + PROGRESS_LOG_INTERVAL_SECONDS


class Workers:
    """Runs module-level functions on picklable arguments; in-process if there is one local job.

    A task may be retried, so it must be idempotent. `shared_dir` must be readable on all cluster
    nodes.
    """

    def __init__(
        self, jobs: int = 1, launcher: "Launcher | None" = None, shared_dir: Path = Path()
    ) -> None:
        self._cluster_launcher = launcher if launcher and launcher.submit_command else None
        core_count = len(os.sched_getaffinity(0))
        max_jobs = launcher and launcher.max_jobs
        if self._cluster_launcher:
            self.jobs = min(jobs, max_jobs or jobs) or max_jobs or DEFAULT_CLUSTER_JOBS
        else:
            self.jobs = min(jobs or core_count, max_jobs or core_count, core_count)
        self._shared_dir = shared_dir
        self._batch_sizes: dict[str, int] = {}
        self._pool: LocalPool | RemotePool | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: type[BaseException] | None, *_: object) -> None:
        if self._pool:
            self._pool.close(failed=exception_type is not None)
            self._pool = None

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], label: str = ""
    ) -> Iterator[Result]:
        """Yield results in the order of `items`, so that sums do not depend on the job count."""
        total = len(items) if isinstance(items, Sized) else None
        if self.jobs == 1 and not self._cluster_launcher:
            results: Iterator[Result] = map(function, items)
        else:
            results = self._map_in_parallel(function, items)
        return track_progress(results, label, total) if label else results

    def run(self, function: Callable[[Item], Any], items: Iterable[Item], label: str = "") -> None:
        deque(self.map(function, items, label), maxlen=0)

    def _create_pool(self) -> "LocalPool | RemotePool":
        # Imported lazily, since most commands that use this module start no workers.
        if self._cluster_launcher:
            from syllaba.parallel.cluster.client import RemotePool

            return RemotePool(
                self._cluster_launcher, self.jobs, self._shared_dir, LOCAL_FALLBACK_SECONDS
            )
        from syllaba.parallel.pool import LocalPool

        return LocalPool(self.jobs)

    def _map_in_parallel(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        pool = self._pool = self._pool or self._create_pool()
        base_function = getattr(function, "func", function)
        function_name = f"{base_function.__module__}.{getattr(base_function, '__qualname__', '')}"
        items_per_job = (
            math.ceil(len(items) / self.jobs) if isinstance(items, Sized) else MAX_BATCH_SIZE
        )
        max_batch_size = min(items_per_job, MAX_BATCH_SIZE)
        # The number of pending tasks is bounded, to limit the memory held by uncollected results.
        pending: deque[Callable[[], tuple[list[Result], float]]] = deque()

        def collect_oldest_batch() -> list[Result]:
            results, seconds = pending.popleft()()
            self._batch_sizes[function_name] = max(
                1, int(len(results) * TARGET_BATCH_SECONDS / seconds)
            )
            return results

        remaining = iter(items)
        while batch := list(
            islice(remaining, min(self._batch_sizes.get(function_name, 1), max_batch_size))
        ):
            pending.append(pool.submit(partial(_run_timed_batch, function), batch))
            if len(pending) > 3 * self.jobs:
                yield from collect_oldest_batch()
        while pending:
            yield from collect_oldest_batch()


def _run_timed_batch(
    function: Callable[[Item], Result], batch: list[Item]
) -> tuple[list[Result], float]:
    start_time = time.perf_counter()
    try:
        return [function(item) for item in batch], time.perf_counter() - start_time
    except Exception as error:
        import pickle

        try:
            pickle.loads(pickle.dumps(error))
        except Exception:
            # Some exceptions, Kaldi's among them, cannot be pickled.
            raise RuntimeError(str(error)) from error
        raise

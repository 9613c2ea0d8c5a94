"""Maintains the target number of worker jobs in the queue, and reports why that fails."""

import asyncio
import itertools
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from syllaba.core.errors import SyllabaError
from syllaba.parallel.cluster.queues import (
    QUEUES,
    UNSCHEDULABLE_REASONS,
    get_log_path,
    make_job,
    parse_job_states,
)
from syllaba.parallel.queue_config import Launcher

MAX_FAILED_STARTS = 3
# Upper bound of the exponential backoff between queue polls.
MAX_POLL_INTERVAL_SECONDS = 30.0
FIRST_STATUS_DELAY_SECONDS = 10.0
STATUS_INTERVAL_SECONDS = 300.0
CANCEL_TIMEOUT_SECONDS = 10.0
LOG_TAIL_LINES = 3


class Autoscaler:
    def __init__(
        self,
        launcher: Launcher,
        address: str,
        daemon_dir: Path,
        report_status: Callable[[str], None],
    ) -> None:
        self._launcher, self._address, self._daemon_dir, self._report_status = (
            launcher,
            address,
            daemon_dir,
            report_status,
        )
        self._worker_names = (f"worker{index}" for index in itertools.count(1))
        self._jobs: dict[str, Any] = {}
        self._connected: set[str] = set()
        self._failed_starts, self._has_submitted = 0, False
        self._poll_interval = 1.0
        self._next_poll_time = self._next_submit_time = self._next_status_time = 0.0
        self.log_tail = ""

    @property
    def worker_count(self) -> int:
        return len(self._connected)

    async def reconcile_workers(
        self, target_worker_count: int, scheduler_workers: Collection[str]
    ) -> None:
        """Submit, poll and remove jobs. `scheduler_workers` names the connected workers."""
        connected = self._jobs.keys() & scheduler_workers
        if newly_connected := connected - self._connected:
            self._connected |= newly_connected
            self._failed_starts = 0
        for name in self._connected - connected:
            job_id = self._jobs[name].job_id
            self._report_status(f"job {job_id} has ended; its tasks will be retried")
            await self._remove_job(name)
        now = time.monotonic()
        if connected or not self._jobs:
            self._next_status_time = now + FIRST_STATUS_DELAY_SECONDS
        # Submit for at most 1 s, so that a stop request is handled promptly.
        while (
            len(self._jobs) < target_worker_count
            and self._next_submit_time <= time.monotonic() < now + 1
        ):
            await self._submit_job()
        if self._jobs.keys() - self._connected and now >= self._next_poll_time:
            self._poll_interval = min(1.5 * self._poll_interval, MAX_POLL_INTERVAL_SECONDS)
            self._next_poll_time = now + self._poll_interval
            await self._poll_queue()

    async def _submit_job(self) -> None:
        name = next(self._worker_names)
        job = make_job(self._launcher, self._address, self._daemon_dir, name)
        try:
            await job.start()
        except (RuntimeError, ValueError) as error:
            # dask-jobqueue's message ends with the stderr of the submit command.
            reason = " ".join(str(error).rpartition("stderr:\n")[2].split())
            message = f"`{' '.join(self._launcher.submit_command)}` rejected a job: {reason}"
            if not self._has_submitted:
                raise SyllabaError(message) from None
            # Probably transient: a limit on the number of jobs, or a busy controller.
            if not self._jobs:
                self._report_status(f"{message}; retrying")
            self._next_submit_time = time.monotonic() + MAX_POLL_INTERVAL_SECONDS
            return
        self._jobs[name], self._has_submitted = job, True
        self._poll_interval, self._next_poll_time = 1.0, time.monotonic() + 1

    async def _query_job_states(self) -> dict[str, str] | None:
        """Return the state of each job ID, or None if the status command fails."""
        process = await asyncio.create_subprocess_exec(
            *QUEUES[self._launcher.backend].status_command, stdout=asyncio.subprocess.PIPE
        )
        listing = (await process.communicate())[0].decode(errors="replace")
        return None if process.returncode else parse_job_states(self._launcher.backend, listing)

    async def _poll_queue(self) -> None:
        states = await self._query_job_states()
        pending_jobs = {
            name: job.job_id for name, job in self._jobs.items() if name not in self._connected
        }
        for name, job_id in pending_jobs.items():
            if states is not None and job_id not in states:
                await self._remove_job(name)
                self._failed_starts += 1
                if self._failed_starts >= MAX_FAILED_STARTS:
                    self._handle_failed_starts(job_id)
            elif states and UNSCHEDULABLE_REASONS.fullmatch(states[job_id]):
                raise SyllabaError(
                    f"job {job_id} cannot be scheduled ({states[job_id]}); "
                    f"it was submitted with `{' '.join(self._launcher.submit_command)}`"
                )
        if not self._connected and time.monotonic() >= self._next_status_time:
            self._next_status_time = time.monotonic() + STATUS_INTERVAL_SECONDS
            reasons = {(states or {}).get(job_id, "not listed") for job_id in pending_jobs.values()}
            self._report_status(
                f"waiting for the queue: no worker has connected ({', '.join(sorted(reasons))})"
            )

    def _handle_failed_starts(self, job_id: str) -> None:
        if self._connected:
            self._next_submit_time = time.monotonic() + MAX_POLL_INTERVAL_SECONDS
            return
        raise SyllabaError(
            f"job {job_id} and others exited before their workers connected. {self.log_tail}\n"
            f"The nodes need access to {self._daemon_dir.parent.parent} and the toolchain "
            f"(SYLLABA_CACHE), and a route to {self._address} (`interface` in the conf file)."
        )

    async def _remove_job(self, name: str) -> None:
        job, log_path = self._jobs.pop(name), get_log_path(self._daemon_dir, name)
        self._connected.discard(name)
        await job.close()
        lines = log_path.read_text(errors="replace").splitlines() if log_path.exists() else []
        self.log_tail = "\n  ".join(
            ["End of the job log:", *lines[-LOG_TAIL_LINES:]]
            if lines
            else ["The job wrote no log."]
        )

    async def cancel_jobs(self) -> None:
        """Cancel all jobs, and wait up to CANCEL_TIMEOUT_SECONDS for them to leave the queue."""
        jobs, self._jobs, self._connected = list(self._jobs.values()), {}, set()
        # Newest first; otherwise pending jobs would start on the cores that are released.
        for job in reversed(jobs):
            await job.close()
        deadline, poll_interval = time.monotonic() + CANCEL_TIMEOUT_SECONDS, 0.03
        job_ids = {job.job_id for job in jobs}
        while job_ids and time.monotonic() < deadline:
            await asyncio.sleep(poll_interval := 1.5 * poll_interval)
            job_ids &= set(await self._query_job_states() or ())

"""Array jobs as in Kaldi's run.pl: a shell command runs once per job index, with its own log."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from syllaba.core.environment import (
    DRY_RUN_VARIABLE,
    RUN_VARIABLE,
    SKIPPED_STAGE_VARIABLE,
    get_recipe_conf,
)
from syllaba.core.errors import SyllabaError
from syllaba.core.processes import exit_with_parent
from syllaba.parallel.queue_config import Launcher, pop_options

JOB_RANGE = re.compile(r"([A-Za-z_]\w*)=([0-9]+)(?::([0-9]+))?")


def join_shell_command(arguments: Sequence[str]) -> str:
    """Join as Kaldi does: quote only arguments with spaces, so \\| and \\> reach the shell."""

    def quote_argument(argument: str) -> str:
        if argument.split() == [argument]:
            return argument
        return f"'{argument}'" if '"' in argument else f'"{argument}"'

    return " ".join(map(quote_argument, arguments))


@dataclass(frozen=True)
class ArrayJob:
    launcher: Launcher
    log_pattern: str
    command_line: str
    # The variable that is replaced by the job index, usually JOB; empty for a single job.
    index_variable: str = ""
    job_indices: range = range(1, 2)
    thread_count: str = "1"

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> Self:
        remaining = list(arguments)
        options, index_variable, job_indices = pop_options(remaining), "", cls.job_indices
        if remaining and (match := JOB_RANGE.fullmatch(remaining[0])):
            index_variable, job_indices = (
                match[1],
                range(int(match[2]), int(match[3] or match[2]) + 1),
            )
            if not job_indices or not job_indices.start:
                raise SyllabaError(f"{remaining[0]}: expected a range with 1 <= start <= end")
            del remaining[0]
            options += pop_options(remaining)
        elif remaining and re.fullmatch(r"\w+=[^/]*:[^/]*", remaining[0]):
            raise SyllabaError(f"expected a range such as JOB=1:4, not '{remaining[0]}'")
        if len(remaining) < 2:
            raise SyllabaError("expected a log file and a command; see --help")
        if len(job_indices) > 1 and index_variable not in remaining[0]:
            raise SyllabaError(
                f"the jobs would share the log {remaining[0]}; put {index_variable} in its name"
            )
        default_cmd = get_recipe_conf().get("cmd") or os.environ.get("train_cmd", "")  # noqa: SIM112
        has_cmd_option = any(option[0] == "--cmd" for option in options)
        launcher = Launcher.parse("" if has_cmd_option else default_cmd, extra_options=options)
        thread_counts = [option[1] for option in options if option[0] == "--num-threads"] or ["1"]
        return cls(
            launcher,
            remaining[0],
            join_shell_command(remaining[1:]),
            index_variable,
            job_indices,
            thread_counts[-1],
        )

    def _substitute_index(self, text: str, job_index: object) -> str:
        return text.replace(self.index_variable, str(job_index)) if self.index_variable else text

    def run_job(self, job_index: int) -> int:
        """Run one job and return its exit status. Kaldi's tools parse the log header and footer."""
        log_path, command_line = (
            Path(self._substitute_index(self.log_pattern, job_index)),
            self._substitute_index(self.command_line, job_index),
        )
        log_path.parent.mkdir(parents=True, exist_ok=True)
        start_time = time.time()
        log_path.write_bytes(os.fsencode(f"# {command_line}\n# Started at {time.ctime()}\n#\n"))
        with log_path.open("a") as stream:
            status = subprocess.call(
                ["bash", "-o", "pipefail", "-c", command_line],
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=stream,
            )
            exit_description = f"code {status}" if status >= 0 else f"code 0; signal {-status}"
            seconds = round(time.time() - start_time)
            stream.write(f"# Accounting: time={seconds} threads={self.thread_count}\n")
            stream.write(
                f"# Ended ({exit_description}) at {time.ctime()}, elapsed time {seconds} seconds\n"
            )
        return status

    def run(self) -> None:
        """Run all jobs, even if some fail. In a recipe, --stage and --dry-run apply."""
        if os.environ.get(SKIPPED_STAGE_VARIABLE):
            return
        if os.environ.get(DRY_RUN_VARIABLE):
            print(f"run.py: would run {self.command_line}")
            return
        if os.environ.get(RUN_VARIABLE):
            exit_with_parent(signal.SIGTERM)
        statuses = self._run_on_cluster() if self.launcher.submit_command else self._run_locally()
        failed = [index for index, status in zip(self.job_indices, statuses, strict=True) if status]
        if failed and len(statuses) == 1:
            raise SyllabaError(
                f"job failed, log is in {self._substitute_index(self.log_pattern, failed[0])}"
            )
        if failed:
            raise SyllabaError(
                f"{len(failed)} / {len(statuses)} failed, "
                f"log is in {self._substitute_index(self.log_pattern, '*')}; "
                f"the first is {self._substitute_index(self.log_pattern, failed[0])}"
            )

    def _run_locally(self) -> list[int]:
        executor = ThreadPoolExecutor(self.launcher.max_jobs or len(os.sched_getaffinity(0)))
        try:
            return list(executor.map(self.run_job, self.job_indices))
        except BaseException:
            executor.shutdown(wait=False, cancel_futures=True)
            _terminate_descendants()
            raise

    def _run_on_cluster(self) -> list[int]:
        from syllaba.parallel.cluster.client import RemotePool

        log_dir = Path(self._substitute_index(self.log_pattern, self.job_indices[0])).parent
        log_dir.mkdir(parents=True, exist_ok=True)
        job_count = self.launcher.max_jobs or len(self.job_indices)
        pool, failed = RemotePool(self.launcher, job_count, log_dir), True
        try:
            result_getters = [
                pool.submit(self.run_job, job_index) for job_index in self.job_indices
            ]
            statuses, failed = [get_result() for get_result in result_getters], False
        finally:
            pool.close(failed=failed)
        return statuses


def _terminate_descendants() -> None:
    import psutil

    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            process.terminate()

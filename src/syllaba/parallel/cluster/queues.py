"""Slurm, Grid Engine and PBS: worker job scripts, and parsing of squeue and qstat output."""

import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any, NamedTuple

from dask_jobqueue.core import Job
from dask_jobqueue.pbs import PBSJob
from dask_jobqueue.sge import SGEJob
from dask_jobqueue.slurm import SLURMJob

from syllaba.parallel.queue_config import Launcher

# Variables that Python and BLAS read at startup. A site's submit command may export none.
STARTUP_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "PYTHON", "OPENBLAS_", "OMP_")
# Slurm's permanent pending reasons, and Grid Engine's error state.
UNSCHEDULABLE_REASONS = re.compile(
    r"Partition(Config|NodeLimit|TimeLimit)|BadConstraints|Invalid\w+|\w+NotAllowed"
    r"|(QOS|Assoc)Max\w+Per(Job|Node)\w*|E\w*qw"
)


class QueueBackend(NamedTuple):
    job_class: type[Job]
    # Strict, since a site's wrapper may print other numbers, and jobs are cancelled by this ID.
    job_id_pattern: str
    # Resources and time limit come only from the command line, so that the site's defaults apply.
    skipped_directives: tuple[str, ...]
    directives: tuple[str, ...]
    status_command: tuple[str, ...]
    state_column: int


QUEUES = {
    "slurm": QueueBackend(
        SLURMJob,
        r"(?m)^(Submitted batch job )?(?P<job_id>\d+)$",
        ("--mem=", "--cpus-per-task=", "#SBATCH -t "),
        ("--no-requeue", "--open-mode=append"),
        ("squeue", "--all", "--noheader", f"--user={os.getuid()}", "--format=%i %r"),
        1,
    ),
    "sge": QueueBackend(
        SGEJob,
        r"(?m)^(Your job )?(?P<job_id>\d+)( \(.*submitted)?$",
        ("h_rt=",),
        ("-S /bin/bash", "-r n", "-o /dev/null"),
        ("qstat",),
        4,
    ),
    "pbs": QueueBackend(
        PBSJob,
        r"(?m)^(?P<job_id>\d+)(\.\S+)?$",
        ("select=", "walltime="),
        ("-S /bin/bash", "-r n", "-j oe", "-o /dev/null"),
        ("qstat",),
        4,
    ),
}


def get_log_path(daemon_dir: Path, name: str) -> Path:
    return daemon_dir / f"{name}.log"


def make_job(launcher: Launcher, address: str, daemon_dir: Path, name: str) -> Any:
    queue, log_path = QUEUES[launcher.backend], str(get_log_path(daemon_dir, name))
    submit_command = list(launcher.submit_command)
    if launcher.backend == "slurm":
        # Slurm writes the reason for terminating a job to this file.
        submit_command.append(f"--output={log_path.replace('%', '%%')}")
    exported_keys = (
        key for key in os.environ if key.startswith(STARTUP_VARIABLES) and key.isidentifier()
    )
    job = queue.job_class(
        address,
        name=name,
        job_name="syllaba",
        cores=1,
        processes=1,
        # Required by dask-jobqueue; the directive is skipped.
        memory="1GiB",
        shebang="#!/bin/bash",
        job_directives_skip=queue.skipped_directives,
        job_extra_directives=list(queue.directives),
        job_script_prologue=[
            f"exec >>{shlex.quote(log_path)} 2>&1",
            *(f"export {key}={shlex.quote(os.environ[key])}" for key in exported_keys),
        ],
        python=f"exec {shlex.quote(sys.executable)} -P",
        worker_command="syllaba.parallel.cluster.worker",
        worker_extra_args=["--daemon-dir", shlex.quote(str(daemon_dir))],
    )
    job.submit_command, job.job_id_regexp = shlex.join(submit_command), queue.job_id_pattern
    return job


def parse_job_states(backend: str, listing: str) -> dict[str, str]:
    """Map job IDs to their state (Slurm: pending reason). Finished jobs are omitted."""
    column = QUEUES[backend].state_column
    rows = (line.split() for line in listing.splitlines())
    return {
        row[0].partition(".")[0]: row[column].rstrip(",")
        for row in rows
        if len(row) > column and row[0][0].isdigit() and row[column] not in ("C", "F")
    }

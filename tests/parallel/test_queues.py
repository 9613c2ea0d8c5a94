"""Grid Engine and PBS are not run here: their scripts are checked against qsub(1) and qstat(1)."""

import os
import subprocess

import pytest

from helpers import run_command, write_file
from syllaba.parallel.cluster.queues import UNSCHEDULABLE_REASONS, make_job, parse_job_states
from syllaba.parallel.queue_config import Launcher

GRID_ENGINE_LISTING = """\
job-ID  prior   name       user   state submit/start at     queue         slots ja-task-ID
------------------------------------------------------------------------------------------
     41 0.55500 syllaba    me     r     01/05/2027 10:00:01 all.q@node1       1
     42 0.00000 syllaba    me     Eqw   01/05/2027 10:00:00                   1
"""
PBS_LISTING = """\
Job id            Name             User              Time Use S Queue
----------------  ---------------- ----------------  -------- - -----
41.head           syllaba          me                00:00:03 R workq
42.head.example*  syllaba          me                       0 Q workq
40.head           syllaba          me                00:00:09 C workq
"""


@pytest.mark.parametrize(
    ("cmd", "directives"),
    [
        ("slurm.pl", ["-J syllaba", "-n 1", "--no-requeue", "--open-mode=append"]),
        ("queue.pl", ["-N syllaba", "-cwd", "-j y", "-S /bin/bash", "-r n", "-o /dev/null"]),
        ("pbs.pl", ["-N syllaba", "-S /bin/bash", "-r n", "-j oe", "-o /dev/null"]),
    ],
)
def test_job_script_has_no_site_specific_directives(cmd, directives, tmp_path):
    script = make_job(Launcher.parse(cmd), "tls://127.0.0.1:1", tmp_path, "w").job_script()
    header = [line.split(" ", 1)[1] for line in script.splitlines()[1:] if line.startswith("#")]
    assert header == directives
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)


@pytest.mark.parametrize(
    ("cmd", "submit_output"),
    [
        ("slurm.pl", "Project 7 has 300 hours left\nSubmitted batch job 41\n"),
        ("slurm.pl", "41\n"),
        ("queue.pl", '2 notices\nYour job 41 ("syllaba") has been submitted\n'),
        ("pbs.pl", "12 nodes are down\n41.head.example.org\n"),
    ],
)
def test_job_id_is_parsed_from_noisy_submit_output(cmd, submit_output, tmp_path):
    job = make_job(Launcher.parse(cmd), "tls://127.0.0.1:1", tmp_path, "w")
    assert job._job_id_from_submit_output(submit_output) == "41"


def test_parse_job_states():
    assert parse_job_states("sge", GRID_ENGINE_LISTING) == {"41": "r", "42": "Eqw"}
    assert parse_job_states("pbs", PBS_LISTING) == {"41": "R", "42": "Q"}
    reasons = parse_job_states("slurm", "41 None\n42 ReqNodeNotAvail, Reserved for maintenance\n")
    assert reasons == {"41": "None", "42": "ReqNodeNotAvail"}
    states = ["Eqw", "qw", "hqw", "Priority", "QOSMaxJobsPerUserLimit", "QOSMaxMemoryPerJob"]
    assert list(filter(UNSCHEDULABLE_REASONS.fullmatch, states)) == ["Eqw", "QOSMaxMemoryPerJob"]


@pytest.fixture
def mock_queue_env(tmp_path):
    """A mock queue that starts each script immediately in an empty environment; job ID = PID."""
    programs = {
        "qsub": 'cp "${!#}" job.sh; env -i $ON_NODE bash <job.sh >/dev/null 2>&1 & echo $! >>jobs;'
        """ echo "Your job $! (\\"syllaba\\") has been submitted" """,
        "qstat": 'for job in $(<jobs); do grep -qs . /proc/$job/cmdline && echo "$job 0 a b r";'
        " done; true",
        "qdel": 'grep -qs syllaba.parallel.cluster.worker "/proc/$1/cmdline" && kill "$1"',
    }
    for name, text in programs.items():
        write_file(tmp_path / "bin" / name, f"#!/bin/bash\n{text}\n").chmod(0o755)
    return os.environ | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "TOY": "passed"}


def test_worker_starts_without_inherited_environment(mock_queue_env, tmp_path):
    log = tmp_path / "odd 'name' $x/log"
    cmd = "queue.pl --interface lo"
    run_command("utils/run.py", "--cmd", cmd, log, "echo", "$TOY", env=mock_queue_env, cwd=tmp_path)
    assert "\npassed\n" in log.read_text()
    assert list(log.parent.iterdir()) == [log]


def test_worker_startup_failure_is_reported(mock_queue_env, tmp_path):
    broken_env = mock_queue_env | {"ON_NODE": "PYTHONIOENCODING=nonsense"}
    arguments = ("--cmd", "queue.pl --interface lo", "JOB=1:3", "JOB.log", "true")
    message = run_command("utils/run.py", *arguments, env=broken_env, cwd=tmp_path, status=1).stderr
    assert "exited before their workers connected. End of the job log:" in message
    assert f"The nodes need access to {tmp_path} and the toolchain" in message

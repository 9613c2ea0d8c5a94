import os
import shutil
import signal
import socket
import ssl
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from helpers import ROOT, run_command, write_file
from processes import (
    SMALL_DEMO,
    TOY,
    has_ended,
    list_differences,
    list_waiting_tasks,
    read_outputs,
    start_process,
    wait_until,
)

pytestmark = pytest.mark.cluster
SLURM_CMD = "slurm.pl --interface lo"


def run_slurm_command(*arguments):
    return subprocess.run(arguments, capture_output=True, text=True, check=True).stdout.split()


def list_job_ids(directory):
    """Return the IDs of the jobs submitted from `directory`."""
    rows = run_slurm_command("squeue", "--noheader", "--format=%i:%Z")
    return [job.partition(":")[0] for job in rows if job.endswith(f":{directory}")]


@pytest.fixture(autouse=True, scope="module")
def require_local_slurm():
    conf = Path(os.environ.get("SLURM_CONF", "/etc/slurm/slurm.conf"))
    if not (shutil.which("sinfo") and conf.exists() and "127.0.0.1" in conf.read_text()):
        pytest.skip("needs a Slurm on 127.0.0.1: see .ci/slurm")


@pytest.fixture
def make_recipe(tmp_path):
    """A factory of recipes that run the given shell lines."""

    def write_recipe(*lines):
        directory = tmp_path / "my recipe"
        write_file(directory / "conf/recipe.conf", "")
        write_file(directory / "conf/slurm.conf", "partition=test\ntime=7\ninterface=lo\n")
        write_file(directory / "cmd.sh", 'export train_cmd="slurm.pl --mem 1G"\n')
        preamble = f'#!/bin/bash\nset -e\n. "{ROOT}/path.sh"\n. "{ROOT}/utils/parse_options.sh"'
        toy = f'toy() {{ "{ROOT / TOY}" "$@"; }}'
        write_file(directory / "run.sh", "\n".join([preamble, toy, *lines, ""])).chmod(0o755)
        return directory / "run.sh"

    return write_recipe


def test_demo_matches_local_results_after_worker_cancellation(tmp_path):
    directory, arguments = ROOT / "egs/demo", ("egs/demo/run.sh", *SMALL_DEMO, "--workdir")
    run_command(*arguments, tmp_path / "local")
    with start_process(*arguments, tmp_path / "slurm", "--cmd", SLURM_CMD, "--nj", 2) as demo:
        assert any(line.startswith("train_mono.py") for line in demo.stderr)
        # Suspend the run until its workers connect; otherwise it might finish locally.
        os.killpg(demo.pid, signal.SIGSTOP)
        cancelled_job = wait_until(lambda: list_connected_jobs(tmp_path / "slurm"))[0]
        os.killpg(demo.pid, signal.SIGCONT)
        wait_until(lambda: list(tmp_path.glob("slurm/exp/.*.resume/*/checkpoint.json")))
        run_slurm_command("scancel", cancelled_job)
        messages = demo.stderr.read()
        assert demo.wait() == 0, messages
    assert list_job_ids(directory) == []
    assert (
        list_differences(read_outputs(tmp_path / "slurm"), read_outputs(tmp_path / "local")) == []
    )
    assert not list(tmp_path.glob("slurm/.workers*"))


def list_cluster_processes(directory):
    command_lines = (
        (p, " ".join(p.info["cmdline"] or ())) for p in psutil.process_iter(["cmdline"])
    )
    return [
        p
        for p, line in command_lines
        if "syllaba.parallel.cluster." in line and str(directory) in line
    ]


def list_connected_jobs(directory):
    workers = (p for p in list_cluster_processes(directory) if "--daemon-dir" in p.cmdline())
    return [p.environ()["SLURM_JOB_ID"] for p in workers if p.net_connections()]


def test_steps_share_workers_but_not_their_caches(make_recipe):
    script = make_recipe(
        "echo old >model; echo model >list; export TOY=set",
        "toy --nj 1 --action where list first",
        "unset TOY; toy --nj 1 --action where list unset",
        "toy --nj 1 --action cached_read list before",
        "echo new >model; toy --nj 1 --action cached_read list after",
        f"{ROOT}/utils/run.py log echo '$SLURM_JOB_ID' '$(squeue -h -j $SLURM_JOB_ID -o %l,%m)'",
        # Jobs with other resource options replace the first ones; these request all cores.
        f"toy --cmd 'slurm.pl --num-threads {os.cpu_count()}' --action where list large",
        "toy --cmd 'slurm.pl --num-threads 1 --partition nowhere' list refused || true",
    )
    stderr, directory = run_command(script).stderr, script.parent
    job, context = (directory / "first/a.txt").read_text().split(" ", 1)
    assert context == f"{directory} set\n"
    assert (directory / "unset/a.txt").read_text() == f"{job} {directory} None\n"
    assert "a word for the user" in stderr and "chatter" not in stderr
    assert "native chatter" in (directory / "first/step.log").read_text()
    assert (directory / "after/a.txt").read_text() == "new\n\n"
    assert f"\n{job} 7:00,1G\n" in (directory / "log").read_text()
    assert int((directory / "large/a.txt").read_text().split()[0]) > int(job)
    assert "rejected a job: sbatch: error: invalid partition specified: nowhere" in stderr
    assert run_slurm_command("squeue", "--noheader", "--name=syllaba") == []
    assert not list_cluster_processes(directory)


def test_worker_failures_report_their_cause(make_recipe):
    actions = ("refuse", "die", "fail_in_kaldi")
    script = make_recipe(
        "echo this >list", *(f"toy --action {x} list {x} || true" for x in actions)
    )
    stderr = run_command(script).stderr
    assert "error: cannot use this\n" in stderr
    assert "a worker died twice on one shard: killed by SIGKILL" in stderr
    assert "Error opening input stream /no/such/HCLG.fst\nLog: " in stderr
    assert not any((script.parent / action).exists() for action in actions)


def test_cancelled_shard_is_retried_and_ports_require_tls_key(tmp_path):
    gate = tmp_path / "gate"
    arguments = (
        "--cmd",
        SLURM_CMD,
        "--action",
        "wait_for",
        write_file(tmp_path / "in", str(gate)),
        "out",
    )
    with start_process(TOY, *arguments, cwd=tmp_path) as step:
        (first_pid,) = list_waiting_tasks(gate)
        (key,) = tmp_path.rglob("key.pem")
        assert (key.stat().st_mode & 0o777, key.parent.stat().st_mode & 0o777) == (0o600, 0o700)
        connections = (
            c for process in list_cluster_processes(tmp_path) for c in process.net_connections()
        )
        ports = [connection.laddr for connection in connections if connection.status == "LISTEN"]
        assert [port.ip for port in ports] == ["127.0.0.1"] * 2
        for port in ports:
            without_key = ssl.create_default_context(cafile=key)
            with (
                socket.create_connection(port, 30) as tcp_socket,
                without_key.wrap_socket(tcp_socket, server_hostname="dask-internal") as peer,
                suppress(ssl.SSLError, ConnectionError),
            ):
                # An authenticated peer would receive a handshake.
                assert peer.recv(1) == b""
        run_slurm_command("scancel", *list_job_ids(tmp_path))
        list_waiting_tasks(gate, 2)
        assert has_ended(first_pid)
        gate.touch()
        assert "has ended; its tasks will be retried" in step.stderr.read()
        assert step.wait() == 0
    assert (tmp_path / "out/a.txt").read_text() == "waited\n"
    assert list_job_ids(tmp_path) == []


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_interrupted_run_cancels_only_its_own_jobs(make_recipe, signal_number):
    script = make_recipe("yes gate | head -n 9 >list", "toy --action wait_for list out")
    (unrelated_job,) = run_slurm_command(
        "sbatch", "--parsable", "--hold", "--job-name=syllaba", "--wrap=true"
    )

    def list_queued_jobs():
        return run_slurm_command("squeue", "--noheader", "--name=syllaba", "--format=%i")

    try:
        with start_process(script, "--nj", os.cpu_count() + 2) as process:
            tasks = list_waiting_tasks(script.parent / "gate")
            # Ctrl-C signals the process group; kill signals only the script.
            (os.kill if signal_number == signal.SIGTERM else os.killpg)(process.pid, signal_number)
            assert process.wait() != 0
            if signal_number == signal.SIGKILL:
                wait_until(lambda: not list_cluster_processes(script.parent))
            assert list_queued_jobs() == [unrelated_job]
            assert all(map(has_ended, tasks))
    finally:
        run_slurm_command("scancel", unrelated_job)
    assert not list(script.parent.glob(".workers*"))


def test_workers_and_tasks_exit_when_daemon_is_killed(tmp_path):
    gate = tmp_path / "gate"
    arguments = (
        "--cmd",
        SLURM_CMD,
        "--action",
        "wait_for",
        write_file(tmp_path / "in", str(gate)),
        "out",
    )
    with start_process(TOY, *arguments, cwd=tmp_path) as step:
        (task,) = list_waiting_tasks(gate)
        (daemon,) = psutil.Process(step.pid).children()
        daemon.kill()
        assert "scheduler daemon exited unexpectedly" in step.stderr.read()
        wait_until(lambda: has_ended(task) and not list_job_ids(tmp_path), 20)


def test_unschedulable_job_is_an_error(tmp_path):
    (limit,) = run_slurm_command("sinfo", "--noheader", "--format=%l")
    if limit == "infinite":
        pytest.skip("needs a partition with a time limit")
    result = run_command(
        "utils/run.py", "--cmd", SLURM_CMD, "--time", "99-0", "log", "true", status=1, cwd=tmp_path
    )
    assert "cannot be scheduled (PartitionTimeLimit)" in result.stderr
    assert list_job_ids(tmp_path) == []


def test_small_step_runs_locally_and_queue_wait_is_reported(tmp_path):
    delayed_cmd, gate = f"{SLURM_CMD} -b now+1hour", tmp_path / "gate"
    source = write_file(tmp_path / "in", str(gate))
    run_command(
        TOY,
        "--cmd",
        delayed_cmd,
        source,
        "small",
        cwd=tmp_path,
        env=os.environ | {"TOY_SECONDS_ALONE": "60"},
    )
    assert (tmp_path / "small/a.txt").exists()
    arguments = ("--cmd", delayed_cmd, "--action", "wait_for", source, "large")
    with start_process(
        TOY, *arguments, cwd=tmp_path, env=os.environ | {"TOY_SECONDS_ALONE": "1"}
    ) as step:
        assert "  waiting for the queue: no worker has connected (BeginTime)\n" in step.stderr
        assert all(map(has_ended, list_waiting_tasks(gate)))
        gate.touch()
        run_slurm_command(
            "scontrol", "update", f"JobId={list_job_ids(tmp_path)[0]}", "StartTime=now"
        )
        assert step.wait() == 0
    assert list_job_ids(tmp_path) == []

import os
import re
import signal

import pytest

from helpers import run_command
from processes import has_ended, list_waiting_tasks, start_process, wait_until

RUN = "utils/run.py"


def test_job_index_substitution_and_kaldi_log_format(tmp_path):
    command = ["echo", "N  times", 'say "N"', "|", "tr", "a-z", "A-Z", ";", "echo", "ok", ">o.N"]
    run_command(
        RUN, "--mem", "2G", "N=2:3", "--num-threads", 2, "my logs/x.N.log", *command, cwd=tmp_path
    )
    assert sorted(path.name for path in tmp_path.glob("o.*")) == ["o.2", "o.3"]
    assert re.fullmatch(
        r"""# echo "3  times" 'say "3"' \| tr a-z A-Z ; echo ok >o.3\n# Started at .*\n#\n"""
        r"""3  TIMES SAY "3"\n# Accounting: time=\d+ threads=2\n"""
        r"""# Ended \(code 0\) at .*, elapsed time \d+ seconds\n""",
        (tmp_path / "my logs/x.3.log").read_text(),
    )


def test_pipe_failure_fails_run_but_not_other_jobs(tmp_path):
    result = run_command(
        RUN, "JOB=1:3", "JOB.log", "test", "JOB", "!=", 2, "|", "cat", status=1, cwd=tmp_path
    )
    assert "1 / 3 failed, log is in *.log; the first is 2.log" in result.stderr
    assert "Ended (code 1)" in (tmp_path / "2.log").read_text()
    assert "Ended (code 0)" in (tmp_path / "3.log").read_text()
    assert (
        "job failed, log is in one"
        in run_command(RUN, "one", "false", status=1, cwd=tmp_path).stderr
    )


def test_max_jobs_run_limits_concurrency(tmp_path):
    exclusive_command = "mkdir busy && sleep 0.05 && rmdir busy".split()  # noqa: SIM905
    run_command(RUN, "--max-jobs-run", 1, "JOB=1:4", "JOB.log", *exclusive_command, cwd=tmp_path)
    assert len(list(tmp_path.glob("*.log"))) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("JOB=0:3 JOB.log true", "1 <= start <= end"),
        ("JOB=3:2 JOB.log true", "1 <= start <= end"),
        ("JOB=1: JOB.log true", "expected a range such as JOB=1:4, not 'JOB=1:'"),
        ("JOB=1:2 same.log true", "would share the log"),
        ("JOB=1:2 JOB.log", "expected a log file and a command"),
    ],
)
def test_invalid_arguments_run_no_job(arguments, message, tmp_path):
    assert message in run_command(RUN, *arguments.split(), status=1, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_sigterm_terminates_running_jobs_and_cancels_pending(tmp_path):
    command = "sleep 100 & echo $! >>gate.started ; wait".split()  # noqa: SIM905
    with start_process(
        RUN, "--max-jobs-run", 2, "JOB=1:9", "JOB.log", *command, cwd=tmp_path
    ) as process:
        sleep_pids = list_waiting_tasks(tmp_path / "gate", 2)
        process.send_signal(signal.SIGTERM)
        assert process.wait() != 0
        wait_until(lambda: all(map(has_ended, sleep_pids)), 20)
    assert len(list(tmp_path.glob("*.log"))) == 2


@pytest.mark.parametrize("variable", ["SYLLABA_SKIPPED_STAGE", "SYLLABA_DRY_RUN"])
def test_nothing_runs_in_a_skipped_stage_or_a_dry_run(variable, tmp_path):
    run_command(RUN, "log", "touch", "ran", cwd=tmp_path, env=os.environ | {variable: "1"})
    assert not list(tmp_path.iterdir())

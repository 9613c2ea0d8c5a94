"""Fault injection in real steps. More kills: SYLLABA_KILLS=30 tests/run.sh -s -k random_kills"""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from helpers import ROOT, run_command, write_file
from processes import (
    SMALL_DEMO,
    TOY,
    has_ended,
    list_differences,
    read_outputs,
    start_process,
    wait_until,
)
from syllaba.core.errors import SyllabaError
from syllaba.kaldi import programs

DEMO = "egs/demo/run.sh"
KILL_COUNT = int(os.environ.get("SYLLABA_KILLS", 6))
KILLS_PER_RUN = 10


def parse_step_name(line):
    """Return the step that a log line announces, such as `train_mono.py: exp/mono`."""
    return line.partition(" (")[0] if line.partition(":")[0].endswith(".py") else None


def sample_kill_time(step_durations, rng):
    """Sample a step and a delay from its start; a relative delay is robust to machine load."""
    (step, seconds), *_ = rng.choices(list(step_durations.items()), list(step_durations.values()))
    return list(step_durations).index(step), step, rng.uniform(0, seconds)


def test_random_kills_all_resume_to_the_same_results(tmp_path):
    arguments, start_times = (DEMO, *SMALL_DEMO, "--workdir"), {}
    with start_process(*arguments, tmp_path / "whole") as reference_run:
        for line in reference_run.stderr:
            if step := parse_step_name(line):
                start_times[step] = time.monotonic()
        assert reference_run.wait() == 0
    end_times = [*list(start_times.values())[1:], time.monotonic()]
    step_durations = {
        step: end - start for (step, start), end in zip(start_times.items(), end_times, strict=True)
    }
    expected, rng, kill_count = read_outputs(tmp_path / "whole"), random.Random(0), 0
    assert "exp/results.tsv" in expected
    while kill_count < KILL_COUNT:
        workdir = tmp_path / f"from{kill_count}"
        count = min(KILLS_PER_RUN, KILL_COUNT - kill_count)
        for _, step, delay in sorted(sample_kill_time(step_durations, rng) for _ in range(count)):
            with start_process(*arguments, workdir) as process:
                assert step in map(parse_step_name, process.stderr)
                time.sleep(delay)
                # Kill the process group, as a queue does, or only the script, as kill -9 does.
                rng.choice([os.killpg, os.kill])(process.pid, signal.SIGKILL)
                if process.wait() == -signal.SIGKILL:
                    kill_count += 1
                    print(f"kill {kill_count}: {delay:.2f} s into {step}")
                # read() returns only when no process of the run holds the pipe.
                assert "error" not in process.stderr.read()
        run_command(*arguments, workdir)
        assert list_differences(read_outputs(workdir), expected) == []
        assert [*workdir.rglob(".*.tmp"), *workdir.rglob(".*.resume")] == []


def test_killed_training_resumes_from_checkpoint(demo, tmp_path):
    def count_iterations():
        with suppress(FileNotFoundError, StopIteration):
            checkpoint = next(tmp_path.glob(".out.resume/*/checkpoint.json"))
            return len(json.loads(checkpoint.read_text())[-1])

    size_options = ("--gaussians", 300, "--iterations", 30, "--nj", 1)
    inputs = (demo / "data/dev", demo / "data/lang")
    command = ("steps/train_mono.py", *size_options, *inputs, tmp_path / "out")
    with start_process(*command) as training:
        wait_until(lambda: (count_iterations() or 0) >= 10)
        training.kill()
        training.wait()
    completed_iterations, observed_counts = count_iterations(), set()
    assert not (tmp_path / "out").exists()
    with start_process(*command) as training:
        wait_until(lambda: observed_counts.add(count_iterations()) or training.poll() is not None)
        assert training.returncode == 0
    assert min(observed_counts - {None}) == completed_iterations


def test_workdir_lock_rejects_second_run_and_sigterm_stops_first(tmp_path):
    import psutil

    with start_process(DEMO, "--workdir", tmp_path) as first:
        next(filter(parse_step_name, first.stderr))
        wait_until((tmp_path / "data/.synthetic.tmp").exists)
        descendant_pids = [
            child.pid for child in psutil.Process(first.pid).children(recursive=True)
        ]
        os.killpg(first.pid, signal.SIGSTOP)
        assert "another run" in run_command(DEMO, "--workdir", tmp_path, status=1).stderr
        first.terminate()
        os.killpg(first.pid, signal.SIGCONT)
        wait_until(lambda: all(map(has_ended, descendant_pids)), 20)
    assert not (tmp_path / "data/synthetic").exists()


@pytest.mark.parametrize("step", ["toy", "features", "graph", "training"])
def test_full_disk_is_reported_and_leaves_no_output(demo, tmp_path, step):
    unshare_command = ["unshare", "--map-root-user", "--mount"]
    if subprocess.call([*unshare_command, "mount", "-t", "tmpfs", "none", tmp_path]):
        pytest.skip("needs to mount a small disk")
    data, exp = demo / "data", demo / "exp"
    command, *arguments = {
        "toy": [TOY, "--copies=1000000", ROOT / ".gitignore"],
        "features": ["steps/make_features.py", data / "corpus/dev"],
        "graph": ["utils/make_graph.py", data / "lang_main", exp / "tri3"],
        "training": ["steps/train_mono.py", data / "dev", data / "lang"],
    }[step]
    script = 'mount -t tmpfs -o size=200k none "$0" && ! "$@" "$0/out" && ls "$0"'
    command_line = [*unshare_command, "sh", "-c", script, tmp_path, ROOT / command, *arguments]
    result = subprocess.run(command_line, capture_output=True, text=True, check=True)
    assert "error: the disk is full (No space left on device)" in result.stderr
    assert result.stdout == ""


def test_failed_wav_scp_command_is_reported(demo, tmp_path):
    data = shutil.copytree(
        demo / "data/corpus/dev", tmp_path / "data", ignore=lambda *_: [".step.json"]
    )
    first, *remaining = (data / "wav.scp").read_text().splitlines(keepends=True)
    name = first.split()[0]
    write_file(
        data / "wav.scp", "".join([f"{name} (echo no tape >&2; false) | cat |\n", *remaining])
    )
    message = run_command("steps/make_features.py", data, tmp_path / "out", status=1).stderr
    assert name in message and "failed: no tape" in message
    assert not (tmp_path / "out").exists()


def test_graph_out_of_memory_error_suggests_fix(demo, tmp_path):
    # Wrap the real program with a memory limit below what this graph needs.
    real_program = shutil.which("fstdeterminizestar")
    wrapper = write_file(
        tmp_path / "bin/fstdeterminizestar",
        f'#!/bin/sh\nulimit -d 6000\nexec {real_program} "$@"\n',
    )
    wrapper.chmod(0o755)
    message = run_command(
        *("utils/make_graph.py", demo / "data/lang_main", demo / "exp/tri3", tmp_path / "graph"),
        status=1,
        env=os.environ | {"PATH": f"{wrapper.parent}:{os.environ['PATH']}"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
    ).stderr
    assert "MB G.fst does not fit in memory. Lower" in message
    assert not (tmp_path / "graph").exists()


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ([["yes"], ["fstinfo"]], "fstinfo failed: ERROR"),
        ([["fstinvert", "/no/such.fst"], ["fstinfo"]], "fstinvert failed: ERROR"),
        ([["sh", "-c", "kill -SEGV $$"], ["fstinfo"]], r"sh failed: terminated by signal 11 \(Seg"),
    ],
)
def test_pipeline_reports_first_failed_program(pipeline, message):
    with pytest.raises(SyllabaError, match=message):
        programs.run_programs(*pipeline)

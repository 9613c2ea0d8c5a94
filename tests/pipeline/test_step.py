import itertools
import json
import os
import signal
import subprocess

import pytest

from helpers import ROOT, run_command, write_file
from processes import TOY, has_ended, list_waiting_tasks, start_process, wait_until
from syllaba.pipeline.manifest import list_files_recursively

two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")


@pytest.fixture
def source(tmp_path):
    return write_file(tmp_path / "in.txt", "one\ntwo\n")


@pytest.fixture
def output_dir(tmp_path):
    return tmp_path / "out"


def toy(*arguments, status=0, **variables):
    return run_command(TOY, "--nj", 1, *arguments, status=status, env=os.environ | variables).stderr


def list_names(directory):
    return sorted(path.name for path in directory.iterdir())


def test_a_step_is_skipped_until_its_content_or_options_change(source, output_dir):
    assert "(not built yet)" in toy(source, output_dir)
    assert (output_dir / "sub/b.txt").read_text() == "ONE\nTWO\n"
    source.touch()
    assert "(up to date)" in toy(source, output_dir, "--nj", 7, "--cmd", "slurm.pl --mem 2G")
    assert "(copies changed from 1 to 2)" in toy(source, output_dir, "--copies", 2)
    before = source.stat()
    write_file(source, "six\nten\n")
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert f"({source} changed)" in toy(source, output_dir, "--copies", 2)
    assert (output_dir / "a.txt").read_text() == "SIX\nTEN\n" * 2
    (output_dir / "sub/b.txt").unlink()
    assert "(sub/b.txt is missing)" in toy(source, output_dir, "--copies", 2)
    assert list_names(output_dir.parent) == ["in.txt", "out"]
    assert str(source.parent) not in (output_dir / ".step.json").read_text()


def test_a_later_step_follows_the_content_of_an_earlier_one(source, output_dir, tmp_path):
    later = tmp_path / "later"
    toy(source, output_dir)
    toy(output_dir, later)
    write_file(output_dir / "notes.txt", "mine")
    toy(write_file(source, "ONE\nTWO\n"), output_dir)
    assert "(up to date)" in toy(output_dir, later)
    write_file(output_dir / "a.txt", "edited\n")
    assert f"({output_dir} changed)" in toy(output_dir, later)


def test_the_users_files_are_never_removed(source, output_dir):
    mine = {"a.txt": "first", "notes.txt": "notes", "step.log": "my log", "sub/b.txt/x": "deep"}
    for name, text in mine.items():
        write_file(output_dir / name, text)
    assert "kept your a.txt" in toy(source, output_dir)
    write_file(output_dir / "a.txt", "edited")
    toy(source, output_dir, "--names", "c.txt")
    result = {
        name: (output_dir / name).read_text()
        for name in map(str, output_dir.rglob("*"))
        if os.path.isfile(name)
    }
    assert {*mine.values(), "edited"} <= set(result.values())
    assert (output_dir / ".backup/a.txt.1").read_text() == "edited"
    assert sorted(list_files_recursively(output_dir)) == ["c.txt", "notes.txt"]


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_kill_while_publishing_leaves_no_output_marked_complete(source, tmp_path, rebuilt):
    for moment in itertools.count(1):
        output_dir = tmp_path / f"out{moment}"
        if rebuilt:
            toy(source, output_dir, "--copies", 2)
        environment = os.environ | {"TOY_DIES_AT_RENAME": str(moment)}
        if not subprocess.call([ROOT / TOY, "--nj=1", source, output_dir], env=environment):
            break
        if output_dir.exists() and json.loads((output_dir / ".step.json").read_text())["whole"]:
            assert (
                (output_dir / "a.txt").read_text()
                == (output_dir / "sub/b.txt").read_text()
                != "half"
            )
        elif output_dir.exists():
            assert "is incomplete" in toy(output_dir, tmp_path / "later", status=1)
        toy(source, output_dir)
        assert (
            (output_dir / "a.txt").read_text()
            == (output_dir / "sub/b.txt").read_text()
            == "ONE\nTWO\n"
        )
        assert not list(output_dir.rglob(".backup")) and not list(tmp_path.glob(".*"))
    assert moment > 3


def test_a_dry_run_propagates_changes_and_writes_nothing(source, output_dir, tmp_path):
    later, listing = tmp_path / "out2", write_file(tmp_path / "listing", "")
    toy(source, output_dir)
    toy(output_dir, later)

    def dry(*arguments):
        return run_command(
            TOY, *arguments, env=os.environ | {"SYLLABA_DRY_RUN": str(listing)}
        ).stdout

    assert "is up to date" in dry(output_dir, later)
    assert "would be built: copies changed from 1 to 3" in dry(source, output_dir, "--copies", 3)
    assert f"would be built: depends on {output_dir}" in dry(output_dir, later)
    assert "which does not exist" in dry(tmp_path / "out3", tmp_path / "other")
    assert (output_dir / "a.txt").read_text() == "ONE\nTWO\n"
    assert list_names(tmp_path) == ["in.txt", "listing", "out", "out2"]


def test_a_skipped_stage_passes_only_if_it_is_up_to_date_or_user_made(source, output_dir, tmp_path):
    toy(source, output_dir)
    assert toy(source, output_dir, SYLLABA_SKIPPED_STAGE="3") == ""
    write_file(source, "new\n")
    assert "Run with --stage 3" in toy(source, output_dir, status=1, SYLLABA_SKIPPED_STAGE="3")
    user_file = write_file(tmp_path / "own/a.txt", "mine")
    toy(source, user_file.parent, SYLLABA_SKIPPED_STAGE="3")
    assert user_file.read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--copys", "2"], 2, "unknown option '--copys'; did you mean '--copies'?"),
        (["--copies", "0"], 2, "expected 1 to 1000000, not 0"),
        (["--copies", "1.5"], 2, "expected an integer, not '1.5'"),
        (["--cmd", "slrum.pl"], 1, "did you mean 'slurm.pl'?"),
    ],
)
def test_bad_options_are_named(source, output_dir, arguments, status, message):
    assert message in toy(*arguments, source, output_dir, status=status)
    assert list_names(output_dir.parent) == ["in.txt"]


def test_bad_paths_are_named(source, output_dir, tmp_path):
    assert "nothing does not exist" in toy(tmp_path / "nothing", output_dir, status=1)
    assert "must be a directory" in toy(tmp_path, source, status=1)
    os.mkfifo(tmp_path / "pipe")
    assert "is a pipe" in toy(tmp_path / "pipe", output_dir, status=1)
    toy(source, output_dir)
    (tmp_path / "link").symlink_to(output_dir)
    assert "is both input and output" in toy(tmp_path / "link", output_dir, status=1)
    write_file(output_dir / ".step.json", "{")
    assert "is damaged" in toy(source, output_dir, status=1)


def test_a_symlink_to_a_parent_directory_is_not_followed(tmp_path):
    write_file(tmp_path / "top/a/file", "")
    write_file(tmp_path / "elsewhere/more", "")
    (tmp_path / "top/a/up").symlink_to("..")
    (tmp_path / "top/linked").symlink_to("../elsewhere")
    assert sorted(list_files_recursively(tmp_path / "top")) == ["a/file", "linked/more"]


@two_cores
@pytest.mark.parametrize(
    ("action", "cause", "is_logged"),
    [
        ("refuse", "error: cannot use one\n", False),
        ("die", "a worker died: killed by SIGKILL; probably out of memory; lower --nj", False),
        ("fail_in_kaldi", "Error: Error opening input stream /no/such/HCLG.fst\n", True),
        ("fail_in_program", "gmm-info failed: ERROR", True),
    ],
)
def test_a_failure_names_its_first_cause_and_changes_nothing(
    source, output_dir, action, cause, is_logged
):
    toy(source, output_dir)
    message = toy(source, output_dir, "--nj", 2, "--action", action, status=1)
    assert cause in message
    assert (f"Log: {output_dir}.failed.log" in message) == is_logged
    assert (output_dir / "a.txt").read_text() == "ONE\nTWO\n"
    toy(source, output_dir, "--copies", 2)
    assert list_names(output_dir.parent) == ["in.txt", "out"]


@two_cores
def test_native_messages_go_to_the_log_and_ours_to_the_terminal(source, output_dir):
    screen = toy(source, output_dir, "--nj", 2, "--action", "where")
    assert "a word for the user" in screen and "chatter" not in screen
    assert (output_dir / "step.log").read_text().splitlines()[1:] == [
        "LOG (toy) native chatter"
    ] * 2


def test_one_output_is_built_by_one_command_at_a_time(source, output_dir, tmp_path):
    gate = tmp_path / "gate"
    with start_process(
        TOY, "--action", "wait_for", write_file(source, f"{gate}\n"), output_dir
    ) as first:
        list_waiting_tasks(gate)
        assert f"another command is building {output_dir}" in toy(source, output_dir, status=1)
        gate.touch()
        assert first.wait() == 0
    assert (output_dir / "a.txt").read_text() == "waited\n"


@two_cores
@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_workers_open_no_socket_and_end_with_their_step(source, output_dir, tmp_path, blow):
    import psutil

    gate = tmp_path / "gate"
    write_file(source, f"{gate}\n" * 4)
    with start_process(TOY, "--action", "wait_for", "--nj", 500, source, output_dir) as step:
        workers = list_waiting_tasks(gate, 2)
        family = [psutil.Process(step.pid), *psutil.Process(step.pid).children()]
        assert len(family) <= 1 + len(os.sched_getaffinity(0))
        assert not [result for process in family for result in process.net_connections()]
        step.send_signal(blow)
        assert step.wait() != 0
        wait_until(lambda: all(map(has_ended, workers)), 20)
        assert blow == signal.SIGKILL or step.stderr.read().endswith(": interrupted\n")
    assert not output_dir.exists()

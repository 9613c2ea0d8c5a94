"""A command's output never replaces, or becomes part of, one of its inputs."""

import os

import pytest

from helpers import run_command, write_file
from processes import TOY


@pytest.mark.parametrize(
    ("source", "output", "message"),
    [
        ("top/a.txt", "top", "would replace the input"),
        ("symlink", "top", "would replace the input"),
        ("hard_link", "top", "would replace the input"),
        ("top/sub", "top", "would be written in the input"),
        ("top", "top/sub", "is inside the input"),
        ("top", "directory_link", "is inside the input"),
    ],
)
def test_an_overlapping_output_is_refused(tmp_path, source, output, message):
    paths = [write_file(tmp_path / name, "mine\n") for name in ("top/a.txt", "top/sub/a.txt")]
    (tmp_path / "symlink").symlink_to(paths[0])
    (tmp_path / "directory_link").symlink_to(tmp_path / "top/sub")
    os.link(paths[0], tmp_path / "hard_link")
    assert message in run_command(TOY, "--nj=1", source, output, status=1, cwd=tmp_path).stderr
    assert {path for path in tmp_path.glob("top/**/*") if path.is_file()} == set(paths)
    assert [path.read_text() for path in paths] == ["mine\n"] * 2


@pytest.mark.parametrize("name", ["a.txt", "new.txt"])
def test_a_file_output_inside_an_input_directory_is_refused(tmp_path, name):
    text = write_file(tmp_path / "text/a.txt", "a b c\n")
    result = run_command("steps/train_lm.py", text.parent, text.with_name(name), status=1)
    assert "is inside the input" in result.stderr
    assert os.listdir(text.parent) == ["a.txt"]


def test_nesting_without_a_collision_is_allowed(tmp_path):
    source = write_file(tmp_path / "model/a.txt", "mine\n").parent
    run_command(TOY, "--nj=1", source, source / "graph")
    assert "(up to date)" in run_command(TOY, "--nj=1", source, source / "graph").stderr
    run_command(TOY, "--nj=1", source, tmp_path)
    assert (source / "a.txt").read_text() == "mine\n"

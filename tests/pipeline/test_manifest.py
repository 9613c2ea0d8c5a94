"""Step versions, and the migration of .step.json."""

import json
import os

import pytest

from helpers import run_command, write_file
from processes import TOY

# What release 0.1.0 wrote for toy_step.py on the input "one\ntwo\n".
FORMAT_1 = {
    "command": "toy_step.py",
    "options": {"action": "shout", "names": ["a.txt", "sub/b.txt"], "copies": 1},
    "inputs": {"source": "dc4a8fa6b88153bfe9e8115a4cd5f964"},
    "files": {
        "a.txt": "41e96d7d4de15733e32db152073ac7b9",
        "sub/b.txt": "41e96d7d4de15733e32db152073ac7b9",
    },
    "usage": {"wall_seconds": 0.01, "cpu_seconds": 0.09, "peak_megabytes": 21},
    "stage": "",
    "whole": True,
    "format": 1,
}


@pytest.fixture
def run_toy_step(tmp_path):
    """Rerun the step on an output of release 0.1.0 whose manifest has the given changes."""
    source = write_file(tmp_path / "in.txt", "one\ntwo\n")
    for name in FORMAT_1["files"]:
        write_file(tmp_path / "out" / name, "ONE\nTWO\n")

    def run_step(changes, *arguments, status=0, version=1):
        if changes is not None:
            write_file(tmp_path / "out/.step.json", json.dumps(FORMAT_1 | changes))
        environment = os.environ | {"TOY_VERSION": str(version)}
        arguments = ["--nj=1", *arguments, source, tmp_path / "out"]
        return run_command(TOY, *arguments, status=status, env=environment).stderr

    return run_step


def test_format_1_has_version_1_and_a_raised_version_rebuilds_once(run_toy_step, tmp_path):
    assert "(up to date)" in run_toy_step({})
    assert "(step version changed from 1 to 2)" in run_toy_step({}, version=2)
    manifest = json.loads((tmp_path / "out/.step.json").read_text())
    assert (manifest["format"], manifest["version"]) == (2, 2)
    assert "(up to date)" in run_toy_step(None, version=2)
    assert not (tmp_path / "out/.backup").exists()


def test_an_added_option_is_stale_only_if_it_differs_from_its_default(run_toy_step, monkeypatch):
    changes = {"options": {"action": FORMAT_1["options"]["action"]}}
    assert "(up to date)" in run_toy_step(changes)
    assert "(copies changed from 1 to 2)" in run_toy_step(changes, "--copies", 2)
    monkeypatch.setenv("SYLLABA_CONF", '{"copies": "3"}')
    assert "(copies changed from 1 to 3)" in run_toy_step(changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 3}, "has format 3, from a newer Syllaba"),
        ({"format": 2}, "lacks the field 'version'"),
        ({"verison": 2}, "has the unknown field 'verison'"),
        ({"format": "1"}, "is damaged"),
        ({"format": 0}, "is damaged"),
    ],
)
def test_an_unreadable_manifest_is_refused(run_toy_step, changes, message):
    assert message in run_toy_step(changes, status=1)

"""Each release in RELEASES is checked out of git history, and serves as the reference.

Results are the same only on one kind of CPU, so the reference runs here instead of being stored.
"""

import shutil
import subprocess

import pytest

from helpers import ROOT

RELEASES = ("e4948c5",)
TRAINING_SPEAKER_COUNT = 8
HELD_OUT_TALKS = {"dev": "8-dSwR5iUyY", "test": "lvIVLOef9AM"}
KOREAN_CONF = f"""
dev_groups={HELD_OUT_TALKS["dev"]}
test_groups={HELD_OUT_TALKS["test"]}
systems=channel_lattice
studies=false
network_epochs=1
network_width=64
mono_iterations=10
tri1_leaves=500
tri1_gaussians=1500
tri1_iterations=5
tri2_leaves=500
tri2_gaussians=2000
tri2_iterations=6
tri3_leaves=500
tri3_gaussians=2000
tri3_iterations=6
max_active=500
lattice_beam=4
channel_search_beam=6
"""


@pytest.fixture(scope="session", params=RELEASES)
def release_dir(request, tmp_path_factory):
    """A release's source tree, which runs on the current toolchain."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", request.param], capture_output=True)
    if archive.returncode:
        pytest.skip(f"the git history lacks commit {request.param}")
    directory = tmp_path_factory.mktemp("release")
    subprocess.run(["tar", "-x", "-C", directory], input=archive.stdout, check=True)
    for name in ("environment.yml", "tools/toolchain.py"):
        shutil.copy(ROOT / name, directory / name)
    return directory


@pytest.fixture(scope="session")
def korean_options(corpora, tmp_path_factory):
    """Options of egs/korean for small models on about 35 minutes of real speech."""
    directory = tmp_path_factory.mktemp("korean")
    talks = sorted((corpora / "ko/pansori/data").glob("*/*"))
    held_out = [talk for talk in talks if talk.name in HELD_OUT_TALKS.values()]
    training = [talk for talk in talks if talk not in held_out][:TRAINING_SPEAKER_COUNT]
    for talk in (*held_out, *training):
        shutil.copytree(talk, directory / "corpus" / talk.parent.name / talk.name)
    (directory / "small.conf").write_text(KOREAN_CONF)
    return (
        *("--config", directory / "small.conf", "--corpus", directory / "corpus"),
        *("--text", corpora / "ko/text/chatbot.txt.gz"),
    )

import os
from pathlib import Path

import pytest

from helpers import ROOT, run_command

CORPORA = Path(os.environ.get("SYLLABA_CORPORA", ROOT.parent / "shared/corpora"))


@pytest.fixture(scope="session")
def corpora():
    """The directory of real corpora. A test that asks for it is skipped where it is missing."""
    if not CORPORA.is_dir():
        pytest.skip("set SYLLABA_CORPORA to run the tests on real corpora")
    return CORPORA


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The work directory of one finished demo run. Tests only read it."""
    if finished_dir := os.environ.get("SYLLABA_DEMO"):
        return Path(finished_dir)
    workdir = tmp_path_factory.mktemp("demo")
    run_command("egs/demo/run.sh", "--workdir", workdir)
    return workdir

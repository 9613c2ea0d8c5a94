import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from syllaba.api import Recogniser
from syllaba.data.datadir import DataDir


class Clip(NamedTuple):
    name: str
    path: Path
    text: str


@pytest.fixture(scope="session")
def model(demo, tmp_path_factory):
    """The demo's packed model, away from its work directory."""
    return shutil.copytree(demo / "model", tmp_path_factory.mktemp("packed") / "my 모델")


@pytest.fixture(scope="session")
def recogniser(model):
    return Recogniser(model)


@pytest.fixture(scope="session")
def clips(demo):
    data = DataDir.read(demo / "data/corpus/test")
    return [Clip(name, Path(data.tables["wav.scp"][name]), data.text[name]) for name in data.text]

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from helpers import ROOT, run_command, write_file

RECIPES = sorted(path.parent.name for path in ROOT.glob("egs/*/run.sh"))
# A user's shell, which has not entered the toolchain.
USER_ENVIRONMENT = {
    **{
        k: v
        for k, v in os.environ.items()
        if k not in ("PYTHONPATH", "SYLLABA_ENV", "SYLLABA_ROOT")
    },
}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built through a source archive, from a copy of the tree in which a recipe has been run."""
    root = tmp_path_factory.mktemp("wheel")
    ignore_patterns = shutil.ignore_patterns(
        ".*", "__pycache__", "exp", "download", "build", "model"
    )
    tree = shutil.copytree(
        ROOT, root / "tree", symlinks=True, ignore=_ignore_outputs(ignore_patterns)
    )
    write_file(tree / "egs/demo/exp/results.tsv", "private")
    build = "from setuptools import build_meta as b; b.build_{}('../dist')"
    subprocess.run([sys.executable, "-c", build.format("sdist")], cwd=tree, check=True)
    shutil.unpack_archive(next(root.glob("dist/*.tar.gz")), root)
    unpacked = next(root.glob("syllaba-*"))
    subprocess.run([sys.executable, "-c", build.format("wheel")], cwd=unpacked, check=True)
    return next(root.glob("dist/*.whl"))


def _ignore_outputs(ignore_patterns):
    return lambda directory, names: (
        ignore_patterns(directory, names) | ({"data"} if "run.sh" in names else set())
    )


@pytest.fixture(scope="module")
def syllaba(wheel, tmp_path_factory):
    venv = tmp_path_factory.mktemp("user") / "my venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    install = [
        "-m",
        "pip",
        "--python",
        venv / "bin/python3",
        "install",
        "--no-index",
        "--no-compile",
    ]
    subprocess.run([sys.executable, *install, wheel], env=USER_ENVIRONMENT, check=True)
    yield venv / "bin/syllaba"
    # path.sh keeps a link to each installation beside the toolchain.
    for link in Path(sys.prefix).parent.glob("lib-*/syllaba"):
        if link.resolve().is_relative_to(venv):
            shutil.rmtree(link.parent)


def test_the_wheel_holds_every_source_file_and_no_result(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    for directory, prefix in [
        ("src/syllaba", "syllaba"),
        *((f, f"syllaba/share/{f}") for f in ("steps", "utils", "local", "conf", "tools")),
    ]:
        for path in (ROOT / directory).rglob("[!.]*"):
            if path.is_file() and path.suffix != ".pyc":
                assert f"{prefix}/{path.relative_to(ROOT / directory)}" in names
    assert not [name for name in names if "/exp/" in name or "/demo/steps/" in name]


@pytest.mark.parametrize("recipe", RECIPES)
def test_an_installed_recipe_has_all_its_files_and_starts(syllaba, recipe, tmp_path):
    directories = tmp_path / "from wheel", tmp_path / "from checkout"
    run_command(syllaba, "new", recipe, directories[0], env=USER_ENVIRONMENT)
    run_command("tools/bin/syllaba", "new", recipe, directories[1])
    listings = [
        {path.relative_to(directory) for path in directory.rglob("*")} for directory in directories
    ]
    assert listings[0] == listings[1]
    assert (
        "stages:" in run_command(directories[0] / "run.sh", "--help", env=USER_ENVIRONMENT).stdout
    )


def test_the_installed_commands_enter_the_toolchain(syllaba, demo, tmp_path):
    run_command(syllaba, "new", "demo", "a b", cwd=tmp_path, env=USER_ENVIRONMENT)
    moved = (tmp_path / "a b").rename(tmp_path / "c d")
    assert (
        "would be built" in run_command(moved / "run.sh", "--dry-run", env=USER_ENVIRONMENT).stdout
    )
    completed = run_command(
        syllaba, "transcribe", demo / "model", demo / "data/test", env=USER_ENVIRONMENT
    )
    assert completed.stdout == (demo / "exp/systems/main/test.txt").read_text()
    where = run_command(
        syllaba, "python", "-c", "import syllaba.api as a; print(a.__file__)", env=USER_ENVIRONMENT
    )
    assert os.path.realpath(where.stdout.strip()).startswith(str(syllaba.parent.parent))


def test_new_overwrites_nothing_and_repairs_broken_links(tmp_path):
    write_file(tmp_path / "taken/run.sh", "mine")
    assert (
        "already exists"
        in run_command("tools/bin/syllaba", "new", "demo", tmp_path / "taken", status=1).stderr
    )
    assert os.listdir(tmp_path / "taken") == ["run.sh"]
    command = "tools/bin/syllaba", "new", "demo", tmp_path / "work"
    run_command(*command)
    conf = write_file(tmp_path / "work/conf/recipe.conf", "lang=th\n")
    assert "already holds" in run_command(*command, status=1).stderr
    for name in ("path.sh", "steps"):
        (tmp_path / "work" / name).unlink()
        (tmp_path / "work" / name).symlink_to(tmp_path / "old venv" / name)
    run_command(*command)
    assert (tmp_path / "work/steps/decode.py").exists()
    assert conf.read_text() == "lang=th\n"


def test_path_sh_puts_the_command_on_path():
    script = ["bash", "-c", ". ./path.sh && syllaba transcibe"]
    completed = subprocess.run(script, cwd=ROOT, capture_output=True, text=True)
    assert "did you mean 'transcribe'?" in completed.stderr

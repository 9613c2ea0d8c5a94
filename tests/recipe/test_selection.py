"""steps/pack_model.py on a work directory."""

import json
import shutil

import pytest

from helpers import run_command, write_file


@pytest.fixture
def workdir(demo, tmp_path):
    """The demo, with two more systems on the lattices of `main`, one of them phonemic."""
    workdir = shutil.copytree(demo, tmp_path / "work", ignore=shutil.ignore_patterns("synthetic"))
    header, *rows = (workdir / "exp/results.tsv").read_text().splitlines()
    template = next(row for row in rows if row.startswith("main\tdev\tsyllable")).split("\t")
    rows = []
    for system, errors in (("main", 10), ("tuned", 9), ("phonemic", 0)):
        shutil.copytree(
            demo / "exp/systems/main", workdir / "exp/systems" / system, dirs_exist_ok=True
        )
        rows.append("\t".join([system, *template[1:3], str(errors), *template[4:]]))
    write_file(workdir / "exp/results.tsv", "\n".join([header, *rows, ""]))
    path = workdir / "exp/systems/phonemic/system.json"
    write_file(path, json.dumps(json.loads(path.read_bytes()) | {"spells_sounds": True}))
    return workdir


def test_the_default_is_the_packable_system_with_the_fewest_dev_errors(demo, workdir, tmp_path):
    for arguments, expected in (([], "tuned"), (["--system", "main"], "main")):
        run_command("steps/pack_model.py", *arguments, workdir, tmp_path / "model")
        assert json.loads((tmp_path / "model/model.json").read_bytes())["system"] == expected
    for name in ("graph/HCLG.fst", "acoustic/final.mdl", "lang/G.fst", "dict/lexicon.txt"):
        assert (tmp_path / "model" / name).read_bytes() == (demo / "model" / name).read_bytes()
    assert not (tmp_path / "model/step.log").exists()


def test_a_system_that_cannot_be_packed_is_refused_with_the_reason(workdir, tmp_path):
    def pack_model(*arguments, status=1):
        return run_command(
            "steps/pack_model.py", *arguments, tmp_path / "model", status=status
        ).stderr

    assert "did you mean 'tuned'" in pack_model("--system=tuend", workdir)
    assert "has phonemic output" in pack_model("--if-packable", "--system=phonemic", workdir)
    assert "needs --train, --units" in pack_model(workdir / "exp/systems/main", status=2)
    write_file(workdir / "exp/tri3/final.mdl", "retrained")
    assert "decode_main_dev is stale: its input 'model'" in pack_model(workdir)
    shutil.rmtree(workdir / "exp/tri3/decode_main_test_rescored")
    assert "no system can be packed" in pack_model(workdir)
    assert "no system can be packed" in pack_model("--if-packable", workdir, status=0)
    assert not (tmp_path / "model").exists()

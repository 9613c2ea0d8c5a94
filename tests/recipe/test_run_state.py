"""A work directory keeps its corpus and its split until the user changes them."""

import fcntl
import json

import pytest

from helpers import run_command, write_file
from saving import parse_table, write_data_dir

SPEAKERS = {f"{speaker}-1": speaker for speaker in "abcdef"}


@pytest.fixture
def recipe(tmp_path):
    run_command("tools/bin/syllaba", "new", "generic", tmp_path / "recipe")
    write_file(tmp_path / "recipe/conf/recipe.conf", "lang=ko\nnj=1\ndev_groups=a\ntest_groups=b\n")
    write_data_dir(tmp_path / "corpus", SPEAKERS)
    return tmp_path / "recipe"


def import_corpus(recipe, *arguments, status=0):
    script = recipe / "run.sh"
    return run_command(
        script, "--stop-stage=1", *arguments, status=status, cwd=recipe.parent
    ).stderr


def read_test_speakers(recipe):
    return sorted(parse_table(recipe / "data/corpus/test/utt2spk").values())


def test_the_split_changes_only_by_a_flag_or_an_edit_of_the_conf(recipe):
    import_corpus(recipe, "--corpus=corpus", "--test-groups=c d")
    assert "test_groups='c d'" in import_corpus(recipe)
    assert read_test_speakers(recipe) == ["c", "d"]
    write_data_dir(recipe.parent / "moved", SPEAKERS)
    import_corpus(recipe, "--corpus=moved")
    assert read_test_speakers(recipe) == ["c", "d"]
    import_corpus(recipe, "--test-groups=e")
    assert read_test_speakers(recipe) == ["e"]
    write_file(recipe / "conf/recipe.conf", "lang=ko\nnj=1\ndev_groups=a\ntest_groups=f\n")
    import_corpus(recipe)
    assert read_test_speakers(recipe) == ["f"]


def test_all_keys_of_the_split_are_kept_until_a_corpus_of_another_layout_is_given(recipe):
    write_data_dir(recipe.parent / "extra", {"z-1": "z"})
    write_file(recipe / "own.conf", "layout=kaldi\ntest_sets=test extra\nmore_sets=../extra\n")
    import_corpus(recipe, "--stop-stage=0", "--corpus=corpus", "--config=own.conf", "--dev-groups=")
    message = import_corpus(recipe, "--stop-stage=0")
    for entry in ("layout='kaldi'", "test_sets='test extra'", "/extra'", "dev_groups=''"):
        assert entry in message
    assert "earlier runs" not in import_corpus(recipe, "--stop-stage=0", "--corpus=extra")


def test_a_refused_or_failed_run_leaves_the_state_unchanged(recipe):
    import_corpus(recipe, "--corpus=corpus", "--test-groups=c")
    state = (recipe / ".recipe.json").read_bytes()
    with (recipe / ".recipe.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run is using" in import_corpus(recipe, "--test-groups=d", status=1)
    import_corpus(recipe, "--layout=zeroth", status=1)
    import_corpus(recipe, "--test-groups=nobody", status=1)
    import_corpus(recipe, "--test-groups=d", "--dry-run")
    assert (recipe / ".recipe.json").read_bytes() == state


def test_format_1_takes_its_split_from_the_import(recipe):
    import_corpus(recipe, "--corpus=corpus", "--test-groups=c")
    write_file(recipe / ".recipe.json", json.dumps({"corpus": str(recipe.parent / "corpus")}))
    assert "data/corpus (up to date)" in import_corpus(recipe)
    assert read_test_speakers(recipe) == ["c"]
    write_file(recipe / ".recipe.json", '{"format": 3}')
    assert "from a newer Syllaba" in import_corpus(recipe, status=2)

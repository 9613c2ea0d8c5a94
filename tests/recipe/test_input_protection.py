"""A run never changes its inputs."""

import os

import pytest

from helpers import run_command, write_file
from saving import write_data_dir
from syllaba.recipe.workdir import WorkDir

SPEAKERS = {f"{speaker}-1": speaker for speaker in "abcdef"}
LEXICON = "학교 h a\n에 e\n간다 k a\n"


def read_tree(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in paths}


def run_recipe(directory, *arguments, status):
    options = ["--workdir=work", "--nj=1", "--stop-stage=2", "--lexicon=lexicon.txt"]
    options += ["--corpus=corpus", *arguments]
    return run_command("egs/generic/run.sh", *options, status=status, cwd=directory).stderr


@pytest.fixture
def root(tmp_path):
    write_data_dir(tmp_path / "corpus", SPEAKERS)
    write_data_dir(tmp_path / "work/data/train", SPEAKERS)
    write_file(tmp_path / "lexicon.txt", LEXICON)
    write_file(tmp_path / "work/data/local/dict/lexicon.txt", LEXICON)
    write_file(tmp_path / "work/data/local/main/lm/rescoring.arpa", "")
    return tmp_path


@pytest.mark.parametrize(
    ("key", "path"),
    [
        ("corpus", "work/data/train"),
        ("corpus", "work/data"),
        ("corpus", "."),
        ("more_sets", "work/data/train"),
        ("text", "work/data/train/text"),
        ("lexicon", "work/data/local/dict/lexicon.txt"),
        ("main.lexicon", "work/data/local/dict/lexicon.txt"),
        ("lm_arpa", "work/data/local/main/lm/rescoring.arpa"),
    ],
)
def test_an_input_that_overlaps_an_output_is_refused_before_any_write(root, key, path):
    before = read_tree(root)
    message = run_recipe(root, f"--{key}", path, status=2)
    assert f"{key}: {root / path} " in message and "give another --workdir" in message
    assert read_tree(root) == before


@pytest.mark.parametrize(
    ("make_link", "target", "link", "arguments"),
    [
        (os.symlink, "work/data/train", "link", ["--corpus=link"]),
        (os.symlink, "work", "link", ["--corpus=link/data/train"]),
        (os.symlink, "work/data/train", "corpus/dev", []),
        (os.symlink, "work/data/train/text", "corpus/text.link", []),
        (os.symlink, "corpus", "work/data/dev", []),
        (os.symlink, "corpus", "work/data/corpus/train", []),
        (os.symlink, "lexicon.txt", "work/data/lang/x", ["--lexicon=work/data/lang/x"]),
        (os.link, "work/data/local/dict/lexicon.txt", "link", ["--lexicon=link"]),
    ],
)
def test_an_overlap_through_a_link_is_refused(root, make_link, target, link, arguments):
    (root / link).parent.mkdir(exist_ok=True)
    make_link(root / target, root / link)
    before = read_tree(root)
    assert "give another --workdir" in run_recipe(root, *arguments, status=2)
    assert read_tree(root) == before


@pytest.mark.parametrize("entry", ["{}", "cat {} |"])
def test_audio_inside_an_output_is_refused(root, entry):
    lines = (root / "corpus/wav.scp").read_text().splitlines()
    audio = root / "work/data/train/wav/a-1.wav"
    write_file(root / "corpus/wav.scp", "\n".join([f"a-1 {entry.format(audio)}", *lines[1:], ""]))
    assert f"{audio} is in {root}/work/data/train" in run_recipe(root, status=1)


def test_inputs_beside_the_outputs_are_accepted_and_unchanged(tmp_path):
    corpus = write_data_dir(tmp_path / "work/data/all", SPEAKERS)
    lexicon = write_file(tmp_path / "work/data/local/lexicon.txt", LEXICON)
    before = read_tree(tmp_path)
    run_recipe(tmp_path, "--corpus", corpus, "--lexicon", lexicon, status=0)
    assert (tmp_path / "work/data/lang/L.fst").exists()
    assert before.items() <= read_tree(tmp_path).items()


def test_the_list_of_outputs_covers_a_whole_run(demo):
    outputs = [demo / "data/synthetic", *WorkDir(demo).list_outputs({})]
    for path in demo.rglob("[!.]*"):
        if path.is_file() and path != demo / "exp/step.log":
            assert any(map(path.is_relative_to, outputs)), path

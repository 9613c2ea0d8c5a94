"""The generic language, from a Kaldi data dir and a lexicon to a model in use."""

import shutil
import unicodedata

import pytest
from praatio import textgrid

from helpers import run_command, write_file
from syllaba.api import Recogniser
from syllaba.data.datadir import DataDir, combine_data_dirs

SMALL = """
position_dependent=true
variants=all
variant_rules=conf/casual.rules
elided_phones=zero_length
sample_rate=8000
mono_gaussians=200
mono_iterations=10
tri1_leaves=300
tri1_gaussians=800
tri1_iterations=5
tri2_leaves=300
tri2_gaussians=1000
tri2_iterations=5
tri3_leaves=300
tri3_gaussians=1000
tri3_iterations=5
"""


def latin(word):
    """A spelling of no built-in language, with a capital and a quote in it."""
    return (
        "".join(unicodedata.name(letter).split()[-1] for letter in word)
        .capitalize()
        .replace("eo", '"')
    )


@pytest.fixture(scope="module")
def trained(demo, tmp_path_factory):
    root = tmp_path_factory.mktemp("own") / "my 말 folder"
    data = combine_data_dirs(
        [DataDir.read(demo / "data/corpus" / name) for name in ("train", "dev", "test")]
    )
    data.text.update({name: " ".join(map(latin, line.split())) for name, line in data.text.items()})
    data.write(root / "speech")
    entries = (demo / "data/local/main/units/dict/lexicon.txt").read_text().splitlines()
    rows = [line.split(maxsplit=1) for line in entries if line[0] != "<"]
    lexicon = write_file(
        root / "lexicon.txt", "".join(f"{latin(w)} {phones}\n" for w, phones in rows)
    )
    recipe = root / "recipe"
    run_command("tools/bin/syllaba", "new", "generic", recipe)
    assert "--corpus" in run_command(recipe / "run.sh", status=2).stderr
    assert (
        "--lexicon" in run_command(recipe / "run.sh", "--corpus", root / "speech", status=1).stderr
    )
    write_file(recipe / "conf/casual.rules", "h_drop: h -> / a|o|e _\n")
    with (recipe / "conf/recipe.conf").open("a") as conf:
        conf.write(f"corpus=../speech\nlexicon={lexicon}\n{SMALL}")
    assert (
        "pack_model.py: model would be built" in run_command(recipe / "run.sh", "--dry-run").stdout
    )
    run_command(recipe / "run.sh", "--nj", 1)
    assert "pack_model.py: model (up to date)" in run_command(recipe / "run.sh").stderr
    shutil.move(recipe / "model", root / "model")
    shutil.copytree(recipe / "data/corpus/test", root / "test")
    for name in ("results.tsv", "systems/main/test.txt"):
        shutil.copy(recipe / "exp" / name, root)
    shutil.rmtree(recipe)
    lexicon.unlink()
    return root


def test_the_model_outlives_its_work_directory(trained):
    completed = run_command("tools/bin/syllaba", "transcribe", trained / "model", trained / "test")
    assert completed.stdout == (trained / "test.txt").read_text()
    rows = [line.split("\t") for line in (trained / "results.tsv").read_text().splitlines()]
    assert next(float(row[5]) for row in rows if row[1:3] == ["test", "word"]) < 40


def test_a_word_outside_the_lexicon_is_aligned_through_the_trained_g2p(trained, tmp_path):
    data = DataDir.read(trained / "test")
    name = min(data.text)
    audio, text = data.tables["wav.scp"][name], f'Mam"ni {data.text[name]} 7'
    result = Recogniser(trained / "model").align(audio, text)
    assert [phone.text for phone in result.phones[:3]] == ["m", "a", "m"]
    assert result.unpronounced == ["7"]
    printed = run_command("tools/bin/syllaba", "align", trained / "model", audio, text).stdout
    grid = textgrid.openTextgrid(write_file(tmp_path / "a.TextGrid", printed), False, "error")
    assert [word.label for word in grid.getTier("words").entries] == text.split()


def test_words_can_be_added_twice_over(trained, tmp_path):
    model = trained / "model"
    for word in ("Mama", "Nanu"):
        listed = write_file(tmp_path / "words.txt", word)
        run_command("steps/adapt_model.py", "--words", listed, model, model := tmp_path / word)
    assert {"Mama", "Nanu"} < set((model / "graph/words.txt").read_text().split())
    completed = run_command("tools/bin/syllaba", "transcribe", model, trained / "test")
    assert len(completed.stdout.split()) > 0.9 * len((trained / "test.txt").read_text().split())

"""The generic recipe on transcripts with capitals and full stops, and a lower-case lexicon."""

import csv
import unicodedata

import pytest

from helpers import run_command, write_file
from syllaba.api import Recogniser
from syllaba.data.datadir import DataDir

SMALL_MODEL_OPTIONS = [
    "--mono-gaussians=200",
    "--mono-iterations=8",
    *(
        f"--{stage}-{option}"
        for stage in ("tri1", "tri2", "tri3")
        for option in ("leaves=300", "gaussians=800", "iterations=3")
    ),
]


def romanise_text(text):
    return "".join(c if c == " " else unicodedata.name(c).split()[-1].lower() for c in text)


@pytest.fixture(scope="module")
def root(demo, tmp_path_factory):
    """The first two words of the first test utterance are also one multi-word headword."""
    root = tmp_path_factory.mktemp("generic")
    for name in ("train", "dev", "test"):
        data = DataDir.read(demo / "data/corpus" / name)
        first_words = data.text[min(data.text)].split()[:2]
        data.text.update({k: f"{romanise_text(v).capitalize()}." for k, v in data.text.items()})
        data.write(root / "corpus" / name)
    lines = (demo / "data/local/main/units/dict/lexicon.txt").read_text().splitlines()
    entries = [line.split(maxsplit=1) for line in lines if line[0] != "<"]
    entries.append([" ".join(first_words), " ".join(map(dict(entries).get, first_words))])
    lexicon = write_file(
        root / "lexicon", "".join(f"{romanise_text(w)}\t{p}\n" for w, p in entries)
    )
    paths = ["--workdir", root / "work", "--corpus", root / "corpus", "--lexicon", lexicon]
    run_command("egs/generic/run.sh", "--nj=1", *SMALL_MODEL_OPTIONS, *paths)
    return root


def test_no_word_is_oov_and_wer_is_low(root):
    assert not list(root.glob("work/data/**/unpronounced.txt"))
    with (root / "work/exp/results.tsv").open() as stream:
        rates = [float(row["rate"]) for row in csv.DictReader(stream, delimiter="\t")]
    assert max(rates) < 15


def test_packed_model_aligns_written_text(root):
    data = DataDir.read(root / "corpus/test")
    text, audio = data.text[min(data.text)], data.tables["wav.scp"][min(data.text)]
    alignment = Recogniser(root / "work/model").align(audio, text)
    first, second, *remaining = text.lower().rstrip(".").split()
    assert [word.text for word in alignment.words] == [f"{first} {second}", *remaining]
    assert not alignment.unpronounced


def test_adaptation_matches_text_to_headwords(root, tmp_path):
    words = write_file(tmp_path / "words.txt", ";;; new\nma na(2)\tm a n a # a name\n")
    text = write_file(tmp_path / "text.txt", "Ma Na, Mamu.\n")
    model = root / "work/model"
    run_command("steps/adapt_model.py", "--words", words, "--text", text, model, tmp_path / "model")
    old, new = (
        set((directory / "graph/words.txt").read_text().split()[::2])
        for directory in (model, tmp_path / "model")
    )
    assert new - old == {"ma▁na", "mamu"}

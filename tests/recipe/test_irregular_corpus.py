"""One run of the demo, from paths with special characters and on a corpus with damaged audio."""

import csv
import os
import shutil
import subprocess
import unicodedata

import numpy as np
import pytest
import soundfile

from helpers import ROOT, run_command, write_file
from saving import parse_table, write_audio
from syllaba.languages import load_language
from syllaba.languages.base import flatten_phones

IRREGULAR_NAME = 'งาน ของฉัน, it\'s "new" (1)'
LONG = "long"
SMALL = ["--synthesis-minutes", 5.1, "--synthesis-test-minutes", 0.5, "--studies", "false"]
FEW_ITERATIONS = [f"--tri{number}-iterations=4" for number in (1, 2, 3)]


def add_long_utterance(train):
    """Join all the utterances, over and over, until they last ten minutes."""
    files, text = parse_table(train / "wav.scp"), parse_table(train / "text")
    names = list(files)
    speech, rate = zip(*(soundfile.read(train / files[name]) for name in names), strict=True)
    times = int(600 * rate[0] / sum(map(len, speech))) + 1
    write_audio(train / "long.wav", np.concatenate(speech * times), rate[0])
    words = " ".join([text[name] for name in names] * times)
    for name, value in {"wav.scp": "long.wav", "text": words, "utt2spk": LONG}.items():
        write_file(train / name, f"{LONG} {value}\n{(train / name).read_text()}")
    for derived in ("utt2dur", "reco2dur"):
        (train / derived).unlink(missing_ok=True)


def damage_audio(directory):
    """Silence the last utterance, truncate the one before, and empty the one before that."""
    empty, truncated, silent = (
        directory / path for path in list(parse_table(directory / "wav.scp").values())[-3:]
    )
    write_audio(silent, np.zeros(16000))
    truncated.write_bytes(truncated.read_bytes()[:9000])
    empty.write_bytes(b"")


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    root_dir = tmp_path_factory.mktemp("awkward") / IRREGULAR_NAME
    checkout, work = root_dir / f"checkout {IRREGULAR_NAME}", root_dir / f"work {IRREGULAR_NAME}"
    leave = shutil.ignore_patterns(".*", "tests", "exp", "download", "*.ark", "*.wav")
    shutil.copytree(ROOT, checkout, symlinks=True, ignore=leave, ignore_dangling_symlinks=True)
    outside = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    demo = [checkout / "egs/demo/run.sh", "--workdir", work, *SMALL, *FEW_ITERATIONS]
    run_command(*demo, "--stop-stage", 0, env=outside)

    corpus = work / "data/synthetic"
    add_long_utterance(corpus / "speech/train")
    for name in ("train", "test"):
        damage_audio(corpus / "speech" / name)
    for path in [*corpus.glob("speech/*/text"), *corpus.glob("text/*")]:
        text = unicodedata.normalize("NFD", path.read_text()).replace(" ", " <s> #0\u3000<eps> ")
        path.write_bytes(text.replace("\n", " [웃음] </s>\r\n").encode("utf-16"))
    phones = " ".join(flatten_phones(load_language("ko").variants("낟")[0]))
    lexicon = write_file(
        root_dir / "lexicon.txt", f"낫 {phones}\n낮 {phones}\n낫낫 {phones} {phones}\n"
    )
    run_command(*demo, "--lexicon", lexicon, env=outside)
    return work


def test_damaged_audio_is_left_out_of_training_and_counted_in_the_test(work):
    names = list(parse_table(work / "data/corpus/train/text"))
    assert list(parse_table(work / "data/train/feats.scp")) == names[:-3]
    assert len((work / "data/checked/unusable_audio.txt").read_text().splitlines()) == 6
    with (work / "exp/results.tsv").open() as stream:
        rows = csv.DictReader(stream, delimiter="\t")
        row = next(row for row in rows if (row["set"], row["unit"]) == ("test", "syllable"))
    lengths = [
        len(words.replace(" ", ""))
        for words in parse_table(work / "data/corpus/test/text").values()
    ]
    assert (int(row["total"]), int(row["missing"])) == (sum(lengths), 3)
    assert int(row["deletions"]) >= sum(lengths[-3:])
    assert int(row["errors"]) - sum(lengths[-3:]) < 0.3 * sum(lengths[:-3])


def test_a_ten_minute_utterance_is_trained_on(work):
    assert float(parse_table(work / "data/train/utt2dur")[LONG]) > 600
    assert np.isfinite(float(parse_table(work / "exp/tri3/fit.txt")[LONG]))


def test_homophones_prefixes_and_reserved_symbols_give_a_valid_graph(work):
    (graph,) = work.glob("exp/tri3/graph_*")
    words = [line.split()[0] for line in (graph / "words.txt").read_text().splitlines()]
    assert {"낫", "낮", "낫낫"} < set(words)
    assert len(set(words)) == len(words)
    assert "웃음" not in words


def test_kaldi_reads_the_features_there(work):
    command = ["feat-to-len", f"scp:{work}/data/test/feats.scp", "ark,t:-"]
    lengths = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert lengths.split() == (work / "data/test/utt2num_frames").read_text().split()

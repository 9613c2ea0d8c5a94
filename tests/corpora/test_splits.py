"""Split names in every layout, through local/import_corpus.py."""

import json

import pytest

from helpers import run_command, write_file
from saving import parse_table, write_audio, write_data_dir
from syllaba.corpora.splits import assign_sets
from syllaba.data.datadir import DataDir


def write_corpus(layout, root, splits):
    """Write two utterances per split. The speakers of split number N are sNa and sNb."""
    rows = ["path,text,speaker,Partition"]
    for index, split in enumerate(splits):
        speakers = [f"s{index}a", f"s{index}b"]
        if layout == "kaldi":
            write_data_dir(root / split, {f"{speaker}-1": speaker for speaker in speakers})
            continue
        items = []
        for speaker in speakers:
            audio = write_audio(
                root / (split if layout == "folder" else "audio") / speaker / "1.wav"
            )
            write_file(audio.with_suffix(".txt"), "word")
            rows.append(f"{audio},word,{speaker},{split}")
            items.append({"audio_filepath": str(audio), "text": "word", "speaker": speaker})
        if layout == "json":
            write_file(root / f"{split}_manifest.json", "\n".join(map(json.dumps, items)))
    if layout == "column":
        write_file(root / "list.csv", "\n".join(rows))
    return root


def read_speakers(data):
    return sorted(parse_table(data / "spk2utt"))


@pytest.mark.parametrize("layout", ["folder", "kaldi", "column", "json"])
@pytest.mark.parametrize("splits", ["train dev eval", "Training validation testing"])
def test_split_synonyms_give_the_users_split(layout, splits, tmp_path):
    corpus = write_corpus(layout, tmp_path / "in", splits.split())
    run_command("local/import_corpus.py", corpus, tmp_path / "out")
    for index, name in enumerate(("train", "dev", "test")):
        assert read_speakers(tmp_path / "out" / name) == [f"s{index}a", f"s{index}b"]


@pytest.mark.parametrize(
    ("names", "test_sets", "expected"),
    [
        ("train valid test", "test", "train dev test"),
        ("train eval test", "test", "train dev test"),
        ("train dev test eval", "test", "train dev test -"),
        ("train dev eval", "eval", "train dev eval"),
        ("train train_10k train_dev eval2000", "test", "train - dev test"),
        ("train-clean-100 dev-clean test-clean test-other", "test", "train dev test test"),
        ("trainset devSet dev_test", "test", "train dev -"),
    ],
)
def test_set_assignment(names, test_sets, expected):
    assigned = assign_sets(names.split(), test_sets.split())
    assert [assigned.get(name, "-") for name in names.split()] == expected.split()


@pytest.mark.parametrize("layout", ["folder", "kaldi", "column"])
def test_unknown_split_is_reported_and_can_be_a_test_set(layout, tmp_path):
    corpus = write_corpus(layout, tmp_path / "in", ["train", "dev", "test", "holdout"])
    result = run_command(
        "local/import_corpus.py", corpus, tmp_path / "out", status=int(layout != "kaldi")
    )
    assert "holdout" in result.stderr
    run_command("local/import_corpus.py", "--test-sets", "holdout", corpus, tmp_path / "out")
    assert read_speakers(tmp_path / "out/train") == ["s0a", "s0b"]
    assert read_speakers(tmp_path / "out/holdout") == ["s3a", "s3b"]


def test_utterances_moved_from_train_are_marked(tmp_path):
    corpus = write_corpus("kaldi", tmp_path / "in", ["train", "dev", "test"])
    run_command("local/import_corpus.py", "--dev-groups", "s0a", corpus, tmp_path / "out")
    marks = {"s0a-1": "true", "s1a-1": "false", "s1b-1": "false"}
    assert parse_table(tmp_path / "out/dev/utt2heldout") == marks
    assert not (tmp_path / "out/test/utt2heldout").exists()
    assert not DataDir.read(tmp_path / "out/dev").has_unknown_speakers

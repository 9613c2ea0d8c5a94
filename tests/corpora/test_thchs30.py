import pytest

from helpers import write_file
from syllaba.core.errors import SyllabaError
from syllaba.corpora import Clip
from syllaba.corpora.layouts.thchs30 import read_corpus

NAMES = {"train": "A11_0", "dev": "A2_13", "test": "D4_750"}
PRONUNCIATIONS = "jin1 tian1 xia4 yu3\nj in1 t ian1 x ia4 vv v3\n"


@pytest.fixture
def directory(tmp_path):
    directory = tmp_path / "data_thchs30"
    for subset, name in NAMES.items():
        write_file(directory / f"data/{name}.wav", "")
        write_file(directory / f"data/{name}.wav.trn", f"今天 下雨\n{PRONUNCIATIONS}")
        write_file(directory / f"{subset}/{name}.wav.trn", f"../data/{name}.wav.trn\n")
        (directory / f"{subset}/{name}.wav").symlink_to(f"../data/{name}.wav")
    return directory


def read_clips(root):
    return list(read_corpus(root, "utf-8"))


def test_layout(directory):
    expected = [
        Clip(name, speaker, directory / f"{subset}/{name}.wav", "今天 下雨", subset)
        for (subset, name), speaker in zip(NAMES.items(), ("A11", "A2", "D4"), strict=True)
    ]
    assert read_clips(directory) == read_clips(directory.parent) == [*expected[1:], expected[0]]


def test_unspoken_annotation_is_dropped(directory):
    write_file(directory / "data/A11_0.wav.trn", f"今天 l = 下雨\n{PRONUNCIATIONS}")
    assert read_clips(directory)[-1].text == "今天 下雨"


def test_missing_transcript_is_reported(directory):
    (directory / "data/D4_750.wav.trn").unlink()
    with pytest.raises(SyllabaError, match=r"D4_750\.wav\.trn is missing"):
        read_clips(directory)


def test_missing_training_audio_is_an_error(directory):
    (directory / "train/A11_0.wav").unlink()
    with pytest.raises(SyllabaError, match="found no audio"):
        read_clips(directory)

import pytest

from helpers import write_file
from syllaba.core.errors import SyllabaError
from syllaba.corpora import Clip
from syllaba.corpora.layouts.aishell import TRANSCRIPT, read_corpus

SPEAKERS = {"train": "S0002", "dev": "S0724", "test": "S0764"}
TEXT = "".join(f"BAC009{speaker}W0122  今天\u3000下雨 \r\n" for speaker in SPEAKERS.values())


@pytest.fixture
def directory(tmp_path):
    directory = tmp_path / "data_aishell"
    write_file(directory / TRANSCRIPT, TEXT)
    for subset, speaker in SPEAKERS.items():
        write_file(directory / f"wav/{subset}/{speaker}/BAC009{speaker}W0122.wav", "")
    return directory


def read_clips(root):
    return list(read_corpus(root, "utf-8"))


def test_layout(directory):
    expected = [
        Clip(name, speaker, directory / f"wav/{subset}/{speaker}/{name}.wav", "今天 下雨", subset)
        for subset, speaker in SPEAKERS.items()
        for name in [f"BAC009{speaker}W0122"]
    ]
    assert read_clips(directory) == read_clips(directory.parent) == expected


def test_unpaired_audio_and_transcripts_are_counted(directory, capsys):
    write_file(directory / "wav/train/S0002/BAC009S0002W0123.wav", "")
    write_file(directory / TRANSCRIPT, TEXT + "BAC009S0002W0124 你好\n")
    assert len(read_clips(directory)) == 3
    stderr = capsys.readouterr().err
    assert "1 audio files with no transcript: BAC009S0002W0123" in stderr
    assert "1 transcripts with no audio: BAC009S0002W0124" in stderr


def test_unextracted_speaker_archive_is_an_error(directory):
    write_file(directory / "wav/S0002.tar.gz", "")
    assert len(read_clips(directory)) == 3
    write_file(directory / "wav/S0003.tar.gz", "")
    with pytest.raises(SyllabaError, match=r"still packed \(S0003.tar.gz\)"):
        read_clips(directory)


def test_duplicate_id_is_rejected_with_its_line_number(directory):
    write_file(directory / TRANSCRIPT, TEXT * 2)
    with pytest.raises(SyllabaError, match=r"txt:4: .*BAC009S0002W0122"):
        read_clips(directory)

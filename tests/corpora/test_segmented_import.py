"""Timed transcripts and manifests, through local/import_corpus.py."""

import gzip
import json
import random

import numpy as np
import pytest
from praatio import textgrid

from helpers import run_command, write_file
from saving import TEXT_ENCODERS, mutate_text, read_tables, synthesise_tone, write_audio
from syllaba.core.errors import SyllabaError
from syllaba.data.datadir import DataDir
from syllaba.data.transcripts.reader import read_cues, read_sentence_blocks

EXPECTED = [(0.5, 1.5, "one two"), (4.0, 5.5, "three four")]
WORDS = [(0.5, 1.0, "one"), (1.0, 1.5, "two"), (4.0, 4.5, "three"), (4.6, 5.5, "four")]
SRT = (
    "1\n00:00:00,500 --> 00:00:01,500\n<i>one</i>\ntwo\n\n"
    "2\n00:00:04,000 --> 00:00:05,500\n{\\an8}three four\n"
)
VTT = (
    "WEBVTT\n\nfirst\n00:00.500 --> 00:01.500 align:start\none<00:00:01.000><c> two</c>\n\n"
    "NOTE unspoken\n\nsecond\n00:04.000 --> 00:05.500\none two\nthree&nbsp;four\n"
)


def format_labels(labels, scale=1, separator=" "):
    lines = (
        [*(round(time * scale) if scale > 1 else time for time in times), text]
        for *times, text in labels
    )
    return "".join(separator.join(map(str, line)) + "\n" for line in lines)


TRANSCRIPTS = {
    "a.srt": SRT,
    "a.ko.vtt": VTT,
    "a.lab": format_labels([(0, 0.5, "sil"), *WORDS], 10**7),
    "a.wav.lab": format_labels(WORDS),
    "a.WRD": format_labels(WORDS, 8000),
    "a.TXT": format_labels(EXPECTED, 8000),
    "a.txt": format_labels(EXPECTED, separator="\t").replace(".", ",") + "\\\t100\t900\n",
}


def write_textgrid(path, tiers, form="long_textgrid"):
    grid = textgrid.Textgrid()
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, 6))
    grid.save(str(path), form, includeBlankSpaces=True)
    return path


@pytest.fixture
def root(tmp_path):
    """A corpus whose dev and test sets are given by --more-sets, so all of it goes to train."""
    for name in ("dev", "test"):
        write_file(tmp_path / f"more/{name}/wav.scp", f"{name} {write_audio(tmp_path / 'x.wav')}\n")
        write_file(tmp_path / f"more/{name}/utt2spk", f"{name} x\n")
        write_file(tmp_path / f"more/{name}/text", f"{name} x\n")
    return write_audio(tmp_path / "corpus/a.wav", synthesise_tone(6, 8000), 8000).parent


def run_import(root, status=0):
    arguments = ["--more-sets", root.parent / "more", root, root.parent / "out"]
    return run_command("local/import_corpus.py", *arguments, status=status).stderr


def import_segments(root):
    run_import(root)
    data = DataDir.read(root.parent / "out/train")
    return sorted((*data.get_segment(key)[1:], text) for key, text in data.text.items())


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_timed_transcript_gives_segments(name, root):
    path = root / name
    for encode in TEXT_ENCODERS.values():
        if (
            name != "a.ko.vtt" or encode is not TEXT_ENCODERS["windows"]
        ):  # A blank line ends a VTT cue.
            path.write_bytes(encode(TRANSCRIPTS[name]))
            assert "".join(read_sentence_blocks(path)).split() == ["one", "two", "three", "four"]
    assert import_segments(root) == EXPECTED
    assert DataDir.read(root.parent / "out/train").has_unknown_speakers


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_utf16_textgrid_words_are_merged_and_phones_skipped(form, root):
    path = write_textgrid(root / "a.TextGrid", {"phones": [(0.5, 1, "w")], "words": WORDS}, form)
    path.write_bytes(TEXT_ENCODERS["utf-16"](path.read_text()))
    assert import_segments(root) == EXPECTED


def test_textgrid_tiers_are_speakers(root):
    write_textgrid(root / "a.TextGrid", {"kim": EXPECTED[:1], "lee": EXPECTED[1:], "notes": WORDS})
    assert "skipped 1 TextGrid tiers: notes" in run_import(root)
    assert list(read_tables(root.parent / "out/train")["spk2utt"]) == ["kim", "lee"]


@pytest.mark.parametrize("text", ["2019 2020 season", "1 2 3 4", "1 2 3\n4 5 6", "0 7 is a code"])
def test_leading_numbers_in_a_sentence_are_not_times(text, tmp_path):
    cues = read_cues(write_file(tmp_path / "a.lab", text))
    assert [cue.text for cue in cues] == text.split("\n")


def test_mutated_transcripts_are_read_or_rejected(tmp_path):
    rng, outcomes = random.Random(5), set()
    grid = write_textgrid(tmp_path / "a.TextGrid", {"words": WORDS}).read_text()
    sources = {**TRANSCRIPTS, "a.TextGrid": grid, "a.jsonl": '{"text": "a"}\n{"text": "b"}\n'}
    for name in rng.choices(sorted(sources), k=600):
        path = write_file(tmp_path / name, mutate_text(rng, sources[name], ["", *'\n\t "-:,.9[{']))
        try:
            outcomes.add(all("\n" not in cue.text for cue in read_cues(path)))
        except SyllabaError as error:
            assert name in str(error)
            outcomes.add("rejected")
    assert outcomes == {True, "rejected"}


def format_json_lines(items):
    return "".join(json.dumps(item) + "\n" for item in items)


RECORDING = {"id": "r", "sources": [{"type": "file", "channels": [0], "source": "corpus/a.wav"}]}


def make_supervisions(offset):
    return [
        {"id": text, "recording_id": "r", "start": a - offset, "duration": b - a, "text": text}
        for a, b, text in EXPECTED
    ]


MANIFESTS = {
    "csv": {
        "a.csv": "file;Start (ms);end;text\na.wav;500;1,5;one two\na.wav;4000;0:05.5;three four"
    },
    "nemo": {
        "manifest.json": format_json_lines(
            {"audio_filepath": "a.wav", "offset": a, "duration": b - a, "text": text}
            for a, b, text in EXPECTED
        )
    },
    "wenet": {
        "data.list": format_json_lines(
            {"key": text, "wav": "a.wav", "txt": text, "start": a, "end": b}
            for a, b, text in EXPECTED
        )
    },
    "lhotse cuts": {
        "cuts.jsonl.gz": format_json_lines(
            [{"start": 0.25, "recording": RECORDING, "supervisions": make_supervisions(0.25)}]
        )
    },
    "lhotse pair": {
        "x_recordings.jsonl.gz": format_json_lines([RECORDING]),
        "x_supervisions.jsonl.gz": format_json_lines(make_supervisions(0)),
    },
}


@pytest.mark.parametrize("kind", MANIFESTS)
def test_manifest_times_give_segments(kind, root):
    for name, text in MANIFESTS[kind].items():
        content = text.encode()
        (root / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    assert import_segments(root) == EXPECTED


def test_invalid_times_are_reported_with_line_numbers(root):
    write_file(
        root / "a.csv", "path,start,end,text\na.wav,2,1,x\na.wav,soon,1,x\na.wav,8000,16000,x\n"
    )
    errors = run_import(root, status=1)
    for message in ("a.csv:2: the end", "a.csv:3: start should be", "a.csv:4: the segment from"):
        assert message in errors


def test_channel_column_gives_reco2file_and_channel(root):
    write_audio(root / "a.wav", np.stack([synthesise_tone(), synthesise_tone(pitch=200)], axis=1))
    write_file(root / "a.csv", "path,channel,text,age\na.wav,0,one,7\na.wav,1,two,8\n")
    assert "skipped 1 columns: age" in run_import(root)
    tables = read_tables(root.parent / "out/train")
    assert tables["reco2file_and_channel"] == {"a-A": "a A", "a-B": "a B"}


def test_hugging_face_audio_folder_with_sphere_audio(tmp_path):
    for split in ("train", "validation", "test"):
        directory = write_audio(tmp_path / f"in/data/{split}/1.sph", format="NIST").parent
        item = {"file_name": "1.sph", "transcription": split}
        write_file(directory / "metadata.jsonl", format_json_lines([item]))
    write_audio(tmp_path / "in/data/train/2.wav")
    result = run_command("local/import_corpus.py", tmp_path / "in", tmp_path / "out")
    assert "skipped 1 audio files with no transcript: data/train/2.wav" in result.stderr
    assert read_tables(tmp_path / "out/dev")["text"] == {"validation-1": "validation"}


def test_ksponspeech(tmp_path):
    (tmp_path / "in/audio").mkdir(parents=True)
    for index, split in enumerate(("train", "dev", "eval_clean", "eval_other")):
        (tmp_path / f"in/audio/K_{index}.pcm").write_bytes(
            (synthesise_tone() * 32767).astype("<i2").tobytes()
        )
        lines = f"KsponSpeech_01/K_{index}.pcm :: b/ (3시)/(세 시)에\nx/absent.pcm :: 말\n"
        write_file(tmp_path / f"in/KsponSpeech_scripts/{split}.trn", lines)
    result = run_command(
        "local/import_corpus.py", "--lang", "ko", tmp_path / "in", tmp_path / "out"
    )
    assert "skipped 4 transcripts with no audio" in result.stderr
    assert read_tables(tmp_path / "out/test")["text"] == {"K_2": "세 시에", "K_3": "세 시에"}


def test_vtt_with_trailing_spaces_has_the_same_cues(tmp_path):
    path = write_file(tmp_path / "a.vtt", VTT.replace("\n", "  \n"))
    assert [(cue.start, cue.end, cue.text) for cue in read_cues(path)] == EXPECTED


def test_malformed_audacity_line_is_reported(root):
    write_file(root / "a.txt", "n/a\t1.5\tone\n4.0\t5.5\ttwo\n")
    assert "a.txt:1: expected START END TEXT" in run_import(root, status=1)


def test_lm_text_has_no_timestamps_keys_or_paths(tmp_path):
    sources = {
        "a.srt": SRT,
        "b.jsonl": MANIFESTS["nemo"]["manifest.json"],
        "c.trn": "x/1.pcm :: one two\nx/2.pcm :: three four\n",
    }
    for name, text in sources.items():
        write_file(tmp_path / "in/source" / name, text)
    run_command("steps/prepare_text.py", "--nj", 1, tmp_path / "in", tmp_path / "out")
    assert (tmp_path / "out/source.txt").read_text() == "one two\nthree four\n" * 3

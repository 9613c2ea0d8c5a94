"""The layouts for a user's own recordings, through local/import_corpus.py."""

import csv
import io
import os
import random

import pytest

from helpers import run_command, write_file
from saving import (
    TEXT_ENCODERS,
    assert_kaldi_order,
    mutate_text,
    parse_table,
    read_tables,
    write_audio,
    write_data_dir,
)
from syllaba.core.csv_io import read_csv_rows, write_tsv
from syllaba.core.errors import ErrorCollector, SyllabaError
from syllaba.corpora import READERS
from syllaba.corpora.layouts import manifest
from syllaba.data.validation import validate_data_dir

ROWS = [
    ("kim/1.wav", "안녕, 세상", "kim", "train"),
    ("kim/2.wav", '그가 "네" 했다', "kim", "train"),
    ("lee/1.wav", "학교", "lee", "dev"),
    ("박/소리 1.wav", "집", "박", "test"),
]
HEADER = ("path", "text", "speaker", "set")


def format_csv(rows, delimiter=",", **csv_options):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter, lineterminator="\n", **csv_options).writerows(rows)
    return stream.getvalue()


CSV = format_csv([HEADER, *ROWS])
CSV_VARIANTS = {
    **{saved_as: save(CSV) for saved_as, save in TEXT_ENCODERS.items()},
    "semicolons": ("sep=;\n" + format_csv([HEADER, *ROWS], ";", quoting=csv.QUOTE_ALL)).encode(),
    "raw tabs": "\n".join("\t".join(row) for row in [HEADER, *ROWS]).encode(),
    "headings": CSV.replace("path,text,speaker", " File Name, TEXT ,Speaker ID").encode(),
    "title and empty rows": f"내 녹음,,,\n,,,\n{CSV},,,\n".encode(),
    "more columns": format_csv([("", *row[::-1], "notes", "") for row in [HEADER, *ROWS]]).encode(),
    "line break in a cell": CSV.replace("안녕, ", "안녕,\n").encode(),
    "backslashes": CSV.replace("/", "\\").encode(),
    "two files joined": CSV.replace("lee/1", "\ufeffpath,text,speaker,set\nlee/1").encode(),
}


@pytest.fixture
def corpus(tmp_path):
    for path, *_ in ROWS:
        write_audio(tmp_path / "corpus" / path)
    return tmp_path / "corpus"


def run_import(source, output_dir, *options):
    run_command("local/import_corpus.py", "--lang", "ko", *options, source, output_dir)
    return {name: read_tables(output_dir / name) for name in ("train", "dev", "test")}


@pytest.mark.parametrize("kind", CSV_VARIANTS)
def test_manifest_is_independent_of_csv_dialect(kind, corpus, tmp_path):
    (corpus / "list.csv").write_bytes(CSV_VARIANTS[kind])
    sets = run_import(corpus / "list.csv", tmp_path / "out")
    assert sets["train"]["text"] == {"kim-1": "안녕 세상", "kim-2": "그가 네 했다"}
    assert sets["dev"]["utt2spk"] == {"lee-1": "lee"}
    assert sets["test"]["wav.scp"] == {"박-소리_1": str(corpus / "박/소리 1.wav")}


def test_manifest_errors_are_reported_together(corpus, tmp_path):
    more = "gone.wav,가,kim,\nlee/1.wav,나,lee,\na.wav,가, 나,kim,dev\n"
    more += "b.wav,다,,dev\nc.wav,라,x,holdout\n"
    write_file(corpus / "list.csv", CSV + more)
    errors = run_command("local/import_corpus.py", corpus, tmp_path / "out", status=1).stderr
    for line, cause in enumerate(
        [
            "does not exist",
            "repeats",
            "more cells than headings",
            "speaker is empty",
            "not holdout",
        ],
        6,
    ):
        assert cause in next(text for text in errors.splitlines() if f"list.csv:{line}:" in text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (format_csv(ROWS), "no header row with path, text"),
        (CSV.replace("set", "text"), "list.csv:1: two columns have the heading text"),
    ],
)
def test_an_ambiguous_manifest_is_rejected(text, message, corpus, tmp_path):
    list_path = write_file(corpus / "list.csv", text)
    assert (
        message
        in run_command("local/import_corpus.py", list_path, tmp_path / "out", status=1).stderr
    )


def test_an_unbalanced_quote_stays_in_its_row(corpus):
    write_file(corpus / "a.csv", 'path,text\na.wav,"하나\nb.wav,둘\nc.wav,셋"\n')
    assert [clip.text for clip in manifest.read_corpus(corpus, "utf-8")] == ['"하나', "둘", '셋"']


@pytest.mark.parametrize("name", [b"a.wav; touch ran |", b"\xb0\xa1.wav"])
def test_a_file_name_that_wav_scp_cannot_hold_is_rejected(name, corpus, tmp_path):
    invalid_path = corpus / "kim" / os.fsdecode(name)
    (corpus / "kim/1.wav").rename(invalid_path)
    if invalid_path.suffix == ".wav":
        write_file(invalid_path.with_suffix(".txt"), "가")
        for path, *_ in ROWS[1:]:
            (corpus / path).unlink()
    else:
        write_file(corpus / "list.csv", CSV.replace("1.wav", invalid_path.name, 1))
    result = run_command("local/import_corpus.py", corpus, tmp_path / "out", status=1, cwd=tmp_path)
    assert "rename it" in result.stderr
    assert not (tmp_path / "ran").exists()


def test_folder_layout(tmp_path):
    root = tmp_path / "ของฉัน, 'a'/unzipped"
    for audio, text, saved_as in [
        ("Train/kim/day 1/a.WAV", "Train/kim/day 1/a.TXT", "windows"),
        ("Train/kim/day 2/a.flac", "Train/kim/day 2/a.flac.txt", "utf-16"),
        ("dev/lee/a.1.mp3", "dev/lee/a.1.lab", "macintosh"),
        ("test/a.opus", "test/a.txt", "windows"),
    ]:
        write_audio(root / audio)
        (root / text).write_bytes(TEXT_ENCODERS[saved_as]("학교에\n간다\n"))
    write_audio(root / "Train/kim/untyped.wav")
    write_file(root / "Train/kim/._a.txt", "\0")
    write_file(root / "README.txt", "")
    result = run_command("local/import_corpus.py", "--lang", "ko", root.parent, tmp_path / "out")
    assert "1 audio files with no transcript: unzipped/Train/kim/untyped.wav" in result.stderr
    assert "unzipped/README.txt" in result.stderr
    sets = run_import(root.parent, tmp_path / "out")
    assert sets["train"]["spk2utt"] == {"kim": "Train-kim-day_1-a Train-kim-day_2-a"}
    assert sets["dev"]["spk2utt"] == {"lee": "dev-lee-a.1"}
    assert {words for data in sets.values() for words in data["text"].values()} == {"학교에 간다"}


@pytest.mark.parametrize(("speakers", "shared"), [(12, False), (1, True)])
def test_dev_and_test_are_held_out_by_speaker_if_there_are_enough(speakers, shared, tmp_path):
    speaker_of = {
        f"s{number % speakers:02}-{number}": f"s{number % speakers:02}" for number in range(24)
    }
    result = run_command(
        "local/import_corpus.py", write_data_dir(tmp_path / "in", speaker_of), tmp_path / "out"
    )
    sets = [parse_table(tmp_path / "out" / name / "utt2spk") for name in ("train", "dev", "test")]
    assert list(map(len, sets)) == [20, 2, 2]
    assert sets[0] | sets[1] | sets[2] == speaker_of
    assert bool(set(sets[0].values()) & {*sets[1].values(), *sets[2].values()}) == shared
    assert ("too few speakers" in result.stderr) == shared


def test_csv_cells_round_trip_with_any_delimiter(tmp_path):
    rng, headings = random.Random(3), {"a": ["a"], "b": ["b"]}
    for delimiter in ",;\t":
        rows = [
            [f"x{''.join(rng.choices(',;|가 ' + chr(34), k=5))}y" for _ in "ab"] for _ in range(99)
        ]
        path = write_file(tmp_path / "sheet", format_csv([["a", "b"], *rows], delimiter))
        with ErrorCollector() as errors:
            read = [
                [*row.values()] for _, row in read_csv_rows(path, headings, "ab", "utf-8", errors)
            ]
        assert read == rows


def test_mutated_manifest_is_read_or_rejected(corpus):
    rng, outcomes = random.Random(4), set()
    for _ in range(300):
        write_file(
            corpus / "list.csv", mutate_text(rng, CSV, ["", *'",;\t\n\r\0/.\\ \u200b', "x" * 300])
        )
        try:
            outcomes.add(len(list(manifest.read_corpus(corpus, "utf-8"))) > 0)
        except SyllabaError as error:
            assert "list.csv" in str(error)
            outcomes.add(False)
    assert outcomes == {True, False}


def test_written_tsv_escapes_formulas(tmp_path):
    write_tsv(tmp_path / "out.tsv", [{"id": "=1+1", "text": "@가", "score": -1.5}])
    assert (tmp_path / "out.tsv").read_text() == "id\ttext\tscore\n'=1+1\t'@가\t-1.5\n"


def add_utterance(layout, root, speaker):
    """Add one utterance of the speaker, named SPEAKER_a, in the given layout."""
    name = f"{speaker}_a"

    def add(path, line, header=""):
        write_file(
            root / path, ((root / path).read_text() if (root / path).exists() else header) + line
        )

    if layout in ("kaldi", "segments"):
        add("wav.scp", f"{name} {write_audio(root / f'{name}.wav')}\n")
        add("utt2spk", f"{name} {speaker}\n")
        add("text", f"{name} 말\n")
        if layout == "segments":
            add("segments", f"{name} {name} 0 0.4\n")
    elif layout in ("manifest", "common_voice"):
        audio = write_audio(root / f"clips/{name}.wav")
        add("train.tsv", f"{speaker}\t{audio}\t말\n", "client_id\tpath\tsentence\n")
    elif layout == "aishell":
        write_audio(root / f"wav/train/{speaker}/{name}.wav")
        add("transcript/aishell_transcript_v0.8.txt", f"{name} 말\n")
    elif layout == "thchs30":
        write_audio(root / f"train/{name}.wav")
        add(f"data/{name}.wav.trn", "말\n")
    else:
        directory = {"pansori": f"{speaker}/talk", "zeroth": f"train/1/{speaker}"}.get(
            layout, speaker
        )
        write_audio(root / directory / f"{name}.wav")
        add(
            f"{directory}/{name}.txt" if layout == "folder" else f"{directory}/x.trans.txt",
            f"{name} 말\n",
        )


@pytest.mark.parametrize("layout", [*sorted(set(READERS) - {"ksponspeech"}), "kaldi", "segments"])
def test_kaldis_sort_order_holds_for_speakers_7_and_70(layout, tmp_path):
    speakers = ["7", "70", "700", "7000", "7-2", "70-2", "7+"]
    for speaker in speakers:
        add_utterance(layout, tmp_path / "in", speaker)
    option = layout.replace("segments", "kaldi")
    sets = run_import(tmp_path / "in", tmp_path / "out", "--layout", option)
    assert sum(len(data["spk2utt"]) for data in sets.values()) == len(speakers)
    for name in sets:
        assert_kaldi_order(tmp_path / "out" / name)
        assert not validate_data_dir(tmp_path / "out" / name).errors

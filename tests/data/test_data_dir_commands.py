import os
import random
import unicodedata

import pytest

from helpers import run_command, write_file
from saving import (
    TEXT_ENCODERS,
    assert_kaldi_order,
    mutate_text,
    parse_table,
    read_tables,
    synthesise_tone,
    write_audio,
    write_data_dir,
)
from syllaba.core.errors import SyllabaError
from syllaba.data.datadir import DataDir
from syllaba.data.sorting import ensure_kaldi_order
from syllaba.data.validation import fix_data_dir, validate_data_dir

SPEAKERS = {"b-2": "b", "a-1": "a", "c-1": "c", "b-1": "b", "a-2": "a", "a-3": "a"}


@pytest.fixture
def data(tmp_path):
    return write_data_dir(tmp_path / "data", SPEAKERS)


@pytest.fixture
def segmented(tmp_path):
    directory = tmp_path / "segmented"
    write_file(
        directory / "wav.scp", f"talk {write_audio(directory / 'talk.flac', synthesise_tone(3))}\n"
    )
    write_file(directory / "segments", "d-1 talk 0 1.5\nd-2 talk 1.5 -1\n")
    write_file(directory / "utt2spk", "d-1 d\nd-2 d\n")
    write_file(directory / "text", "d-1 하나\nd-2 둘\n")
    return directory


def append_text(path, text):
    write_file(path, path.read_text() + text)


@pytest.mark.parametrize("saved_as", TEXT_ENCODERS)
def test_fix_normalises_encoding_and_line_endings(saved_as, data):
    fix_data_dir(data)
    clean = read_tables(data)
    for name in ("text", "utt2spk", "wav.scp"):
        lines = (data / name).read_text().splitlines(keepends=True)
        (data / name).write_bytes(TEXT_ENCODERS[saved_as]("".join(lines[::-1]).replace(" ", "\t")))
    assert "6 utterances, 3 speakers" in run_command("utils/validate_data_dir.py", data).stdout
    assert "removed 0" in run_command("utils/fix_data_dir.py", data).stdout
    assert read_tables(data) == clean
    assert_kaldi_order(data)


def test_all_errors_are_reported_and_fix_keeps_a_backup(data):
    append_text(data / "text", "a-1 다른 말\nlost 소리 없음\n")
    append_text(data / "utt2spk", "lost c\nb-2 b\n")
    (data / "wav/c-1.wav").unlink()
    before = (data / "text").read_bytes()
    errors = run_command("utils/validate_data_dir.py", data, status=1).stderr
    assert "text:7: a-1 is a duplicate of line 2" in errors
    assert "text:8: lost has no entry in wav.scp" in errors
    assert "utt2spk:8: b-2 is a duplicate of line 1" in errors
    assert "wav.scp:3: c-1 names" in errors
    report = run_command("utils/fix_data_dir.py", data).stdout
    assert "removed a-1\nremoved c-1\nremoved lost\n" in report
    assert parse_table(data / "spk2utt") == {"a": "a-2 a-3", "b": "b-1 b-2"}
    assert (data / ".backup/text").read_bytes() == before
    run_command("utils/validate_data_dir.py", data)


@pytest.mark.parametrize(
    ("segment", "cause"),
    [
        ("talk 2 9", "lies outside its recording of 3.00 s"),
        ("talk 2 1", "has a negative start, or does not end after"),
        ("talk inf -1", "has a negative start"),
        ("talk 1,5 2", "should be followed by a recording, a start and an end"),
    ],
)
def test_invalid_segment_is_reported_and_removed(segment, cause, segmented):
    write_file(segmented / "segments", f"d-1 talk 0 1.5\nd-2 {segment}\n")
    assert f"segments:2: d-2 {cause}" in run_command("utils/fix_data_dir.py", segmented).stdout
    assert parse_table(segmented / "segments") == {"d-1": "talk 0 1.5"}


def test_relative_paths_resolve_from_any_directory_and_are_preserved(tmp_path):
    directory = write_data_dir(tmp_path / "recipe/data/train", {"a": "a", "b": "b"})
    write_audio(tmp_path / "recipe/audio" / unicodedata.normalize("NFD", "소리.wav"))
    write_file(directory / "wav.scp", "a data/train/wav/a.wav\nb audio\\소리.wav\n")
    write_file(directory / "utt2spk_old", "gone x\n")
    assert "removed 0" in run_command("utils/fix_data_dir.py", directory, cwd=tmp_path).stdout
    assert parse_table(directory / "wav.scp")["a"] == "data/train/wav/a.wav"
    run_command("utils/subset_data_dir.py", "recipe/data/train", "copy", cwd=tmp_path)
    assert all(map(os.path.isfile, parse_table(tmp_path / "copy/wav.scp").values()))


def test_fixing_never_empties_a_data_dir(data):
    (data / "wav").rename(data / "unmounted")
    before = read_tables(data)
    assert "no usable utterance" in run_command("utils/fix_data_dir.py", data, status=1).stderr
    assert read_tables(data) == before


@pytest.mark.parametrize("locale", ["C", "en_US.UTF-8", "th_TH.TIS-620"])
def test_speakers_7_and_70_are_accepted_in_any_locale(locale, tmp_path):
    directory = write_data_dir(
        tmp_path, {"7_a": "7", "70_a": "70", "가_a": "가", "B_a": "B", "a_a": "a"}
    )
    for command in ("validate", "fix"):
        run_command(f"utils/{command}_data_dir.py", directory, env={**os.environ, "LC_ALL": locale})
    assert list(parse_table(directory / "utt2spk")) == ["70_a", "7_a", "B_a", "a_a", "가_a"]


def test_random_ids_can_be_put_in_kaldi_sort_order(tmp_path):
    rng = random.Random(1)

    def name():
        return "".join(rng.choices("70a-_+.가", k=rng.randint(1, 3)))

    for _ in range(200):
        speaker_of = {name(): name() for _ in range(8)}
        own = {key: key for key in speaker_of}
        ordered = ensure_kaldi_order(DataDir({"utt2spk": speaker_of, "text": own, "wav.scp": own}))
        ordered.write(tmp_path)
        assert_kaldi_order(tmp_path)
        assert {ordered.text[key]: value for key, value in ordered.utt2spk.items()} == speaker_of


def test_subsets(data, tmp_path):
    write_file(data / "spk2gender", "a f\nb m\nc f\n")
    speakers, output_dir = write_file(tmp_path / "list", "\ufeffa\r\nc\r\n"), tmp_path / "out"
    run_command("utils/subset_data_dir.py", "--spk-list", speakers, "--count", 2, data, output_dir)
    assert list(parse_table(output_dir / "text")) == ["a-1", "a-3"]
    assert parse_table(output_dir / "spk2gender") == {"a": "f"}
    run_command(
        "utils/subset_data_dir.py",
        "--utt-list",
        write_file(tmp_path / "list", "b-2 x\n"),
        data,
        output_dir,
    )
    assert parse_table(output_dir / "spk2utt") == {"b": "b-2"}
    list_path = write_file(tmp_path / "list", "b-22\n")
    result = run_command(
        "utils/subset_data_dir.py", "--utt-list", list_path, data, output_dir, status=1
    )
    assert "list:1: unknown utterance 'b-22'; did you mean 'b-2'?" in result.stderr


def test_split_partitions_by_speaker_and_combine_inverts_it(data, tmp_path):
    fix_data_dir(data)
    run_command("utils/split_data_dir.py", data, 2, tmp_path / "parts")
    parts = [tmp_path / "parts/1", tmp_path / "parts/2"]
    assert [list(parse_table(part / "spk2utt")) for part in parts] == [["a"], ["b", "c"]]
    run_command("utils/combine_data_dirs.py", tmp_path / "whole", *parts)
    assert read_tables(tmp_path / "whole") == read_tables(data)
    result = run_command("utils/combine_data_dirs.py", tmp_path / "twice", data, parts[0], status=1)
    assert "the utterance a-1 is in two of the data dirs" in result.stderr


def test_combining_whole_files_with_segments(data, segmented, tmp_path):
    run_command("utils/combine_data_dirs.py", tmp_path / "both", data, segmented)
    segments = parse_table(tmp_path / "both/segments")
    assert (len(segments), segments["a-1"], segments["d-1"]) == (8, "a-1 0.0 0.5", "talk 0 1.5")
    run_command("utils/validate_data_dir.py", tmp_path / "both")


def test_mutated_tables_are_rejected_or_valid_after_fix(segmented):
    rng, clean = random.Random(2), {p: p.read_text() for p in segmented.glob("[!t]*")}
    clean[segmented / "text"] = (segmented / "text").read_text()
    fragments = [
        "",
        " ",
        "\n",
        "\r",
        "\t",
        "\u200e",
        "\0",
        "nan",
        "-",
        "1e999",
        "d-1 ",
        "\x85",
        "가",
    ]
    for _ in range(150):
        mutated_path = rng.choice(sorted(clean))
        for path, text in clean.items():
            write_file(path, mutate_text(rng, text, fragments) if path == mutated_path else text)
        try:
            kept = fix_data_dir(segmented).valid_data
        except SyllabaError:
            continue
        again = validate_data_dir(segmented, absolute_paths=False)
        assert (again.errors, again.valid_data) == ([], kept)


def test_fix_with_encoding_is_idempotent_and_accepts_regenerated_tables(tmp_path):
    directory = write_data_dir(tmp_path, {"a": "a"})
    for is_regenerated in (True, False, False, True):
        if is_regenerated:
            (directory / "text").write_bytes("a café\n".encode("cp1252"))
        run_command("utils/fix_data_dir.py", "--encoding", "cp1252", directory)
        assert (directory / "text").read_bytes() == "a café\n".encode()


@pytest.mark.parametrize(("name", "row"), [("spk2gender", "a f\n"), ("utt2lang", "a-1 ko\n")])
def test_partial_optional_table_removes_no_utterance(name, row, data):
    write_file(data / name, row)
    assert f"{name} has no entry for" in run_command("utils/fix_data_dir.py", data).stdout
    assert (parse_table(data / "utt2spk"), (data / name).read_text()) == (SPEAKERS, row)


def test_combine_keeps_tables_that_one_input_lacks(data, segmented, tmp_path):
    (segmented / "text").unlink()
    write_file(segmented / "reco2file_and_channel", "talk talk A\n")
    write_file(data / "spk2gender", "a f\nb m\nc f\n")
    result = run_command("utils/combine_data_dirs.py", tmp_path / "both", data, segmented)
    assert "has no text: its 2 transcripts are empty" in result.stderr
    merged = read_tables(tmp_path / "both")
    assert merged["text"] == {**parse_table(data / "text"), "d-1": "", "d-2": ""}
    assert merged["spk2gender"] == parse_table(data / "spk2gender")
    assert merged["reco2file_and_channel"] == {"talk": "talk A"}
    run_command("utils/validate_data_dir.py", tmp_path / "both")


def test_invalid_channel_is_reported(segmented):
    write_file(segmented / "reco2file_and_channel", "talk talk left\n")
    errors = run_command("utils/validate_data_dir.py", segmented, status=1).stderr
    assert "reco2file_and_channel:1: talk should be followed by a file id and a channel" in errors


def test_archive_entry_is_valid_and_made_absolute(tmp_path):
    directory = write_data_dir(tmp_path / "data", {"a1": "a"})
    (directory / "x.ark").write_bytes(b"a1 " + (directory / "wav/a1.wav").read_bytes())
    write_file(directory / "wav.scp", "a1 x.ark:3\n")
    run_command("utils/subset_data_dir.py", directory, tmp_path / "copy")
    assert parse_table(tmp_path / "copy/wav.scp") == {"a1": f"{directory}/x.ark:3"}

from helpers import ROOT, run_command, write_file
from saving import parse_table, write_audio


def write_talk(directory, *names):
    for name in names:
        write_audio(directory / f"{name}.flac")
    write_file(directory / "all.trans.txt", "".join(f"{name} 3개\r\n" for name in names))


def speakers(output_dir):
    return [parse_table(output_dir / name / "spk2utt") for name in ("train", "dev", "test")]


def test_pansori_is_split_by_talk(tmp_path):
    for speaker, name in [("A", "one"), ("A", "two"), ("B", "three"), ("C", "four")]:
        write_talk(tmp_path / "pansori-1.0" / speaker / name, f"{speaker}-{name}-0001")
    options = ["--lang", "ko", "--layout", "pansori", "--dev-groups", "three"]
    run_command(
        "local/import_corpus.py", *options, "--test-groups", "C", tmp_path, tmp_path / ".out"
    )
    assert speakers(tmp_path / ".out") == [
        {"A": "A-one-0001 A-two-0001"},
        {"B": "B-three-0001"},
        {"C": "C-four-0001"},
    ]
    assert parse_table(tmp_path / ".out/dev/text")["B-three-0001"].replace(" ", "") == "세개"
    arguments = [*options, "--test-groups", "fuor", tmp_path, tmp_path / ".out"]
    assert (
        "did you mean 'four'?" in run_command("local/import_corpus.py", *arguments, status=1).stderr
    )


def test_zeroth_keeps_its_test_set_and_holds_out_a_dev_speaker(tmp_path):
    for subset, speaker in [("train", 106), ("train", 107), ("train", 108), ("test", 104)]:
        write_talk(tmp_path / f"in/{subset}_data_01/003/{speaker}", f"{speaker}_003_0001")
    run_command("local/import_corpus.py", "--layout", "zeroth", tmp_path / "in", tmp_path / "out")
    train, dev, test = speakers(tmp_path / "out")
    assert (sorted([*train, *dev]), len(dev)) == (["106", "107", "108"], 1)
    assert test == {"104": "104_003_0001"}


def test_missing_audio_and_duplicate_ids_are_reported_together(tmp_path):
    write_talk(tmp_path / "in/A/one", "a", "a")
    write_talk(tmp_path / "in/B/two", "b", "c")
    (tmp_path / "in/B/two/c.flac").unlink()
    arguments = ["--layout", "pansori", tmp_path / "in", tmp_path / "out"]
    errors = run_command("local/import_corpus.py", *arguments, status=1).stderr
    assert "A/one/all.trans.txt:2" in errors
    assert "B/two/all.trans.txt:2: the audio file" in errors


def test_the_real_pansori_split(corpora, tmp_path):
    conf = (ROOT / "egs/korean/conf/pansori.conf").read_text().splitlines()
    keys = [f"--{line.replace('_groups', '-groups')}" for line in conf if "_groups=" in line]
    run_command(
        "local/import_corpus.py", "--layout", "pansori", *keys, corpora / "ko/pansori", tmp_path
    )
    assert [len(parse_table(tmp_path / name / "text")) for name in ("dev", "test")] == [175, 307]

import json
import shutil
import unicodedata

import pytest

from helpers import run_command, write_file
from syllaba.noisy_channel import CHANNEL_FILES


def apply_channel(channel, source, *options):
    run_command(
        "steps/apply_channel.py", "--nj", 1, *options, channel, source, source.with_name("out.txt")
    )
    return source.with_name("out.txt").read_text("utf-8")


def test_context_selects_orthography_and_spaces(korean_channel, tmp_path):
    source = write_file(
        tmp_path / "in.txt", "궁미니가치간다\n\n가치가노픈꼬치다\n궁 궈레꼬치마니피얻따\n"
    )
    expected = "국민이 같이 간다\n\n가치가 높은 꽃이다\n궁궐에 꽃이 많이 피었다\n"
    assert apply_channel(korean_channel, source) == expected


def test_ids_and_unknown_tokens_are_copied(korean_channel, tmp_path):
    source = write_file(tmp_path / "in.txt", "u1\t궁미니뷁채그링는다\nu2\n")
    first, second = apply_channel(korean_channel, source, "--ids").splitlines()
    assert first.startswith("u1 국민이")
    assert first.replace(" ", "") == "u1국민이뷁책을읽는다"
    assert second == "u2"


@pytest.mark.parametrize(("encoding", "form"), [("utf-8-sig", "NFD"), ("euc-kr", "NFC")])
def test_legacy_encodings_and_crlf(korean_channel, tmp_path, encoding, form):
    source = tmp_path / "in.txt"
    source.write_bytes(unicodedata.normalize(form, "궁무리\u3000조타\r\n").encode(encoding))
    options = ("--encoding", encoding.removesuffix("-sig"))
    assert apply_channel(korean_channel, source, *options) == "국물이 좋다\n"


def test_multi_character_source_tokens_with_unequal_lengths(tmp_path):
    words = {"the": "DH AH", "night": "N AY T", "knight": "N AY T", "rides": "R AY D Z"}
    words |= {"is": "IH Z", "dark": "D AA R K", "at": "AE T", "he": "HH IY"}
    lines = ["the knight rides", "the night is dark", "he rides at night", "he is the knight"] * 3
    source_lines = [" ".join(words[word] for word in line.split()) for line in lines]
    pair = (
        write_file(tmp_path / "sound", "\n".join(source_lines)),
        write_file(tmp_path / "text", "\n".join(lines)),
    )
    for job_count in (1, 2):
        options = "--sounds", "token", "--nj", job_count, "--dev", *pair
        run_command("steps/train_channel.py", *options, *pair, tmp_path / f"channel{job_count}")
    for name in CHANNEL_FILES:
        assert (
            len({(tmp_path / f"channel{job_count}" / name).read_bytes() for job_count in (1, 2)})
            == 1
        )
    source = write_file(tmp_path / "in.txt", "DH AH N AY T R AY D Z AE T N AY T\n")
    assert apply_channel(tmp_path / "channel1", source) == "the knight rides at night\n"


def test_extra_lm_text_changes_the_selected_homophone(tmp_path):
    pair = (
        write_file(tmp_path / "sound", "xy\nxy\nxy\n"),
        write_file(tmp_path / "text", "ab\nab\ncb\n"),
    )
    extra_text, source = (
        write_file(tmp_path / "more.txt", "cb\n" * 50),
        write_file(tmp_path / "in.txt", "xy\n"),
    )
    for options, expected in [((), "ab\n"), (("--text", extra_text), "cb\n")]:
        run_command("steps/train_channel.py", "--nj", 1, *options, *pair, tmp_path / "channel")
        assert apply_channel(tmp_path / "channel", source) == expected


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("a\nb\nc\n", "a\nb\n", "sound.txt:3: "),
        ("a\n\nb\nc\n", "a\nb\n\nc\n", "spelling.txt:2: "),
        ("\n", "", "no alignable line"),
    ],
)
def test_non_parallel_files_are_rejected(tmp_path, source, target, message):
    pair = write_file(tmp_path / "sound.txt", source), write_file(tmp_path / "spelling.txt", target)
    process = run_command(
        "steps/train_channel.py", "--nj", 1, *pair, tmp_path / "channel", status=1
    )
    assert message in process.stderr
    assert not (tmp_path / "channel").exists()


@pytest.mark.parametrize("name", ["channel.json", "lm.npz"])
def test_corrupt_channel_error_has_its_path(korean_channel, tmp_path, name):
    copy = shutil.copytree(korean_channel, tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:100])
    source = write_file(tmp_path / "in.txt", "가치\n")
    process = run_command(
        "steps/apply_channel.py", "--nj", 1, copy, source, tmp_path / "out.txt", status=1
    )
    assert f"{copy} is damaged" in process.stderr


def test_generated_parallel_text_trains_a_channel(korean_pairs, tmp_path):
    text = "".join(f"u{index} {line}\n" for index, line in enumerate(korean_pairs))
    table, pairs = write_file(tmp_path / "dev/text", text), tmp_path / "pairs"
    write_file(tmp_path / "dev/utt2spk", "".join(f"u{n} s\n" for n in range(len(korean_pairs))))
    sources = write_file(
        tmp_path / "sources/news.txt", "국물이 좋다\n꽃이 많이 피었다\n" * 10
    ).parent
    options = "--lang", "ko", "--nj", 1
    limit = "--source-words", 10
    run_command(
        "local/make_sound_pairs.py", *options, *limit, "--text", sources, table, table, pairs
    )
    assert (pairs / "dev_sound.txt").read_text().splitlines() == list(korean_pairs.values())
    assert (pairs / "train.txt").read_text().startswith("u0 궁미니 채그 링는다\n")
    assert (pairs / "sound/news.txt").read_text() == "궁무리 조타\n꼬치 마니 피얻따\n" * 2

    channel, experiment_dir = tmp_path / "channel", tmp_path / "study"
    run_command("steps/train_channel.py", *options, pairs / "sound", pairs / "spelling", channel)
    # The same source tokens, but spaced in another way: two words of 20 become one.
    write_file(table, text.replace("국물이 좋다", "국물이좋다"))
    run_command("local/study_channel.py", "--lang", "ko", channel, table.parent, experiment_dir)
    rows = json.loads((experiment_dir / "sections.json").read_bytes())[0]["table"]
    assert [row[:4] for row in rows[1:]] == [["dev", "syllable", 0, 50], ["dev", "word", 2, 19]]

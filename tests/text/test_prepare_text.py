import random

import kenlm
import pytest

from helpers import run_command, write_file
from syllaba.lm.api import TrainOptions, train, write_arpa
from syllaba.lm.resegmentation import Resegmenter


def prepare_text(text, *options):
    output_dir = text.parent / "out"
    run_command("steps/prepare_text.py", "--lang", "th", *options, text, output_dir)
    return {str(p.relative_to(output_dir)): p.read_text() for p in output_dir.rglob("*.txt")}


def test_best_corpus_test_files_are_held_out(tmp_path):
    text = tmp_path / "text"
    write_file(text / "news/news_00001.txt", "<NE>สมชาย</NE>|ไป|โรง|เรียน| |2|วัน|\n")
    write_file(text / "novel/novel_00002.txt", "เด็ก|ๆ|\n")
    write_file(text / "news/news_00005.txt", "แม่|มา|\n")
    write_file(text / "news/news_00010.txt", "พ่อ|มา|\n")
    write_file(text / "mine_00010.txt", "โรง|งาน\n")
    write_file(text / "menu.txt", "หน้าแรก | โรงเรียน\n")
    assert prepare_text(text) == {
        "best.txt": "สมชาย ไป โรง เรียน สอง วัน\nเด็ก เด็ก\n",
        "held_out/best_dev.txt": "แม่ มา\n",
        "held_out/best_test.txt": "พ่อ มา\n",
        "mine_00010.txt": "โรง งาน\n",
        "menu.txt": "หน้า แรก โรงเรียน\n",
    }


def test_a_test_file_alone_is_a_source(tmp_path):
    assert prepare_text(write_file(tmp_path / "news_00010.txt", "พ่อ|มา|\n")) == {
        "best_test.txt": "พ่อ มา\n"
    }


@pytest.mark.parametrize("jobs", [1, 2])
def test_resegmentation_follows_the_segmented_sources(tmp_path, jobs):
    text = tmp_path / "text"
    known = "ไป โรง เรียน\n" * 30 + "ไป โรงเรียน\n" + "qx zv\n" * 30
    write_file(text / "known.txt", known)
    write_file(text / "raw.txt", "ไปโรงเรียน\nโร งเรียน\nqxzv\n")
    first_pass = prepare_text(text, "--segmented", "known")["raw.txt"].splitlines()
    assert first_pass[0] == "ไป โรงเรียน"
    second_pass = prepare_text(text, "--segmented", "known", "--resegment", "true", "--nj", jobs)
    assert second_pass["known.txt"] == known
    school, spaced, latin = second_pass["raw.txt"].splitlines()
    assert (school, spaced.split()[0], latin) == ("ไป โรง เรียน", "โร", "qxzv")


def enumerate_segmentations(text, words):
    if not text:
        yield []
    for word in words:
        if text.startswith(word):
            yield from (
                [word, *remainder]
                for remainder in enumerate_segmentations(text[len(word) :], words)
            )


def test_viterbi_segmentation_equals_exhaustive_search(tmp_path):
    rng, words = random.Random(0), ["ก", "ข", "กข", "ขก", "กก", "กขก", "ขขก"]
    sentences = [rng.choices(words, k=rng.randint(1, 5)) for _ in range(200)]
    write_arpa(train(sentences, TrainOptions(order=2)), arpa := tmp_path / "lm.arpa")
    model, resegmenter = kenlm.Model(str(arpa)), Resegmenter(arpa)
    for text in map("".join, sentences[:40]):
        segmentation = resegmenter.segment([text])
        best = max(model.score(" ".join(other)) for other in enumerate_segmentations(text, words))
        assert "".join(segmentation) == text
        assert model.score(" ".join(segmentation)) == pytest.approx(best, abs=1e-4)


def test_timed_and_structured_sources_give_their_words_alone(tmp_path):
    files = {
        "a.srt": "1\n00:00:01,000 --> 00:00:02,500\n<i>학교에 간다</i>\n",
        "b.vtt": "WEBVTT\n\n00:01.000 --> 00:02.500 align:start\n학교에 간다\n",
        "c.txt": "1.000000\t2.500000\t학교에 간다\n",
        "d.jsonl": '{"id": 17, "text": "학교에 간다", "duration": 1.5}\n',
    }
    for name, content in files.items():
        write_file(tmp_path / "text" / name, content)
    run_command(
        "steps/prepare_text.py", "--lang", "ko", "--nj", 1, tmp_path / "text", tmp_path / "out"
    )
    assert [path.read_text() for path in (tmp_path / "out").glob("*.txt")] == ["학교에 간다\n"] * 4

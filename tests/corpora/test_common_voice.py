import random

import pytest

from helpers import write_file
from syllaba.core.errors import SyllabaError
from syllaba.corpora import ImportOptions
from syllaba.corpora.importer import import_corpus
from syllaba.corpora.layouts.common_voice import read_corpus
from syllaba.data.datadir import read_table
from syllaba.languages import load_language

HEADER = "client_id\tpath\tsentence\tup_votes\n"
TABLE = HEADER + "ab\tone.mp3\t你好\t2\ncd\ttwo.mp3\t再见\t2\nab\tthree.mp3\t谢谢\t2\n"


def read_clips(root, encoding="utf-8"):
    return list(read_corpus(root, encoding))


def test_published_split_is_read_from_a_nested_directory(tmp_path):
    directory = tmp_path / "cv-corpus-17.0/zh-CN"
    for name in ("train", "dev", "test", "validated", "invalidated"):
        write_file(directory / f"{name}.tsv", f"{HEADER}{name}\t{name}.mp3\t你好\t2\n")
    assert [(clip.subset, clip.audio) for clip in read_clips(tmp_path)] == [
        (name, directory / f"clips/{name}.mp3") for name in ("dev", "test", "train")
    ]


def test_validated_table_has_no_split(tmp_path):
    write_file(tmp_path / "validated.tsv", TABLE)
    one, two, three = read_clips(tmp_path)
    assert (one.name, one.text) == ("one", "你好")
    assert one.subset == two.subset == three.subset == ""
    assert one.speaker == three.speaker != two.speaker


def test_columns_match_by_heading_and_the_suffix_is_optional(tmp_path):
    write_file(tmp_path / "train.tsv", "age\tpath\tsentence\tclient_id\n\tone\t你好\tab\n")
    (clip,) = read_clips(tmp_path)
    assert (clip.audio.name, clip.text) == ("one.mp3", "你好")


@pytest.mark.parametrize(
    ("cell", "text"), [('"你好', '"你好'), ('你好"', '你好"'), ('"他说""好"""', '他说"好"')]
)
def test_a_quote_never_joins_rows(tmp_path, cell, text):
    write_file(tmp_path / "train.tsv", TABLE.replace("你好", cell))
    assert [clip.text for clip in read_clips(tmp_path)] == [text, "再见", "谢谢"]


def test_any_sentence_is_one_row(tmp_path):
    rng = random.Random(1)
    fragments = '""\',;\\好 ก\u2028\x85\x0c'
    texts = ["".join(["a", *rng.choices(fragments, k=6), "z"]) for _ in range(300)]
    rows = "".join(f"ab\t{number}.mp3\t{text}\t2\n" for number, text in enumerate(texts))
    write_file(tmp_path / "train.tsv", HEADER + rows)
    assert [clip.text for clip in read_clips(tmp_path)] == texts


@pytest.mark.parametrize(
    ("saved", "encoding"),
    [
        (TABLE.replace("\n", "\r\n").encode("utf-8-sig"), "utf-8"),
        (TABLE.encode("utf-16"), "utf-8"),
        (TABLE.encode("gb18030"), "gb18030"),
        (("My clips\n\n" + TABLE.replace("sentence", "Sentence") + "\t\t\t").encode(), "utf-8"),
    ],
    ids=["bom-crlf", "utf-16", "gb18030", "spreadsheet"],
)
def test_table_is_independent_of_encoding_and_title_rows(tmp_path, saved, encoding):
    table = write_file(tmp_path / "train.tsv", TABLE)
    clean = read_clips(tmp_path)
    table.write_bytes(saved)
    assert read_clips(tmp_path, encoding) == clean


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.txt": ""}, "found no train.tsv or validated.tsv"),
        ({"th/train.tsv": TABLE, "ko/train.tsv": TABLE}, "several corpora"),
        ({"train.tsv": TABLE.replace("\t", " ")}, "no header row with client_id"),
        ({"train.tsv": TABLE + "ab\tfour.mp3\n"}, "train.tsv:5: expected"),
        ({"train.tsv": TABLE + "\tfour.mp3\t好\t2\n"}, "train.tsv:5: expected"),
    ],
)
def test_errors_name_the_cause(tmp_path, files, message):
    for name, text in files.items():
        write_file(tmp_path / name, text)
    with pytest.raises(SyllabaError, match=message):
        read_clips(tmp_path)


def test_real_release_keeps_its_test_set_and_disjoint_speakers(corpora, tmp_path):
    options = ImportOptions(layout="common_voice")
    language = load_language("generic")
    import_corpus(corpora / "th/common_voice", tmp_path, language, options, "utf-8")
    sets = [read_table(tmp_path / name / "utt2spk") for name in ("train", "dev", "test")]
    test_rows = (corpora / "th/common_voice/test.tsv").read_text().splitlines()[1:]
    assert len(sets[2]) == len(test_rows)
    speakers = [set(utt2spk.values()) for utt2spk in sets]
    assert all(speakers)
    assert sum(map(len, speakers)) == len(set.union(*speakers))

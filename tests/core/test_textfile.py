"""Text decoding, through the commands that read transcripts, lexicons and LM text."""

import gzip
import json
import random
import unicodedata

import pytest

from helpers import run_command, write_file
from saving import TEXT_ENCODERS, parse_table, write_data_dir
from syllaba.core import textfile
from syllaba.core.errors import SyllabaError
from syllaba.languages import CODES, load_language

LEXICON = "好 h ao3\n학교 h a k\n"


def prepare_lm_text(tmp_path, lang, content, *options):
    (tmp_path / "lm.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    arguments = ["--nj", 1, "--lang", lang, *options, tmp_path / "lm.txt", tmp_path / "text"]
    run_command("steps/prepare_text.py", *arguments)
    return (tmp_path / "text/lm.txt").read_text()


def run_import(tmp_path, lang, transcripts):
    for name in ("train", "dev", "test"):
        write_data_dir(tmp_path / "in" / name, {name: name}, transcripts)
    run_command("local/import_corpus.py", "--lang", lang, tmp_path / "in", tmp_path / "out")
    return parse_table(tmp_path / "out/test/text")["test"]


@pytest.mark.parametrize("saved_as", TEXT_ENCODERS)
def test_lexicon_is_independent_of_encoding_and_line_endings(saved_as, tmp_path):
    (tmp_path / "lexicon.txt").write_bytes(TEXT_ENCODERS[saved_as](LEXICON.replace(" h", "\th")))
    text = write_file(tmp_path / "text", "a 好 학교\n")
    run_command(
        "steps/prepare_dict.py", "--lexicon", tmp_path / "lexicon.txt", text, tmp_path / "dict"
    )
    assert (tmp_path / "dict/lexicon.txt").read_bytes() == f"<unk> SPN\n{LEXICON}".encode()


@pytest.mark.parametrize(
    ("encoding", "word"), [("tis-620", "ข้าว"), ("cp949", "똠방"), ("gb18030", "下雨𠀀")]
)
def test_legacy_encoding_requires_the_encoding_option(encoding, word, tmp_path):
    corpus = write_data_dir(tmp_path / "corpus", {name: name for name in "abc"}, word)
    files = {"corpus/text": (corpus / "text").read_text(), "lexicon": f"x y\n{word} p\n"}
    for name, text in {**files, "lm": f"x\n{word}\n"}.items():
        (tmp_path / name).write_bytes(text.encode(encoding))
    check = ["steps/check_inputs.py", "--nj", 1, "--lexicon", "lexicon", "--text", "lm"]
    errors = run_command(*check, "corpus", "checked", status=1, cwd=tmp_path).stderr
    for location in ("corpus/text:1", "lexicon:2", "lm:2"):
        assert f"{location}: not utf-8 text; save the file as UTF-8, or name its encoding" in errors
    named = ["--encoding", encoding]
    run_command("local/import_corpus.py", *named, "corpus", "data", cwd=tmp_path)
    assert list(parse_table(tmp_path / "data/train/text").values()) == [word]
    arguments = [*named, "--lexicon", "lexicon", "data/train/text", "dict"]
    run_command("steps/prepare_dict.py", *arguments, cwd=tmp_path)
    assert parse_table(tmp_path / "dict/lexicon.txt")[word] == "p"
    assert prepare_lm_text(tmp_path, "generic", word.encode(encoding), *named) == f"{word}\n"


@pytest.mark.parametrize(
    ("lang", "written", "spoken"),
    [
        ("generic", "今天\u3000下雨\xa0a\vb\u2028c\x85d", "今天 下雨 a b c d"),
        ("generic", "\x1b[32ma b\x1b[0m", "a b"),
        ("generic", "<s> a [noise] <s>#0 <eps> #0 [a [b] c] </s>", "a a c"),
        ("zh", "今天\u3000下雨［笑］[咳嗽声]，3个😀", "今天 下雨 三个"),
        ("ko", "[웃음] 학교, [잡음 소리] TV <laugh> [3개] <대부>😀", "학교 티브이 세개 대부"),
        ("th", "[หัวเราะ] กิน\u200bข้าว ท\u0e4dา เเมว 2!😀", "กินข้าว ทำ แมว สอง"),
    ],
)
def test_transcripts_and_lm_text_are_normalised_identically(lang, written, spoken, tmp_path):
    words = run_import(tmp_path, lang, written)
    assert prepare_lm_text(tmp_path, lang, written) == f"{words}\n"
    assert words.replace(" ", "") == spoken.replace(" ", "")
    assert lang != "generic" or words == spoken


def test_nfd_text_matches_an_nfc_lexicon(tmp_path):
    decomposed = unicodedata.normalize("NFD", "학교")
    assert run_import(tmp_path, "generic", decomposed) == "학교"
    lexicon, text = (
        write_file(tmp_path / "lexicon", LEXICON),
        write_file(tmp_path / "nfd", f"a {decomposed}"),
    )
    run_command("steps/prepare_dict.py", "--lexicon", lexicon, text, tmp_path / "dict")
    assert not (tmp_path / "dict/unpronounced.txt").exists()
    hypothesis = write_file(tmp_path / "nfc", "a 학교\n")
    result = run_command(
        "steps/score.py", "--lang", "ko", "--unit", "syllable", "--json", text, hypothesis
    )
    assert [json.loads(result.stdout)[key] for key in ("errors", "total")] == [0, 2]


@pytest.mark.parametrize("lang", CODES)
def test_normalisation_is_idempotent_and_removes_reserved_symbols(lang):
    rng, language = random.Random(6), load_language(lang)
    fragments = ["<s>", "</s>", "<eps>", "#0", "eps", "웃음", "笑", "กา", *"[]［］<>#0 \u200b"]
    for _ in range(500):
        once = language.normalise("".join(rng.choices(fragments, k=7)))
        assert language.normalise(once) == once
        assert not {"<s>", "</s>", "<eps>", "#0"} & set(language.segment(once))


def test_lines_are_independent_of_block_size(tmp_path, monkeypatch):
    rng = random.Random(7)
    for _ in range(200):
        text = "".join(rng.choices(["가", "𠀀", "a b", "\n", "\r", "\r\n"], k=12))
        encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "gb18030"])
        (tmp_path / "text").write_bytes(text.encode(encoding))
        monkeypatch.setattr(textfile, "BLOCK_BYTES", rng.randint(1, 9))
        read = textfile.read_lines(tmp_path / "text", encoding)
        assert list(read) == [pair for pair in enumerate(text.splitlines(), 1) if pair[1]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "a\nb\n".encode("utf-16-le"), "a.txt:1: binary data or UTF-16"),
        ("a.gz", gzip.compress(b"a\n" * 99)[:-9], "a.gz:1: damaged gzip file"),
        ("a.txt", b"a\n" + b"b" * (textfile.MAX_LINE_LENGTH + 1), "a.txt:2: the line has over"),
    ],
    ids=["no-bom", "gzip", "long-line"],
)
def test_invalid_text_is_rejected_with_its_line_number(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    assert message in run_command("local/pronounce.py", tmp_path / name, status=1).stderr


def test_random_bytes_are_read_or_rejected(tmp_path):
    rng, outcomes = random.Random(8), set()
    for _ in range(300):
        start = rng.choice([b"", b"\xff\xfe", b"\xef\xbb\xbf", b"\x1f\x8b\x08"])
        path = tmp_path / rng.choice(["a", "a.gz"])
        path.write_bytes(start + rng.randbytes(rng.randrange(6)))
        try:
            blocks = list(textfile.read_blocks(path, rng.choice(["utf-8", "euc-kr", "tis-620"])))
            outcomes.add(all(block.endswith("\n") and "\r" not in block for block in blocks))
        except SyllabaError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


@pytest.mark.parametrize(
    ("option", "codec", "text"),
    [
        *((name, "cp949", "똠방") for name in ("cp949", "CP949", "uhc", "euc-kr", "euc_kr")),
        *((name, "cp874", "ข้าว…") for name in ("cp874", "tis-620", "tis620")),
        ("cp936", "gbk", "下雨"),
        ("utf-8-sig", "utf-8", "학교"),
        ("cp949", "utf-8-sig", "학교"),
        ("cp874", "utf-16", "ข้าว"),
    ],
)
def test_python_and_whatwg_encoding_names(option, codec, text, tmp_path):
    (tmp_path / "text").write_bytes(text.encode(codec))
    assert list(textfile.read_lines(tmp_path / "text", option)) == [(1, text)]


@pytest.mark.parametrize("name", ["base64", "rot13", "klingon", ""])
def test_unknown_encoding_is_rejected(name):
    with pytest.raises(SyllabaError, match="unknown encoding"):
        textfile.require_encoding(name)


def test_step_output_is_read_as_utf8_under_another_encoding(tmp_path):
    corpus = write_data_dir(tmp_path / "corpus", {name: name for name in "abc"}, "下雨")
    (corpus / "text").write_bytes((corpus / "text").read_text().encode("gb18030"))
    for source, output in (("corpus", "first"), ("first", "second")):
        run_command("local/import_corpus.py", "--encoding", "gb18030", source, output, cwd=tmp_path)
    assert list(parse_table(tmp_path / "second/train/text").values()) == ["下雨"]

import csv
import random

import pytest
import soundfile

from helpers import ROOT, run_command, write_file
from syllaba.core.errors import SyllabaError
from syllaba.data.validation import validate_data_dir
from syllaba.synthesis import SynthesisOptions
from syllaba.synthesis.sentences import expand_template, read_sentences

COMMAND = "local/synthesise_corpus.py"
SMALL = ("--minutes", 0.4, "--test-minutes", 0.1, "--voices", 4, "--test-voices", 2, "--draws", 90)
# Each has one context for every change but shortening, which has two.
REFERENCES = "".join(
    f"ปลา|รัก|ควาย|{word}|\tpl-aa-z^-0|*r-a-k^-3|*$-$-$-$|*khw-aa-j^-0|*{syllable}|*\n"
    for word, syllable in (("ดำ", "d-a-m^-0"), ("นะ", "n-a-z^-3"), ("จัง", "c-a-ng^-0"))
)


def read_sets(corpus):
    return {
        set_name: validate_data_dir(
            corpus / "speech" / set_name, absolute_paths=True
        ).require_valid()
        for set_name in ("train", "dev", "test")
    }


def read_durations(data):
    return {name: soundfile.info(path).duration for name, path in data.tables["wav.scp"].items()}


def parse_sentences(tmp_path, text, code):
    return read_sentences(write_file(tmp_path / "s.txt", text), "utf-8", code, SynthesisOptions())


@pytest.mark.parametrize("code", ["ko", "zh", "th"])
def test_sets_have_disjoint_speakers_and_sentences(tmp_path, code):
    process = run_command(
        COMMAND, "--lang", code, *SMALL, ROOT / f"egs/demo/sentences/{code}.txt", tmp_path
    )
    assert "left out" not in process.stderr
    sets = read_sets(tmp_path)
    seen = {*(tmp_path / "text/sentences.txt").read_text().splitlines()}
    speakers = set()
    for data in sets.values():
        assert not seen & set(data.text.values())
        assert not speakers & data.get_keys("speaker")
        seen |= set(data.text.values())
        speakers |= data.get_keys("speaker")
    assert len(speakers) == 8
    seconds = read_durations(sets["train"]).values()
    assert 24 <= sum(seconds) < 24 + 4 * max(seconds)


def test_output_depends_on_seed_and_not_on_nj(tmp_path):
    def synthesise_files(name, *options):
        output_dir = tmp_path / name
        run_command(
            COMMAND,
            "--lang",
            "ko",
            *SMALL,
            *options,
            ROOT / "egs/demo/sentences/ko.txt",
            output_dir,
        )
        return [path.read_bytes() for path in sorted(output_dir.glob("*/**/*")) if path.is_file()]

    assert (
        synthesise_files("a", "--nj", 1)
        == synthesise_files("b", "--nj", 3)
        != synthesise_files("c", "--seed", 1)
    )


def test_realised_rates_count_the_applied_changes(tmp_path):
    rates = ("--careful-cluster-drop", 0, "--casual-cluster-drop", 100, "--casual-speed", 1.5)
    source, output_dir = write_file(tmp_path / "s.tsv", REFERENCES), tmp_path / "out"
    run_command(COMMAND, "--lang", "th", *SMALL, "--domains", "true", *rates, source, output_dir)
    with (output_dir / "realised_rates.tsv").open() as stream:
        rows = {
            (row["set"], row["domain"], row["change"]): (int(row["chances"]), int(row["applied"]))
            for row in csv.DictReader(stream, delimiter="\t")
        }
    for set_name, data in read_sets(output_dir).items():
        domain_of = data.tables["utt2domain"]
        assert all(
            len({domain_of[u] for u in utterances}) == 1
            for utterances in data.group_by_speaker().values()
        )
        assert all(text.startswith("ปลา รัก ควาย ") for text in data.text.values())
        careful, casual = (list(domain_of.values()).count(name) for name in ("careful", "casual"))
        assert 0 < careful < casual
        assert rows[set_name, "careful", "cluster_drop"] == (careful, 0)
        assert rows[set_name, "casual", "cluster_drop"] == (casual, casual)
        assert rows[set_name, "casual", "shortening"][0] == 2 * casual


def test_choices_nest_and_may_be_empty():
    rng = random.Random(0)
    assert {expand_template("a{b|c{d|e}|}", rng) for _ in range(200)} == {"ab", "acd", "ace", "a"}


def test_deduplication_ignores_spaces(tmp_path):
    sentences = parse_sentences(tmp_path, "# 你\n你好\n你 好！\n一起\n{学校|再见}\n", "zh")
    assert sorted(sentence.tts_input for sentence in sentences) == [
        "ni2 hao3",
        "xue2 xiao4",
        "yi4 qi3",
        "zai4 jian4",
    ]


def test_rare_malformed_reference_is_reported_and_skipped(tmp_path, capsys):
    assert len(parse_sentences(tmp_path, "มา|\tm-aa-z^-o|*\n" + REFERENCES * 10, "th")) == 3
    assert "s.txt:1: 'm-aa-z^-o'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        ("하나\n{둘|셋\n", "ko", "s.txt:2: unbalanced braces"),
        ("하나\n둘\n하나.\n", "ko", "3 different sentences"),
        ("가" * 5001, "ko", "s.txt:1: longer than"),
        (REFERENCES + "มา|\tm-aa|*\n" + "มา|\tm-aa-z^-9|*\n", "th", "s.txt:5: 'm-aa-z"),
        ("มา|;m-aa-z^-0|*\n", "th", "s.txt:1: a bar belongs"),
        ("one\ntwo\nthree\n", "generic", "set --lang"),
    ],
)
def test_invalid_sentences_are_rejected(tmp_path, text, code, message):
    with pytest.raises(SyllabaError, match=message):
        parse_sentences(tmp_path, text, code)

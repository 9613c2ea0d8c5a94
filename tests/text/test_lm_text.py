import json
import random
import re

import numpy as np
import pytest
import soundfile

from helpers import run_command, write_file
from syllaba.data.datadir import DataDir
from syllaba.text.overlap import SentenceMatcher


def generate_sentences(count, length, seed=0):
    rng = random.Random(seed)
    return [" ".join(f"w{rng.randrange(60)}" for _ in range(length)) for _ in range(count)]


def write_set(data_dir, sentences, heldout=None):
    text = {f"{data_dir.name}{index:04}": line for index, line in enumerate(sentences)}
    tables = {"text": text, "utt2spk": dict.fromkeys(text, data_dir.name)}
    if heldout:
        tables["utt2heldout"] = dict(zip(text, heldout, strict=False))
    DataDir(tables).write(data_dir)


def prepare_lm_text(root, train, dev, source_lines=(), *options):
    """Return the remaining transcripts and source lines. All of `dev` is held out."""
    write_set(root / "corpus/train", train)
    write_set(root / "corpus/dev", dev, ["true"] * len(dev))
    write_file(root / "text/news.txt", "".join(f"{line}\n" for line in source_lines))
    arguments = ("--text", root / "text", root / "corpus", root / "out")
    run_command("steps/prepare_lm_text.py", *options, *arguments)
    lines = [line for path in root.glob("out/sources/*") for line in path.read_text().splitlines()]
    return list(DataDir.read(root / "out/train").text.values()), lines


def test_only_heldout_sentences_are_excluded(tmp_path):
    prompts = generate_sentences(20, 8)
    # The corpus itself put the last utterance in the test set.
    write_set(tmp_path / "corpus/test", prompts[6:9], ["true", "true", "false"])
    write_set(tmp_path / "corpus/eval", prompts[9:11])
    source = [prompts[0].upper() + ".", f"x y {prompts[6]} z {prompts[1]}", f"x{prompts[2]}", "yes"]
    transcripts, lines = prepare_lm_text(
        tmp_path, [*prompts, "yes"] * 5, [*prompts[:6], "yes"], source
    )
    assert transcripts == [*prompts[8:], "yes"] * 5
    assert lines == ["x y", "z", f"x{prompts[2]}", "yes"]


def test_unspaced_text_matches_under_any_segmentation(tmp_path):
    sentence = "今天 下午 我们 一起 去 公园 看 花 然后 回家"
    source = [f"他说{sentence.replace(' ', '')}了", "今天下 午"]
    result = prepare_lm_text(tmp_path, ["你好"], [sentence], source, "--lang", "zh")
    assert result == (["你好"], ["他说", "了", "今天下 午"])


@pytest.mark.parametrize(
    ("length", "dev_count", "options"),
    [(3, 4, ()), (5, 12, ()), (9, 20, ()), (9, 4, ("--heldout-min-words", 0))],
    ids=["short sentences", "commands", "closed set", "disabled"],
)
def test_text_is_unchanged(tmp_path, length, dev_count, options):
    sentences = generate_sentences(20, length)
    result = prepare_lm_text(tmp_path, sentences * 3, sentences[:dev_count], sentences, *options)
    assert result == (sentences * 3, sentences)


def test_heldout_perplexity_is_that_of_unseen_sentences(tmp_path):
    prompts, perplexities = generate_sentences(100, 8), []
    for min_words in (0, 4):
        root = tmp_path / str(min_words)
        transcripts, _ = prepare_lm_text(
            root, prompts * 7, prompts[:40], (), "--heldout-min-words", min_words
        )
        write_file(root / "units/sources/transcripts.txt", "\n".join(transcripts))
        write_file(root / "units/heldout.txt", "\n".join(prompts[:40]))
        write_file(root / "units/vocabulary.txt", "\n".join(f"w{index}" for index in range(60)))
        run_command("steps/build_lms.py", root / "units", root / "lm")
        summary = json.loads((root / "lm/summary.json").read_text())
        perplexities.append(summary["rescoring"]["perplexity"])
    assert perplexities[0] < 5
    assert perplexities[1] > 50


@pytest.mark.parametrize("is_spaced", [False, True])
def test_matches_equal_a_brute_force_search(is_spaced):
    rng = random.Random(0)
    lines = [" ".join(rng.choices(["a", "b", "ab"], k=rng.randint(1, 9))) for _ in range(200)]
    sentences, boundary = lines[:15], r"\b" * is_spaced
    expected = {
        (index, sentence.replace(" ", ""))
        for sentence in sentences
        for pattern in [" ?".join(sentence.replace(" ", ""))]
        for index, line in enumerate(lines)
        if re.fullmatch(pattern, line)
        or (len(sentence.split()) >= 3 and re.search(boundary + pattern + boundary, line))
    }
    matches = SentenceMatcher(sentences, 3, is_spaced=is_spaced).find_matches(lines)
    assert {(match.line_index, match.key) for match in matches} == expected


def test_rebuilds_when_a_data_dir_from_another_step_changes(tmp_path):
    prompts = generate_sentences(10, 8)
    write_set(tmp_path / "corpus/train", prompts)
    for count in (1, 2):
        write_set(tmp_path / "dev", prompts[:count], ["true"] * count)
        write_file(tmp_path / "dev/wav.scp", "".join(f"dev{n:04} true |\n" for n in range(count)))
        run_command(
            "utils/subset_data_dir.py", "--count", count, tmp_path / "dev", tmp_path / "corpus/dev"
        )
        run_command("steps/prepare_lm_text.py", tmp_path / "corpus", tmp_path / "out")
        assert list(DataDir.read(tmp_path / "out/train").text.values()) == prompts[count:]


def test_sets_that_the_importer_holds_out_are_not_in_the_lm_text(tmp_path):
    rng, prompts, rows = random.Random(0), generate_sentences(60, 8), ["path,speaker,text"]
    for speaker in range(25):
        for index, prompt in enumerate(rng.sample(prompts, 8)):
            rows.append(f"{speaker}_{index}.wav,s{speaker},{prompt}")
            soundfile.write(tmp_path / f"{speaker}_{index}.wav", np.zeros(1600), 16000)
    manifest, corpus = write_file(tmp_path / "corpus.csv", "\n".join(rows)), tmp_path / "data"
    run_command("local/import_corpus.py", manifest, corpus)
    run_command("steps/prepare_lm_text.py", corpus, tmp_path / "out")
    train, dev, test, lm_text = (
        set(DataDir.read(data_dir).text.values())
        for data_dir in (corpus / "train", corpus / "dev", corpus / "test", tmp_path / "out/train")
    )
    assert train & dev
    assert train & test
    assert lm_text == train - dev - test

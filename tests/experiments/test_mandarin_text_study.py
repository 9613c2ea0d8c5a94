import json
import random

import pytest

from helpers import run_command, write_file
from syllaba.core.errors import SyllabaError
from syllaba.experiments import TextStudyOptions
from syllaba.experiments.mandarin import interpolation, perplexity
from syllaba.experiments.mandarin.bigrams import find_text_sources
from syllaba.experiments.mandarin.texts import select_texts
from syllaba.lm import api as lm
from syllaba.report.sections import read_sections

WORDS = [chr(0x4E00 + index) + chr(0x5200 + index % 7) * (index % 3) for index in range(120)]


def generate_lines(count, step, seed):
    """Texts with the same `step` have the same bigram distribution."""
    rng, text = random.Random(seed), []
    for _ in range(count):
        word_indices = [int(rng.paretovariate(0.7))]
        for _ in range(rng.randint(2, 8)):
            word_indices.append(word_indices[-1] * step + int(rng.paretovariate(1.0)))
        text.append(" ".join(WORDS[index % len(WORDS)] for index in word_indices))
    return text


@pytest.fixture
def corpus_dir(tmp_path):
    sources = {"talk_a": (150, 7), "talk_b": (80, 7), "chat": (600, 7), "news": (600, 11)}
    for seed, (name, (count, step)) in enumerate(sources.items()):
        write_file(
            tmp_path / f"text/{name}.txt", "\n".join(generate_lines(count, step, seed)) + "\n"
        )
    for seed, name in enumerate(("train", "test"), 10):
        rows = (f"u{index:03} {line}\n" for index, line in enumerate(generate_lines(60, 11, seed)))
        write_file(tmp_path / name / "text", "".join(rows))
    return tmp_path


def run_study(corpus_dir, *options):
    transcripts = (corpus_dir / name / "text" for name in ("train", "test"))
    run_command("local/study_mandarin_text.py", *options, *transcripts, corpus_dir / "study")
    return read_sections(corpus_dir / "study")


def select_roles(corpus_dir, **names):
    transcripts = (corpus_dir / name / "text" for name in ("train", "test"))
    texts = select_texts(
        find_text_sources(corpus_dir / "text"), *transcripts, TextStudyOptions(**names)
    )
    return texts, {role: path.stem for role, path in texts.interpolation_sources.items()}


def test_tables_match_lm_commands(corpus_dir):
    named = ["--train", "talk_a", "--test", "talk_b", "--near", "chat", "--far", "news"]
    smoothing, curve, ranks, interpolation_table = run_study(
        corpus_dir, "--text", corpus_dir / "text", *named
    )
    train, test = corpus_dir / "text/talk_a.txt", corpus_dir / "text/talk_b.txt"
    run_command(
        "steps/train_lm.py", "--order", 2, "--smoothing", "good-turing", train, corpus_dir / "arpa"
    )
    expected = json.loads(
        run_command("steps/perplexity.py", "--json", corpus_dir / "arpa", test).stdout
    )

    _, by_word, by_character, per_character, *_ = smoothing.table[2]
    assert by_word == pytest.approx(expected["perplexity"], rel=1e-4)
    characters = len("".join(test.read_text().split()))
    assert by_character == pytest.approx(
        per_character ** ((characters + 80) / (expected["words"] + 80))
    )
    assert curve.table[4][2:] == pytest.approx([expected["oov"], by_word], rel=1e-3)
    assert ranks.table[1][1] == expected["words"] - expected["oov_tokens"]
    baseline, near, far = interpolation_table.table[4:]
    assert baseline[3:] == pytest.approx([expected["oov_tokens"], by_word, by_word], rel=1e-4)
    assert near[2] > far[2]
    assert interpolation_table.paragraphs[1].startswith("Agrees")
    assert interpolation_table.paragraphs[3].startswith("The near source does better")


def test_near_and_far_sources_default_to_perplexity_ranking(corpus_dir):
    assert select_roles(corpus_dir, train="talk_a", test="talk_b")[1] == {
        "near": "chat",
        "far": "news",
    }
    texts, roles = select_roles(
        corpus_dir, train="talk_a", test="talk_b", near="absent", far="chat"
    )
    assert roles == {"near": "news", "far": "chat"}
    assert texts.description.endswith("which the conf names: absent.")


def test_transcripts_are_the_fallback_for_missing_sources(corpus_dir):
    texts, roles = select_roles(corpus_dir, train="absent", test="talk_b", near="chat", far="news")
    assert (len(texts.train), len(texts.test), roles["near"]) == (60, 60, "news")
    assert texts.description.startswith("Trained on the transcripts of train")


def test_duplicate_source_role_is_rejected(corpus_dir):
    with pytest.raises(SyllabaError, match="talk_b is given twice"):
        select_roles(corpus_dir, train="talk_a", test="talk_b", near="talk_b")


@pytest.mark.parametrize("test", ["你 好", "再见"])
def test_one_sentence_and_no_text_are_enough(tmp_path, test):
    write_file(tmp_path / "train/text", "a 你 好\nempty\n")
    write_file(tmp_path / "test/text", f"b {test}\n")
    sections = run_study(tmp_path)
    assert len(sections[0].table) == 1 + len(lm.SMOOTHINGS)
    assert sections[-1].paragraphs == ["Skipped: it needs a second training sentence."]


@pytest.mark.parametrize("size", [2, 9, 100, 1234])
def test_heldout_tenth_is_spread_over_the_text(size):
    text = [[index] for index in range(size)]
    train, heldout = interpolation.split_heldout(text)
    assert sorted(train + heldout) == text
    assert train
    assert len(heldout) == pytest.approx(size / 10, rel=0.1, abs=1)
    assert size < 100 or heldout[-1][0] > 0.85 * size


@pytest.mark.parametrize(
    ("words", "prefix"),
    [([(5, 149)], "Agrees"), ([(5, 149), (8, 121)], "Disagrees"), ([(11, 1)], "The two curves")],
)
def test_curves_are_compared_at_equal_oov(words, prefix):
    assert perplexity.format_curve_finding(words, [(0, 200), (10, 100)]).startswith(prefix)


def test_the_papers_own_figures_agree_with_it():
    def make_evaluation(value):
        return lm.Evaluation(value, value, 0, [], 0, 0, 0, 0, 0)

    evaluations = {
        name: make_evaluation(word) for name, (word, _) in perplexity.paper.PERPLEXITIES.items()
    }
    assert [line.split()[0] for line in perplexity.format_smoothing_findings(evaluations)] == [
        "Agrees"
    ] * 2
    evaluations |= {"linear": make_evaluation(120), "absolute": make_evaluation(80)}
    assert [line.split()[0] for line in perplexity.format_smoothing_findings(evaluations)] == [
        "Disagrees"
    ] * 2

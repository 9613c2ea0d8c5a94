import filecmp
import json

import kenlm
import pytest

from helpers import run_command, write_file
from syllaba.api import Recogniser
from syllaba.bundle.const_arpa import read_const_arpa
from syllaba.languages.token_merging import merge_tokens
from syllaba.lm.api import write_arpa

NEW_WORD = "바나나킥"
SENTENCE = f"어제 {NEW_WORD} 샀어요"


def load_with_kenlm(model, directory):
    directory.mkdir()
    write_arpa(read_const_arpa(model / "lang", directory), directory / "lm.arpa")
    return kenlm.Model(str(directory / "lm.arpa"))


def test_the_packed_lm_reads_back_as_the_recipe_wrote_it(demo, model, tmp_path):
    packed = load_with_kenlm(model, tmp_path / "packed")
    original = kenlm.Model(str(demo / "data/local/main/lm/rescoring.arpa"))
    for line in (demo / "data/local/main/units/heldout.txt").read_text().splitlines():
        assert packed.score(line) == pytest.approx(original.score(line), abs=1e-3)


def test_an_added_word_is_recognised(model, recogniser, clips, tmp_path):
    """The new word has the pronunciation of a whole sentence, and replaces it."""
    words = recogniser.align(clips[0].path, clips[0].text)
    phones = [phone.text for phone in words.phones]
    word_list = write_file(
        tmp_path / "words.txt", f"# Names\n{NEW_WORD} {' '.join(phones)}\n국민\n"
    )
    options = "--words", word_list, "--word-probability", 0.1
    run_command("tools/bin/syllaba", "adapt", *options, model, tmp_path / "new")
    adapted = Recogniser(tmp_path / "new")
    assert adapted.transcribe(clips[0].path).text == NEW_WORD
    assert adapted.transcribe(clips[5].path).text == recogniser.transcribe(clips[5].path).text
    assert "\n국민 " in (tmp_path / "new/dict/lexiconp.txt").read_text()
    assert filecmp.cmp(
        *(directory / "acoustic/final.mdl" for directory in (model, tmp_path / "new"))
    )


def test_new_text_gets_its_interpolation_weight(model, recogniser, tmp_path):
    text = write_file(tmp_path / "text.txt", f"{SENTENCE}!\n" * 30)
    recogniser.adapt(tmp_path / "new", text=text, text_weight=0.4)
    before, after = (
        load_with_kenlm(model, tmp_path / "a"),
        load_with_kenlm(tmp_path / "new", tmp_path / "b"),
    )
    assert NEW_WORD not in before
    scores = [10**score for score, _, _ in after.full_scores(SENTENCE)]
    assert scores[1] == pytest.approx(0.4, abs=0.05)
    assert json.loads((tmp_path / "new/model.json").read_bytes())["adapted"][0]["sentences"] == 30


def test_errors_in_a_word_list_are_reported_and_nothing_is_written(model, tmp_path):
    word_list = write_file(tmp_path / "words.txt", "국민\n삼성 전자\n???\n")
    process = run_command(
        "steps/adapt_model.py", "--words", word_list, model, tmp_path / "new", status=1
    )
    assert "words.txt:2: expected one word" in process.stderr
    assert "words.txt:3:" in process.stderr
    assert not (tmp_path / "new").exists()


def test_an_added_word_is_merged_again_in_unspaced_text():
    assert merge_tokens(["在", "西", "德", "尼", "西", "德"], {"西德尼"}) == [
        "在",
        "西德尼",
        "西",
        "德",
    ]

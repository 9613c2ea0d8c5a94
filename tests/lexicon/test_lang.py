import math
import random

import pytest
import pywrapfst as fst

from helpers import run_command, write_file
from kaldi_tools import run_kaldi
from syllaba.lexicon.lang import read_symbols
from syllaba.lexicon.lexicon_fst import Entry, assign_disambiguation_indices


def make_lang(directory, lexicon, *options):
    write_file(directory / "dict/lexiconp.txt", lexicon)
    write_file(directory / "dict/nonsilence_phones.txt", "a\nb\nc\n")
    write_file(directory / "dict/silence_phones.txt", "SIL\nSPN\n")
    write_file(directory / "dict/optional_silence.txt", "SIL\n")
    run_command("utils/prepare_lang.py", *options, directory / "dict", directory / "lang")
    return directory / "lang"


def decode_phones(lang, phones):
    """Return the word sequences that L gives for `phones`, with their probabilities."""
    phone_ids, acceptor = read_symbols(lang / "phones.txt"), fst.VectorFst()
    acceptor.set_start(acceptor.add_state())
    for state, phone in enumerate(phones.split()):
        acceptor.add_arc(
            state, fst.Arc(phone_ids[phone], phone_ids[phone], 0, acceptor.add_state())
        )
    acceptor.set_final(acceptor.num_states() - 1)
    composed = fst.compose(acceptor, fst.Fst.read(str(lang / "L.fst")))
    words = {index: word for word, index in read_symbols(lang / "words.txt").items()}

    def enumerate_paths(state, output_words, cost):
        if (final := float(composed.final(state))) < math.inf:
            yield " ".join(output_words), math.exp(-cost - final)
        for arc in composed.arcs(state):
            arc_words = [words[arc.olabel]] if arc.olabel else []
            yield from enumerate_paths(
                arc.nextstate, output_words + arc_words, cost + float(arc.weight)
            )

    return dict(enumerate_paths(composed.start(), [], 0)) if composed.num_states() else {}


def test_lexicon_fst_applies_silence_and_pronunciation_probabilities(tmp_path):
    lang = make_lang(tmp_path, "x 1 a b\nx 0.5 a\ny 1 c\n", "--silence-probability", "0.2")
    assert decode_phones(lang, "a b c") == {"x y": pytest.approx(0.8**3, 1e-4)}
    assert decode_phones(lang, "a SIL c") == {"x y": pytest.approx(0.8 * 0.5 * 0.2 * 0.8, 1e-4)}
    assert decode_phones(lang, "a SIL b") == {}


def test_word_position_phones(tmp_path):
    lang = make_lang(tmp_path, "x 1 a b c\ny 1 a\n", "--position-dependent", "true")
    assert decode_phones(lang, "a_B b_I c_E SIL a_S").keys() == {"x y"}
    assert "a_S singleton" in (lang / "phones/word_boundary.txt").read_text().splitlines()


@pytest.mark.parametrize("seed", range(3))
def test_l_disambig_is_determinisable(tmp_path, seed):
    """With three phones, most words are homophones or prefixes of another."""
    rng = random.Random(seed)
    pronunciations = (" ".join(rng.choices("abc", k=rng.randint(1, 4))) for _ in range(60))
    lines = [f"w{index} 1 {phones}\n" for index, phones in enumerate(pronunciations)]
    lang = make_lang(tmp_path, "".join([*lines, "hush 1 SIL\n"]))
    info = run_kaldi("timeout 20 fstdeterminizestar L_disambig.fst | fstinfo", lang)
    assert ["input", "deterministic", "y"] in map(str.split, info.splitlines())


@pytest.mark.parametrize("seed", range(20))
def test_disambiguated_entries_are_prefix_free(seed):
    rng = random.Random(seed)
    entries = [Entry(n, tuple(rng.choices((1, 2), k=rng.randint(1, 4))), 1) for n in range(15)]
    indexed = zip(entries, assign_disambiguation_indices(entries), strict=True)
    strings = [(*entry.phone_ids, -index) if index else entry.phone_ids for entry, index in indexed]
    for string in strings:
        assert sum(other[: len(string)] == string for other in strings) == 1


def test_word_missing_from_user_lexicon_is_pronounced_by_rule(tmp_path):
    text = write_file(tmp_path / "text", "u1 국민 학교\n")
    run_command("steps/prepare_dict.py", "--lang", "ko", text, tmp_path / "by_rule")
    by_rule = dict(
        x.split(" ", 1) for x in (tmp_path / "by_rule/lexicon.txt").read_text().splitlines()
    )
    user_lexicon = write_file(tmp_path / "user_lexicon.txt", f"학교 {by_rule['국민']}\n")
    run_command(
        "steps/prepare_dict.py", "--lang", "ko", "--lexicon", user_lexicon, text, tmp_path / "mixed"
    )
    mixed = (tmp_path / "mixed/lexicon.txt").read_text().splitlines()
    assert mixed == ["<unk> SPN", f"국민 {by_rule['국민']}", f"학교 {by_rule['국민']}"]

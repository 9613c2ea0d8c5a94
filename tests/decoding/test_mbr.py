import math
import random

import pytest
from _kalpy import fstext, lat

from helpers import write_file
from syllaba.decoding.best_path import LatticeScales
from syllaba.decoding.mbr import MbrPostprocessor


def decode_mbr(lang_dir, paths):
    """`paths` gives each string of units its probability."""
    units = ["<eps>", *sorted({unit for path in paths for unit in path.split()})]
    write_file(lang_dir / "words.txt", "".join(f"{unit} {n}\n" for n, unit in enumerate(units)))
    lattice, zero_cost = lat.CompactLattice(), fstext.CompactLatticeWeight.One()
    lattice.SetStart(lattice.AddState())
    for path, probability in paths.items():
        state = 0
        for label in map(units.index, path.split()):
            start, state = state, lattice.AddState()
            lattice.AddArc(start, lat.CompactLatticeArc(label, label, zero_cost, state))
        cost = fstext.LatticeWeight(-math.log(probability), 0)
        lattice.SetFinal(state, fstext.CompactLatticeWeight(cost, []))
    tokens = MbrPostprocessor(lang_dir, LatticeScales(10, 0)).decode_mbr(lattice)
    return " ".join(token.text for token in tokens)


def test_paths_with_other_tokenisations_add_their_character_posteriors(tmp_path):
    paths = {"今天 下午": 0.4, "今天 下雨": 0.3, "今 天 下 雨": 0.3}
    assert decode_mbr(tmp_path, paths) == "今天 下雨"


def test_word_boundaries_follow_the_best_path(tmp_path):
    paths = {"▁학교 에 ▁가요": 0.4, "▁학교에 ▁가 자": 0.3, "▁학 교에 ▁가자": 0.3}
    assert decode_mbr(tmp_path, paths) == "▁학교 에 ▁가자"


def test_the_word_boundary_of_a_deleted_token_moves_to_the_next(tmp_path):
    paths = {"▁나 ▁그 간다": 0.4, "▁나 ▁간다": 0.3, "▁나 ▁간 다": 0.3}
    assert decode_mbr(tmp_path, paths) == "▁나 ▁간다"


def test_alphabetic_words_are_not_split_into_characters(tmp_path):
    assert decode_mbr(tmp_path, {"a cat": 0.4, "a cut": 0.35, "a bat": 0.25}) == "a cat"
    assert decode_mbr(tmp_path, {"a cat": 0.4, "the cut": 0.3, "one cut": 0.3}) == "a cut"


@pytest.mark.parametrize("seed", range(10))
def test_a_single_path_is_returned_unchanged(tmp_path, seed):
    rng = random.Random(seed)
    path = " ".join(rng.choices(["▁가", "가나", "다", "▁tv", "▁나다라"], k=rng.randint(1, 8)))
    assert decode_mbr(tmp_path, {path: 1}) == path

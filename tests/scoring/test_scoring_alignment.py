import random
import re
import subprocess
import tracemalloc

import pytest
from rapidfuzz.distance import Levenshtein

from helpers import write_file
from syllaba.scoring.alignment import compute_edits
from syllaba.scoring.errors import count_errors


def run_sclite(pairs, directory):
    for side, name in enumerate(("ref", "hyp")):
        lines = (f"{' '.join(pair[side])} (s_{n})\n" for n, pair in enumerate(pairs))
        write_file(directory / name, "".join(lines))
    words = ["sclite", "-r", "ref", "trn", "-h", "hyp", "trn", "-i", "spu_id", "-s"]
    output = subprocess.check_output([*words, "-o", "sgml", "stdout"], cwd=directory, text=True)
    paths = dict(re.findall(r'<PATH id="\(s_(\d+)\)"[^>]*>(.*?)</PATH>', output, re.DOTALL))
    return ["".join(re.findall(r"\b([CSDI]),", paths[str(n)])).lower() for n in range(len(pairs))]


def generate_pairs(seed, count, alphabet, lengths):
    rng = random.Random(seed)
    return [
        tuple(rng.choices(alphabet, k=rng.randint(*lengths)) for _ in "rh") for _ in range(count)
    ]


@pytest.mark.parametrize(
    ("count", "alphabet", "lengths"),
    [
        # A small alphabet makes many ties, and ties change the counts.
        (1500, "abcd", (0, 14)),
        (300, "ab", (0, 30)),
        (300, "abcdefghijkl", (0, 40)),
        # These cross the ends of the blocks of rows.
        (6, "abcde", (255, 258)),
        (4, "abcdefg", (1, 800)),
    ],
)
def test_edits_equal_sclite(tmp_path, count, alphabet, lengths):
    pairs = generate_pairs(0, count, alphabet, lengths)
    assert [compute_edits(*pair) for pair in pairs] == run_sclite(pairs, tmp_path)


def test_edits_account_for_both_sides():
    for reference, hypothesis in generate_pairs(1, 500, "abc", (0, 25)):
        left, right = iter(reference), iter(hypothesis)
        for edit in compute_edits(reference, hypothesis):
            reference_unit, hypothesis_unit = (
                edit != "i" and next(left),
                edit != "d" and next(right),
            )
            assert (reference_unit == hypothesis_unit) == (edit == "c")
        assert not [*left, *right]
        counts = count_errors(reference, hypothesis)
        assert counts.total == len(reference)
        distance = Levenshtein.distance(reference, hypothesis)
        assert distance <= counts.errors <= distance * 4 / 3


def test_an_hours_transcript_is_aligned_in_little_memory():
    rng = random.Random(2)
    reference = [str(rng.randrange(1500)) for _ in range(18_000)]
    # In each ten units: one changed, one left out, and one added.
    hypothesis = []
    for start in range(0, len(reference), 10):
        ten = reference[start : start + 10]
        hypothesis += ["changed", *ten[1:3], *ten[4:7], "added", *ten[7:]]
    tracemalloc.start()
    counts = count_errors(reference, hypothesis)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert counts == (18_000, 1800, 1800, 1800)
    assert peak < 25e6

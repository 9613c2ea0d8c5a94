#!/usr/bin/env python3
"""Time steps/train_lm.py, text to ARPA, beside KenLM's lmplz, and compare their perplexities.

Trains a modified Kneser-Ney trigram on the first --tokens of TEXT, and tests on the lines after
them. Run `. ./path.sh` first. TMPDIR needs about 40 bytes a token.
"""

import argparse
import itertools
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import kenlm

from syllaba.core.textfile import read_lines, write_lines

TRAIN_LM = Path(__file__).resolve().parent.parent / "steps/train_lm.py"
TEST_SENTENCES = 10_000
FREQUENCY_BAND_SIZE = 20


def take_tokens(lines: Iterator[str], tokens: int) -> Iterator[str]:
    for line in lines:
        yield line
        tokens -= len(line.split())
        if tokens <= 0:
            return
    sys.exit(f"the text is {tokens:,} tokens short; lower --tokens")


def generate_copies(text: Path, copies: int) -> Iterator[str]:
    """Each copy swaps tokens of similar frequency, so that most of its n-grams are new."""
    counts = Counter(token for _, line in read_lines(text) for token in line.split())
    ranked, rng = [token for token, _ in counts.most_common()], random.Random(0)
    for _ in range(copies):
        bands = (
            ranked[start : start + FREQUENCY_BAND_SIZE]
            for start in range(0, len(ranked), FREQUENCY_BAND_SIZE)
        )
        swapped = [token for band in bands for token in rng.sample(band, len(band))]
        swap = dict(zip(ranked, swapped, strict=True))
        yield from (" ".join(map(swap.__getitem__, line.split())) for _, line in read_lines(text))


def measure_training(name: str, arpa: Path, *command: object) -> None:
    log = arpa.with_suffix(".log")
    with log.open("w") as stream:
        process = subprocess.Popen([*map(str, command), str(arpa)], stderr=stream)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(log.read_text())
    header = itertools.islice(read_lines(arpa), 1, 4)
    ngrams = sum(int(line.partition("=")[2]) for _, line in header)
    seconds = usage.ru_utime + usage.ru_stime
    print(
        f"{name}: {seconds:.1f} CPU s, {usage.ru_maxrss >> 10} MB, {ngrams:,} n-grams", flush=True
    )


def compute_perplexity(arpa: Path, sentences: list[str]) -> float:
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    model = kenlm.Model(str(arpa), config)
    scores = [score for line in sentences for score, _, oov in model.full_scores(line) if not oov]
    return float(10 ** (-sum(scores) / len(scores)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lmplz", help="the lmplz program to compare with")
    parser.add_argument("--tokens", type=int, default=10_000_000, help="size of the training text")
    parser.add_argument("--copies", type=int, default=0, help="also time a text this much larger")
    parser.add_argument("--memory", type=int, default=2000, help="megabytes for each run")
    parser.add_argument("text", type=Path, help="one sentence a line, with spaces between tokens")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        text, syllaba_arpa, lmplz_arpa = (
            directory / "text",
            directory / "ours.arpa",
            directory / "theirs.arpa",
        )
        lines = (line for _, line in read_lines(args.text))
        write_lines(text, take_tokens(lines, args.tokens))
        test = list(itertools.islice(lines, TEST_SENTENCES))
        if not test:
            sys.exit("no lines are left to test on; lower --tokens")
        train = (TRAIN_LM, "--order", 3, "--memory", args.memory)
        measure_training("train_lm.py", syllaba_arpa, *train, text)
        if args.lmplz:
            options = ("-o", 3, "-S", f"{args.memory}M", "-T", directory, "--text", text, "--arpa")
            measure_training("lmplz", lmplz_arpa, args.lmplz, *options)
        if args.copies:
            large = directory / "large"
            write_lines(large, generate_copies(text, args.copies))
            measure_training(
                f"train_lm.py, {args.copies} copies", directory / "large.arpa", *train, large
            )
        # Last, because a child's peak memory starts from that of this process.
        print(f"perplexity of train_lm.py: {compute_perplexity(syllaba_arpa, test):.4f}")
        if args.lmplz:
            print(f"perplexity of lmplz: {compute_perplexity(lmplz_arpa, test):.4f}")


if __name__ == "__main__":
    main()

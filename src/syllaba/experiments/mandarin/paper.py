"""The paper's results, and the formatting of comparisons with them."""

from typing import NamedTuple

# Word perplexity of the word bigram and of the character bigram, in the order of the paper's table.
PERPLEXITIES = {
    "simple-backoff": (175.13, 317.93),
    "good-turing": (90.88, 193.09),
    "absolute": (91.97, 194.01),
    "witten-bell": (93.88, 195.35),
    "linear": (106.00, 218.62),
}
UNSMOOTHED, SMOOTHED = "simple-backoff", "good-turing"

# The remaining constants are percentages.
MIN_SMOOTHING_GAIN = 39
WORD_OOV, CHARACTER_OOV = 4.15, 0.62
UNSEEN_BIGRAMS, UNSEEN_TRIGRAMS = 26, 58
# All words of the paper's one example rank within this percentile of the vocabulary.
RANK_PERCENTILE = 100 * 800 / 5774
# Reductions from interpolating with an in-domain source.
PERPLEXITY_GAINS = {UNSMOOTHED: 6.3, SMOOTHED: 2.2}
OOV_GAIN = 6.8


class Accuracy(NamedTuple):
    syllable: float
    character: float | None


ACCURACIES = {
    "no LM": Accuracy(20.17, None),
    "character bigram": Accuracy(27.24, 23.25),
    "word bigram": Accuracy(29.37, 25.24),
    "smoothed": Accuracy(31.75, 27.94),
    "interpolated": Accuracy(32.02, 28.13),
    "cheating (upper bound)": Accuracy(38.28, 36.09),
}


def format_verdict(agrees: bool, claim: str, evidence: str) -> str:
    return f"{'Agrees' if agrees else 'Disagrees'} with the paper that {claim}: {evidence}."


def compute_reduction(before: float, after: float) -> float:
    """Return the relative reduction from `before` to `after`, in percent."""
    return 100 * (1 - after / before) if before else 0.0


def format_change(before: float, after: float) -> str:
    return (
        f"{'falls' if after <= before else 'rises'} by {abs(compute_reduction(before, after)):.1f}%"
    )

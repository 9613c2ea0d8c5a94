"""The unit that every transcript format is parsed into, and the merging of word-level cues."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

SILENCE_LABELS = frozenset(
    ["sil", "SIL", "<sil>", "<SIL>", "silB", "silE", "sp", "pau", "h#", "epi", "<p:>", "<eps>"]
)
# Cues are word-level or phone-level if nearly all are one token, and the median one is this short.
MAX_TOKEN_SECONDS = 1.0
MIN_SINGLE_TOKEN_FRACTION = 0.9
# (minimum silence, minimum utterance duration) in seconds; any one pair ends an utterance.
UTTERANCE_BOUNDARIES = ((2.0, 0.0), (0.3, 5.0), (0.0, 30.0))


class Cue(NamedTuple):
    """One utterance of a transcript. `start` and `end` are in seconds, or None if untimed."""

    text: str
    start: float | None = None
    end: float | None = None
    speaker: str = ""


class Label(NamedTuple):
    """One interval of a label file or a TextGrid tier, in seconds."""

    start: float
    end: float
    text: str


def merge_labels(
    labels: Sequence[Label], speaker: str = "", *, is_words: bool = False
) -> list[Cue]:
    """Drop silence labels, and merge word-level or phone-level labels into utterances.

    `is_words` says that the labels are known to be word-level.
    """
    labels = [label for label in labels if label.text and label.text not in SILENCE_LABELS]
    if labels and (is_words or _is_token_level(labels)):
        merged = [labels[0]]
        for label in labels[1:]:
            start, end, text = merged[-1]
            silence, duration = max(label.start - end, 0), end - start
            if any(silence >= gap and duration >= length for gap, length in UTTERANCE_BOUNDARIES):
                merged.append(label)
            else:
                merged[-1] = Label(start, max(end, label.end), f"{text} {label.text}")
        labels = merged
    return [Cue(text, start, end, speaker) for start, end, text in labels]


def _is_token_level(labels: Sequence[Label]) -> bool:
    """Duration is part of the test, because a Thai or Mandarin sentence is a single token too."""
    single_token_count = sum(len(label.text.split()) == 1 for label in labels)
    return (
        single_token_count >= MIN_SINGLE_TOKEN_FRACTION * len(labels)
        and median(label.end - label.start for label in labels) < MAX_TOKEN_SECONDS
    )

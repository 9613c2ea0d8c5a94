"""Bigram utilities shared by the text study and the recognition study."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from syllaba.data.datadir import Table
from syllaba.lm import api as lm
from syllaba.lm.interpolation import compute_token_scores
from syllaba.lm.trie import Floats

Sentences = Sequence[Sequence[str]]


def find_text_sources(text_dir: Path | None) -> dict[str, Path]:
    """Return the sources that steps/prepare_text.py wrote, by name."""
    return {path.stem: path for path in sorted(text_dir.glob("*.txt"))} if text_dir else {}


def tokenize_transcripts(transcripts: Table) -> Sentences:
    return lm.read_sentences(line.split() for line in transcripts.values())


def train_bigram(
    text: Path | Sentences, smoothing: str, vocabulary: Iterable[str] | None = None
) -> lm.Model:
    return lm.train(text, lm.TrainOptions(2, smoothing), vocabulary=vocabulary)


def compute_perplexity(probabilities: Floats) -> float:
    return float(np.exp(-np.log(probabilities).mean()))


def rank_sources_by_perplexity(sources: Mapping[str, Path], heldout: Sentences) -> list[str]:
    """Sort the sources by perplexity on `heldout`, using its vocabulary for every source."""
    vocabulary = {word for sentence in heldout for word in sentence}

    def compute_source_perplexity(name: str) -> float:
        probabilities = compute_token_scores(
            train_bigram(sources[name], "witten-bell", vocabulary), heldout
        )
        return compute_perplexity(probabilities[probabilities > 0])

    return sorted(sources, key=compute_source_perplexity) if len(sources) > 1 else list(sources)

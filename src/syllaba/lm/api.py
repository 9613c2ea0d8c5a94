"""The public LM API. A text is a path, or sentences as lists of tokens."""

from syllaba.lm.arpa import arpa_vocabulary, read_arpa, write_arpa
from syllaba.lm.evaluation import (
    Evaluation,
    evaluate,
    in_characters,
    rank_summary,
    vocabulary_curve,
    word_ranks,
)
from syllaba.lm.interpolation import estimate_weights, interpolate
from syllaba.lm.model import Model
from syllaba.lm.options import SMOOTHINGS, TrainOptions, VocabularyOptions
from syllaba.lm.pruning import prune, restrict
from syllaba.lm.text import read_sentences
from syllaba.lm.training import train

__all__ = [
    "SMOOTHINGS",
    "Evaluation",
    "Model",
    "TrainOptions",
    "VocabularyOptions",
    "arpa_vocabulary",
    "estimate_weights",
    "evaluate",
    "in_characters",
    "interpolate",
    "prune",
    "rank_summary",
    "read_arpa",
    "read_sentences",
    "restrict",
    "train",
    "vocabulary_curve",
    "word_ranks",
    "write_arpa",
]

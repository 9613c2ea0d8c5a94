"""Options of the language model commands."""

import re
from dataclasses import dataclass

from syllaba.core.errors import SyllabaError, format_unknown_name
from syllaba.pipeline.options import Options, option

MAX_ORDER = 5
COUNT_PATTERN = re.compile("[0-9]{1,9}")
SMOOTHINGS = (
    "simple-backoff",
    "good-turing",
    "witten-bell",
    "absolute",
    "linear",
    "kneser-ney",
    "modified-kneser-ney",
)


@dataclass(frozen=True)
class TrainOptions(Options):
    prefix = "lm_"
    order: int = option(3, "n-gram order", minimum=1, maximum=MAX_ORDER)
    smoothing: str = option("modified-kneser-ney", "smoothing method", choices=SMOOTHINGS)
    min_counts: tuple[str, ...] = option(
        ("1",), "count cutoffs for bigrams, trigrams and so on; the last one repeats"
    )
    memory: int = option(
        2000, "training memory in MB; a larger text is sharded on disk", minimum=200
    )

    def __post_init__(self) -> None:
        if self.smoothing not in SMOOTHINGS:
            raise SyllabaError(format_unknown_name("smoothing", self.smoothing, SMOOTHINGS))
        if not 1 <= self.order <= MAX_ORDER:
            raise SyllabaError(f"expected an order from 1 to {MAX_ORDER}, not {self.order}")
        counts = [int(count) if COUNT_PATTERN.fullmatch(count) else 0 for count in self.min_counts]
        if not counts or counts[0] < 1 or counts != sorted(counts):
            raise SyllabaError(
                "--min-counts takes non-decreasing positive integers, such as 1,2; "
                f"not '{' '.join(self.min_counts)}'"
            )

    def get_min_count(self, order: int) -> int:
        return 0 if order == 1 else int(self.min_counts[: order - 1][-1])


@dataclass(frozen=True)
class VocabularyOptions(Options):
    in_recipes = False
    max_words: int = option(0, "keep only this many of the most frequent words; 0 keeps all")
    min_word_count: int = option(0, "a word with a lower count becomes <unk>")


@dataclass(frozen=True)
class PruneOptions(Options):
    in_recipes = False
    prune_threshold: float = option(0.0, "relative-entropy pruning threshold, such as 1e-8")
    max_ngrams: int = option(0, "prune to this many n-grams, unigrams included; 0 sets no limit")
    max_order: int = option(0, "prune all n-grams of a higher order; 0 sets no limit")


@dataclass(frozen=True)
class BuildOptions(Options):
    prefix = "lm_"
    first_pass_ngrams: int = option(200_000, "n-gram limit of the first-pass LM (G.fst)", minimum=1)
    first_pass_order: int = option(3, "order of the first-pass LM", minimum=1, maximum=MAX_ORDER)
    rescoring_ngrams: int = option(3_000_000, "n-gram limit of the rescoring LM", minimum=1)
    max_lost_mass: float = option(
        10.0, "maximum unigram mass of --arpa, in percent, that the lexicon may lack", maximum=100
    )


@dataclass(frozen=True)
class EvaluationOptions(Options):
    in_recipes = False
    characters: bool = option(False, "split the text's words for a model over characters")
    ranks: bool = option(False, "also rank each true word among all the model's words")

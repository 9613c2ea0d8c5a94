"""The packed model: one self-contained directory for deployment."""

from dataclasses import dataclass
from pathlib import Path

from syllaba.pipeline.options import Options, option, path_option


@dataclass(frozen=True)
class PackOptions(Options):
    prefix = "pack_"
    system: str = option("", "the system to pack as model/, in place of the best on dev")


@dataclass(frozen=True)
class AdaptOptions(Options):
    prefix = "adapt_"
    in_recipes = False
    words: Path | None = path_option("words to add, one a line; phones may follow a word")
    word_probability: float = option(
        0.0005, "the LM's probability of each added word", minimum=1e-9, maximum=0.1
    )
    text: Path | None = path_option("text to adapt to: a file, or a directory of them")
    text_weight: float = option(
        0.3, "interpolation weight of the new text's LM", minimum=0.001, maximum=0.99
    )

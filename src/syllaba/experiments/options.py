"""Options of the Thai lexicon study."""

from dataclasses import dataclass
from pathlib import Path

from syllaba.pipeline.options import Options, option, path_option

THAI_SYSTEMS = ("B0", "B1", "B2", "B3", "H1", "H2", "H3", "H1_long", "pieces")
# Its vocabulary defines COOV and MIV.
THAI_BASELINE = "B3"


@dataclass(frozen=True)
class ThaiTextOptions(Options):
    prefix = "study_"
    ngrams: int = option(3_000_000, "maximum n-grams in each LM of the Thai text study")


@dataclass(frozen=True)
class RivalOptions(Options):
    rivals: tuple[str, ...] = option(
        (), "Thai systems that the studies build besides `systems`", choices=THAI_SYSTEMS
    )
    test_text: Path | None = path_option(
        "Thai text on which to measure OOV and perplexity: a file, or a directory of sets"
    )

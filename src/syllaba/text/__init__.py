"""LM text: normalisation, word segmentation, and exclusion of held-out sentences."""

from dataclasses import dataclass

from syllaba.pipeline.options import Options, option


@dataclass(frozen=True)
class TextOptions(Options):
    segmented: tuple[str, ...] = option(
        (), "glob patterns of the text sources that are already segmented into words"
    )
    resegment: bool = option(False, "segment unspaced text again, with an LM of the first pass")


@dataclass(frozen=True)
class LmTextOptions(Options):
    heldout_min_words: int = option(
        4, "exclude held-out sentences of this many words or more from the LM text; 0 keeps all"
    )

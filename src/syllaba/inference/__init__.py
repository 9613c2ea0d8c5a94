"""Inference with a packed model: transcription and forced alignment."""

from dataclasses import dataclass

from syllaba.pipeline.options import Options, option


@dataclass(frozen=True)
class TranscribeOptions(Options):
    in_recipes = False
    format: str = option(
        "text", "output format", choices=("text", "ctm", "json", "srt", "textgrid")
    )
    nj: int = option(0, "number of parallel jobs; 0 uses every core")


@dataclass(frozen=True)
class AlignmentOutputOptions(Options):
    in_recipes = False
    format: str = option("textgrid", "output format", choices=("textgrid", "ctm"))
    tier: str = option(
        "words", "the tier that a CTM lists", choices=("words", "syllables", "phones")
    )

"""Experiments that run after a recipe's main system and add sections to its report."""

from dataclasses import dataclass

from syllaba.pipeline.options import Options, option


@dataclass(frozen=True)
class TextStudyOptions(Options):
    """Each option names a source of --text."""

    prefix = "study_"
    train: str = option("", "training source of the Mandarin text study")
    test: str = option("", "its test source; unless both are given, the transcripts are used")
    near: str = option("", "in-domain source to interpolate; default: the best-matching one")
    far: str = option("", "out-of-domain source to interpolate; default: the worst-matching one")


@dataclass(frozen=True)
class RecognitionStudyOptions(Options):
    prefix = "study_"
    utterances: int = option(
        60, "test utterances that the Mandarin study decodes with each LM", minimum=1
    )

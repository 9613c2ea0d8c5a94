"""Error rates (WER, CER), with confidence intervals and paired tests."""

from dataclasses import dataclass

from syllaba.pipeline.options import Options, option


@dataclass(frozen=True)
class ScoreOptions(Options):
    prefix = "score_"
    unit: str = option(
        "word", "scoring unit: word (WER), char (CER), syllable, phone or a language's own"
    )

"""Options of the Thai commands."""

from dataclasses import dataclass

from syllaba.pipeline.options import Options, option


@dataclass(frozen=True)
class DictionaryOptions(Options):
    prefix = "dictionary_"
    notation: str = option(
        "lotus", "notation of the pronunciations", choices=("lotus", "ipa", "kaldi")
    )
    skip_malformed: bool = option(False, "log malformed entries and skip them")

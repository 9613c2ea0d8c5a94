"""Noisy-channel accuracy on error-free input: Table 3 of Sakti et al. (2010)."""

from collections.abc import Mapping

from syllaba.data.datadir import Table
from syllaba.languages.base import Language
from syllaba.noisy_channel.decoder import ChannelDecoder
from syllaba.report.sections import Cell, Section
from syllaba.scoring.errors import Scorer, sum_counts

METHOD = (
    "Each transcript is converted to phonemic syllables by rule, its spaces are removed, and the "
    "channel decodes it to orthography. Accuracy is 100 minus the error rate. A word is wrong if "
    "its spacing differs from the transcript's. The channel's weights were tuned on dev."
)


def build_channel_section(
    channel_decoder: ChannelDecoder,
    sets: Mapping[str, Table],
    language: Language,
    language_code: str,
) -> Section:
    table: list[list[Cell]] = [["set", "unit", "errors", "total", "accuracy"]]
    for set_name, references in sets.items():
        phonemic_inputs = (
            language.transcribe(language.normalise(line)) for line in references.values()
        )
        hypotheses = dict(
            zip(references, channel_decoder.decode_strings(phonemic_inputs), strict=True)
        )
        for unit in ("syllable", "word"):
            total = sum_counts(
                list(Scorer(language_code, unit).score(references, hypotheses).values())
            )
            table.append([set_name, unit, total.errors, total.total, 100 - total.rate])
    return Section("The channel on correct phonemic syllables", [METHOD], table)

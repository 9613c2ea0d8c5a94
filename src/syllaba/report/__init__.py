"""A recipe's results, as results.tsv, RESULTS.md and report.html."""

from dataclasses import dataclass

from syllaba.pipeline.options import Options, option


@dataclass(frozen=True)
class ReportOptions(Options):
    title: str = option("Results", "the report's heading")
    synthetic: bool = option(False, "state in the report that the speech is synthetic")
    report_units: tuple[str, ...] = option(("word",), "units to report besides score_unit")
    report_clips: int = option(
        8, "number of audio clips in report.html per set, of the worst utterances"
    )

"""The sections that every report starts with."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from syllaba.report.results import Results
from syllaba.report.sections import Cell, Section
from syllaba.scoring.significance import MIN_P_VALUE

Row = Mapping[str, Any]
SYNTHETIC_WARNING = (
    "The speech is synthetic. These figures show that the pipeline works, and say nothing about "
    "accuracy on real speech."
)
METHOD_NOTE = (
    "Rates are percentages, with 95% intervals over utterances. LMWT and WIP were tuned on dev, "
    "so dev rates are a little optimistic."
)


def collect_warnings(results: Results, rows: Sequence[Row], *, synthetic: bool) -> Iterator[str]:
    """Yield the conditions that qualify the error rates."""
    if synthetic:
        yield SYNTHETIC_WARNING
    if results.excluded_transcript_count:
        yield (
            "Training transcripts excluded from the LM text because they repeat held-out "
            f"sentences: {results.excluded_transcript_count:,} of {len(results.train.text):,}."
        )
    for name, overlap in results.overlaps.items():
        data = results.sets[name]
        if overlap.shared_speakers is None:
            yield (
                f"Speaker overlap between {name} and the training set is unknown: the corpus has "
                "no speaker information."
            )
        elif overlap.shared_speakers:
            yield (
                f"Speakers of {name} who are also in the training set: "
                f"{overlap.shared_speakers} of {len(data.group_by_speaker())}."
            )
        if overlap.sentences_in_lm_text:
            yield (
                f"Sentences of {name} that are also in the LM text or the training transcripts: "
                f"{overlap.sentences_in_lm_text} of {len(data.text):,}."
            )
        missing_counts = {
            row["system"]: row["missing"] + row["empty"] for row in rows if row["set"] == name
        }
        if counts := [
            f"{count} from {system}" for system, count in missing_counts.items() if count
        ]:
            yield f"Utterances of {name} with no output, counted as deleted: {', '.join(counts)}."


def describe_method(results: Results, rows: Sequence[Row]) -> str:
    if all(row["p_value"] == "" for row in rows):
        return METHOD_NOTE
    comparison = f"The best system on dev is {results.best}; p is from a paired test against it."
    return f"{METHOD_NOTE} {comparison}"


def format_p_value(row: Row) -> str:
    if row["p_value"] == "":
        return ""
    return f"≤{MIN_P_VALUE}" if row["p_value"] <= MIN_P_VALUE else f"{row['p_value']:.4f}"


def group_rows(results: Results, rows: Sequence[Row]) -> dict[str, dict[str, list[Row]]]:
    """Rows by unit and then by set, with the recipe's own unit first."""
    grouped: dict[str, dict[str, list[Row]]] = {}
    for row in sorted(rows, key=lambda row: row["unit"] != results.unit):
        grouped.setdefault(row["unit"], {}).setdefault(row["set"], []).append(row)
    return grouped


def build_error_rate_section(results: Results, rows: Sequence[Row], *, synthetic: bool) -> Section:
    columns = ("system", "set", "unit", "errors", "total", "rate")
    table: list[list[Cell]] = [[*columns, "interval", "p"]]
    for by_set in group_rows(results, rows).values():
        for row in (row for group in by_set.values() for row in group):
            compute_confidence_interval = f"{row['low']:.1f} to {row['high']:.1f}"
            table.append(
                [
                    *(row[column] for column in columns),
                    compute_confidence_interval,
                    format_p_value(row),
                ]
            )
    if not any(cells[-1] for cells in table[1:]):
        table = [cells[:-1] for cells in table]
    paragraphs = [
        *collect_warnings(results, rows, synthetic=synthetic),
        describe_method(results, rows),
    ]
    return Section("Error rates" + " on synthetic speech" * synthetic, paragraphs, table)


def build_corpus_section(results: Results, hours: Mapping[str, float]) -> Section:
    # Without spaces, the word count would depend on the segmenter.
    is_spaced = bool(results.scores[0].scorer.language.word_separator)
    table: list[list[Cell]] = [
        ["set", "utterances", "speakers", "words" if is_spaced else "characters", "hours"]
    ]
    for name, data in {"train": results.train, **results.sets}.items():
        lines = data.text.values()
        size = sum(len(line.split() if is_spaced else line.replace(" ", "")) for line in lines)
        speaker_count: Cell = (
            "unknown" if data.has_unknown_speakers else len(data.group_by_speaker())
        )
        table.append([name, len(data.utt2spk), speaker_count, size, hours[name]])
    return Section("Corpus", table=table)

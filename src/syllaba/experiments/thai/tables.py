"""Report sections of the text study: the paper's tables 3 and 4, and its figure 1."""

from collections.abc import Iterator, Sequence

import pandas as pd  # type: ignore[import-untyped, unused-ignore]

from syllaba.experiments.thai.text import Row
from syllaba.report.sections import Cell, Plot, Section

# Table heading -> column of lm_results.tsv.
SET_COLUMNS = {
    "set": "set",
    "lines": "lines",
    "lines also in training": "lines_in_training",
    "words": "words",
    "Latin words, %": "latin",
}
SIZE_COLUMNS = {
    "units": "units",
    "whole words": "whole_words",
    "order": "order",
    "n-grams": "ngrams",
}
MEASURE_COLUMNS = {
    "OOV": "oov",
    "OOV with Latin": "oov_with_latin",
    "perplexity": "perplexity",
    "perplexity per PM": "perplexity_per_pm",
}
METHOD = (
    "OOV is the percentage of words in Thai letters that are neither a word of the lexicon nor, in "
    "a sub-word lexicon, made of its units. It leaves out words in Latin letters, which have no "
    'pronunciation unless your lexicon gives one; "OOV with Latin" counts them too.',
    "Perplexity is per unit and leaves out OOV units, so it does not compare between lexicons. "
    "Perplexity per PM does: it is taken over the words that every system covers.",
)


def _build_table(results: pd.DataFrame) -> list[list[Cell]]:
    """One column per system, as in the paper."""
    systems = results.drop_duplicates("system")
    table: list[list[Cell]] = [["set", "measure", *systems["system"]]]
    table += [["", label, *systems[key]] for label, key in SIZE_COLUMNS.items()]
    for set_name, rows in results.groupby("set", sort=False):
        table += [[set_name, label, *rows[key]] for label, key in MEASURE_COLUMNS.items()]
    return table


def _format_findings(results: pd.DataFrame) -> Iterator[str]:
    for set_name, rows in results.groupby("set", sort=False):
        best_oov, best_perplexity = (
            " and ".join(rows.nsmallest(1, key, keep="all")["system"])
            for key in ("oov", "perplexity_per_pm")
        )
        yield (
            f"On {set_name}, OOV is lowest with {best_oov}, and perplexity per PM with "
            f"{best_perplexity}."
        )


def build_text_sections(
    rows: Sequence[Row], curve: Sequence[Row], baseline: str
) -> Iterator[Section]:
    results = pd.DataFrame(rows)
    sets = results.drop_duplicates("set")[list(SET_COLUMNS.values())]
    yield Section("Text for testing", METHOD, [list(SET_COLUMNS), *sets.to_numpy().tolist()])
    is_word = results["kind"] == "word"
    if is_word.any():
        table = _build_table(results[is_word])
        yield Section("Word lexicons on text (the paper's table 3)", table=table)
    if not is_word.all():
        table = _build_table(results[~is_word | (results["system"] == baseline)])
        findings = [" ".join(_format_findings(results))] if results["system"].nunique() > 1 else []
        yield Section("Hybrid lexicons on text (the paper's table 4)", findings, table)
    lines: dict[str, Sequence[Sequence[float]]] = {
        label: [(point["tokens"], point[key]) for point in curve]
        for label, key in (("words", "word_types"), ("PMs", "pm_types"))
    }
    yield Section(
        "Growth of the vocabulary",
        ["The expected number of word and PM types in a random sample of the training text."],
        plots=[Plot("word tokens", "types", lines, log_x=True)],
    )

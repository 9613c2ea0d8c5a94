"""Table 4 and figure 1 of the paper on spontaneous Thai: statistics of the training alignments."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd  # type: ignore[import-untyped, unused-ignore]

from syllaba.alignment.diagnostics import SUMMARY_FILE
from syllaba.experiments.spontaneous_systems import System
from syllaba.lexicon.dictionary import VARIATION_FILE
from syllaba.lexicon.variants.variation import Variation
from syllaba.report.sections import Cell, Plot, Section

DISPLAYED_DURATION_COUNT = 12
Diagnostics = Mapping[str, Any]


def _read_true_rates(path: Path) -> dict[tuple[str, str], float]:
    rates = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    rates = rates.query("set == 'train' and rate != ''").set_index(["change", "domain"])
    return dict(rates["rate"].map(float).items())


def _build_rate_section(
    diagnostics_by_system: Mapping[str, Diagnostics], true_rates: Mapping[tuple[str, str], float]
) -> Section:
    table: list[list[Cell]] = [
        ["system", "rule", "domain", "of such words", "of all words", "sites", "rate", "true rate"]
    ]
    rate_errors = []
    for name, diagnostics in diagnostics_by_system.items():
        for row in sorted(diagnostics["rules"], key=lambda row: (row["rule"], row["domain"])):
            rule, domain = key = row["rule"], row["domain"]
            percentages = [
                100 * row["words_changed"] / row[total] for total in ("words_with_chance", "words")
            ]
            table.append([name, rule, domain, *percentages, row["chances"], row["rate"]])
            table[-1].append(true_rates.get(key, ""))
            if key in true_rates:
                rate_errors.append(
                    (abs(row["rate"] - true_rates[key]), f"{rule} in {domain}, by {name}")
                )
    paragraphs = [
        "Percentages in the training alignments: of the words that a rule matches, of all words, "
        "and of its matching sites. The paper found short clusters in 14 to 34% of such words."
    ]
    if rate_errors:
        mean_error = sum(error for error, _ in rate_errors) / len(rate_errors)
        paragraphs.append(
            "The true rate is the synthesiser's. The estimated rates are "
            f"{mean_error:.1f} points from it on average, and at most "
            "{:.1f} ({}).".format(*max(rate_errors))
        )
    displayed = table if rate_errors else [row[:-1] for row in table]
    return Section("Table 4: how often variants are chosen", paragraphs, displayed)


def _build_histograms(diagnostics: Diagnostics) -> dict[str, Counter[int]]:
    histograms: dict[str, Counter[int]] = defaultdict(Counter)
    for row in diagnostics["durations"]:
        histograms[row["phone"]][row["frames"]] = row["count"]
    return histograms


def _build_duration_section(pair: Mapping[str, Diagnostics], elided: Sequence[str]) -> Section:
    """Plot the most often elided phone. `pair` is the baseline and a system with variants."""
    baseline, with_variants = map(_build_histograms, pair.values())
    phone = max(elided, key=lambda phone: baseline[phone].total() - with_variants[phone].total())
    min_frames = min(diagnostics["shortest"] for diagnostics in pair.values())
    durations = range(min_frames, min_frames + DISPLAYED_DURATION_COUNT)
    percentages = {
        name: [
            100 * histograms[phone][frames] / max(histograms[phone].total(), 1)
            for frames in durations
        ]
        for name, histograms in zip(pair, (baseline, with_variants), strict=True)
    }
    before, after = (column[0] for column in percentages.values())
    finding = (
        f"Percentages of the occurrences of {phone}. With variants, those of the minimum duration "
        f"go from {before:.1f}% to {after:.1f}%. In the paper they fell"
        f"{' too' if after < before else ', which differs from this'}."
    )
    lines: dict[str, Sequence[Sequence[float]]] = {
        name: list(zip(durations, column, strict=True)) for name, column in percentages.items()
    }
    return Section(
        f"Figure 1: the duration of {phone}, without and with variants",
        [finding],
        [["frames", *percentages], *zip(durations, *percentages.values(), strict=True)],
        [Plot("frames", "percentage of occurrences", lines)],
    )


def _build_suspect_section(diagnostics_by_system: Mapping[str, Diagnostics]) -> Section:
    rows = [
        [name, *row.values()]
        for name, diagnostics in diagnostics_by_system.items()
        for row in diagnostics["suspects"]
    ]
    header = ["system", "phone", "occurrences", "% at the minimum", "finding"]
    names = " or ".join(diagnostics_by_system)
    message = f"No phone of {names} has durations that peak at the minimum or are bimodal."
    title = "Phones with suspect durations"
    return Section(title, table=[header, *rows]) if rows else Section(title, [message])


def build_alignment_sections(
    systems: Sequence[System], true_rates_path: Path | None
) -> Iterator[Section]:
    diagnostics_by_system = {
        system.name: system.read_summaries(SUMMARY_FILE)["diagnostics"] for system in systems
    }
    with_variants = [system for system in systems if diagnostics_by_system[system.name]["rules"]]
    if with_variants:
        true_rates = _read_true_rates(true_rates_path) if true_rates_path else {}
        yield _build_rate_section(
            {system.name: diagnostics_by_system[system.name] for system in with_variants},
            true_rates,
        )
    displayed = {systems[0].name: diagnostics_by_system[systems[0].name]}
    for system in (system for system in with_variants if system is not systems[0]):
        rules = Variation.read(system.model_dir / "dict" / VARIATION_FILE).rules
        if elided := sorted({rule.source[0] for rule in rules if not rule.target}):
            displayed[system.name] = diagnostics_by_system[system.name]
            yield _build_duration_section(displayed, elided)
            break
    yield _build_suspect_section(displayed)

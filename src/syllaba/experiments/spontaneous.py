"""Tables 5 to 8 of the paper on spontaneous Thai, with comparisons to its findings."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from syllaba.data.datadir import DataDir
from syllaba.data.domains import split_by_domain
from syllaba.domains.scores import PICKS_FILE
from syllaba.experiments.spontaneous_systems import Comparison, System
from syllaba.report.sections import Cell, Plot, Section
from syllaba.scoring.errors import sum_counts
from syllaba.scoring.significance import SIGNIFICANCE_LEVEL

SHORT_VARIANTS_TITLE = "Table 5: variants without the elided phone"
ZERO_LENGTH_TITLE = "Table 6: zero-length phones"
CLUSTERS_TITLE = "Cluster phones, and wider context"
SHARING_TITLE = "Table 7: states shared across phones"
DOMAINS_TITLE = "Table 8: models shared across domains"
OTHERS_TITLE = "Other systems"
# Table titles in report order, each with the paper's finding.
PAPER_FINDINGS = {
    SHORT_VARIANTS_TITLE: "The paper found no gain from short variants across its domains.",
    ZERO_LENGTH_TITLE: "The paper found no significant gain from zero-length phones.",
    CLUSTERS_TITLE: "The paper has no table for these. It concludes that context alone serves "
    "best.",
    SHARING_TITLE: "The paper found gains in its two spontaneous domains, losses in its two read "
    "ones.",
    DOMAINS_TITLE: "The paper found that separate models, adapted models and a domain attribute "
    "each gained in its three large domains and lost in its small one.",
    OTHERS_TITLE: "",
}
# A domain is small if it has less than this fraction of the largest one's training speech.
SMALL_DOMAIN_FRACTION = 0.25


def _select_table(changes: Mapping[str, str]) -> str:
    if changes.keys() & {"domain_models", "domain_attribute", "leaves", "gaussians"}:
        return DOMAINS_TITLE
    if changes.get("elided_phones") == "fused" or "context_width" in changes:
        return CLUSTERS_TITLE
    if "variants" in changes:
        return (
            ZERO_LENGTH_TITLE
            if changes.get("elided_phones") == "zero_length"
            else SHORT_VARIANTS_TITLE
        )
    return SHARING_TITLE if changes.get("tree_roots") == "all" else OTHERS_TITLE


def _compute_domain_minutes(data: DataDir) -> dict[str, float]:
    parts = split_by_domain(data).items()
    return {
        domain: sum(map(float, domain_data.tables["utt2dur"].values())) / 60
        for domain, domain_data in parts
    }


def build_data_section(
    comparison: Comparison, synthetic: bool, simulated: bool, companion: str
) -> Section:
    table: list[list[Cell]] = [["set", "domain", "speakers", "minutes", f"{comparison.unit}s"]]
    for set_name, data in comparison.data.items():
        minutes, counts = _compute_domain_minutes(data), comparison.baseline.counts.get(set_name)
        for domain, domain_data in sorted(split_by_domain(data).items()):
            unit_count = sum_counts(counts[domain]).total if counts else ""
            table.append(
                [set_name, domain, len(domain_data.group_by_speaker()), minutes[domain], unit_count]
            )
    if synthetic:
        origin = "All speech here is synthetic, and its domains and phone changes are set by rule."
    elif simulated:
        origin = (
            "The speech is real. Its domains are simulated, by added noise or band limiting; "
            "they do not differ in speaking style."
        )
    else:
        origin = "The speech and its domains are those of the corpus."
    method = (
        f"Tables 5 to 8 give {comparison.unit} accuracy: 100 minus the error rate. Each p is "
        f"from a paired test against {comparison.baseline.name}; a gain or a loss counts only if "
        f"p is below {SIGNIFICANCE_LEVEL}, with no correction for the number of tests. All systems "
        "share the stages before speaker adaptation, and each tunes its LM weight on all of dev. "
        "The paper had real Thai speech in five domains, of 4 to 220 hours each."
    )
    return Section("Domains", [f"{origin} {companion}".strip(), method], table)


def _build_accuracy_table(comparison: Comparison, systems: Sequence[System]) -> list[list[Cell]]:
    domains = sorted(
        {domain for set_name in comparison.sets for domain in comparison.get_domains(set_name)}
    )
    table: list[list[Cell]] = [["set", "system", "states", "Gaussians"]]
    table[0] += [heading for domain in domains for heading in (domain, "p")]
    for set_name in comparison.sets:
        for system in (comparison.baseline, *systems):
            row: list[Cell] = [
                set_name,
                system.name,
                system.get_model_size("states"),
                system.get_model_size("gaussians"),
            ]
            for domain in domains:
                if domain not in system.counts[set_name]:
                    row += ["", ""]
                    continue
                p_value = f"{comparison.compare_to_baseline(system, set_name, domain).p_value:.3f}"
                row += [system.compute_accuracy(set_name, domain), p_value * (system in systems)]
            table.append(row)
    return table


def _compare_with_paper(
    title: str, changes: Mapping[str, str], signs: Mapping[str, int], minutes: Mapping[str, float]
) -> str:
    if (
        title in (SHORT_VARIANTS_TITLE, ZERO_LENGTH_TITLE, CLUSTERS_TITLE)
        and "context_width" not in changes
    ):
        agrees = max(signs.values()) < 1
        return "That agrees with the paper." if agrees else "The gain differs from the paper."
    if title == SHARING_TITLE:
        agrees = {1, -1} <= set(signs.values())
        return "That agrees with the paper." if agrees else "The paper's pattern does not appear."
    if title == DOMAINS_TITLE and changes.keys() & {"domain_models", "domain_attribute"}:
        min_minutes = SMALL_DOMAIN_FRACTION * max(minutes.values())
        disagreeing = [
            domain
            for domain, sign in signs.items()
            if sign != (-1 if minutes[domain] < min_minutes else 1)
        ]
        if disagreeing:
            return f"That differs from the paper in {', '.join(disagreeing)}."
        return "That agrees with the paper."
    return ""


def _format_finding(comparison: Comparison, system: System, title: str) -> str:
    set_name, changes = comparison.sets[-1], system.diff_settings(comparison.baseline)
    differences = {
        domain: comparison.compare_to_baseline(system, set_name, domain)
        for domain in comparison.get_domains(set_name)
    }
    clauses = [
        f"{'gains' if difference.sign > 0 else 'loses'} {abs(difference.gain):.1f} points "
        f"in {domain}"
        for domain, difference in differences.items()
        if difference.sign
    ]
    signs = {domain: difference.sign for domain, difference in differences.items()}
    minutes = defaultdict(float, _compute_domain_minutes(next(iter(comparison.data.values()))))
    keys = ", ".join(f"{key}={value}" for key, value in changes.items())
    return (
        f"On {set_name}, {system.name}{f' ({keys})' if keys else ''} "
        f"{' and '.join(clauses) or 'shows no significant difference'}. "
        f"{_compare_with_paper(title, changes, signs, minutes)}"
    ).strip()


def _format_adaptation_remarks(comparison: Comparison, system: System) -> Iterator[str]:
    if not (summaries := system.read_summaries("adaptation.json")):
        return
    dev = comparison.sets[0]
    worst = min(
        comparison.get_domains(dev),
        key=lambda domain: comparison.baseline.compute_accuracy(dev, domain),
    )
    gain, p_value = comparison.compare_to_baseline(system, dev, worst)
    pdf_counts = "; ".join(
        f"{domain}: {', '.join(f'{method} {count}' for method, count in summary['states'].items())}"
        for domain, summary in summaries.items()
    )
    yield (
        f"On {dev}, the shared model is least accurate in {worst}. There {system.name} changes "
        f"accuracy by {gain:+.2f} points (p = {p_value:.3f}). Its pdfs by method: {pdf_counts}."
    )


def _build_sweep_plots(comparison: Comparison, systems: Sequence[System]) -> Iterator[Plot]:
    """Plot one line per domain and family of systems that differ only in model size."""
    dev, families = comparison.sets[0], defaultdict(list)
    for system in (comparison.baseline, *systems):
        changes = system.diff_settings(comparison.baseline).items()
        families[
            tuple(change for change in changes if change[0] not in ("leaves", "gaussians"))
        ].append(system)
    lines: dict[str, Sequence[Sequence[float]]] = {
        f"{family[0].name}, {domain}": sorted(
            (system.get_model_size("states"), system.compute_accuracy(dev, domain))
            for system in family
        )
        for family in families.values()
        for domain in comparison.get_domains(dev)
        if len(family) > 1
    }
    if lines:
        yield Plot("tied states", f"accuracy on {dev}", lines)


def build_accuracy_sections(comparison: Comparison) -> Iterator[Section]:
    tables = defaultdict(list)
    for system in comparison.systems[1:]:
        tables[_select_table(system.diff_settings(comparison.baseline))].append(system)
    for title, paper_finding in PAPER_FINDINGS.items():
        if systems := tables[title]:
            paragraphs = [
                paper_finding,
                *(_format_finding(comparison, system, title) for system in systems),
            ]
            paragraphs += [
                text
                for system in systems
                for text in _format_adaptation_remarks(comparison, system)
            ]
            table, plots = (
                _build_accuracy_table(comparison, systems),
                list(_build_sweep_plots(comparison, systems)),
            )
            yield Section(title, list(filter(None, paragraphs)), table, plots)


def build_selection_section(comparison: Comparison, selection_dir: Path) -> Section:
    by_name = {system.name: system for system in comparison.systems}
    table: list[list[Cell]] = [["domain", "system", "set", "baseline", "accuracy", "p"]]
    for domain, best_system in json.loads((selection_dir / PICKS_FILE).read_bytes()).items():
        for set_name in (
            set_name for set_name in comparison.sets if domain in comparison.get_domains(set_name)
        ):
            accuracies = (
                system.compute_accuracy(set_name, domain)
                for system in (comparison.baseline, by_name[best_system])
            )
            p_value = comparison.compare_to_baseline(by_name[best_system], set_name, domain).p_value
            table.append([domain, best_system, set_name, *accuracies, f"{p_value:.3f}"])
    note = (
        f"Each was selected on {comparison.sets[0]} from {len(by_name)} systems, so its accuracy "
        f"there is optimistic. Together they form the system {selection_dir.name}."
    )
    return Section("Each domain's best system", [note], table)

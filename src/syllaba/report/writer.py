"""Writing all of a report's files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from syllaba.core.csv_io import write_tsv
from syllaba.core.textfile import write_lines
from syllaba.data.datadir import read_table
from syllaba.report import ReportOptions
from syllaba.report.markdown import render_markdown
from syllaba.report.overview import build_corpus_section, build_error_rate_section
from syllaba.report.page import render_page
from syllaba.report.resource_usage import summarise_resource_usage
from syllaba.report.results import Results
from syllaba.report.sections import read_sections
from syllaba.report.training import rank_utterances, summarise_acoustic_models
from syllaba.scoring.summary import write_details


def write_report(
    results: Results,
    options: ReportOptions,
    output_dir: Path,
    *,
    features: Sequence[Path],
    studies: Sequence[Path],
    models: Sequence[Path],
    timed: Sequence[Path],
) -> None:
    """`features` are the data dirs with features: that of train, and then one for each set."""
    rows = results.build_rows()
    write_tsv(output_dir / "results.tsv", rows)
    write_lines(output_dir / "best_system.txt", [results.best])
    for score in results.scores:
        directory = output_dir / f"scores/{score.system}/{score.set}_{score.scorer.unit}"
        speakers = results.sets[score.set].utt2spk
        write_details(score.by_utterance, speakers, score.scorer.unit, directory)

    hours = {
        name: sum(map(float, read_table(directory / "utt2dur").values())) / 3600
        for name, directory in zip(("train", *results.sets), features, strict=True)
    }
    sections = [section for study in studies for section in read_sections(study)]
    sections.append(build_corpus_section(results, hours))
    training, resource_usage = summarise_acoustic_models(models), summarise_resource_usage(timed)

    rates = build_error_rate_section(results, rows, synthetic=options.synthetic)
    training_tables = [replace(section, plots=()) for section in training]
    write_lines(
        output_dir / "RESULTS.md",
        render_markdown(options.title, [rates, *sections, *training_tables, *resource_usage]),
    )

    likelihoods = rank_utterances(models[-1], results.train) if models else []
    write_lines(
        output_dir / "report.html",
        [render_page(results, rows, [*sections, *training, *resource_usage], likelihoods, options)],
    )

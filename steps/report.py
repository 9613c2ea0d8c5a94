#!/usr/bin/env python3
"""Score a recipe's systems.

Writes report.html, RESULTS.md, results.tsv, scores/ and best_system.txt.
"""

from pathlib import Path

import _toolchain

from syllaba.languages import LanguageOptions
from syllaba.pipeline.command import Command
from syllaba.report import ReportOptions
from syllaba.scoring import ScoreOptions

command = Command(__doc__, version=2)
command.add_options(LanguageOptions, ScoreOptions, ReportOptions)
command.add_input("--text", "the LM's sources, searched for test sentences")
command.add_input("--lm-text", "output of steps/prepare_lm_text.py; searched instead of --text")
command.add_input("--study", "directory from a study; may be repeated", action="append", default=[])
command.add_input("--systems", "directories with SET.txt for each set", nargs="+", required=True)
command.add_input(
    "--sets", "data dirs with features: train, dev, the rest", nargs="+", required=True
)
command.add_input("--models", "model dirs, in the order of training", nargs="+", default=[])
# Not an input: new timings alone do not rebuild the report.
command.add_argument(
    "--timed", type=Path, nargs="+", default=[], help="directories to search for the times of steps"
)
command.add_input("--corpus", "directory of the sets as they were imported", required=True)
command.add_output("output", "directory for the report")
args = command.parse()
if len(args.sets) < 2:
    command.error("--sets needs the data dirs of train and dev")
if len({path.name for path in args.systems}) < len(args.systems):
    command.error("two of --systems have the same name")
command.record_values(names=[path.name for path in (*args.systems, *args.sets, *args.models)])

with command.step() as step:
    from syllaba.report.results import Results
    from syllaba.report.writer import write_report

    units = list(dict.fromkeys([args.unit, *args.report_units]))
    names = [path.name for path in args.sets[1:]]
    results = Results.from_directories(
        args.corpus,
        names,
        args.systems,
        args.lang,
        units,
        sources_dir=args.text,
        lm_text_dir=args.lm_text,
    )
    write_report(
        results,
        command.options(ReportOptions),
        step.draft,
        features=args.sets,
        studies=args.study,
        models=args.models,
        timed=args.timed,
    )

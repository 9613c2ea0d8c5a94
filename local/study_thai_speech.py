#!/usr/bin/env python3
"""Measure PM error, COOV and MIV. Writes recognition.tsv, and sections.json for the report."""

import _toolchain

from syllaba.experiments.options import THAI_BASELINE
from syllaba.pipeline.command import Command
from syllaba.report import ReportOptions

command = Command(__doc__, version=2)
command.add_options(ReportOptions)
command.add_input("--systems", "directories with SET.txt for each set", nargs="+", required=True)
command.add_input("--sets", "data dirs of the test sets", nargs="+", required=True)
command.add_input("--vocabulary", f"{THAI_BASELINE}'s vocabulary.txt", required=True)
command.add_output("output", "directory for the study")
args = command.parse()
command.record_values(names=[path.name for path in (*args.systems, *args.sets)])

with command.step() as step:
    from syllaba.core.csv_io import write_tsv
    from syllaba.data.datadir import read_table
    from syllaba.experiments.thai.speech import build_recognition_section, compute_recognition_rows
    from syllaba.lm.vocabulary import read_vocabulary
    from syllaba.report.sections import write_sections

    sets = {path.name: read_table(path / "text") for path in args.sets}
    vocabulary = set(read_vocabulary(args.vocabulary))
    rows = list(compute_recognition_rows(args.systems, sets, vocabulary, THAI_BASELINE))
    write_tsv(step.draft / "recognition.tsv", rows)
    write_sections(
        [build_recognition_section(rows, THAI_BASELINE, synthetic=args.synthetic)], step.draft
    )

#!/usr/bin/env python3
"""Decode dev with models that share a tree, and compare them with a finished system."""

import _toolchain

from syllaba.decoding import DecodeOptions
from syllaba.languages import LanguageOptions, PhonemicOutputOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import JobOptions
from syllaba.scoring import ScoreOptions

command = Command(__doc__, version=2)
command.add_options(LanguageOptions, PhonemicOutputOptions, ScoreOptions, DecodeOptions, JobOptions)
command.add_input("baseline", "model dir to compare with, which has the same features")
command.add_input("adapted", "its decode dir of dev, for the fMLLR transforms")
command.add_input("system", "its system directory, with dev.txt")
command.add_input("lang_dir", "that system's lang dir")
command.add_input("graph", "graph dir for the models' tree")
command.add_input("dev", "data dir with features")
command.add_input("models", "model dirs", nargs="+")
command.add_output("output", "directory for the study")
args = command.parse()
command.record_values(names=[path.name for path in (args.baseline, args.system, *args.models)])

with command.step() as step, command.workers() as workers:
    from syllaba.data.datadir import read_table
    from syllaba.experiments.korean_sizes import SizeSweep, build_size_section
    from syllaba.report.sections import write_sections
    from syllaba.scoring.errors import PHONEMIC_UNIT, Scorer

    scorer = Scorer(
        args.lang, PHONEMIC_UNIT if args.spells_sounds else args.unit, args.spells_sounds
    )
    options = command.options(DecodeOptions)
    sweep = SizeSweep(args.graph, args.lang_dir, args.dev, args.adapted, scorer, options)
    hypotheses = {args.baseline: read_table(args.system / "dev.txt")}
    for index, model_dir in enumerate(args.models):
        hypotheses[model_dir] = sweep.decode_dev(model_dir, step.scratch_dir / str(index), workers)
    section = build_size_section(
        hypotheses, read_table(args.dev / "text"), scorer, args.system.name
    )
    write_sections([section], step.draft)

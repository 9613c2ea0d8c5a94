#!/usr/bin/env python3
"""Build an LM for each domain, and write a lang dir domains/NAME with it.

Each interpolates the text sources and per-domain transcripts, with weights tuned on its dev subset.
"""

import _toolchain

from syllaba.lm.options import BuildOptions, TrainOptions
from syllaba.pipeline.command import Command

command = Command(__doc__)
command.add_options(TrainOptions, BuildOptions)
command.add_input("train", "data dir with utt2domain, whose transcripts the units were made from")
command.add_input("dev", "data dir of the held-out text")
command.add_input("units", "output of steps/prepare_units.py")
command.add_input("lang", "the lang dir of the units")
command.add_output("output", "directory for the lang dirs")
args = command.parse()
train_options, build_options = command.options(TrainOptions), command.options(BuildOptions)

with command.step() as step:
    from syllaba.data.datadir import DataDir
    from syllaba.domains.lms import write_domain_lm_inputs
    from syllaba.graph.grammar import ArpaFiles, format_lm
    from syllaba.lm.recipe_lms import build_lms
    from syllaba.parallel.workers import log_info

    train, dev = (DataDir.read(data_dir, ["text"]) for data_dir in (args.train, args.dev))
    for domain, units_dir in write_domain_lm_inputs(args.units, train, dev, step.scratch_dir):
        log_info(f"  domain {domain}")
        (output_dir := step.draft / "domains" / domain).mkdir(parents=True)
        build_lms(units_dir, output_dir, train_options, build_options, None, "utf-8", units_dir)
        format_lm(args.lang, ArpaFiles.from_lm_dir(output_dir), output_dir)

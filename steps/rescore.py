#!/usr/bin/env python3
"""Rescore lattices: replace the costs of the first-pass LM, G.fst, with those of G.carpa."""

import _toolchain

from syllaba.pipeline.command import Command
from syllaba.pipeline.options import JobOptions

command = Command(__doc__)
command.add_options(JobOptions)
command.add_input("lang", "the lang dir that the graph was made from")
command.add_input("lattices", "decode dir")
command.add_output("output", "decode dir for the rescored lattices")
args = command.parse()

with command.step() as step, command.workers() as workers:
    from syllaba.decoding.rescoring import rescore_decode_dir

    rescore_decode_dir(args.lang, args.lattices, step.draft, step.scratch_dir, workers)

#!/usr/bin/env python3
"""Copy a lang dir, adding G.fst for the graph and G.carpa for lattice rescoring.

To use an ARPA file of your own, pass it through steps/build_lms.py --arpa first.
"""

import _toolchain

from syllaba.pipeline.command import Command

command = Command(__doc__)
command.add_input("lang", "lang dir")
command.add_input("lms", "output directory of steps/build_lms.py")
command.add_output("output", "lang dir with the language models")
args = command.parse()

with command.step() as step:
    from syllaba.graph.grammar import ArpaFiles, format_lm

    format_lm(args.lang, ArpaFiles.from_lm_dir(args.lms), step.draft)

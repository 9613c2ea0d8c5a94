#!/usr/bin/env python3
"""Compile the decoding graph, HCLG.fst."""

import _toolchain

from syllaba.pipeline.command import Command

command = Command(__doc__)
command.add_input("lang", "lang dir with G.fst")
command.add_input("model", "model dir")
command.add_output("output", "graph dir")
args = command.parse()

with command.step() as step:
    from syllaba.graph.hclg import make_graph

    make_graph(args.lang, args.model, step.draft, step.scratch_dir)

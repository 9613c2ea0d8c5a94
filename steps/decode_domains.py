#!/usr/bin/env python3
"""Decode each utterance with its domain's model, graph and LM.

Writes words.txt, the graphs, and for each data dir a decode dir of that name, for steps/tune.py.
"""

import _toolchain

from syllaba.decoding import DecodeOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import JobOptions

command = Command(__doc__)
command.add_options(DecodeOptions, JobOptions)
command.add_input("system", "output of steps/train_system.py")
command.add_input("dict", "the dict dir of the units")
command.add_input("lms", "their lang dir with G.fst, or the output of steps/build_domain_lms.py")
command.add_input("sets", "data dirs with features and utt2domain", nargs="+")
command.add_output("output", "directory for the graphs and lattices")
args = command.parse()
command.record_values(names=[path.name for path in args.sets])
if len(set(args.names)) < len(args.names):
    command.error("two of the data dirs have the same name")

with command.step() as step, command.workers() as workers:
    from syllaba.acoustic.gmm.shards import FEATURE_TABLES
    from syllaba.data.datadir import DataDir
    from syllaba.domains.recognition import DomainDecoder

    options = command.options(DecodeOptions)
    DomainDecoder(
        args.system, args.dict, args.lms, options, step.draft, step.scratch_dir, workers
    ).decode({path.name: DataDir.read(path, FEATURE_TABLES) for path in args.sets})

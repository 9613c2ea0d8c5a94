#!/usr/bin/env python3
"""Adapt a model to each domain of utt2domain, and write a model dir OUTPUT/DOMAIN for each.

By occupancy, a pdf is adapted with MLLR (low), adapted with MAP (medium) or re-estimated (high).
The adapted models decode with the shared model's graph.
"""

import _toolchain

from syllaba.domains import MapMllrOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import JobOptions

command = Command(__doc__)
command.add_options(MapMllrOptions, JobOptions)
command.add_input("data", "data dir with features and utt2domain")
command.add_input("lang", "lang dir")
command.add_input("source", "model dir with alignments of the data")
command.add_output("output", "directory for the models")
args = command.parse()
options = command.options(MapMllrOptions)

with command.step() as step, command.workers() as workers:
    from syllaba.acoustic.gmm.shards import FEATURE_TABLES
    from syllaba.data.datadir import DataDir
    from syllaba.domains.adaptation import adapt_to_domains

    data = DataDir.read(args.data, FEATURE_TABLES)
    adapt_to_domains(data, args.lang, args.source, options, step.draft, step.scratch_dir, workers)

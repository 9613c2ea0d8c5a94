#!/usr/bin/env python3
"""Decode a data dir into lattices. With a SAT model, decoding is two-pass fMLLR."""

import _toolchain

from syllaba.decoding import DecodeOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import JobOptions

command = Command(__doc__)
command.add_options(DecodeOptions, JobOptions)
command.add_input(
    "--transform-dir", "decode dir of the same data and model, whose fMLLR transforms to use"
)
command.add_input("model", "model dir")
command.add_input("graph", "graph dir")
command.add_input("data", "data dir with features")
command.add_output("output", "decode dir; Kaldi's scripts expect it inside the model dir")
args = command.parse()

with command.step() as step, command.workers() as workers:
    from syllaba.acoustic.gmm.shards import FEATURE_TABLES
    from syllaba.data.datadir import DataDir
    from syllaba.decoding.decode_fmllr import Decoder

    decoder = Decoder(args.model, args.graph, command.options(DecodeOptions))
    data = DataDir.read(args.data, FEATURE_TABLES)
    decoder.decode_data_dir(data, step.draft, step.scratch_dir, workers, args.transform_dir)

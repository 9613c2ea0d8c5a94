#!/usr/bin/env python3
"""Train a head on a frozen encoder's features, with another model's alignments as targets.

The output has that model's tree, so it uses the same graphs, and its own copy of the encoder.
Training runs on this machine, on a GPU if there is one. An interrupted run resumes.
"""

import _toolchain

from syllaba.acoustic.neural.options import HeadOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import JobOptions

command = Command(__doc__, version=2)
command.add_options(HeadOptions, JobOptions)
command.add_input("encoder", "encoder dir from steps/prepare_encoder.py")
command.add_input("data", "data dir from steps/make_encoder_features.py")
command.add_input("source", "model dir with alignments of the data")
command.add_output("output", "model dir")
args = command.parse()

with command.step() as step:
    from syllaba.acoustic.neural.head_training import train_encoder_model

    options, thread_count = command.options(HeadOptions), command.workers().jobs
    train_encoder_model(args.encoder, args.data, args.source, step, options, thread_count)

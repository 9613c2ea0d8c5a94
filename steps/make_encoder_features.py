#!/usr/bin/env python3
"""Copy a data dir with features, adding the outputs of a pre-trained encoder.

It runs on a GPU if there is one. An interrupted run resumes with the shards that it completed.
"""

import _toolchain

from syllaba.acoustic.neural.options import EncoderFeatureOptions
from syllaba.data.datadir import list_referenced_audio
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import JobOptions

command = Command(__doc__)
command.add_argument(
    "--for-training", action="store_true", help="distort the audio as --copies describes"
)
command.add_options(EncoderFeatureOptions, JobOptions)
command.add_input("encoder", "encoder dir from steps/prepare_encoder.py")
command.add_input("data", "data dir from steps/make_features.py")
command.add_output("output", "data dir with encoder features")
args = command.parse()
# The table names its archives by absolute path. An evaluation set does not depend on --copies.
command.record_values(
    location=args.output.absolute(), copies=args.copies if args.for_training else None
)

with (
    command.step({"audio": list_referenced_audio(args.data)}) as step,
    command.workers() as workers,
):
    from syllaba.acoustic.neural.feature_extraction import make_encoder_features

    make_encoder_features(args.encoder, args.data, step, args.copies, workers)

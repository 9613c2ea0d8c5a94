#!/usr/bin/env python3
"""Copy a data dir, adding MFCCs, optional pitch, and each speaker's CMVN statistics."""

import _toolchain

from syllaba.data.datadir import list_referenced_audio
from syllaba.features import FeatureOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import JobOptions

command = Command(__doc__, version=2)
command.add_options(FeatureOptions, JobOptions)
command.add_input("data", "data dir")
command.add_output("output", "data dir with features")
args = command.parse()
# feats.scp holds absolute paths, as Kaldi requires.
command.record_values(place=args.output.absolute())

with (
    command.step({"audio": list_referenced_audio(args.data)}) as step,
    command.workers() as workers,
):
    from syllaba.data.validation import validate_data_dir
    from syllaba.features.extract import make_features

    data = validate_data_dir(args.data).require_valid()
    make_features(data, step.draft, step.output, command.options(FeatureOptions), workers)

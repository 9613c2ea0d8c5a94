#!/usr/bin/env python3
"""Partition a data dir by speaker, into OUTPUT/1 to OUTPUT/N.

There are never more parts than speakers.
"""

import _toolchain

from syllaba.data.validation import validate_data_dir
from syllaba.pipeline.command import Command

command = Command(__doc__)
command.add_input("data", "data dir")
command.add_argument("count", type=int, help="number of parts")
command.add_output("output", "directory for the parts")
args = command.parse()
if args.count < 1:
    command.error("the number of parts should be 1 or more")

with command.step() as step:
    parts = validate_data_dir(args.data).require_valid().split_by_speaker(args.count)
    for index, part in enumerate(parts, 1):
        part.write(step.draft / str(index))

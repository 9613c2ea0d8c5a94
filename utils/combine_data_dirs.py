#!/usr/bin/env python3
"""Merge data dirs. As in Kaldi, the output comes first.

Utterances from a data dir with no text file get empty transcripts.
"""

import _toolchain

from syllaba.data.datadir import combine_data_dirs
from syllaba.data.validation import describe_partial_tables, validate_data_dir
from syllaba.parallel.workers import log_info
from syllaba.pipeline.command import Command

command = Command(__doc__, version=2)
command.add_output("output", "the merged data dir")
command.add_input("parts", "data dirs", nargs="+")
args = command.parse()

with command.step() as step:
    parts = [validate_data_dir(part).require_valid() for part in args.parts]
    merged = combine_data_dirs(parts)
    merged.write(step.draft)
    for path, part in zip(args.parts, parts, strict=True):
        if "text" in merged.tables.keys() - part.tables.keys():
            log_info(f"  {path} has no text: its {len(part.utt2spk)} transcripts are empty")
        for name in sorted(part.tables.keys() - merged.tables.keys()):
            log_info(
                f"  {path / name} is omitted: not all inputs have it; run steps/make_features.py"
            )
    for message in describe_partial_tables(merged):
        log_info(f"  {message}")
    # Replace an end time of -1 by the recording's duration.
    validate_data_dir(step.draft).valid_data.write(step.draft)

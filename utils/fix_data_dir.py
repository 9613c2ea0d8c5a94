#!/usr/bin/env python3
"""Sort and clean a data dir's tables, and remove the utterances that have errors.

The original of each changed table is kept in DIR/.backup.
"""

import _toolchain

from syllaba.data.validation import describe_partial_tables, fix_data_dir
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__)
command.add_options(EncodingOptions)
command.add_input("dir", "data dir")
args = command.parse()

result = fix_data_dir(args.dir, args.encoding)
removals = (f"removed {name}" for name in result.removed)
for line in (*result.errors, *removals, *describe_partial_tables(result.valid_data)):
    print(line)
print(
    f"{args.dir}: kept {len(result.valid_data.utt2spk)} utterances, removed {len(result.removed)}"
)

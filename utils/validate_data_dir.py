#!/usr/bin/env python3
"""Validate a data dir, and report every error with file and line."""

import _toolchain

from syllaba.core.errors import SyllabaError
from syllaba.data.sorting import has_kaldi_order
from syllaba.data.validation import REMEDY, describe_partial_tables, validate_data_dir
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__)
command.add_options(EncodingOptions)
command.add_input("dir", "data dir")
args = command.parse()

result = validate_data_dir(args.dir, args.encoding)
if errors := result.errors:
    error_list = "".join(f"\n  {message}" for message in errors)
    raise SyllabaError(f"invalid data dir:{error_list}\n{REMEDY}")
data = result.valid_data
print(
    f"{args.dir} is valid: {len(data.utt2spk)} utterances, {len(data.group_by_speaker())} speakers"
)
for message in describe_partial_tables(data):
    print(message)
if not has_kaldi_order(data.utt2spk):
    print(
        "Its utterances do not sort as their speakers do. Only Kaldi's own scripts need that; "
        "local/import_corpus.py writes a copy that suits them."
    )

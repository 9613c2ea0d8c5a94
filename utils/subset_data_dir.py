#!/usr/bin/env python3
"""Copy a subset of a data dir. The filters apply in the order listed here."""

import _toolchain

from syllaba.core.errors import SyllabaError
from syllaba.data.subset import select_evenly_spaced, select_listed
from syllaba.data.validation import validate_data_dir
from syllaba.pipeline.command import Command

command = Command(__doc__)
command.add_input("--spk-list", "file of speaker ids to keep")
command.add_input("--utt-list", "file of utterance ids to keep")
command.add_argument("--count", type=int, help="keep this many utterances, evenly spaced")
command.add_input("data", "data dir")
command.add_output("output", "the smaller data dir")
args = command.parse()

with command.step() as step:
    data = validate_data_dir(args.data).require_valid()
    for id_list, key_type in ((args.spk_list, "speaker"), (args.utt_list, "utterance")):
        data = select_listed(data, id_list, key_type) if id_list else data
    data = (
        data if args.count is None or not data.utt2spk else select_evenly_spaced(data, args.count)
    )
    if not data.utt2spk:
        raise SyllabaError("no utterance is left")
    data.write(step.draft)

#!/usr/bin/env python3
"""Train a decision-tree G2P model on lexicons.

Name the seed lexicon first and files of corrections after it: for each word, the last file wins.
"""

import _toolchain

from syllaba.g2p.options import G2pOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__, version=2)
command.add_options(G2pOptions, EncodingOptions)
command.add_input("lexicons", "a word and its phones on each line", nargs="+")
command.add_output("model", "the model, such as g2p.npz", is_directory=False)
args = command.parse()

with command.step() as step:
    from syllaba.g2p.bootstrap import read_training_entries
    from syllaba.parallel.workers import log_info

    entries = read_training_entries(args.lexicons, args.encoding)
    from syllaba.g2p.training import train_g2p  # slow to import, so a bad lexicon is refused first

    train_g2p(entries, command.options(G2pOptions)).save(step.draft)
    log_info(f"  trained on {len(entries):,} entries")

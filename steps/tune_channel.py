#!/usr/bin/env python3
"""Decode phonemic lattices with a noisy channel: run MERT on dev, and write each set as SET.txt."""

import _toolchain

from syllaba.decoding.command import TuningCommand
from syllaba.noisy_channel import ChannelMbrOptions, ChannelSearchOptions

command = TuningCommand(__doc__)
command.add_options(ChannelSearchOptions, ChannelMbrOptions)
command.add_input("--channel", "directory from steps/train_channel.py", required=True)
command.add_input("--best-path", "decode only the 1-best of this system from steps/tune.py")
args = command.parse()
if not args.channel:
    command.error("--channel needs a directory")

with command.step() as step, command.workers() as workers:
    from syllaba.data.datadir import read_table
    from syllaba.decoding.mbr import MbrPostprocessor
    from syllaba.decoding.postprocessing import read_tuned_scales
    from syllaba.noisy_channel.lattice_tuning import write_system
    from syllaba.noisy_channel.model import LATTICE_WEIGHTS, TEXT_WEIGHTS
    from syllaba.noisy_channel.system import BoundChannel, ChannelPostprocessor
    from syllaba.scoring.errors import Scorer

    untuned = ChannelPostprocessor(
        BoundChannel(args.channel, args.words),
        TEXT_WEIGHTS if args.best_path else LATTICE_WEIGHTS,
        command.options(ChannelSearchOptions),
        args.draws,
        args.best_path and MbrPostprocessor(args.words, read_tuned_scales(args.best_path)),
    )
    scorer, references = Scorer(args.lang, args.unit), read_table(args.references)
    write_system(untuned, scorer, references, command.get_decode_dirs(args), step.draft, workers)

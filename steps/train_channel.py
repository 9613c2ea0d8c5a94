#!/usr/bin/env python3
"""Train a phrase-based noisy channel: a phrase table, a target LM and their weights (MERT).

SOUND (the source) and SPELLING (the target) are parallel, line by line. They are two text files, or
two directories with the same NAME.txt. Spaces in the source are ignored, and the channel learns
those of the target.
"""

import _toolchain

from syllaba.languages import LanguageOptions
from syllaba.noisy_channel import ChannelOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions, JobOptions

command = Command(__doc__)
command.add_options(LanguageOptions, ChannelOptions, EncodingOptions, JobOptions)
command.add_input("--text", "additional target text for the LM: a file, or a directory of NAME.txt")
command.add_input(
    "--dev",
    "held-out parallel text, for MERT and for the LM's interpolation weights",
    nargs=2,
    metavar=("SOUND", "SPELLING"),
)
command.add_input("sound", "source (phonemic) text")
command.add_input("spelling", "target (orthographic) text")
command.add_output("output", "output directory for the channel")
args = command.parse()
if args.dev and not all(args.dev):
    command.error("--dev takes two files")

with command.step() as step, command.workers() as workers:
    from syllaba.noisy_channel.training import ChannelTrainer

    trainer = ChannelTrainer(args.lang, command.options(ChannelOptions), args.encoding, workers)
    trainer.train(args.sound, args.spelling, args.text, args.dev or ()).save(step.draft)

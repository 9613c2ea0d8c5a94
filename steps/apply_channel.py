#!/usr/bin/env python3
"""Decode source (phonemic) text to target (orthographic) text with a noisy channel.

The output has one line per input line. An unknown source token is copied.
"""

import _toolchain

from syllaba.noisy_channel import ChannelSearchOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions, JobOptions

command = Command(__doc__)
command.add_options(ChannelSearchOptions, EncodingOptions, JobOptions)
command.add_argument("--ids", action="store_true", help="each line starts with an id, as in Kaldi")
command.add_input("channel", "directory from steps/train_channel.py")
command.add_input("sound", "source text")
command.add_output("output", "output file for the target text", is_directory=False)
args = command.parse()

with command.step() as step, command.workers() as workers:
    from syllaba.core.textfile import write_lines
    from syllaba.noisy_channel.decode_text import decode_file

    options = command.options(ChannelSearchOptions)
    lines = decode_file(args.channel, args.sound, args.ids, options, args.encoding, workers)
    write_lines(step.draft, lines)

#!/usr/bin/env python3
"""Measure the accuracy of a noisy channel on the error-free phonemic form of transcripts."""

import _toolchain

from syllaba.languages import LanguageOptions, PronunciationOptions, load_language
from syllaba.noisy_channel import ChannelSearchOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__, version=2)
command.add_options(LanguageOptions, PronunciationOptions, ChannelSearchOptions, EncodingOptions)
command.add_input("channel", "from steps/train_channel.py")
command.add_input("sets", "data dirs", nargs="+")
command.add_output("output", "directory for the study")
args = command.parse()
command.record_values(names=[path.absolute().name for path in args.sets])
if len(set(args.names)) < len(args.names):
    command.error("the data dirs need different names")

with command.step() as step:
    from syllaba.data.datadir import DataDir
    from syllaba.experiments.korean_channel import build_channel_section
    from syllaba.noisy_channel.decoder import ChannelDecoder
    from syllaba.noisy_channel.model import Channel
    from syllaba.report.sections import write_sections

    channel = Channel.load(args.channel)
    channel_decoder = ChannelDecoder(
        channel, channel.weights, command.options(ChannelSearchOptions)
    )
    texts = (DataDir.read(path, ["text"]).text for path in args.sets)
    sets = dict(zip(args.names, texts, strict=True))
    language = load_language(args.lang, args.phones, args.overrides, args.encoding)
    write_sections([build_channel_section(channel_decoder, sets, language, args.lang)], step.draft)

#!/usr/bin/env python3
"""Write parallel text: normalised orthography and its phonemic transcription.

For steps/train_channel.py, the output holds sound/NAME.txt and spelling/NAME.txt, and dev_sound.txt
and dev_spelling.txt. For steps/prepare_units.py, which takes sound/ as its --text, it holds
train.txt and dev.txt: the phonemic form of the two text files, with their ids.
"""

from functools import partial

import _toolchain

from syllaba.languages import LanguageOptions, PronunciationOptions, load_language
from syllaba.noisy_channel import ParallelTextOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions, JobOptions

command = Command(__doc__)
command.add_options(
    LanguageOptions, PronunciationOptions, ParallelTextOptions, EncodingOptions, JobOptions
)
command.add_input("--text", "sources from steps/prepare_text.py, besides the transcripts")
command.add_input("transcripts", "the training set's text file")
command.add_input("heldout", "the dev set's text file")
command.add_output("output", "output directory for the parallel text")
args = command.parse()

with command.step() as step, command.workers() as workers:
    from syllaba.data.datadir import read_table
    from syllaba.noisy_channel.parallel_text import find_text_files, write_pairs

    write_pairs(
        find_text_files(args.text),
        read_table(args.transcripts),
        read_table(args.heldout),
        step.draft,
        partial(load_language, args.lang, args.phones, args.overrides, args.encoding),
        args.source_words,
        workers,
    )

#!/usr/bin/env python3
"""Normalise text and segment it into words. Writes NAME.txt for each source.

Subtitles, timed labels and JSON lines give their words alone. The dev and test files of a known
text corpus, such as BEST, go to held_out/.
"""

import _toolchain

from syllaba.languages import LanguageOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions, JobOptions
from syllaba.text import TextOptions

command = Command(__doc__, version=2)
command.add_options(LanguageOptions, TextOptions, EncodingOptions, JobOptions)
command.add_input("text", "a file, or a directory with a file or subdirectory per source")
command.add_output("output", "output directory")
args = command.parse()

with command.step() as step, command.workers() as workers:
    from syllaba.text.sources import prepare_text

    options = command.options(TextOptions)
    prepare_text(args.text, step.draft, args.lang, options, args.encoding, workers)
    if options.resegment:
        from syllaba.lm.resegmentation import resegment

        resegment(step.draft, step.scratch_dir, workers)

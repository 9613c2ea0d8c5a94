#!/usr/bin/env python3
"""Make a corpus of synthetic speech with eSpeak NG.

Writes the data dirs speech/train, speech/dev and speech/test, and LM text in text/sentences.txt.
Dev and test have voices and sentences of their own.

Each line of the file is a sentence, or a template such as "a {b|c} d". A Thai line may instead be
words between bars, a tab, and their LOTUS syllables.
"""

import _toolchain

from syllaba.languages import LanguageOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions, JobOptions
from syllaba.synthesis import SynthesisOptions

command = Command(__doc__)
command.add_options(LanguageOptions, SynthesisOptions, EncodingOptions, JobOptions)
command.add_input("sentences", "file of sentences")
command.add_output("output", "corpus directory")
args = command.parse()

with command.step() as step, command.workers() as workers:
    from syllaba.synthesis.corpus import synthesise_corpus

    options = command.options(SynthesisOptions)
    synthesise_corpus(args.sentences, args.encoding, args.lang, step.draft, options, workers)

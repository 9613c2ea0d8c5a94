#!/usr/bin/env python3
"""Train an n-gram language model on a text, and write it as an ARPA file."""

import _toolchain

from syllaba.lm.options import PruneOptions, TrainOptions, VocabularyOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__, version=2)
command.add_options(TrainOptions, VocabularyOptions, PruneOptions, EncodingOptions)
command.add_input("--vocabulary", "a word list or lexicon; other words become <unk>")
command.add_input("text", "one sentence a line, with spaces between its words")
command.add_output("arpa", "the model; a name that ends in .gz is compressed", is_directory=False)
args = command.parse()
options = command.options(TrainOptions)

with command.step() as step:
    from syllaba.lm.text import Corpus
    from syllaba.lm.training import train_arpa
    from syllaba.lm.vocabulary import read_lexicon_vocabulary
    from syllaba.parallel.workers import log_info

    vocabulary = (
        read_lexicon_vocabulary(args.vocabulary, args.encoding) if args.vocabulary else None
    )
    limits = command.options(VocabularyOptions)
    corpus = Corpus(args.text, vocabulary, limits, args.encoding, step.scratch_dir)
    sizes = train_arpa(corpus, step.draft, options, command.options(PruneOptions), step.scratch_dir)
    log_info(f"  {corpus.tokens:,} tokens; n-grams by order: {' '.join(map(str, sizes))}")

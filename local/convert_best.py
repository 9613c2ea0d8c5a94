#!/usr/bin/env python3
"""Convert the BEST corpus to space-separated words: OUTPUT/SPLIT/GENRE.txt.

A file whose number ends in 0 goes to test, one that ends in 5 to dev, and the rest to train.
"""

import _toolchain

from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__)
command.add_options(EncodingOptions)
command.add_input("corpus", "directory with files such as news_00001.txt, at any depth")
command.add_output("output", "output directory for train, dev and test")
args = command.parse()

with command.step() as step:
    from syllaba.languages.th.best_corpus import convert_best
    from syllaba.parallel.workers import log_info

    for name, file_count in convert_best(args.corpus, step.draft, args.encoding).items():
        log_info(f"  {name}: {file_count} files")

#!/usr/bin/env python3
"""Write the training text of a recipe's LMs, without the sentences of the held-out sets.

An utterance is held out if its data dir's utt2heldout says `true`. The output has train/, a data
dir of the remaining transcripts, and sources/NAME.txt.
"""

import _toolchain

from syllaba.languages import LanguageOptions
from syllaba.pipeline.command import Command
from syllaba.text import LmTextOptions

command = Command(__doc__)
command.add_options(LanguageOptions, LmTextOptions)
command.add_input("--text", "directory of sources from steps/prepare_text.py")
command.add_input("corpus", "directory of data dirs from local/import_corpus.py")
command.add_output("output", "output directory")
args = command.parse()

# Each data dir may be another step's output, which the digest of `corpus` would skip.
data_dirs = sorted(path.parent for path in args.corpus.glob("[!.]*/utt2spk"))

with command.step({"data_dirs": data_dirs}) as step:
    from syllaba.languages import load_language
    from syllaba.text.lm_text import write_lm_text

    sources = sorted(args.text.glob("*.txt")) if args.text else []
    is_spaced = bool(load_language(args.lang).word_separator)
    write_lm_text(args.corpus, sources, step.draft, args.heldout_min_words, is_spaced=is_spaced)

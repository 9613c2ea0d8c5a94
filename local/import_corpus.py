#!/usr/bin/env python3
"""Import a corpus as the data dirs train, dev and test, with normalised transcripts.

If it has no dev or test set, some training speakers are held out for that set.
"""

import _toolchain

from syllaba.corpora import ImportOptions
from syllaba.languages import LanguageOptions, load_language
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__, version=2)
command.add_options(LanguageOptions, ImportOptions, EncodingOptions)
command.add_input("corpus", "the corpus's directory, or its manifest")
command.add_output("output", "directory for the data dirs")
args = command.parse()
# wav.scp holds absolute paths.
command.record_values(place=args.corpus.absolute())

with command.step() as step:
    from syllaba.corpora.importer import import_corpus

    options = command.options(ImportOptions)
    import_corpus(args.corpus, step.draft, load_language(args.lang), options, args.encoding)

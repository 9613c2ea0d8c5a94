#!/usr/bin/env python3
"""Build a lang dir from a dict dir: symbol tables, L.fst, topology and tree questions."""

import _toolchain

from syllaba.lexicon import LangOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__, version=2)
command.add_options(LangOptions, EncodingOptions)
command.add_input("dict", "dict dir")
command.add_output("output", "lang dir")
args = command.parse()

with command.step() as step:
    from syllaba.lexicon.dictionary import Dictionary
    from syllaba.lexicon.lang import write_lang

    write_lang(Dictionary.read(args.dict), step.draft, command.options(LangOptions), args.encoding)

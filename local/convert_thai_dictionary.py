#!/usr/bin/env python3
"""Convert a Thai pronunciation dictionary to a Kaldi lexicon.txt in Syllaba's phones.

lotus   กลาง kl-aa-ng^-0|
ipa     กลาง k l aː ŋ ˧
kaldi   กลาง k l aa0 ng^   (or kl aa0 ng^)
"""

import _toolchain

from syllaba.languages.th.options import DictionaryOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__, version=2)
command.add_options(DictionaryOptions, EncodingOptions)
command.add_input("dictionary", "a word and its pronunciation on each line")
command.add_output("lexicon", "output lexicon.txt", is_directory=False)
args = command.parse()

with command.step() as step:
    from syllaba.languages.th.dictionary import convert_dictionary

    options = command.options(DictionaryOptions)
    convert_dictionary(args.dictionary, step.draft, options, args.encoding)

#!/usr/bin/env python3
"""Propose pronunciations with a G2P model, the least certain first.

Writes lexicon.txt, certainty.txt, and unpronounced.txt for words that the model cannot pronounce.
"""

import _toolchain

from syllaba.g2p.options import ProposalOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__, version=2)
command.add_options(ProposalOptions, EncodingOptions)
command.add_input("--known", "a lexicon whose words need no proposal; repeatable", action="append")
command.add_input("model", "G2P model from steps/train_g2p.py")
command.add_input("words", "the words, in the first column")
command.add_output("proposals", "output directory")
args = command.parse()

with command.step() as step:
    from syllaba.g2p.bootstrap import read_words, write_proposals
    from syllaba.g2p.model import G2pModel

    known_words = read_words([path for path in args.known or [] if path], args.encoding)
    words = read_words([args.words], args.encoding) - known_words
    write_proposals(G2pModel.load(args.model), words, args.limit, step.draft)

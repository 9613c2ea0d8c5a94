#!/usr/bin/env python3
"""Add words to a packed model, or adapt its LM to new text. No audio is needed."""

import _toolchain

from syllaba.bundle import AdaptOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__)
command.add_options(AdaptOptions, EncodingOptions)
command.add_input("model", "a packed model")
command.add_output("output", "directory for the new packed model", is_portable=True)
args = command.parse()
if not (args.words or args.text):
    command.error("give --words, --text, or both")

with command.step() as step:
    from syllaba.bundle.lm_adaptation import adapt_lm
    from syllaba.bundle.model import PackedModel

    model, options = PackedModel.open(args.model), command.options(AdaptOptions)
    adapt_lm(model, options, args.encoding, step.draft, step.scratch_dir)

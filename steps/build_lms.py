#!/usr/bin/env python3
"""Build a recipe's language models: first_pass.arpa for the graph, and rescoring.arpa.

Trains an LM on each text source and on pools of them, interpolates these with weights estimated
on the held-out text, and prunes the result to two sizes. summary.json has weights and perplexities.
"""

import _toolchain

from syllaba.core.environment import get_recipe_conf
from syllaba.lm.options import BuildOptions, TrainOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__, version=2)
command.add_options(TrainOptions, BuildOptions, EncodingOptions)
command.add_input(
    "--arpa", "your own ARPA LM, used instead of training", default=get_recipe_conf().get("lm_arpa")
)
command.add_input("units", "directory with sources/NAME.txt, heldout.txt and vocabulary.txt")
command.add_output("output", "output directory")
args = command.parse()
training, options = command.options(TrainOptions), command.options(BuildOptions)

with command.step() as step:
    from syllaba.lm.recipe_lms import build_lms

    build_lms(args.units, step.draft, training, options, args.arpa, args.encoding, step.scratch_dir)

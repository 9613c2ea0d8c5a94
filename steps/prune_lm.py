#!/usr/bin/env python3
"""Make a language model smaller by relative-entropy pruning, to a threshold or a size."""

import _toolchain

from syllaba.lm.options import PruneOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__, version=2)
command.add_options(PruneOptions, EncodingOptions)
command.add_input("arpa", "the model, plain or .gz")
command.add_output(
    "output", "the pruned model; a name that ends in .gz is compressed", is_directory=False
)
args = command.parse()
options = command.options(PruneOptions)
if options == PruneOptions():
    command.error("give --max-ngrams, --prune-threshold or --max-order")

with command.step() as step:
    from syllaba.lm.api import prune, read_arpa, write_arpa
    from syllaba.parallel.workers import log_info

    model = read_arpa(args.arpa, args.encoding)
    pruned = prune(model, options.max_ngrams, options.prune_threshold, options.max_order)
    write_arpa(pruned, step.draft)
    log_info(f"  kept {sum(pruned.sizes):,} of {sum(model.sizes):,} n-grams")

#!/usr/bin/env python3
"""Interpolate language models, with given weights or weights estimated on a held-out text."""

import _toolchain

from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__, version=2)
command.add_options(EncodingOptions)
command.add_input("--heldout", "text on which EM estimates the weights")
command.add_argument("--weights", help="one weight per model, such as 0.8,0.2")
command.add_input("arpas", "the models, plain or .gz", nargs="+")
command.add_output(
    "output", "the merged model; a name that ends in .gz is compressed", is_directory=False
)
args = command.parse()
if bool(args.heldout) == bool(args.weights):
    command.error("give either --heldout or --weights")
if len(args.arpas) < 2:
    command.error("give two or more models, and then the output")
try:
    weights = [float(weight) for weight in (args.weights or "").replace(",", " ").split()]
except ValueError:
    command.error(f"--weights takes numbers, such as 0.8,0.2; not '{args.weights}'")

with command.step() as step:
    from syllaba.lm.api import estimate_weights, interpolate, read_arpa, read_sentences, write_arpa
    from syllaba.parallel.workers import log_info

    models = [read_arpa(path, args.encoding) for path in args.arpas]
    if args.heldout:
        weights = estimate_weights(models, read_sentences(args.heldout, args.encoding))
    write_arpa(interpolate(models, weights), step.draft)
    for path, weight in zip(args.arpas, weights, strict=True):
        log_info(f"  {path}: weight {weight / sum(weights):.4f}")

#!/usr/bin/env python3
"""Compute a language model's perplexity and OOV rate on a text.

Perplexity counts sentence ends and excludes OOV words. Rates are percentages.
"""

import dataclasses
import json

import _toolchain

from syllaba.lm.options import EvaluationOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__)
command.add_options(EvaluationOptions, EncodingOptions)
command.add_argument("--json", action="store_true", help="print JSON; with --ranks, every rank")
command.add_input("arpa", "the model, plain or .gz")
command.add_input("text", "one sentence a line, with spaces between its words; - is stdin")
args = command.parse()

from syllaba.lm import api  # noqa: E402

sentences = api.read_sentences(args.text, args.encoding)
model = api.read_arpa(args.arpa, args.encoding)
result = api.evaluate(model, sentences, characters=args.characters)
report = dataclasses.asdict(result)
lines = [
    f"{result.sentences} sentences, {result.tokens} tokens, "
    f"{result.oov_tokens} OOV ({result.oov:.2f}%)",
    f"perplexity {result.perplexity:.2f}"
    + (f" by character, {result.word_perplexity:.2f} by word" if args.characters else ""),
    "unseen: " + ", ".join(f"{rate:.2f}% of {n}-grams" for n, rate in enumerate(result.unseen, 1)),
]
if args.ranks:
    ranks = api.word_ranks(model, api.in_characters(sentences) if args.characters else sentences)
    report |= {"rank_summary": api.rank_summary(ranks), "ranks": ranks}
    lines += [f"rank {name}: {value:.2f}" for name, value in report["rank_summary"].items()]
print(json.dumps(report) if args.json else "\n".join(lines))

#!/usr/bin/env python3
"""Count the pronunciations that alignments selected in each domain, and the phone durations.

Writes rules.tsv (each variant rule's rate), words.tsv (each pronunciation's count), durations.tsv,
and suspects.tsv (phones whose durations peak at the minimum, or are bimodal).
"""

import _toolchain

from syllaba.pipeline.command import Command

command = Command(__doc__)
command.add_input("data", "data dir, with utt2domain if there are domains")
command.add_input("dict", "the dict dir that the lang dir was made from")
command.add_input("lang", "lang dir")
command.add_input("alignments", "model dir with alignments")
command.add_output("output", "directory for the tables")
args = command.parse()

with command.step() as step:
    from syllaba.alignment.diagnostics import write_alignment_diagnostics
    from syllaba.data.datadir import DataDir
    from syllaba.lexicon.dictionary import Dictionary
    from syllaba.parallel.workers import log_info

    data, dictionary = DataDir.read(args.data, ["text"]), Dictionary.read(args.dict)
    tables = write_alignment_diagnostics(data, dictionary, args.lang, [args.alignments], step.draft)
    for row in tables["rules"]:
        log_info("  {domain}: {rule} in {rate:.1f}% of {chances:,} sites".format_map(row))
    for row in tables["suspects"]:
        log_info("  {phone} {finding}".format_map(row))

#!/usr/bin/env python3
"""Select the system with the fewest errors on each domain's subset of dev.

Writes picks.json, and SET.txt with each utterance's hypothesis from its domain's system.
"""

import _toolchain

from syllaba.languages import LanguageOptions
from syllaba.pipeline.command import Command
from syllaba.scoring import ScoreOptions

command = Command(__doc__)
command.add_options(LanguageOptions, ScoreOptions)
command.add_input("--systems", "directories with SET.txt for each set", nargs="+", required=True)
command.add_input("--sets", "data dirs with utt2domain, dev first", nargs="+", required=True)
command.add_output("output", "directory for the combined system")
args = command.parse()
command.record_values(names=[path.name for path in (*args.systems, *args.sets)])

with command.step() as step:
    from syllaba.data.datadir import DataDir
    from syllaba.domains.scores import write_best_by_domain
    from syllaba.scoring.errors import Scorer

    sets = {path.name: DataDir.read(path, ["text"]) for path in args.sets}
    write_best_by_domain(args.systems, sets, Scorer(args.lang, args.unit), step.draft)

#!/usr/bin/env python3
"""Tune the LM weight (LMWT) and the word insertion penalty (WIP) on dev.

Then write each set's minimum Bayes risk (MBR) transcripts as SET.txt.
"""

import _toolchain

from syllaba.decoding.command import TuningCommand
from syllaba.languages import PhonemicOutputOptions

command = TuningCommand(__doc__)
command.add_options(PhonemicOutputOptions)
args = command.parse()

with command.step() as step, command.workers() as workers:
    from syllaba.data.datadir import read_table
    from syllaba.decoding.tuning import Tuner
    from syllaba.scoring.errors import PHONEMIC_UNIT, Scorer

    unit = PHONEMIC_UNIT if args.spells_sounds else args.unit
    tuner = Tuner(args.words, Scorer(args.lang, unit, args.spells_sounds))
    references = read_table(args.references)
    tuner.write_system(references, command.get_decode_dirs(args), step.draft, workers)

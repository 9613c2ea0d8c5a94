#!/usr/bin/env python3
"""Compare ways to model pronunciation change and to share models among domains.

Each system is assigned to a table by the keys in which it differs from the first.
"""

import _toolchain

from syllaba.core.environment import get_recipe_conf
from syllaba.languages import LanguageOptions
from syllaba.pipeline.command import Command
from syllaba.scoring import ScoreOptions

conf = get_recipe_conf()
command = Command(__doc__, version=2)
command.add_options(LanguageOptions, ScoreOptions)
command.add_argument("--synthetic", choices=("true", "false"), default="false")
command.add_argument(
    "--simulated", default=conf.get("augment_domains", ""), help="the domains that were simulated"
)
command.add_argument(
    "--companion", default=conf.get("companion", ""), help="a sentence that names related results"
)
command.add_input("--known-rates", "realised_rates.tsv of a synthetic corpus")
command.add_input("--systems", "directories with SET.txt for each set", nargs="+", required=True)
command.add_input("--models", "their outputs of steps/train_system.py", nargs="+", required=True)
command.add_input("--sets", "data dirs with features: train, dev, more", nargs="+", required=True)
command.add_input("--picked", "output of steps/pick_by_domain.py", required=True)
command.add_output("output", "directory for the study")
args = command.parse()
if len(args.systems) != len(args.models):
    command.error("--models must give one directory for each of --systems")
command.record_values(names=[path.name for path in (*args.systems, *args.sets)])

with command.step() as step:
    from syllaba.experiments.spontaneous import (
        build_accuracy_sections,
        build_data_section,
        build_selection_section,
    )
    from syllaba.experiments.spontaneous_alignments import build_alignment_sections
    from syllaba.experiments.spontaneous_systems import Comparison
    from syllaba.report.sections import write_sections
    from syllaba.scoring.errors import Scorer

    comparison = Comparison.from_directories(
        args.systems, args.models, args.sets, Scorer(args.lang, args.unit)
    )
    sections = [
        build_data_section(
            comparison, args.synthetic == "true", bool(args.simulated), args.companion
        ),
        *build_alignment_sections(comparison.systems, args.known_rates),
        *build_accuracy_sections(comparison),
        build_selection_section(comparison, args.picked),
    ]
    write_sections(sections, step.draft)

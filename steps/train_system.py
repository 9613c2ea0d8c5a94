#!/usr/bin/env python3
"""Retrain the SAT stage with other pronunciation variants, another tree, or per-domain models.

The output holds dict/, lang/, diagnostics/, and the models: shared/, domains/NAME/ or both.
If the options are those of the main model, that is copied.
"""

from dataclasses import asdict, replace
from pathlib import Path

import _toolchain

from syllaba.acoustic import AlignOptions, SatOptions, TreeOptions
from syllaba.domains import MapMllrOptions, SharingOptions, validate_system_keys
from syllaba.languages import LanguageOptions
from syllaba.lexicon import AttributeOptions, LangOptions
from syllaba.lexicon.variants import VariantOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions, JobOptions

OPTION_CLASSES = (
    *(LanguageOptions, EncodingOptions, VariantOptions, LangOptions, TreeOptions, AlignOptions),
    *(SatOptions, AttributeOptions, SharingOptions, MapMllrOptions),
)
command = Command(__doc__)
command.add_options(*OPTION_CLASSES, JobOptions)
command.add_argument(
    "--sweep", type=int, help="override --leaves, and scale --gaussians in proportion"
)
command.add_input("data", "data dir with features, transcripts and utt2domain")
command.add_input("main_dict", "the main system's dict dir")
command.add_input("main_lang", "its lang dir")
command.add_input("mono", "its monophone model dir")
command.add_input("source", "its model dir before SAT, with alignments")
command.add_input("main_model", "its SAT model dir")
command.add_output("output", "directory for the system")
args = command.parse()
validate_system_keys(OPTION_CLASSES)
variant_options, adapt_options, sat_options = (
    command.options(VariantOptions),
    command.options(MapMllrOptions),
    command.options(SatOptions),
)
if args.sweep is not None:
    if args.sweep < 1:
        command.error("--sweep must be at least 1")
    gaussians = sat_options.gaussians * args.sweep // (sat_options.leaves or args.sweep)
    sat_options = replace(sat_options, leaves=args.sweep, gaussians=gaussians)

with command.step(variant_options.get_step_inputs(args.lang)) as step, command.workers() as workers:
    from syllaba.acoustic.gmm.train import read_training_data
    from syllaba.domains.training import DomainTrainer, MainSystem
    from syllaba.lexicon.dictionary import Dictionary
    from syllaba.lexicon.pronunciations import apply_rules

    settings = {
        key: value.name if isinstance(value, Path) else value
        for options in (*map(command.options, OPTION_CLASSES), sat_options)
        for key, value in asdict(options).items()
    }
    DomainTrainer(
        MainSystem(args.main_lang, args.mono, args.source, args.main_model),
        *(sat_options, command.options(TreeOptions), command.options(AlignOptions)),
        *(step.draft, step.scratch_dir, workers),
    ).train(
        read_training_data(args.data),
        apply_rules(
            Dictionary.read(args.main_dict).canonical_dictionary,
            args.lang,
            variant_options,
            args.encoding,
        ),
        command.options(LangOptions),
        adapt_options,
        settings,
    )

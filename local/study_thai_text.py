#!/usr/bin/env python3
"""Build a lexicon and an LM for each system from text alone, and measure OOV and perplexity.

Writes lm_results.tsv, type_token.tsv, and sections.json for the report. Each of --systems also
gets NAME/dict and NAME/lm.arpa. --system-keys sets options for single systems.
"""

import _toolchain

from syllaba.experiments.options import THAI_BASELINE, ThaiTextOptions
from syllaba.languages import PronunciationOptions, load_language
from syllaba.lexicon import LexiconOptions, UnitOptions
from syllaba.lm.options import TrainOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions, JobOptions

command = Command(__doc__, version=2)
command.add_options(
    UnitOptions, LexiconOptions, PronunciationOptions, TrainOptions, ThaiTextOptions
)
command.add_options(EncodingOptions, JobOptions)
command.add_system_keys(UnitOptions, TrainOptions, ThaiTextOptions)
command.add_argument("--systems", default="main", help="systems whose lexicon and LM are written")
command.add_argument("--rivals", default="", help="systems that are only measured")
command.add_input("--test-text", "more test sets, from steps/prepare_text.py")
command.add_input("text", "output of steps/prepare_text.py")
command.add_output("output", "directory for the study")
args = command.parse()
saved_systems = args.systems.split()
settings = {
    name: (
        command.get_system_options(UnitOptions, name),
        command.get_system_options(TrainOptions, name),
        command.get_system_options(ThaiTextOptions, name),
    )
    for name in sorted({*saved_systems, *args.rivals.split()})
}
if not settings or any("/" in name or name.startswith(".") for name in settings):
    command.error("--systems takes one or more names, without '/' or a leading '.'")
command.record_values(
    **{
        f"{name}.{key}": value
        for name, system_options in settings.items()
        for options in system_options
        for key, value in vars(options).items()
    }
)

with command.step() as step, command.workers() as workers:
    from syllaba.core.csv_io import write_tsv
    from syllaba.experiments.thai.tables import build_text_sections
    from syllaba.experiments.thai.text import (
        StudyTexts,
        SystemConfig,
        TextStudy,
        compute_type_token_curve,
    )
    from syllaba.lexicon.pronunciations import load_user_lexicon
    from syllaba.report.sections import write_sections

    language = load_language("th", args.phones, args.overrides, args.encoding)
    texts, options = (
        StudyTexts.from_directories(args.text, args.test_text, step.scratch_dir),
        command.options(LexiconOptions),
    )
    # This fills the pronunciation cache, which the workers inherit when they are forked.
    curve = list(compute_type_token_curve(texts.words.counts, language))
    user_lexicon = load_user_lexicon(language, options, args.encoding)
    systems = [
        SystemConfig(name, *system_options, name in saved_systems)
        for name, system_options in settings.items()
    ]
    rows = list(
        TextStudy(
            texts, language, options, user_lexicon, step.draft, step.scratch_dir
        ).compute_rows(systems, workers)
    )
    write_tsv(step.draft / "lm_results.tsv", rows)
    write_tsv(step.draft / "type_token.tsv", curve)
    write_sections(build_text_sections(rows, curve, THAI_BASELINE), step.draft)

#!/usr/bin/env python3
"""Validate all that a recipe will read, and report all errors together.

That is the corpus's tables and audio, the LM text, and any lexicon, overrides, tree questions,
variant rules and ARPA model. Empty, truncated or silent audio is no error, but is listed in
OUTPUT/unusable_audio.txt. OUTPUT/sample_rate holds the rate that suits the training audio.
"""

import _toolchain

from syllaba.core.environment import get_recipe_conf
from syllaba.corpora import ImportOptions
from syllaba.features import FeatureOptions
from syllaba.languages import LanguageOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions, JobOptions
from syllaba.recipe import SystemFiles

conf = get_recipe_conf()
command = Command(__doc__, version=2)
command.add_options(LanguageOptions, ImportOptions, SystemFiles)
command.add_options(FeatureOptions, EncodingOptions, JobOptions)
command.add_system_keys(SystemFiles, systems=conf.get("systems", "main").split())
command.add_input("--text", "LM training text: a file, or a directory of sources")
command.add_input("--test-text", "LM test text", default=conf.get("test_text"))
command.add_input("corpus", "corpus directory or manifest")
command.add_output("output", "output directory")
args = command.parse()
overridden = [command.get_system_options(SystemFiles, x) for x in command.get_system_names()]
systems = list(dict.fromkeys([command.options(SystemFiles), *overridden]))
command.record_values(systems=[(system.phones, system.variants) for system in systems])
system_files = {"systems": [path for system in systems for path in system.list_paths()]}

with command.step(system_files) as step, command.workers() as workers:
    from syllaba.recipe.input_protection import RunOutputs
    from syllaba.recipe.validation import InputValidator

    validator = InputValidator(args.lang, args.encoding, RunOutputs(conf) if conf else None)
    validator.check_corpus(args.corpus, command.options(ImportOptions), workers)
    for text in filter(None, (args.text, args.test_text)):
        validator.check_text(text)
    for system in systems:
        validator.check_system_files(system)
    for arpa in dict.fromkeys(system.lm_arpa for system in systems if system.lm_arpa):
        validator.check_arpa(arpa)
    validator.write_results(step.draft)

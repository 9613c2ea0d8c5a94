#!/usr/bin/env python3
"""Count a corpus's words, syllables and lexical entries, and their OOV rates."""

import _toolchain

from syllaba.languages import LanguageOptions, PronunciationOptions, load_language
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__)
command.add_options(LanguageOptions, PronunciationOptions, EncodingOptions)
command.add_input("--text", "the LM's sources, from steps/prepare_text.py")
command.add_input("sets", "data dirs, the training set first", nargs="+")
command.add_output("output", "directory for the study")
args = command.parse()
command.record_values(names=[path.absolute().name for path in args.sets])
if len(set(args.names)) < len(args.names):
    command.error("the data dirs need different names")

with command.step() as step:
    from syllaba.data.datadir import DataDir
    from syllaba.experiments.korean_coverage import build_coverage_section
    from syllaba.noisy_channel.parallel_text import find_text_files
    from syllaba.report.sections import write_sections

    texts = (DataDir.read(path, ["text"]).text.values() for path in args.sets)
    sets = dict(zip(args.names, texts, strict=True))
    language = load_language(args.lang, args.phones, args.overrides, args.encoding)
    write_sections(
        [build_coverage_section(sets, find_text_files(args.text).values(), language)], step.draft
    )

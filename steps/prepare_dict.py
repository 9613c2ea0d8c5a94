#!/usr/bin/env python3
"""Write the dict dir for acoustic training: each word of the transcripts, with its variants."""

import _toolchain

from syllaba.languages import LanguageOptions, PronunciationOptions, load_language
from syllaba.lexicon import AttributeOptions, LexiconOptions
from syllaba.lexicon.variants import VariantOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__, version=2)
command.add_options(LanguageOptions, PronunciationOptions, LexiconOptions, EncodingOptions)
command.add_options(VariantOptions, AttributeOptions)
command.add_input("transcripts", "a data dir's text file, with normalised words")
command.add_output("output", "dict dir")
args = command.parse()
variants, utt2domain = command.options(VariantOptions), args.transcripts.with_name("utt2domain")
inputs = variants.get_step_inputs(args.lang) | {"domains": [utt2domain] * args.domain_attribute}

with command.step(inputs) as step:
    from dataclasses import replace

    from syllaba.data.datadir import DataDir, read_table
    from syllaba.data.domains import group_by_domain
    from syllaba.lexicon.pronunciations import apply_rules, build_training_dictionary

    language = load_language(args.lang, args.phones, args.overrides, args.encoding)
    transcripts, options = read_table(args.transcripts), command.options(LexiconOptions)
    dictionary = build_training_dictionary(
        transcripts, language, options, args.encoding, step.draft
    )
    if args.domain_attribute:
        dictionary = replace(
            dictionary, domains=tuple(group_by_domain(DataDir.read(utt2domain.parent)))
        )
    apply_rules(dictionary, args.lang, variants, args.encoding).write(step.draft)

#!/usr/bin/env python3
"""Reproduce the Call Home paper's perplexity tables, as sections for a recipe's report.

Compares word and character bigrams under each smoothing method, measures perplexity and OOV rate by
vocabulary size, ranks each test word, and interpolates an in-domain and an out-of-domain source.
"""

import _toolchain

from syllaba.experiments import TextStudyOptions
from syllaba.pipeline.command import Command

command = Command(__doc__, version=2)
command.add_options(TextStudyOptions)
command.add_input("--text", "sources from steps/prepare_text.py")
command.add_input("train_transcripts", "a data dir's text file, used if --train is missing")
command.add_input("test_transcripts", "a data dir's text file, used if --test is missing")
command.add_output("output", "directory for sections.json")
args = command.parse()
command.record_values(sets=[args.train_transcripts.parent.name, args.test_transcripts.parent.name])

with command.step() as step:
    from syllaba.experiments.mandarin.bigrams import find_text_sources
    from syllaba.experiments.mandarin.interpolation import build_interpolation_section
    from syllaba.experiments.mandarin.perplexity import (
        build_rank_section,
        build_smoothing_section,
        build_vocabulary_section,
    )
    from syllaba.experiments.mandarin.texts import select_texts
    from syllaba.parallel.workers import log_info
    from syllaba.report.sections import write_sections

    sources, options = find_text_sources(args.text), command.options(TextStudyOptions)
    texts = select_texts(sources, args.train_transcripts, args.test_transcripts, options)
    log_info(f"  {texts.description}")
    builders = (
        build_smoothing_section,
        build_vocabulary_section,
        build_rank_section,
        build_interpolation_section,
    )
    write_sections([build_section(texts) for build_section in builders], step.draft)

#!/usr/bin/env python3
"""Reproduce the Call Home paper's recognition table, as a section for a recipe's report.

Decodes part of the test set with no LM, a character bigram, a word bigram, the smoothed one, the
interpolated one and a cheating one. Weights are tuned on half as many dev utterances. Only the
table is kept, so that the cheating LM's graph and hypotheses cannot be mistaken for a system.
"""

import _toolchain

from syllaba.decoding import DecodeOptions
from syllaba.experiments import RecognitionStudyOptions
from syllaba.languages import PronunciationOptions, load_language
from syllaba.lexicon import LangOptions, LexiconOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions, JobOptions

command = Command(__doc__, version=2)
command.add_options(RecognitionStudyOptions, PronunciationOptions, LexiconOptions, LangOptions)
command.add_options(DecodeOptions, EncodingOptions, JobOptions)
command.add_input("--text", "sources from steps/prepare_text.py")
command.add_input("--dev-transforms", "decode dir of dev with this model, for fMLLR transforms")
command.add_input("--test-transforms", "the same for the test set")
command.add_input("dict", "the dict dir that the acoustic model was trained with")
command.add_input("model", "model dir")
command.add_input("transcripts", "the training set's text file")
command.add_input("dev", "data dir with features")
command.add_input("test", "data dir with features")
command.add_output("output", "directory for sections.json")
args = command.parse()

with command.step() as step, command.workers() as workers:
    from syllaba.acoustic.gmm.shards import FEATURE_TABLES
    from syllaba.data.datadir import DataDir, read_table
    from syllaba.data.subset import select_evenly_spaced
    from syllaba.experiments.mandarin.bigrams import find_text_sources, tokenize_transcripts
    from syllaba.experiments.mandarin.lms import train_candidate_lms
    from syllaba.experiments.mandarin.recognition import (
        EvaluationSet,
        LmEvaluator,
        build_recognition_section,
    )
    from syllaba.lexicon.dictionary import Dictionary
    from syllaba.lexicon.pronunciations import load_user_lexicon
    from syllaba.report.sections import write_sections

    language = load_language("zh", args.phones, args.overrides, args.encoding)
    dev, test = (DataDir.read(path, ("text", *FEATURE_TABLES)) for path in (args.dev, args.test))
    lexicon_options = command.options(LexiconOptions)
    candidates = train_candidate_lms(
        tokenize_transcripts(read_table(args.transcripts)),
        tokenize_transcripts(dev.text),
        tokenize_transcripts(test.text),
        find_text_sources(args.text),
        language,
        load_user_lexicon(language, lexicon_options, args.encoding),
        lexicon_options.least_variant_share,
    )
    evaluator = LmEvaluator(
        args.model,
        Dictionary.read(args.dict),
        language,
        command.options(LangOptions),
        command.options(DecodeOptions),
        args.encoding,
        EvaluationSet(select_evenly_spaced(dev, (args.utterances + 1) // 2), args.dev_transforms),
        EvaluationSet(select_evenly_spaced(test, args.utterances), args.test_transforms),
    )
    write_sections(
        [build_recognition_section(evaluator, candidates, step.scratch_dir, workers)], step.draft
    )

#!/usr/bin/env python3
"""Choose a recogniser's units, and write the text and a dictionary in them.

The output holds sources/NAME.txt, heldout.txt and vocabulary.txt for steps/build_lms.py, and a
dict dir, dict/, with the phones of the acoustic model.
"""

import _toolchain

from syllaba.core.environment import get_recipe_conf
from syllaba.languages import (
    LanguageOptions,
    PhonemicOutputOptions,
    PronunciationOptions,
    load_language,
)
from syllaba.lexicon import LexiconOptions, UnitOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__, version=2)
command.add_options(LanguageOptions, PronunciationOptions, PhonemicOutputOptions)
command.add_options(LexiconOptions, UnitOptions, EncodingOptions)
command.add_input("--text", "sources from steps/prepare_text.py, besides the transcripts")
command.add_input(
    "--arpa", "an ARPA LM, whose words become the units", default=get_recipe_conf().get("lm_arpa")
)
command.add_input("transcripts", "the training set's text file")
command.add_input("heldout", "the dev set's text file")
command.add_input("dict", "the dict dir that the acoustic model was trained with")
command.add_output("output", "output directory")
args = command.parse()

with command.step() as step:
    from syllaba.languages.phonemic import PhonemicLanguage
    from syllaba.lexicon.dictionary import Dictionary
    from syllaba.lexicon.pronunciations import load_user_lexicon
    from syllaba.lexicon.units import prepare_units
    from syllaba.lm.arpa import arpa_vocabulary
    from syllaba.text.sources import TRANSCRIPTS, write_without_ids

    language = load_language(args.lang, args.phones, args.overrides, args.encoding)
    lexicon_options = command.options(LexiconOptions)
    sources = {path.stem: path for path in sorted(args.text.glob("*.txt"))} if args.text else {}
    sources[TRANSCRIPTS] = write_without_ids(args.transcripts, step.scratch_dir / "transcripts.txt")
    prepare_units(
        sources,
        write_without_ids(args.heldout, step.scratch_dir / "heldout.txt"),
        Dictionary.read(args.dict),
        step.draft,
        step.scratch_dir,
        PhonemicLanguage(language) if args.spells_sounds else language,
        command.options(UnitOptions),
        lexicon_options,
        load_user_lexicon(language, lexicon_options, args.encoding)
        if not args.spells_sounds
        else {},
        arpa_vocabulary(args.arpa, args.encoding) if args.arpa else (),
    )

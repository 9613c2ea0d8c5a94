#!/usr/bin/env python3
"""Print each line of text, a tab, and the pronunciation of its normalised form."""

from pathlib import Path

import _toolchain

from syllaba.core.textfile import STANDARD_INPUT, read_lines
from syllaba.languages import LanguageOptions, PronunciationOptions, load_language
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

command = Command(__doc__)
command.add_options(LanguageOptions, PronunciationOptions, EncodingOptions)
command.add_argument(
    "file", type=Path, nargs="?", default=STANDARD_INPUT, help="text (default: standard input)"
)
args = command.parse()

language = load_language(args.lang, args.phones, args.overrides, args.encoding)
for _, line in read_lines(args.file, args.encoding):
    print(line.replace("\t", " "), language.transcribe(language.normalise(line)), sep="\t")

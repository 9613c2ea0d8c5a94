"""Forced alignment: print the timestamps of the words, syllables and phones of a known text."""

import os
import re
import sys
from pathlib import Path

from syllaba.core.errors import format_truncated_list
from syllaba.core.textfile import read_blocks
from syllaba.inference import AlignmentOutputOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions

# A mistyped file name must not be aligned as if it were the text.
FILE_NAME = re.compile(r"-|.*\.[A-Za-z]{2,4}|\S*/\S*")


def main() -> None:
    command = Command(__doc__)
    command.add_options(AlignmentOutputOptions, EncodingOptions)
    command.add_argument("model", type=Path, help="a packed model, such as WORKDIR/model")
    command.add_argument("audio", type=Path, help="audio file")
    command.add_argument("text", help="a text file, - for standard input, or the text itself")
    args = command.parse()
    text = args.text
    if os.path.exists(text) or FILE_NAME.fullmatch(text):
        text = "".join(read_blocks(Path(text), args.encoding))

    from syllaba.inference.formats import format_ctm, format_textgrid
    from syllaba.inference.recogniser import Recogniser

    alignment = Recogniser(args.model).align(args.audio, text)
    for warning in alignment.warnings:
        print(f"{alignment.name}: warning: {warning}", file=sys.stderr)
    if alignment.unpronounced:
        words = format_truncated_list(alignment.unpronounced)
        print(f"words without a pronunciation, aligned as noise: {words}", file=sys.stderr)
    tiers = {"words": alignment.words, "syllables": alignment.syllables, "phones": alignment.phones}
    if args.format == "ctm":
        print(*format_ctm(alignment.name, tiers[args.tier]), sep="\n")
    else:
        print(*format_textgrid(tiers, alignment.duration), sep="\n")

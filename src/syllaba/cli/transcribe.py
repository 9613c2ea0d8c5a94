"""Transcribe audio or video files, directories of them, or Kaldi data dirs, with a packed model.

One file gives plain text, with a line for each VAD segment. Several give a Kaldi text file: an
utterance id and its text on each line. A file that cannot be read is reported, and the exit status
is then 1.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from syllaba.core.errors import format_truncated_list
from syllaba.inference import TranscribeOptions, formats
from syllaba.inference.results import Transcript
from syllaba.pipeline.command import Command


def main() -> None:
    command = Command(__doc__)
    command.add_options(TranscribeOptions)
    command.add_argument(
        "--output-dir", type=Path, metavar="DIR", help="write a file for each input, and print none"
    )
    command.add_argument(
        "--one-speaker",
        action="store_true",
        help="all clips have one speaker: estimate CMVN and fMLLR on all of them",
    )
    command.add_argument("model", type=Path, help="a packed model, such as WORKDIR/model")
    command.add_argument(
        "inputs", type=Path, nargs="+", help="audio files, directories or data dirs"
    )
    args = command.parse()
    is_single_file = len(args.inputs) == 1 and not args.inputs[0].is_dir()
    if args.format in ("srt", "textgrid") and not (is_single_file or args.output_dir):
        command.error(f"--format {args.format} writes a file for each input; give --output-dir")

    from syllaba.inference.recogniser import Recogniser

    recogniser, failures = Recogniser(args.model, args.nj), []
    names_by_warning = defaultdict(list)

    def transcribe_inputs() -> Iterator[Transcript]:
        for result in recogniser.transcribe_all(
            args.inputs, one_speaker=args.one_speaker, timed=args.format != "text"
        ):
            if isinstance(result, Transcript):
                for warning in result.warnings:
                    names_by_warning[warning].append(result.name)
                yield result
            else:
                failures.append(result)
                print(f"{command.prog}: error: {result}", file=sys.stderr)

    language, transcripts = recogniser.model.language, transcribe_inputs()
    if args.format in formats.RECORDING_FORMATS:
        transcripts = formats.merge_by_recording(transcripts, language)
    if args.output_dir:
        args.output_dir.mkdir(parents=True, exist_ok=True)
        for transcript in transcripts:
            formats.write_transcript(transcript, args.format, language, args.output_dir)
    elif is_single_file:
        for transcript in transcripts:
            for line in formats.format_transcript(transcript, args.format, language):
                print(line)
    else:
        for line in formats.format_transcripts(transcripts, args.format, language):
            print(line, flush=True)
    for warning, names in names_by_warning.items():
        print(
            f"{command.prog}: warning: {format_truncated_list(names)}: {warning}", file=sys.stderr
        )
    sys.exit(1 if failures else 0)

#!/usr/bin/env python3
"""Compute WER, CER or another error rate. REF and HYP are Kaldi text files: an id, then the text.

Both sides are normalised. A reference with no hypothesis counts as deleted.
"""

import json
from pathlib import Path

import _toolchain

from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import TextDecodingError
from syllaba.data.datadir import read_table
from syllaba.languages import LanguageOptions
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import EncodingOptions
from syllaba.scoring import ScoreOptions
from syllaba.scoring.errors import ErrorCounts, Scorer, sum_counts
from syllaba.scoring.significance import compute_paired_p_value
from syllaba.scoring.summary import (
    count_missing_hypotheses,
    format_summary,
    summarise_set,
    write_details,
)

command = Command(__doc__)
command.add_options(LanguageOptions, ScoreOptions, EncodingOptions)
command.add_argument(
    "--hyp-encoding",
    default="utf-8",
    metavar="TEXT",
    help="encoding of the hypotheses, to which --encoding does not apply (default: utf-8)",
)
command.add_argument("--json", action="store_true", help="print JSON")
command.add_input("--against", "another system's hypotheses, for a paired test")
command.add_argument(
    "--details", type=Path, help="output directory for per_utterance.tsv and per_speaker.tsv"
)
command.add_input("--utt2spk", "the speakers (default: utt2spk beside the references)")
command.add_input("ref", "references")
command.add_input("hyp", "hypotheses")
args = command.parse()

scorer = Scorer(args.lang, args.unit)
references = read_table(args.ref, args.encoding)


def score_hypotheses(path: Path) -> tuple[dict[str, ErrorCounts], dict[str, int]]:
    try:
        hypotheses = read_table(path, args.hyp_encoding)
    except TextDecodingError as error:
        message = str(error).rpartition("; ")[0]
        raise SyllabaError(
            f"{message}; name the hypotheses' encoding with --hyp-encoding"
        ) from None
    try:
        counts = scorer.score(references, hypotheses)
    except SyllabaError as error:
        raise SyllabaError(f"{path} against {args.ref}: {error}") from None
    return counts, count_missing_hypotheses(references, hypotheses)


counts, missing = score_hypotheses(args.hyp)
result = {"unit": args.unit, **summarise_set(counts), "utterances": len(references), **missing}
if args.against:
    other_counts, missing = score_hypotheses(args.against)
    result["other_rate"] = round(sum_counts(list(other_counts.values())).rate, 2)
    result |= {f"other_{key}": count for key, count in missing.items()}
    p_value = compute_paired_p_value(list(counts.values()), list(other_counts.values()))
    result["p_value"] = round(p_value, 4)
if args.details:
    utt2spk = args.utt2spk or args.ref.with_name("utt2spk")
    has_speakers = bool(args.utt2spk) or utt2spk.exists()
    speakers = read_table(utt2spk, args.encoding) if has_speakers else {}
    with command.write_output(
        args.details, more_inputs={"utt2spk": [utt2spk] if has_speakers else []}
    ) as step:
        write_details(counts, speakers, args.unit, step.draft)
print(json.dumps(result) if args.json else format_summary(result))

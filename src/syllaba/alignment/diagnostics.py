"""Reads alignments as base phones, and writes pronunciation and duration statistics."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from _kalpy import hmm, util

from syllaba.acoustic.gmm.model import GmmHmm
from syllaba.alignment.durations import find_suspect_phones
from syllaba.alignment.pronunciation_counts import PronunciationCounter
from syllaba.core.csv_io import write_tsv
from syllaba.core.errors import SyllabaError
from syllaba.data.datadir import DataDir
from syllaba.data.domains import group_by_domain
from syllaba.kaldi.formats import read_archive, read_objects
from syllaba.languages.base import Phones
from syllaba.lexicon.dictionary import Dictionary, read_base_phones
from syllaba.lexicon.headwords import HeadwordMatcher
from syllaba.lexicon.lang import read_int_table, read_symbols, require_same_phones

SUMMARY_FILE = "diagnostics.json"


def read_aligned_phones(
    alignment_dir: Path, lang_dir: Path
) -> Iterator[tuple[str, list[tuple[Phones, int]]]]:
    """Yield each utterance ID with its aligned phones, as (base phones, frame count) pairs."""
    require_same_phones(lang_dir, alignment_dir)
    model, phone_ids = GmmHmm(alignment_dir / "final.mdl"), read_symbols(lang_dir / "phones.txt")
    base_phones = {
        phone_ids[phone]: origin for phone, origin in read_base_phones(lang_dir / "phones").items()
    }
    for path in sorted(alignment_dir.glob("ali.*.gz")):
        for utterance_id, transition_ids in read_archive(util.SequentialInt32VectorReader, path):
            alignment = np.array(transition_ids, np.int32)
            starts = model.find_phone_starts(alignment)
            phones = map(
                base_phones.__getitem__, model.transition_to_phone[alignment[starts]].tolist()
            )
            yield (
                utterance_id,
                list(
                    zip(phones, np.diff(starts, append=len(transition_ids)).tolist(), strict=True)
                ),
            )


def write_alignment_diagnostics(
    data: DataDir,
    dictionary: Dictionary,
    lang_dir: Path,
    alignment_dirs: Sequence[Path],
    output_dir: Path,
) -> dict[str, Any]:
    """Write each table as a TSV file, and all except `words` to SUMMARY_FILE."""
    domains = group_by_domain(data)
    utt2domain = {
        utterance_id: domain
        for domain, utterance_ids in domains.items()
        for utterance_id in utterance_ids
    }
    counters = {domain: PronunciationCounter(dictionary) for domain in domains}
    histograms: dict[str, Counter[int]] = defaultdict(Counter)
    headwords = HeadwordMatcher(dictionary.lexicon)
    silence_phones = set(chain(*dictionary.silence_groups))
    for utterance_id, phones in chain(
        *(read_aligned_phones(alignment_dir, lang_dir) for alignment_dir in alignment_dirs)
    ):
        if utterance_id not in utt2domain:
            continue
        phone_sequence = tuple(chain(*(base_phones for base_phones, _ in phones)))
        words = headwords.match_tokens(data.text[utterance_id].split())
        if not counters[utt2domain[utterance_id]].add_utterance(words, phone_sequence):
            raise SyllabaError(
                f"{utterance_id} was aligned with a different transcript or dict dir"
            )
        for base_phones, frame_count in phones:
            if base_phones[0] not in silence_phones:
                histograms["+".join(base_phones)][frame_count] += 1
    if not histograms:
        raise SyllabaError(f"{alignment_dirs[0]} has no alignment of this data; run steps/align.py")
    read_objects(lang_dir / "topo", topology := hmm.HmmTopology())
    min_frames = topology.MinLength(read_int_table(lang_dir / "phones/nonsilence.int")[0][0])
    tables: dict[str, Any] = {
        "rules": [
            {"domain": domain, **row}
            for domain, counter in counters.items()
            for row in counter.summarize_rules()
        ],
        "durations": [
            {"phone": phone, "frames": frame_count, "count": count}
            for phone, histogram in sorted(histograms.items())
            for frame_count, count in sorted(histogram.items())
        ],
        "suspects": list(find_suspect_phones(histograms, min_frames)),
    }
    word_rows = [
        {"domain": domain, **row}
        for domain, counter in counters.items()
        for row in counter.summarize_words()
    ]
    output_dir.mkdir(exist_ok=True)
    for name, rows in (tables | {"words": word_rows}).items():
        write_tsv(output_dir / f"{name}.tsv", rows)
    (output_dir / SUMMARY_FILE).write_text(json.dumps(tables | {"shortest": min_frames}))
    return tables

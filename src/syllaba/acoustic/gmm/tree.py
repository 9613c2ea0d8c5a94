"""Phonetic decision tree: statistics accumulated in NumPy, clustering by Kaldi's programs."""

import math
import shutil
import struct
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from syllaba.acoustic import TreeOptions
from syllaba.acoustic.gmm.model import load_gmm_hmm
from syllaba.acoustic.gmm.shards import Shard, TrainingState
from syllaba.kaldi.formats import (
    Doubles,
    Ints,
    encode_array,
    encode_double,
    encode_int,
    write_binary,
)
from syllaba.kaldi.programs import run_programs
from syllaba.lexicon.lang import read_int_table
from syllaba.parallel.workers import Workers

VARIANCE_FLOOR = 0.01
PDF_CLASS_KEY = -1
# Marks the context positions of a context-independent phone.
NO_CONTEXT = -1
# Events (rows of pdf class and phone window), and each event's count, sums and sums of squares.
TreeStats = tuple[Ints, Doubles]


def _sum_by_event(events: Ints, values: Doubles) -> TreeStats:
    order = np.lexsort(events.T[::-1])
    events = events[order]
    starts = np.flatnonzero(np.concatenate([[True], (events[1:] != events[:-1]).any(axis=1)]))
    return events[starts], np.add.reduceat(values[order], starts)


def _accumulate_shard(
    training_state: TrainingState,
    context_width: int,
    context_independent_phones: Sequence[int],
    shard: Shard,
) -> TreeStats:
    model, frames = (
        load_gmm_hmm(training_state.model_path),
        shard.load_frames(training_state.transforms_path),
    )
    events = [np.zeros((0, 1 + context_width), np.int32)]
    values = [np.zeros((0, 1 + 2 * frames.shape[1]))]
    for utterance, alignment in shard.iterate_alignments(training_state.alignment_name):
        starts = model.find_phone_starts(alignment)
        phones = model.transition_to_phone[alignment[starts]]
        windows = np.lib.stride_tricks.sliding_window_view(
            np.pad(phones, context_width // 2), context_width
        ).copy()
        windows[np.isin(phones, context_independent_phones)] = NO_CONTEXT
        windows[:, context_width // 2] = phones
        pdf_classes = model.transition_to_pdf_class[alignment]
        run_starts = np.union1d(starts, np.flatnonzero(np.diff(pdf_classes)) + 1)
        phone_of_run = np.searchsorted(starts, run_starts, side="right") - 1
        events.append(np.column_stack([pdf_classes[run_starts], windows[phone_of_run]]))
        features = frames[utterance.rows].astype(np.float64)
        values.append(
            np.add.reduceat(
                np.column_stack([np.ones(len(features)), features, features * features]), run_starts
            )
        )
    if len(events) == 1:
        return events[0], values[0]
    return _sum_by_event(np.concatenate(events), np.concatenate(values))


def _serialize_tree_stats(events: Ints, values: Doubles) -> Iterator[bytes]:
    yield b"BTS " + struct.pack("<bI", -4, len(events))
    for event, value in zip(events.tolist(), values, strict=True):
        pairs = [pair for pair in enumerate(event, PDF_CLASS_KEY) if pair[1] != NO_CONTEXT]
        yield b"EV " + struct.pack("<bI", -4, len(pairs))
        yield b"".join(encode_int(key) + encode_int(event_value) for key, event_value in pairs)
        yield b"TGCL " + encode_double(value[0]) + encode_double(VARIANCE_FLOOR)
        yield encode_array(value[1:].reshape(2, -1))


def write_tree_stats(
    training_state: TrainingState,
    shards: Sequence[Shard],
    lang_dir: Path,
    context_width: int,
    output_path: Path,
    workers: Workers,
) -> Doubles:
    """Write Kaldi's treeacc file. Returns the count, sums and sums of squares of all frames."""
    context_independent_phones = [
        row[0] for row in read_int_table(lang_dir / "phones/context_indep.int")
    ]
    shard_stats = workers.map(
        partial(_accumulate_shard, training_state, context_width, context_independent_phones),
        shards,
    )
    events, values = next(shard_stats)
    for shard_events, shard_values in shard_stats:
        if len(shard_events):
            events, values = _sum_by_event(
                np.vstack([events, shard_events]), np.vstack([values, shard_values])
            )
    write_binary(output_path, b"".join(_serialize_tree_stats(events, values)))
    total: Doubles = values.sum(axis=0)
    return total


def build_tree(
    training_state: TrainingState,
    shards: Sequence[Shard],
    lang_dir: Path,
    max_leaves: int,
    options: TreeOptions,
    model_path: Path,
    workers: Workers,
) -> None:
    """Write a model with one Gaussian per pdf to `model_path`, and `tree` in the same directory."""
    model_dir, context_width = model_path.parent, options.context_width
    stats_path, questions = model_dir / "treeacc", model_dir / "questions.int"
    total = write_tree_stats(training_state, shards, lang_dir, context_width, stats_path, workers)
    context_flags = [f"--context-width={context_width}", f"--central-position={context_width // 2}"]
    if context_width > 1:
        pdf_class_flag = f"--pdf-class-list={min(1, _get_min_state_count(training_state) - 1)}"
        run_programs(
            [
                "cluster-phones",
                *context_flags,
                pdf_class_flag,
                stats_path,
                lang_dir / "phones/sets.int",
                questions,
            ]
        )
    else:
        # No context questions are needed, and clustering hundreds of syllables is slow.
        shutil.copyfile(lang_dir / "phones/sets.int", questions)
    with questions.open("a") as stream:
        stream.write((lang_dir / "phones/extra_questions.int").read_text())
    run_programs(
        [
            "compile-questions",
            *context_flags,
            lang_dir / "topo",
            questions,
            model_dir / "questions.qst",
        ]
    )
    if max_leaves:
        stopping_flags = [f"--max-leaves={max_leaves}"]
    else:
        # MDL criterion: a split adds a mean and a variance per dimension, each costing log(N) / 2.
        split_threshold = options.description_weight * (len(total) // 2) * math.log(total[0])
        stopping_flags = ["--max-leaves=0", f"--thresh={split_threshold}"]
    inputs = [
        stats_path,
        lang_dir / "phones/roots.int",
        model_dir / "questions.qst",
        lang_dir / "topo",
    ]
    run_programs(["build-tree", *context_flags, *stopping_flags, *inputs, model_dir / "tree"])
    run_programs(["gmm-init-model", model_dir / "tree", stats_path, lang_dir / "topo", model_path])
    stats_path.unlink()


def _get_min_state_count(training_state: TrainingState) -> int:
    topology = load_gmm_hmm(training_state.model_path).transitions.GetTopo()
    return int(min(map(topology.NumPdfClasses, topology.GetPhones())))

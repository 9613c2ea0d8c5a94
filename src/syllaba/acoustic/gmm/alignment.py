"""Viterbi alignment of training shards, and Kaldi's ali.*.gz and trans.* files."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from _kalpy import fstext, gmm, hmm, util
from numpy.typing import NDArray

from syllaba.acoustic.description import KALDI_GMM
from syllaba.acoustic.gmm.model import GmmHmm, load_gmm_hmm
from syllaba.acoustic.gmm.shards import Shard, TrainingState
from syllaba.acoustic.hmm import read_tree
from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import write_lines
from syllaba.data.datadir import DataDir
from syllaba.kaldi.formats import (
    Floats,
    encode_int_vector,
    read_archive,
    read_matrices,
    to_kaldi,
    write_archive,
    write_matrices,
)
from syllaba.kaldi.programs import run_programs
from syllaba.lexicon.lang import convert_transcripts_to_ids
from syllaba.parallel.workers import Workers

RETRY_BEAM_FACTOR = 4
# In the flat start, a frame is silence if its smoothed energy is in this fraction of the range.
ENERGY_WINDOW_FRAMES, SILENCE_ENERGY_FRACTION = 15, 0.45
MAX_FAILED_FRACTION = 0.5


def compile_transcript_graphs(
    model_path: Path, tree_path: Path, lang_dir: Path, data: DataDir, ark_path: Path
) -> None:
    """Write each transcript's graph, without transition probabilities, in the order of speakers."""
    lexicon_path, word_ids = convert_transcripts_to_ids(lang_dir, data)
    keys, text_path = chain(*data.group_by_speaker().values()), ark_path.with_name("text.int")
    write_lines(text_path, (" ".join([key, *map(str, word_ids[key])]) for key in keys))
    disambig_option = f"--read-disambig-syms={lang_dir / 'phones/disambig.int'}"
    archives = f"ark:{text_path}", f"ark:{ark_path}"
    run_programs(
        ["compile-train-graphs", disambig_option, tree_path, model_path, lexicon_path, *archives]
    )


def _compile_shard_graphs(model_path: Path, tree_path: Path, lang_dir: Path, shard: Shard) -> None:
    ark_path = shard.directory / "graphs.ark"
    compile_transcript_graphs(model_path, tree_path, lang_dir, shard.read_data_dir(), ark_path)


def compile_graphs(
    model_path: Path, tree_path: Path, lang_dir: Path, shards: Sequence[Shard], workers: Workers
) -> None:
    task = partial(_compile_shard_graphs, model_path, tree_path, lang_dir)
    workers.run(task, shards, "training graphs")


def _read_graphs_and_frames(
    training_state: TrainingState, shard: Shard
) -> Iterator[tuple[str, Any, Any]]:
    frames = shard.load_frames(training_state.transforms_path)
    graphs = read_archive(fstext.SequentialVectorFstReader, shard.directory / "graphs.ark")
    for utterance, (_, graph) in zip(shard.read_index(), graphs, strict=True):
        yield utterance.utterance_id, graph, to_kaldi(frames[utterance.rows])


def _detect_low_energy(frames: Floats) -> NDArray[np.bool_]:
    """C0 serves as the log energy."""
    padded = np.pad(frames[:, 0], ENERGY_WINDOW_FRAMES // 2, "edge")
    energy = np.convolve(padded, np.ones(ENERGY_WINDOW_FRAMES), "valid")
    low, high = np.percentile(energy, [5, 90])
    return np.asarray(energy < low + SILENCE_ENERGY_FRACTION * (high - low))


def align_equally(
    training_state: TrainingState, silence_phones: Sequence[int], shard: Shard
) -> None:
    """The flat start: low-energy frames go to silence, the others equally to the speech states.

    The result is no path through the graph, and serves only for the first stats.
    """
    phone_of, alignments = load_gmm_hmm(training_state.model_path).transition_to_phone, {}
    for name, graph, frames in _read_graphs_and_frames(training_state, shard):
        alignments[name] = alignment = np.array(gmm.gmm_align_equal(graph, frames)[0], np.int32)
        is_silence = np.isin(phone_of[alignment], silence_phones)
        if is_silence.any() and not is_silence.all():
            is_low = _detect_low_energy(frames.numpy())
            for mask, ids in ((is_low, alignment[is_silence]), (~is_low, alignment[~is_silence])):
                alignment[mask] = ids[np.linspace(0, len(ids), mask.sum(), False, dtype=int)]
    shard.save_alignment(training_state.alignment_name, alignments)


@lru_cache(maxsize=1)
def _load_boosted_model(path: Path, silence_phones: tuple[int, ...], boost: float) -> GmmHmm:
    model = GmmHmm(path)
    model.gmms.boost_silence(model.transitions, silence_phones, boost)
    return model


def _align_shard(
    training_state: TrainingState, beam: float, silence: tuple[int, ...], boost: float, shard: Shard
) -> int:
    path = training_state.model_path
    model = _load_boosted_model(path, silence, boost) if boost != 1 else load_gmm_hmm(path)
    alignments, log_likelihoods = {}, {}
    for name, graph, frames in _read_graphs_and_frames(training_state, shard):
        alignment, _, _, frame_log_likelihoods, succeeded, _ = gmm.gmm_align_compiled(
            *(model.transitions, model.gmms, graph, frames),
            *(KALDI_GMM.acoustic_scale, 1.0, model.self_loop_scale),
            *(beam, RETRY_BEAM_FACTOR * beam),
        )
        if succeeded and alignment:
            alignments[name] = alignment
            log_likelihoods[name] = float(frame_log_likelihoods.numpy().mean())
    shard.save_alignment(training_state.alignment_name, alignments)
    (shard.directory / f"{training_state.alignment_name}.fit.json").write_text(
        json.dumps(log_likelihoods)
    )
    return len(alignments)


def align_shards(
    training_state: TrainingState,
    shards: Sequence[Shard],
    beam: float,
    workers: Workers,
    silence_phones: Sequence[int] = (),
    silence_boost: float = 1,
) -> None:
    """Save each shard's alignments under the name `training_state.alignment`."""
    task = partial(_align_shard, training_state, beam, tuple(silence_phones), silence_boost)
    aligned_count = sum(workers.map(task, shards, "aligning"))
    utterance_count = sum(len(shard.read_index()) for shard in shards)
    if aligned_count < (1 - MAX_FAILED_FRACTION) * utterance_count:
        raise SyllabaError(
            f"only {aligned_count} of {utterance_count} utterances could be aligned (beam={beam}); "
            "check that the transcripts belong to the audio, or raise --align-beam"
        )


def _convert_shard(old: TrainingState, new: TrainingState, tree_path: Path, shard: Shard) -> None:
    transitions = load_gmm_hmm(old.model_path).transitions, load_gmm_hmm(new.model_path).transitions
    tree = read_tree(tree_path)
    alignments = {
        utterance.utterance_id: hmm.convert_alignments(*transitions, tree, alignment.tolist())
        for utterance, alignment in shard.iterate_alignments(old.alignment_name)
    }
    shard.save_alignment(new.alignment_name, alignments)


def convert_alignments(
    old: TrainingState,
    new: TrainingState,
    tree_path: Path,
    shards: Sequence[Shard],
    workers: Workers,
) -> None:
    workers.run(partial(_convert_shard, old, new, tree_path), shards)


def import_alignments(model_dir: Path, name: str, shards: Sequence[Shard]) -> float:
    """Stream ali.*.gz into the shards. Returns the fraction of utterances that have one."""
    locations = {
        u.utterance_id: (shard, u.start, u.end) for shard in shards for u in shard.read_index()
    }
    for shard in shards:
        shard.save_alignment(name, {})
    imported_count, open_shard, stored = 0, None, None
    for path in sorted(model_dir.glob("ali.*.gz")):
        for key, alignment in read_archive(util.SequentialInt32VectorReader, path):
            if key not in locations:
                continue
            shard, start, end = locations[key]
            if len(alignment) != end - start:
                raise SyllabaError(
                    f"{path}: the alignment of {key} has {len(alignment)} frames, but its features "
                    f"have {end - start}; run steps/align.py"
                )
            if stored is None or shard != open_shard:
                open_shard, stored = shard, np.load(shard.directory / f"{name}.ali.npy", "r+")
            stored[start:end] = alignment
            imported_count += 1
    if stored is not None:
        stored.flush()
    if not imported_count:
        raise SyllabaError(f"{model_dir} has no alignment of this data; run steps/align.py")
    return imported_count / len(locations)


def export_alignments(name: str, shards: Sequence[Shard], output_dir: Path) -> list[str]:
    """Write ali.1.gz, and fit.txt with log-likelihoods per frame. Returns the ids that failed."""
    alignments = (pair for shard in shards for pair in shard.iterate_alignments(name))
    write_archive(
        output_dir / "ali.1.gz", ((u.utterance_id, encode_int_vector(a)) for u, a in alignments)
    )
    write_lines(output_dir / "num_jobs", ["1"])
    log_likelihoods: dict[str, float] = {}
    for shard in shards:
        log_likelihoods |= json.loads((shard.directory / f"{name}.fit.json").read_text())
    keys = [utterance.utterance_id for shard in shards for utterance in shard.read_index()]
    write_lines(
        output_dir / "fit.txt", (f"{k} {log_likelihoods.get(k, -np.inf):.3f}" for k in keys)
    )
    return [key for key in keys if key not in log_likelihoods]


def read_transforms(directory: Path, data: DataDir) -> list[Floats]:
    """Read trans.* in the order of `data`'s speakers; a missing one is the identity."""
    matrices = read_matrices(sorted(directory.glob("trans.[0-9]*")))
    if not matrices:
        return []
    if not matrices.keys() & data.group_by_speaker().keys():
        raise SyllabaError(f"the transforms in {directory} are for other speakers")
    identity = np.eye(*next(iter(matrices.values())).shape, dtype=np.float32)
    return [matrices.get(speaker, identity) for speaker in data.group_by_speaker()]


def write_transforms(transforms: Iterable[Floats], data: DataDir, output_dir: Path) -> None:
    write_matrices(
        output_dir / "trans.1", dict(zip(data.group_by_speaker(), transforms, strict=True))
    )


def import_transforms(directory: Path, data: DataDir, npy_path: Path) -> Path | None:
    """Convert trans.* for the shards. Returns None if there are none."""
    if transforms := read_transforms(directory, data):
        np.save(npy_path, np.array(transforms))
    return npy_path if transforms else None


def export_transforms(npy_path: Path, data: DataDir, output_dir: Path) -> None:
    write_transforms(np.load(npy_path), data, output_dir)

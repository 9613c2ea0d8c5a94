"""Writing the new audio and the tables that name it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from syllaba.augmentation import AugmentOptions, effects
from syllaba.augmentation.noise import NoiseSources, prepare_noise_sources
from syllaba.augmentation.plan import CopySpec, plan_copies_by_speaker
from syllaba.augmentation.utterances import read_utterances, split_by_recording
from syllaba.core.errors import SyllabaError, format_truncated_list
from syllaba.data.audio import Samples
from syllaba.data.datadir import CHANNEL_TABLE, DataDir, Table, get_key_type
from syllaba.parallel.workers import Workers, log_info

Plan = Mapping[str, Sequence[CopySpec]]
# These describe the source audio, as do all tables of recordings.
STALE_TABLES = ("segments", "feats.scp", "cmvn.scp", "vad.scp", "utt2dur", "utt2num_frames")
RECORDINGS_PER_TASK = 32


class _Task(NamedTuple):
    task_number: int
    # One for each recording.
    parts: Sequence[DataDir]
    plan: Plan


def _write_copy(
    path: Path,
    samples: Samples,
    copy: CopySpec,
    speaker: str,
    noise_sources: NoiseSources,
    rng: np.random.Generator,
) -> None:
    rate, subtype = noise_sources.sample_rate, "PCM_16"
    if copy.speed != 1:
        samples = effects.perturb_speed(samples, copy.speed)
    for snr in copy.snrs if samples.any() else ():
        samples = effects.add_noise(
            samples, noise_sources.sample_noise(len(samples), speaker, rng), snr
        )
    if copy.domain == "telephone":
        samples = effects.apply_telephone_band(samples, rate)
        rate, subtype = effects.TELEPHONE_RATE, "ULAW"
    soundfile.write(path, effects.prevent_clipping(samples), rate, subtype)


def _write_audio(
    staging_dir: Path, output_dir: Path, noise_sources: NoiseSources, seed: int, task: _Task
) -> tuple[Table, list[str]]:
    """Return the wav.scp entries of the new files, and the utterances that have no audio."""
    entries: Table = {}
    empty = []
    for name, speaker, samples in read_utterances(task.parts, noise_sources.sample_rate):
        empty += [] if len(samples) else [name]
        for copy in task.plan[speaker]:
            # An id may hold any character, so it cannot name the file.
            file, new_name = f"audio/{task.task_number}-{len(entries)}.wav", copy.prefix + name
            rng = np.random.default_rng([seed, *new_name.encode()])
            _write_copy(staging_dir / file, samples, copy, speaker, noise_sources, rng)
            entries[new_name] = str(output_dir / file)
    return entries, empty


def _has_whole_recordings(data: DataDir) -> bool:
    """True if each utterance is all of its wav.scp entry, which an unchanged copy can then keep."""
    return not {"segments", CHANNEL_TABLE} & data.tables.keys()


def _build_tables(data: DataDir, plan: Plan) -> dict[str, Table]:
    """Return the tables of the copies. wav.scp, if it is among them, names the source audio."""
    tables: dict[str, Table] = defaultdict(dict)
    table_names = [
        n for n in data.tables if n not in STALE_TABLES and get_key_type(n) != "recording"
    ]
    table_names += ["wav.scp"] if _has_whole_recordings(data) else []
    for name, speaker in data.utt2spk.items():
        for prefix, _, _, domain in plan[speaker]:
            for table in table_names:
                key = speaker if get_key_type(table) == "speaker" else name
                if key in data.tables[table]:
                    tables[table][prefix + key] = data.tables[table][key]
            tables["utt2spk"][prefix + name] = prefix + speaker
            if domain:
                tables["utt2domain"][prefix + name] = domain
            if prefix:
                tables["utt2uniq"].setdefault(prefix + name, name)
    return tables


def augment_data_dir(
    data: DataDir,
    staging_dir: Path,
    output_dir: Path,
    scratch_dir: Path,
    options: AugmentOptions,
    workers: Workers,
) -> None:
    """Write the new data dir to `staging_dir`. Its wav.scp names `output_dir`."""
    if options.domains and "utt2domain" in data.tables:
        raise SyllabaError("the data dir has domains already; remove its utt2domain to make others")
    plan = plan_copies_by_speaker(data.get_keys("speaker"), options)
    tables = _build_tables(data, plan)
    can_reuse_audio = _has_whole_recordings(data)
    write_plan = {
        speaker: [copy for copy in copies if not (can_reuse_audio and copy.is_unchanged)]
        for speaker, copies in plan.items()
    }
    needs_noise = any(copy.snrs for copies in plan.values() for copy in copies)
    noise_sources = (
        prepare_noise_sources(data, scratch_dir, options, workers)
        if needs_noise
        else NoiseSources(options.rate)
    )
    parts = split_by_recording(
        data, (name for name, speaker in data.utt2spk.items() if write_plan[speaker])
    )
    # A recording in segments is long enough to be a task of its own.
    batch_size = 1 if "segments" in data.tables else RECORDINGS_PER_TASK
    batches = (parts[start : start + batch_size] for start in range(0, len(parts), batch_size))
    tasks = [
        _Task(
            task_number,
            batch,
            {
                speaker: write_plan[speaker]
                for part in batch
                for speaker in part.get_keys("speaker")
            },
        )
        for task_number, batch in enumerate(batches, 1)
    ]
    (staging_dir / "audio").mkdir()
    write, unusable = (
        partial(_write_audio, staging_dir, output_dir, noise_sources, options.seed),
        [],
    )
    for entries, empty in workers.map(write, tasks, "audio"):
        tables["wav.scp"] |= entries
        unusable += empty
    if unusable:
        # They stay, so that a test set still counts them as errors.
        log_info(
            f"  empty or corrupt audio, whose copies are empty: {format_truncated_list(unusable)}"
        )
    DataDir(dict(tables)).write(staging_dir)
    if options.domains:
        counts = sorted(Counter(tables["utt2domain"].values()).items())
        log_info(f"  utterances: {', '.join(f'{domain} {count}' for domain, count in counts)}")

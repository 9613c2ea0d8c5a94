"""Computing a data dir's encoder features, in shards that survive an interrupted run."""

import json
import shutil
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from syllaba.acoustic.neural.distortion import distort_samples
from syllaba.acoustic.neural.encoder import WhisperEncoder
from syllaba.acoustic.neural.feature_cache import (
    FEATURE_TABLE,
    StoredCopy,
    format_entry,
    read_samples,
)
from syllaba.acoustic.neural.log_mel import SAMPLE_RATE
from syllaba.acoustic.neural.runtime import select_device
from syllaba.augmentation import AugmentOptions
from syllaba.augmentation.noise import NoiseSources, prepare_noise_sources
from syllaba.data.datadir import DataDir, Table, write_table
from syllaba.parallel.workers import Workers, log_info
from syllaba.pipeline.step import Step

UTTERANCES_PER_SHARD = 25
# Each process has its own CUDA context and its own copy of the encoder in GPU memory.
MAX_GPU_JOBS = 2


@lru_cache(maxsize=1)
def _load_encoder(directory: Path) -> WhisperEncoder:
    """A worker's cache between shards."""
    return WhisperEncoder(directory, select_device())


@dataclass(frozen=True)
class _ShardExtractor:
    encoder_dir: Path
    checkpoint_dir: Path
    # The final location of the archives, which the table names.
    archive_dir: Path
    # None for an evaluation set, which gets one clean copy.
    noises: NoiseSources | None
    copy_count: int

    def _is_distorted(self, seed: int, copy_index: int) -> bool:
        if self.noises is None:
            return False
        return copy_index > 0 if self.copy_count > 1 else np.random.default_rng(seed).random() < 0.5

    def get_index_path(self, shard_number: int) -> Path:
        """The shard's table entries. The file is written last, and marks the shard complete."""
        return self.checkpoint_dir / f"encoder_feats.{shard_number}.json"

    def extract_shard(self, shard: tuple[int, DataDir]) -> None:
        shard_number, data = shard
        encoder, index_path = _load_encoder(self.encoder_dir), self.get_index_path(shard_number)
        archive_path, table, first_row = index_path.with_suffix(".f16"), {}, 0
        utterance_ids = [u for group in data.group_by_recording().values() for u in group]
        with archive_path.open("wb") as archive:
            for utterance_id, clean in zip(
                utterance_ids, read_samples(data, utterance_ids), strict=True
            ):
                seed, copies = zlib.crc32(utterance_id.encode()), []
                frame_count = int(data.tables["utt2num_frames"][utterance_id])
                for copy_index in range(self.copy_count):
                    samples, speed = clean, 1.0
                    is_distorted = self._is_distorted(seed, copy_index)
                    if self.noises and is_distorted:
                        generator = np.random.default_rng([seed, copy_index + 1])
                        speaker = data.utt2spk[utterance_id]
                        samples, speed = distort_samples(clean, speaker, self.noises, generator)
                    features = encoder.compute_features(samples, round(frame_count / speed))
                    archive.write(features.data)
                    copies.append(StoredCopy(first_row, len(features), speed, is_distorted))
                    first_row += len(features)
                final_path = self.archive_dir / archive_path.name
                table[utterance_id] = format_entry(encoder.config.fingerprint, final_path, copies)
        (draft := index_path.with_suffix(".tmp")).write_text(json.dumps(table))
        draft.replace(index_path)


def make_encoder_features(
    encoder_dir: Path, data_dir: Path, step: Step, training_copies: int | None, workers: Workers
) -> None:
    """Copy `data_dir` to the step's output, adding FEATURE_TABLE and its archives.

    `training_copies` is None for an evaluation set, whose audio is not distorted.
    """
    data, noises = DataDir.read(data_dir, ("wav.scp", "feats.scp", "utt2num_frames")), None
    if training_copies:
        noises = prepare_noise_sources(
            data, step.scratch_dir, AugmentOptions(rate=SAMPLE_RATE), workers
        )
    extractor = _ShardExtractor(
        encoder_dir, step.get_checkpoint_dir(), step.output / "data", noises, training_copies or 1
    )
    shards = dict(enumerate(data.iterate_batches(UTTERANCES_PER_SHARD), 1))
    pending = [item for item in shards.items() if not extractor.get_index_path(item[0]).exists()]
    if len(pending) < len(shards):
        log_info(f"  resuming with {len(shards) - len(pending)} of {len(shards)} shards complete")
    if select_device() == "cuda":
        workers.jobs = min(workers.jobs, MAX_GPU_JOBS)
    workers.run(extractor.extract_shard, pending, "encoder features, shards")

    table: Table = {}
    (step.draft / "data").mkdir()
    for index_path in map(extractor.get_index_path, shards):
        table |= json.loads(index_path.read_bytes())
        archive_path = index_path.with_suffix(".f16")
        # Linked, so that the checkpoint stays complete until the output is published.
        try:
            (step.draft / "data" / archive_path.name).hardlink_to(archive_path)
        except OSError:
            shutil.copyfile(archive_path, step.draft / "data" / archive_path.name)
    for path in data_dir.iterdir():
        if path.is_file() and not path.name.startswith(".") and path.name != step.log_path.name:
            shutil.copyfile(path, step.draft / path.name)
    write_table(step.draft / FEATURE_TABLE, table)

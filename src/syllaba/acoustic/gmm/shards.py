"""A data dir split into shards on disk, which training workers map into memory."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from syllaba.acoustic.partition import ShardUtterance, partition_data_dir
from syllaba.data.datadir import DataDir
from syllaba.features.pipeline import FeaturePipeline, apply_transform
from syllaba.kaldi.formats import Floats, Ints
from syllaba.parallel.workers import Workers

FEATURE_TABLES = ("feats.scp", "cmvn.scp", "utt2num_frames")


@dataclass(frozen=True)
class Shard:
    directory: Path

    def read_index(self) -> list[ShardUtterance]:
        return [
            ShardUtterance(*row) for row in json.loads((self.directory / "index.json").read_bytes())
        ]

    def get_speaker_rows(self) -> Iterator[tuple[int, slice]]:
        for speaker_index, group in groupby(self.read_index(), lambda u: u.speaker_index):
            utterances = list(group)
            yield speaker_index, slice(utterances[0].start, utterances[-1].end)

    def read_data_dir(self) -> DataDir:
        return DataDir(json.loads((self.directory / "tables.json").read_bytes()))

    def compute_frames(self, pipeline: FeaturePipeline) -> Iterator[Floats]:
        return pipeline.read_frames(
            self.read_data_dir(), [utterance.utterance_id for utterance in self.read_index()]
        )

    def load_frames(self, transforms_path: Path | None = None) -> Floats:
        """`transforms_path` holds one matrix for each speaker, or one for all."""
        frames: Floats = np.asarray(np.load(self.directory / "frames.npy", mmap_mode="r"))
        if transforms_path is None:
            return frames
        matrices, result = np.load(transforms_path, mmap_mode="r"), np.empty_like(frames)
        for speaker_index, rows in self.get_speaker_rows():
            result[rows] = apply_transform(frames[rows], matrices[speaker_index % len(matrices)])
        return result

    def load_alignment(self, name: str) -> Ints:
        result: Ints = np.load(self.directory / f"{name}.ali.npy")
        return result

    def save_alignment(self, name: str, by_utterance: Mapping[str, Sequence[int] | Ints]) -> None:
        utterances = self.read_index()
        alignment = np.zeros(utterances[-1].end, np.int32)
        for utterance in utterances:
            if len(transition_ids := by_utterance.get(utterance.utterance_id, ())):
                alignment[utterance.rows] = transition_ids
        np.save(self.directory / f"{name}.ali.npy", alignment)

    def iterate_alignments(self, name: str) -> Iterator[tuple[ShardUtterance, Ints]]:
        """Yield the utterances that have an alignment."""
        alignment = self.load_alignment(name)
        return ((u, alignment[u.rows]) for u in self.read_index() if alignment[u.start])


@dataclass(frozen=True)
class TrainingState:
    """A model, with the name of its alignments in the shards and with its feature transforms."""

    model_path: Path
    alignment_name: str = ""
    transforms_path: Path | None = None


def create_shards(data: DataDir, directory: Path, target_frames: int) -> list[Shard]:
    shards = []
    for shard_index, utterances in enumerate(partition_data_dir(data, target_frames), 1):
        shards.append(shard := Shard(directory / f"shard{shard_index}"))
        shard.directory.mkdir(parents=True, exist_ok=True)
        tables = data.select_utterances(utterance.utterance_id for utterance in utterances).tables
        (shard.directory / "index.json").write_text(json.dumps(utterances))
        (shard.directory / "tables.json").write_text(json.dumps(tables))
    return shards


def _store_shard_frames(pipeline: FeaturePipeline, shard: Shard) -> None:
    np.save(shard.directory / "frames.npy", np.concatenate(list(shard.compute_frames(pipeline))))


def store_frames(shards: Iterable[Shard], pipeline: FeaturePipeline, workers: Workers) -> None:
    workers.run(partial(_store_shard_frames, pipeline), shards, "features")

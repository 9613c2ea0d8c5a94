"""Partitioning utterances into shards. It depends on the data alone, never on the job count."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from syllaba.data.datadir import DataDir

MIN_SHARDS = 4
# Beyond this many shards, their size grows instead, up to MAX_SHARD_FRAMES.
TARGET_MAX_SHARDS = 64
MAX_SHARD_FRAMES = 350_000


class ShardUtterance(NamedTuple):
    utterance_id: str
    # The speaker's index among the sorted speakers.
    speaker_index: int
    # The range of its frames within the shard.
    start: int
    end: int

    @property
    def rows(self) -> slice:
        return slice(self.start, self.end)


def get_frame_counts(data: DataDir) -> dict[str, int]:
    return {name: int(data.tables["utt2num_frames"][name]) for name in data.utt2spk}


def partition_utterances(
    ids_by_speaker: Iterable[Iterable[str]], lengths: Mapping[str, int], target_frames: int
) -> list[list[ShardUtterance]]:
    """Return shards of about `target_frames`, in which each speaker's utterances are adjacent."""
    total_frames = sum(lengths.values())
    # An even count keeps two cores equally busy.
    shard_count = max(MIN_SHARDS, 2 * math.ceil(total_frames / target_frames / 2))
    shard_count = min(shard_count, TARGET_MAX_SHARDS)
    shard_count = max(shard_count, math.ceil(total_frames / MAX_SHARD_FRAMES))
    shards: dict[int, list[ShardUtterance]] = {}
    offset = 0
    for speaker_index, utterance_ids in enumerate(ids_by_speaker):
        for utterance_id in utterance_ids:
            length = lengths[utterance_id]
            shard = shards.setdefault((offset + length // 2) * shard_count // total_frames, [])
            start = shard[-1].end if shard else 0
            shard.append(ShardUtterance(utterance_id, speaker_index, start, start + length))
            offset += length
    return list(shards.values())


def partition_data_dir(data: DataDir, target_frames: int) -> list[list[ShardUtterance]]:
    return partition_utterances(
        data.group_by_speaker().values(), get_frame_counts(data), target_frames
    )

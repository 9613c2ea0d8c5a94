"""The units of parallel decoding: utterances of a data dir, or utterances in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from syllaba.acoustic.base import AcousticModel
from syllaba.acoustic.partition import ShardUtterance
from syllaba.data.datadir import DataDir
from syllaba.decoding.lattices import KeyedLattices, LatticeArchive, LatticeBuffer, LatticePart
from syllaba.kaldi.formats import Floats

SHARD_FRAMES = 10_000
Archive_co = TypeVar("Archive_co", bound=LatticeArchive, covariant=True)


class DecodingShard(Protocol[Archive_co]):
    @property
    def utterances(self) -> Sequence[ShardUtterance]: ...

    def load_frames(self, model: AcousticModel) -> Iterable[Floats]:
        """Yield the model's input for each utterance."""

    def store_lattices(self, lattices: KeyedLattices, pass_name: str) -> Archive_co: ...


@dataclass(frozen=True)
class DataDirShard:
    utterances: Sequence[ShardUtterance]
    data: DataDir
    # The path of its lattice files, without their suffixes.
    output_stem: Path

    def load_frames(self, model: AcousticModel) -> Iterable[Floats]:
        return model.read_frames(
            self.data, [utterance.utterance_id for utterance in self.utterances]
        )

    def store_lattices(self, lattices: KeyedLattices, pass_name: str) -> LatticePart:
        return LatticePart.create(lattices, self.output_stem.with_suffix(f".{pass_name}.gz"))


class ModelInput(NamedTuple):
    # After CMVN.
    features: Floats
    samples: Floats | None


@dataclass(frozen=True)
class MemoryShard:
    utterances: Sequence[ShardUtterance]
    inputs: Sequence[ModelInput]

    def load_frames(self, model: AcousticModel) -> Iterable[Floats]:
        return (model.compute_frames(features, samples) for features, samples in self.inputs)

    def store_lattices(self, lattices: KeyedLattices, pass_name: str) -> LatticeBuffer:
        return LatticeBuffer.create(lattices)

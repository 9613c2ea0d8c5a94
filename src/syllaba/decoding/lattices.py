"""Archives of lattices, in memory or in a decode dir.

To Kaldi, a decode dir has one job and one lat.1.gz. Each shard is a gzip member of that file, and
lat.parts gives their sizes, so that workers can read them in parallel.
"""

import gzip
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, Protocol, Self

from _kalpy import lat

from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import write_lines
from syllaba.kaldi.formats import open_archive_writer, open_memory_file, read_archive

# Kaldi's CompactLattice, with unscaled acoustic costs.
Lattice = Any
KeyedLattices = Iterable[tuple[str, Lattice]]


def iterate_arcs(lattice: Lattice) -> Iterator[tuple[int, Any]]:
    """Yield each arc with its source state. An arc is valid only until the next is yielded."""
    for state in range(lattice.NumStates()):
        iterator = lat.CompactLatticeArcIterator(lattice, state)
        for _ in range(lattice.NumArcs(state)):
            yield state, iterator.Value()
            iterator.Next()


def _write_archive(lattices: KeyedLattices, path: Path) -> None:
    with open_archive_writer(lat.CompactLatticeWriter, path) as writer:
        for utterance_id, lattice in lattices:
            writer.Write(utterance_id, lattice)


class LatticeArchive(Protocol):
    """The lattices of one shard, in a form that can be sent to a worker."""

    def read(self) -> Iterator[tuple[str, Lattice]]:
        """Yield utterance ids and lattices. Each is valid only until the next is yielded."""


@dataclass(frozen=True)
class LatticeBuffer:
    ark_content: bytes

    @classmethod
    def create(cls, lattices: KeyedLattices) -> Self:
        with open_memory_file() as path:
            _write_archive(lattices, path)
            return cls(path.read_bytes())

    def read(self) -> Iterator[tuple[str, Lattice]]:
        with open_memory_file(self.ark_content) as path:
            yield from read_archive(lat.SequentialCompactLatticeReader, path)


@dataclass(frozen=True)
class LatticePart:
    """A byte range of a gzip file, which holds whole members."""

    path: Path
    start: int
    end: int

    @classmethod
    def create(cls, lattices: KeyedLattices, path: Path) -> Self:
        _write_archive(lattices, path)
        return cls(path, 0, path.stat().st_size)

    def read_compressed(self) -> bytes:
        with self.path.open("rb") as stream:
            stream.seek(self.start)
            return stream.read(self.end - self.start)

    def read(self) -> Iterator[tuple[str, Lattice]]:
        if (self.start, self.end) == (0, self.path.stat().st_size):
            # A file of Kaldi's may be too large for memory.
            return read_archive(lat.SequentialCompactLatticeReader, self.path)
        return LatticeBuffer(gzip.decompress(self.read_compressed())).read()


def list_lattice_parts(decode_dir: Path) -> list[LatticePart]:
    paths = sorted(decode_dir.glob("lat.*.gz"))
    if not paths:
        raise SyllabaError(f"{decode_dir} holds no lat.*.gz; run steps/decode.py")
    index = decode_dir / "lat.parts"
    bounds = [0, *accumulate(map(int, index.read_text().split()))] if index.exists() else [0]
    # Kaldi's scripts may have written or rewritten the lattices.
    if len(paths) > 1 or bounds[-1] != paths[0].stat().st_size:
        return [LatticePart(path, 0, path.stat().st_size) for path in paths]
    return [LatticePart(paths[0], start, end) for start, end in pairwise(bounds)]


def join_lattice_parts(part_paths: Iterable[Path], decode_dir: Path) -> None:
    """Move gzipped archives into the decode dir's lat.1.gz."""
    sizes = []
    with (decode_dir / "lat.1.gz").open("wb") as output:
        for path in part_paths:
            with path.open("rb") as part:
                shutil.copyfileobj(part, output)
            sizes.append(path.stat().st_size)
            path.unlink()
    write_lines(decode_dir / "lat.parts", map(str, sizes))
    write_lines(decode_dir / "num_jobs", ["1"])

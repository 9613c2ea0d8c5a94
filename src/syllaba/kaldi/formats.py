"""Kaldi's binary format, written from NumPy arrays; and Kaldi's objects, read through kalpy."""

import ctypes
import gzip
import shutil
import struct
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from _kalpy import matrix, util
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
BINARY_HEADER = b"\0B"
LIBC = ctypes.CDLL(None, use_errno=True)


def encode_int(value: int) -> bytes:
    return struct.pack("<bi", 4, value)


def encode_double(value: float) -> bytes:
    return struct.pack("<bd", 8, value)


def encode_array(array: NDArray[Any]) -> bytes:
    """A vector or a matrix, in double precision only if the array has it."""
    precision, dtype = ("D", "<f8") if array.dtype == np.float64 else ("F", "<f4")
    token = f"{precision}{'V' if array.ndim == 1 else 'M'} ".encode()
    return (
        token + b"".join(map(encode_int, array.shape)) + array.astype(dtype, copy=False).tobytes()
    )


def encode_symmetric_matrix(lower_triangle: Doubles, size: int) -> bytes:
    return b"DP " + encode_int(size) + lower_triangle.astype("<f8").tobytes()


def encode_int_vector(values: Ints) -> bytes:
    records = np.full(len(values), 4, dtype=[("size", "i1"), ("value", "<i4")])
    records["value"] = values
    return encode_int(len(values)) + records.tobytes()


def write_binary(path: Path, content: bytes) -> None:
    path.write_bytes(BINARY_HEADER + content)


def write_archive(path: Path, entries: Iterable[tuple[str, bytes]]) -> dict[str, int]:
    """Write an ark, gzipped if its suffix is .gz. Returns the offsets that an scp file needs."""
    offsets = {}
    with _open_gzip_writer(path) if path.suffix == ".gz" else path.open("wb") as stream:
        for key, content in entries:
            stream.write(f"{key} ".encode())
            offsets[key] = stream.tell()
            stream.write(BINARY_HEADER + content)
    return offsets


def write_matrices(path: Path, matrices: Mapping[str, NDArray[Any]]) -> dict[str, int]:
    return write_archive(path, ((key, encode_array(matrices[key])) for key in sorted(matrices)))


def read_matrices(paths: Iterable[Path]) -> dict[str, Floats]:
    reader = util.SequentialBaseFloatMatrixReader
    return {key: to_numpy(value) for path in paths for key, value in read_archive(reader, path)}


def _open_gzip_writer(path: Path) -> gzip.GzipFile:
    # With no timestamp, equal content gives equal files.
    return gzip.GzipFile(path, "wb", compresslevel=1, mtime=0)


def read_archive(reader_class: Any, path: Path) -> Iterator[tuple[str, Any]]:
    """Yield an ark's entries through a kalpy reader. Each is valid only until the next is read."""
    with tempfile.NamedTemporaryFile() as uncompressed:
        if path.suffix == ".gz":
            with gzip.open(path) as compressed:
                shutil.copyfileobj(compressed, uncompressed)
            uncompressed.flush()
            path = Path(uncompressed.name)
        reader = reader_class(f"ark:{path.absolute()}")
        while not reader.Done():
            yield reader.Key(), reader.Value()
            reader.Next()
        if not reader.Close():
            raise OSError(f"{path} is damaged")


@contextmanager
def open_archive_writer(writer_class: Any, path: Path) -> Iterator[Any]:
    """Open one of kalpy's table writers, gzipping at the end if the suffix is .gz."""
    uncompressed = path.with_suffix("") if path.suffix == ".gz" else path
    writer = writer_class(f"ark:{uncompressed.absolute()}")
    yield writer
    if not writer.Close():
        raise OSError(f"could not finish writing {uncompressed}; is the disk full?")
    if uncompressed != path:
        with uncompressed.open("rb") as source, _open_gzip_writer(path) as compressed:
            shutil.copyfileobj(source, compressed)
        uncompressed.unlink()


def read_objects(source: Path | str, *objects: Any) -> None:
    """Fill Kaldi objects from a file, or from an offset in an ark, as an scp entry gives it."""
    name = str(source.absolute()) if isinstance(source, Path) else source
    stream = util.Input()
    opened, is_binary = stream.Open(name, True)
    if not opened:
        raise FileNotFoundError(2, "cannot be read", name)
    for target in objects:
        target.Read(stream.Stream(), is_binary)
    stream.Close()


def write_objects(path: Path, *objects: Any) -> None:
    stream = util.Output(str(path.absolute()), True)
    for source in objects:
        source.Write(stream.Stream(), True)
    if not stream.Close():
        raise OSError(f"could not finish writing {path}; is the disk full?")


@contextmanager
def open_memory_file(content: bytes = b"") -> Iterator[Path]:
    """Yield the path of a file in memory, since kalpy reads and writes only by name."""
    # conda-forge's Python is built without os.memfd_create.
    if (descriptor := LIBC.memfd_create(b"kaldi", 0)) < 0:
        raise OSError(ctypes.get_errno(), "memfd_create failed")
    with open(descriptor, "wb") as stream:
        stream.write(content)
        stream.flush()
        yield Path(f"/proc/self/fd/{descriptor}")


def load_accumulator(accumulator: Any, content: bytes) -> Any:
    """Load stats into one of Kaldi's accumulators, which have no setters."""
    with open_memory_file(BINARY_HEADER + content) as path:
        stream = util.Input()
        stream.Open(str(path), True)
        accumulator.Read(stream.Stream(), True, False)
        stream.Close()
    return accumulator


def to_numpy(kaldi_matrix: Any) -> Floats:
    return np.array(kaldi_matrix.numpy(), np.float32)


def to_kaldi(array: NDArray[Any], scale: float = 1.0) -> Any:
    result = matrix.FloatMatrix(*array.shape, matrix.MatrixResizeType.kUndefined)
    np.multiply(array, scale, out=result.numpy())
    return result


def read_matrix(source: Path | str) -> Floats:
    result = matrix.FloatMatrix()
    read_objects(source, result)
    return to_numpy(result)


def seed_kaldi(seed: int) -> None:
    """Seed libc's rand(), which Kaldi uses to split Gaussians and to dither."""
    LIBC.srand(seed)

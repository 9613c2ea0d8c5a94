"""Parallel text: a source file and a target file that correspond line by line."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import TypeVar

from syllaba.core.errors import SyllabaError, make_parse_error
from syllaba.core.textfile import clean_text, read_blocks, read_lines, write_lines
from syllaba.data.datadir import Table, write_table
from syllaba.languages.base import Language
from syllaba.parallel.workers import Workers
from syllaba.text.sources import TRANSCRIPTS

Item = TypeVar("Item")
LanguageLoader = Callable[[], Language]
SOURCE_NAME, TARGET_NAME = "sound", "spelling"
LINES_PER_TASK = 5000


def split_batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    stream = iter(items)
    while batch := list(islice(stream, size)):
        yield batch


def find_text_files(path: Path | None) -> dict[str, Path]:
    """Map names to text files: `path` itself, or each NAME.txt if it is a directory."""
    files = [] if path is None else sorted(path.glob("[!.]*.txt")) if path.is_dir() else [path]
    return {file.stem: file for file in files}


def _match_files(source: Path, target: Path) -> list[tuple[Path, Path]]:
    if not (source.is_dir() or target.is_dir()):
        return [(source, target)]
    source_files, target_files = find_text_files(source), find_text_files(target)
    if not source_files or source_files.keys() != target_files.keys():
        raise SyllabaError(
            f"{source} and {target} should be two files, or two directories with the same NAME.txt"
        )
    return [(source_files[name], target_files[name]) for name in source_files]


def read_pairs(source: Path, target: Path, encoding: str) -> Iterator[tuple[str, str]]:
    """Yield each line's source and target. A line may be blank only in both files."""
    for files in _match_files(source, target):
        sides = (read_lines(path, encoding) for path in files)
        for first, second in zip_longest(*sides, fillvalue=(sys.maxsize, "")):
            if first[0] != second[0]:
                text_file, blank_file = files if first < second else files[::-1]
                message = f"{blank_file} has no text on this line; the two must agree line by line"
                raise make_parse_error(text_file, min(first, second)[0], message)
            yield clean_text(first[1]), clean_text(second[1])


def _sample_lines(path: Path, max_word_count: int) -> Iterator[str]:
    word_count = sum(len(block.split()) for block in read_blocks(path))
    fraction = min(1, max_word_count / word_count) if max_word_count and word_count else 1
    for index, (_, line) in enumerate(read_lines(path)):
        if math.ceil(index * fraction) < math.ceil((index + 1) * fraction):
            yield line


def _transcribe_batch(load_language: LanguageLoader, lines: list[str]) -> list[str]:
    return list(map(load_language().transcribe, lines))


def _transcribe_lines(
    load_language: LanguageLoader, lines: Iterable[str], workers: Workers, label: str
) -> Iterator[str]:
    for batch in workers.map(
        partial(_transcribe_batch, load_language), split_batches(lines, LINES_PER_TASK), label
    ):
        yield from batch


def write_pairs(
    sources: Mapping[str, Path],
    train: Table,
    dev: Table,
    output_dir: Path,
    load_language: LanguageLoader,
    max_word_count: int,
    workers: Workers,
) -> None:
    """`train` and `dev` each give SET.txt (source text with ids) and parallel text without ids."""
    (output_dir / SOURCE_NAME).mkdir()
    (output_dir / TARGET_NAME).mkdir()
    for name, path in sources.items():
        target = output_dir / TARGET_NAME / f"{name}.txt"
        write_lines(target, _sample_lines(path, max_word_count))
        lines = (line for _, line in read_lines(target))
        write_lines(
            output_dir / SOURCE_NAME / target.name,
            _transcribe_lines(load_language, lines, workers, name),
        )
    for name, table, path_template in [
        ("train", train, f"{{}}/{TRANSCRIPTS}"),
        ("dev", dev, "dev_{}"),
    ]:
        transcriptions = dict(
            zip(table, _transcribe_lines(load_language, table.values(), workers, name), strict=True)
        )
        write_table(output_dir / f"{name}.txt", transcriptions)
        for side, text in [(TARGET_NAME, table), (SOURCE_NAME, transcriptions)]:
            write_lines(
                output_dir / f"{path_template.format(side)}.txt", filter(None, text.values())
            )

"""Normalise and segment the user's text into sources of one sentence a line."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import write_lines
from syllaba.data.datadir import read_table
from syllaba.data.transcripts.reader import read_sentence_blocks
from syllaba.languages import load_language
from syllaba.parallel.workers import Workers, log_info
from syllaba.pipeline.manifest import list_files_recursively
from syllaba.text import TextOptions
from syllaba.text.word_boundary import GUESSED_SPACE, WORD_START

# The source name of the training transcripts.
TRANSCRIPTS = "transcripts"
# The subdirectory for a text corpus's own dev and test files.
HELD_OUT = "held_out"
CHARACTERS_PER_TASK = 200_000
LINES_PER_BLOCK = 5000


class _SourceFile(NamedTuple):
    source: str
    blocks: Iterator[str]
    is_segmented: bool
    is_held_out: bool = False


def find_sources(text: Path) -> dict[str, list[Path]]:
    """A file is one source. In a directory, each file or subdirectory is one."""
    entries = sorted(text.glob("[!.]*")) if text.is_dir() else [text]
    sources: dict[str, list[Path]] = {}
    for entry in entries:
        name = re.sub(r"(\.txt)?(\.gz)?$", "", entry.name)
        name = f"{name}_text" if name == TRANSCRIPTS else name
        files = (
            [entry / file for file in sorted(list_files_recursively(entry))]
            if entry.is_dir()
            else [entry]
        )
        sources.setdefault(name, []).extend(files)
    return sources


def split_chunks(blocks: Iterable[str]) -> Iterator[str]:
    """Split blocks at line ends into chunks of about CHARACTERS_PER_TASK."""
    for block in blocks:
        start = 0
        while start < len(block):
            end = block.find("\n", start + CHARACTERS_PER_TASK) + 1 or len(block)
            yield block[start:end]
            start = end


def _join_into_blocks(lines: Iterator[str]) -> Iterator[str]:
    while block := "".join(f"{line}\n" for line in islice(lines, LINES_PER_BLOCK)):
        yield block


def _open_source_files(
    text: Path, language_code: str, options: TextOptions, encoding: str
) -> Iterator[_SourceFile]:
    for name, paths in find_sources(text).items():
        is_segmented = any(fnmatchcase(name, pattern) for pattern in options.segmented)
        for path in paths:
            if marked := load_language(language_code).read_corpus_text(path, encoding):
                yield _SourceFile(
                    marked.source or name, _join_into_blocks(marked.lines), True, marked.is_held_out
                )
            else:
                yield _SourceFile(name, read_sentence_blocks(path, encoding), is_segmented)


def _normalise_chunk(language_code: str, mark_boundaries: bool, task: tuple[str, bool]) -> str:
    (chunk, is_segmented), language = task, load_language(language_code)

    def segment_line(line: str) -> str:
        if is_segmented:
            return line
        if not mark_boundaries:
            return " ".join(language.segment(line))
        runs = (GUESSED_SPACE.join(language.segment(run)) + GUESSED_SPACE for run in line.split())
        return " ".join(runs)

    lines = map(language.normalise, chunk.replace(WORD_START, " ").split("\n"))
    return "".join(f"{words}\n" for words in map(segment_line, lines) if words)


def prepare_text(
    text: Path,
    output_dir: Path,
    language_code: str,
    options: TextOptions,
    encoding: str,
    workers: Workers,
) -> None:
    """With `options.resegment`, each word from the segmenter ends in GUESSED_SPACE."""
    files = list(_open_source_files(text, language_code, options, encoding))
    has_training = not all(file.is_held_out for file in files)
    targets: dict[str, list[_SourceFile]] = {}
    for file in files:
        name = f"{HELD_OUT}/{file.source}" if file.is_held_out and has_training else file.source
        targets.setdefault(name, []).append(file)
    normalise_chunk = partial(
        _normalise_chunk,
        language_code,
        options.resegment and not load_language(language_code).word_separator,
    )
    for name, source_files in targets.items():
        target, words = output_dir / f"{name}.txt", 0
        target.parent.mkdir(exist_ok=True)
        tasks = (
            (chunk, file.is_segmented)
            for file in source_files
            for chunk in split_chunks(file.blocks)
        )
        with target.open("w", encoding="utf-8") as stream:
            for lines in workers.map(normalise_chunk, tasks, name):
                stream.write(lines)
                words += len(lines.split())
        log_info(f"  {name}: {words:,} words" + ("" if words else "; skipped"))
        if not words:
            target.unlink()
    if not any(output_dir.glob("*.txt")):
        raise SyllabaError(f"{text} holds no word of the language; check --text and --lang")


def write_without_ids(transcripts: Path, target: Path) -> Path:
    write_lines(target, filter(None, read_table(transcripts).values()))
    return target

"""Decodes a file of source text, line by line."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from syllaba.core.textfile import clean_text, read_blocks
from syllaba.noisy_channel import ChannelSearchOptions
from syllaba.noisy_channel.alignment import tokenize_source
from syllaba.noisy_channel.decoder import ChannelDecoder
from syllaba.noisy_channel.model import load_channel
from syllaba.noisy_channel.parallel_text import split_batches
from syllaba.parallel.workers import Workers, log_info

LINES_PER_TASK = 1000


def _decode_lines(
    channel_dir: Path, options: ChannelSearchOptions, has_ids: bool, lines: list[str]
) -> tuple[list[str], int]:
    """Return the decoded lines and the number of unknown source tokens."""
    channel, fields = load_channel(channel_dir), [clean_text(line).split() for line in lines]
    strings = [" ".join(line[has_ids:]) for line in fields]
    texts = ChannelDecoder(channel, channel.weights, options).decode_strings(strings)
    source_tokens = tokenize_source(" ".join(strings), channel.sound_kind)
    return (
        [
            " ".join([*line[:has_ids], text]).strip()
            for line, text in zip(fields, texts, strict=True)
        ],
        sum(source not in channel.source_ids for source in source_tokens),
    )


def decode_file(
    channel: Path,
    path: Path,
    has_ids: bool,
    options: ChannelSearchOptions,
    encoding: str,
    workers: Workers,
) -> Iterator[str]:
    lines = (line for block in read_blocks(path, encoding) for line in block[:-1].split("\n"))
    task, unknown_count = partial(_decode_lines, channel, options, has_ids), 0
    for texts, count in workers.map(task, split_batches(lines, LINES_PER_TASK), "decoding"):
        yield from texts
        unknown_count += count
    if unknown_count:
        hint = "" if has_ids else "; if the lines start with ids, give --ids"
        log_info(f"  {unknown_count:,} unknown source tokens were copied{hint}")

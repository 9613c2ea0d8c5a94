"""Decoding, line splitting and tokenisation of every text file that Syllaba reads."""

import codecs
import gzip
import re
import sys
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from io import BufferedIOBase
from pathlib import Path
from typing import cast

import webencodings

from syllaba.core.errors import SyllabaError, make_parse_error
from syllaba.core.provenance import find_utf8_record

STANDARD_INPUT = Path("-")
BLOCK_BYTES = 1 << 22
# For readers that retain the lines: large blocks would fragment the heap between them.
SMALL_BLOCK_BYTES = 1 << 17
MAX_LINE_LENGTH = 10_000_000
# ANSI colour codes, and control, zero-width and direction characters other than whitespace.
INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m|"
    "[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
)


class TextDecodingError(SyllabaError):
    """A file contains bytes that are invalid in its encoding."""


def clean_text(text: str) -> str:
    """Drop invisible characters and compose (NFC). NFKC would split Thai SARA AM."""
    return unicodedata.normalize("NFC", INVISIBLE.sub("", text))


def split_tokens(text: str) -> list[str]:
    """Split at any Unicode whitespace."""
    return clean_text(text).split()


def _open_binary(path: Path) -> AbstractContextManager[BufferedIOBase]:
    if path == STANDARD_INPUT:
        return nullcontext(cast(BufferedIOBase, sys.stdin.buffer))
    return gzip.open(path) if path.suffix == ".gz" else path.open("rb")


def _lookup_encoding(name: str) -> webencodings.Encoding:
    """Resolve a WHATWG label or a Python codec name.

    The label takes precedence, because it selects the superset that Windows writes: euc-kr is
    cp949, and tis-620 is cp874.
    """
    if encoding := webencodings.lookup(name):
        return encoding
    try:
        "a".encode(name)  # Rejects codecs that are not text encodings, such as base64.
    except (LookupError, ValueError):
        examples = "utf-8, cp949, gb18030 or cp874"
        raise SyllabaError(f"unknown encoding '{name}'; try {examples}") from None
    codec = codecs.lookup(name)
    label = codec.name.removesuffix("-sig").replace("_", "-")
    return webencodings.lookup(label) or webencodings.Encoding(codec.name, codec)


def require_encoding(name: str) -> None:
    _lookup_encoding(name)


def _select_encoding(path: Path, name: str) -> tuple[webencodings.Encoding, str]:
    """Return the encoding of `path`, and the message for bytes that are invalid in it."""
    encoding = _lookup_encoding(name)
    if encoding.name == "utf-8":
        remedy = "save the file as UTF-8, or name its encoding with --encoding"
        return encoding, f"not {name} text; {remedy}"
    if path != STANDARD_INPUT and (record := find_utf8_record(path)):
        remedy = "save it as UTF-8, or delete its entry there"
        return webencodings.UTF8, f"not utf-8 text, but {record} lists it as our output; {remedy}"
    return encoding, f"not {name} text; --encoding holds for every file that has no byte order mark"


def read_blocks(path: Path, encoding: str = "utf-8", *, small: bool = False) -> Iterator[str]:
    """Yield a few megabytes of whole lines at a time, each line ending in one line feed.

    `encoding` applies unless the file has a byte order mark or is Syllaba's own output, which is
    UTF-8. A path that ends in .gz is decompressed. `small` selects SMALL_BLOCK_BYTES.
    """
    file_encoding, decoding_message = _select_encoding(path, encoding)
    decoder = webencodings.IncrementalDecoder(file_encoding, errors="strict")
    lines_read, partial_line, at_end = 0, "", False
    with _open_binary(path) as stream:
        while not at_end:
            try:
                data = stream.read(min(BLOCK_BYTES, SMALL_BLOCK_BYTES) if small else BLOCK_BYTES)
                at_end = not data
                text = partial_line + decoder.decode(data, final=at_end)
            except UnicodeDecodeError as error:
                line = lines_read + error.object[: error.start].count(b"\n") + 1
                raise TextDecodingError(f"{path}:{line}: {decoding_message}") from None
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise make_parse_error(
                    path, lines_read + 1, f"damaged gzip file: {error}"
                ) from None
            if "\0" in text:
                line = lines_read + text[: text.index("\0")].count("\n") + 1
                raise make_parse_error(
                    path, line, "binary data or UTF-16; save the file as UTF-8 text"
                )
            if at_end and text and text[-1] not in "\r\n":
                text += "\n"
            # A trailing carriage return may be the first half of CRLF.
            boundary = len(text) if at_end else max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
            block, partial_line = text[:boundary], text[boundary:]
            if "\r" in block:
                block = block.replace("\r\n", "\n").replace("\r", "\n")
            # Only a line that began in an earlier block can exceed the limit.
            if max(block.find("\n"), len(partial_line) - 1) > MAX_LINE_LENGTH:
                message = f"the line has over {MAX_LINE_LENGTH:,} characters; split it"
                raise make_parse_error(path, lines_read + 1, message)
            lines_read += block.count("\n")
            if block:
                yield block


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Yield the line number and the stripped text of each line that is not blank."""
    blocks = read_blocks(path, encoding, small=True)
    lines = (line for block in blocks for line in block[:-1].split("\n"))
    for line_number, line in enumerate(lines, 1):
        if stripped := line.strip().strip("\ufeff\u200b").strip():
            yield line_number, stripped


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(f"{line}\n" for line in lines)

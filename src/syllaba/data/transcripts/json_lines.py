"""JSON lines, and JSON documents that hold one object or an array of them."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from syllaba.core.errors import make_parse_error
from syllaba.core.textfile import read_lines
from syllaba.data.transcripts.cue import Cue

JsonObject = Mapping[str, Any]
# In order of preference.
TEXT_KEYS = ("text", "sentence", "transcript", "transcription", "txt", "normalized_text")
# Lhotse's cuts and Whisper's output hold their utterances in a list.
NESTED_KEYS = ("supervisions", "segments")
JSON_START = re.compile(r'\[?\s*\{\s*"[^"]*"\s*:')


def read_json_objects(path: Path, encoding: str) -> Iterator[tuple[int, JsonObject]]:
    """Yield each object with its line number. JSON lines are streamed."""
    lines = read_lines(path, encoding)
    first = list(islice(lines, 1))
    is_document = any(line.startswith("[") or line.endswith(("{", "[", ",")) for _, line in first)
    chunks = [[*first, *lines]] if is_document else ([line] for line in chain(first, lines))
    for chunk in chunks:
        try:
            value = json.loads("\n".join(line for _, line in chunk), strict=False)
        except json.JSONDecodeError as error:
            raise make_parse_error(
                path, chunk[error.lineno - 1][0], f"invalid JSON: {error.msg}"
            ) from None
        for item in value if isinstance(value, list) else [value]:
            if not isinstance(item, dict):
                raise make_parse_error(path, chunk[0][0], "expected a JSON object")
            yield chunk[0][0], item


def read_json_cues(path: Path, encoding: str) -> Iterator[Cue]:
    for line_number, parent in read_json_objects(path, encoding):
        nested = [parent[key] for key in NESTED_KEYS if isinstance(parent.get(key), list)]
        for item in nested[0] if nested else [parent]:
            fields = {key.lower(): item[key] for key in item} if isinstance(item, dict) else {}
            texts = [fields[key] for key in (*TEXT_KEYS, "content") if key in fields]
            if not texts or not isinstance(texts[0], str | None):
                message = f"expected a string under one of the keys {', '.join(TEXT_KEYS)}"
                raise make_parse_error(path, line_number, message)
            start, end = fields.get("start"), fields.get("end")
            is_timed = isinstance(start, int | float) and isinstance(end, int | float)
            for line in [texts[0] or ""] if is_timed else (texts[0] or "").splitlines():
                yield Cue(" ".join(line.split()), *((start, end) if is_timed else (None, None)))

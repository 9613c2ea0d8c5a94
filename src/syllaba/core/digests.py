"""Content digests: SHA-256, truncated to 128 bits."""

import hashlib
import json
from pathlib import Path


def compute_digest(value: object) -> str:
    """Digest a JSON-serialisable value."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def compute_file_digest(path: str | Path) -> str:
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]

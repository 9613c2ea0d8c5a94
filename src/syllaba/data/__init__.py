"""Kaldi data dirs and the audio that they name."""

import os
import re


def split_archive_offset(entry: str) -> tuple[str, str]:
    """Split the wav.scp entry `x.ark:3` into `x.ark` and `:3`. A plain path has the offset ``."""
    match = re.fullmatch(r"(.+)(:[0-9]+)", entry)
    return (match[1], match[2]) if match and not os.path.isfile(entry) else (entry, "")

"""Reporting of the files and rows that an importer does not use."""

import os
from collections.abc import Iterable
from pathlib import Path

from syllaba.core.audio_suffixes import AUDIO_SUFFIXES
from syllaba.core.errors import format_truncated_list
from syllaba.parallel.workers import log_info
from syllaba.pipeline.manifest import list_files_recursively


def report_skipped(description: str, names: Iterable[object]) -> None:
    """Log the number of `names` and the first few of them, if there are any."""
    if sorted_names := sorted(map(str, names)):
        log_info(
            f"  skipped {len(sorted_names)} {description}: {format_truncated_list(sorted_names)}"
        )


def report_unlisted_audio(directory: Path, used_paths: Iterable[Path]) -> None:
    """Report the audio files below `directory` that are not in `used_paths`, links resolved."""
    used = set(map(os.path.normpath, used_paths))
    names = (
        name for name in list_files_recursively(directory) if name.lower().endswith(AUDIO_SUFFIXES)
    )
    if unlisted := [name for name in names if os.path.join(directory, name) not in used]:
        targets = set(map(os.path.realpath, used))
        unlisted = [name for name in unlisted if os.path.realpath(directory / name) not in targets]
        report_skipped("audio files with no transcript", unlisted)

"""LibriSpeech's layout: [SPLIT/]X/Y/ directories of audio, each with a *.trans.txt file."""

from collections.abc import Iterator
from pathlib import Path

from syllaba.core.audio_suffixes import AUDIO_SUFFIXES
from syllaba.core.errors import ErrorCollector, SyllabaError
from syllaba.corpora import Clip
from syllaba.corpora.skipped import report_unlisted_audio
from syllaba.corpora.splits import classify_split
from syllaba.data.datadir import read_rows
from syllaba.pipeline.manifest import list_files_recursively


def read_librispeech_layout(root: Path, encoding: str) -> Iterator[Clip]:
    """Each clip's speaker is the name of its directory."""
    transcripts = sorted(
        root / name for name in list_files_recursively(root) if name.endswith(".trans.txt")
    )
    if not transcripts:
        raise SyllabaError(f"{root} holds no *.trans.txt file; check --corpus and --layout")
    splits = {path: "".join(path.relative_to(root).parts[-4:-3]) for path in transcripts}
    has_splits = any(map(classify_split, splits.values()))
    used_audio = []
    with ErrorCollector() as errors:
        for transcript in transcripts:
            directory, split = transcript.parent, splits[transcript] if has_splits else ""
            files = sorted(directory.iterdir())
            audio = {path.stem: path for path in files if path.suffix.lower() in AUDIO_SUFFIXES}
            with errors.collect_errors():
                for line_number, name, text in read_rows(transcript, encoding):
                    used_audio.append(path := audio.get(name, directory / f"{name}.flac"))
                    location = f"{transcript}:{line_number}"
                    yield Clip(name, directory.name, path, text, split, location=location)
    report_unlisted_audio(root, used_audio)

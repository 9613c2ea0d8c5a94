"""KsponSpeech: SPLIT.trn files with lines of `PATH :: TEXT`, and headerless .pcm audio."""

from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from syllaba.core.audio_suffixes import AUDIO_SUFFIXES
from syllaba.core.errors import ErrorCollector, SyllabaError
from syllaba.core.textfile import read_lines
from syllaba.corpora import Clip
from syllaba.corpora.layouts._directories import SEARCH_DEPTHS
from syllaba.corpora.skipped import report_skipped
from syllaba.data.datadir import list_audio_search_directories, locate_file
from syllaba.data.transcripts.reader import TRN_SEPARATOR
from syllaba.pipeline.manifest import list_files_recursively

HEADER_BYTES = 1000


def _is_transcript_list(path: Path) -> bool:
    """Test for the separator without decoding; NUL bytes occur in UTF-16."""
    if path.suffix.lower() != ".trn" or not path.is_file():
        return False
    with path.open("rb") as stream:
        return TRN_SEPARATOR.encode() in stream.read(HEADER_BYTES).replace(b"\0", b"")


def find_transcript_lists(root: Path) -> list[Path]:
    """Return `root` if it is such a .trn file, or else those at most two levels below it."""
    paths = (path for depth in SEARCH_DEPTHS for path in root.glob(f"{depth}[!.]*.[tT][rR][nN]"))
    return sorted(filter(_is_transcript_list, [root, *paths]))


def read_corpus(root: Path, encoding: str) -> Iterator[Clip]:
    """The corpus has no speaker information."""
    if not (transcript_lists := find_transcript_lists(root)):
        raise SyllabaError(f"{root} holds no .trn file with lines of PATH :: TEXT")
    # The archives unpack to other directories than the .trn files name, but file names are unique.
    directory = root if root.is_dir() else root.parent
    unused_audio: dict[str, list[Path]] = {}
    for name in list_files_recursively(directory):
        if name.lower().endswith(AUDIO_SUFFIXES):
            unused_audio.setdefault(Path(name).stem, []).append(directory / name)
    missing_audio, clip_count = [], 0
    with ErrorCollector() as errors:
        for path in transcript_lists:
            split = path.stem if len(transcript_lists) > 1 else ""
            search_directories = list_audio_search_directories(path.parent)
            for line_number, line in read_lines(path, encoding):
                name, separator, text = (field.strip() for field in line.partition(TRN_SEPARATOR))
                if not (name and separator):
                    errors.add_parse_error(path, line_number, "expected PATH :: TEXT")
                    continue
                stem = PureWindowsPath(name).stem
                matches = unused_audio.pop(stem, [])
                if (
                    audio := matches[0]
                    if len(matches) == 1
                    else locate_file(name, search_directories)
                ):
                    clip_count += 1
                    yield Clip(stem, "", Path(audio), text, split, location=f"{path}:{line_number}")
                else:
                    missing_audio.append(name)
    if not clip_count:
        raise SyllabaError(f"{directory} holds none of the audio that the .trn files name")
    report_skipped("transcripts with no audio", missing_audio)
    report_skipped("audio files with no transcript", unused_audio)

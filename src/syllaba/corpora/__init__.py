"""Importers. Each module in `layouts` reads one corpus layout through its `read_corpus`."""

from dataclasses import dataclass, field
from pathlib import Path

from syllaba.pipeline.options import Options, option, path_option

READERS = sorted(path.stem for path in Path(__file__).parent.glob("layouts/[a-z]*.py"))
LAYOUTS = ("auto", "kaldi", *READERS)
SUBSETS = ("train", "dev", "test")


@dataclass(frozen=True)
class ImportOptions(Options):
    layout: str = option(
        "auto", "directory layout or manifest format of the corpus", choices=LAYOUTS
    )
    dev_groups: tuple[str, ...] = option((), "speakers or talks to hold out as dev")
    test_groups: tuple[str, ...] = option((), "speakers or talks to hold out as test")
    test_sets: tuple[str, ...] = option(("test",), "sets to decode and score, besides dev")
    more_sets: Path | None = path_option("a data dir, or a directory of them, for test_sets")


@dataclass(frozen=True)
class DownloadOptions(Options):
    url: tuple[str, ...] = option((), "the publisher's archives, fetched if no corpus is given")


@dataclass(frozen=True)
class Clip:
    """One utterance: an audio file, or a segment of one. `text` is not normalised."""

    # The audio file's id; also the utterance id, unless there is a start or an utterance_id.
    name: str
    # "" if unknown.
    speaker: str
    audio: Path
    text: str
    # The corpus's name for the split, which splits.py interprets. "" if it has no splits.
    subset: str = ""
    # What dev_groups and test_groups may name besides the speaker, such as a talk.
    group: str = ""
    # The file and line that list the clip, for error messages.
    location: str = field(default="", compare=False)
    # In seconds. No start means the whole file, and no end means the rest of it.
    start: float | None = None
    end: float | None = None
    # An end that exceeds the audio's duration by at most this many seconds is truncated.
    max_overshoot: float = 0.5
    # A, B, ... as in reco2file_and_channel, or "" for all channels.
    channel: str = ""
    utterance_id: str = ""

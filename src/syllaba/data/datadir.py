"""A Kaldi data dir in memory: reading, writing, subsets and merging."""

import math
import os
import re
import shlex
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self
from unicodedata import normalize

from syllaba.core.errors import ErrorCollector, SyllabaError
from syllaba.core.textfile import clean_text, read_lines, split_tokens, write_lines
from syllaba.data import split_archive_offset

Table = dict[str, str]
TABLE_NAMES = ("text", "segments", "wav.scp", "feats.scp", "cmvn.scp", "vad.scp")
FEATURE_TABLES = ("feats.scp", "cmvn.scp", "vad.scp", "utt2num_frames")
DERIVED_TABLES = (*FEATURE_TABLES, "utt2dur", "reco2dur")
CHANNEL_TABLE = "reco2file_and_channel"
# `true` for an utterance that the import moved out of train.
HELDOUT_TABLE = "utt2heldout"
# Excludes backup copies such as utt2spk_old or utt2dur~.
MAPPING_TABLE_NAME = re.compile(r"utt2spk|(?!utt2spk|spk2utt)(utt|spk|reco)2\w+")


class Row(NamedTuple):
    line_number: int
    key: str
    value: str


class RecordingSegment(NamedTuple):
    """An utterance's segment of a recording, in seconds. No end means the recording's end."""

    recording: str
    start: float = 0
    end: float | None = None

    @classmethod
    def parse(cls, segment: str) -> "RecordingSegment":
        recording, start, end = segment.split()
        return cls(recording, float(start), None if float(end) == -1 else float(end))

    def format_to_end(self, duration: float) -> str:
        """Format the segment with `duration` as its end, because Kaldi's validator rejects -1."""
        return f"{self.recording} {self.start} {math.ceil(duration * 1000) / 1000}"


def read_rows(path: Path, encoding: str = "utf-8") -> Iterator[Row]:
    for line_number, line in read_lines(path, encoding):
        # File names and commands must stay as they are, byte for byte.
        key, *fields = (
            line.split(maxsplit=1) if path.suffix == ".scp" else split_tokens(line) or [""]
        )
        if key := clean_text(key):
            # A corpus has many keys, and each occurs in several tables.
            yield Row(line_number, sys.intern(key), " ".join(fields))


def read_table(path: Path, encoding: str = "utf-8") -> Table:
    table: Table = {}
    with ErrorCollector() as errors:
        for line_number, key, value in read_rows(path, encoding):
            if key in table:
                errors.add_parse_error(path, line_number, f"duplicate id {key}")
            table[key] = value
    return table


def write_table(path: Path, table: Table) -> None:
    """Code point order is the byte order of UTF-8, which Kaldi requires."""
    write_lines(path, (f"{key} {table[key]}".rstrip() for key in sorted(table)))


def list_table_files(directory: Path) -> list[Path]:
    """List the tables of a data dir, except spk2utt, which is derived from utt2spk."""
    if not directory.is_dir():
        raise SyllabaError(f"{directory} is not a directory")
    return [
        path
        for path in sorted(directory.iterdir())
        if path.name in TABLE_NAMES or MAPPING_TABLE_NAME.fullmatch(path.name)
    ]


def get_key_type(table_name: str) -> str:
    """Return the type of the table's keys: utterance, speaker or recording."""
    if table_name == "cmvn.scp" or table_name.startswith("spk2"):
        return "speaker"
    return "recording" if table_name.startswith(("wav.scp", "reco2")) else "utterance"


@dataclass(frozen=True)
class DataDir:
    """Tables by file name. utt2spk defines which utterances there are."""

    tables: dict[str, Table]

    @classmethod
    def read(cls, directory: Path, required_tables: Sequence[str] = ()) -> Self:
        """Read a data dir without checking its audio; `validation.inspect` does that."""
        data = cls({path.name: read_table(path) for path in list_table_files(directory)})
        for name in ("utt2spk", *required_tables):
            if name not in data.tables:
                remedy = "; run steps/make_features.py" if name in ("feats.scp", "cmvn.scp") else ""
                raise SyllabaError(f"{directory} has no {name}{remedy}")
            if missing := data.get_keys(get_key_type(name)) - data.tables[name].keys():
                raise SyllabaError(
                    f"{directory / name} lacks {min(missing)}; run utils/fix_data_dir.py"
                )
        if not data.utt2spk:
            raise SyllabaError(f"{directory} holds no utterance")
        return data

    def write(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        spk2utt = {speaker: " ".join(names) for speaker, names in self.group_by_speaker().items()}
        for name, table in {**self.tables, "spk2utt": spk2utt}.items():
            write_table(directory / name, table)

    @property
    def utt2spk(self) -> Table:
        return self.tables["utt2spk"]

    @property
    def text(self) -> Table:
        return self.tables["text"]

    @property
    def has_unknown_speakers(self) -> bool:
        """Whether utt2spk maps any utterance to its own id or to its recording id.

        That is Kaldi's convention for missing speaker information, and the importers follow it.
        """
        return any(
            speaker in (utterance, self.get_segment(utterance).recording)
            for utterance, speaker in self.utt2spk.items()
        )

    def group_by_speaker(self) -> dict[str, list[str]]:
        grouped = defaultdict(list)
        for utterance in sorted(self.utt2spk):
            grouped[self.utt2spk[utterance]].append(utterance)
        return dict(sorted(grouped.items()))

    def group_by_recording(self) -> dict[str, list[str]]:
        grouped = defaultdict(list)
        for utterance in sorted(self.utt2spk):
            grouped[self.get_segment(utterance).recording].append(utterance)
        return grouped

    def iterate_batches(self, size: int) -> Iterator["DataDir"]:
        """Yield subsets of about `size` utterances. No recording is divided."""
        batch: list[str] = []
        for utterances in self.group_by_recording().values():
            batch += utterances
            if len(batch) >= size:
                yield self.select_utterances(batch)
                batch = []
        if batch:
            yield self.select_utterances(batch)

    def get_segment(self, utterance: str) -> RecordingSegment:
        segments = self.tables.get("segments")
        return (
            RecordingSegment(utterance)
            if segments is None
            else RecordingSegment.parse(segments[utterance])
        )

    def get_keys(self, key_type: str, utterances: Iterable[str] | None = None) -> set[str]:
        """Return the ids of `utterances` (default: all), or of their speakers or recordings."""
        selected = self.utt2spk if utterances is None else utterances
        if key_type == "speaker":
            return {self.utt2spk[utterance] for utterance in selected}
        if key_type == "recording":
            return {self.get_segment(utterance).recording for utterance in selected}
        return set(selected)

    def select_utterances(self, utterances: Iterable[str]) -> "DataDir":
        selected = list(utterances)
        keys_by_type = {
            key_type: sorted(self.get_keys(key_type, selected))
            for key_type in set(map(get_key_type, self.tables))
        }
        return DataDir(
            {
                name: {key: table[key] for key in keys_by_type[get_key_type(name)] if key in table}
                for name, table in self.tables.items()
            }
        )

    def split_by_speaker(self, count: int) -> list["DataDir"]:
        """Partition by speaker into at most `count` subsets with similar utterance counts."""
        speakers = list(self.group_by_speaker().values())
        parts: list[list[str]] = [[] for _ in range(min(count, len(speakers)))]
        for utterances in sorted(speakers, key=len, reverse=True):
            min(parts, key=len).extend(utterances)
        return [self.select_utterances(part) for part in parts]


def locate_file(name: str, directories: Sequence[Path]) -> str | None:
    """Find a file that a table names, from the first of the absolute `directories` that has it.

    Windows writes backslashes, and macOS decomposes the Hangul in file names. The offset of an
    archive entry such as x.ark:3 is preserved.
    """
    portable = name.replace("\\", "/")
    name_variants = dict.fromkeys([name, normalize("NFC", portable), normalize("NFD", portable)])
    paths = (
        os.path.join(directory, variant) for directory in directories for variant in name_variants
    )
    if located := next(filter(os.path.isfile, paths), None):
        return located
    archive, offset = split_archive_offset(name)
    return located + offset if offset and (located := locate_file(archive, directories)) else None


def list_audio_search_directories(data_dir: Path) -> list[Path]:
    """List the base directories for a relative path in wav.scp, in search order."""
    directory = Path(os.path.abspath(data_dir))
    return [directory, *directory.parents, Path.cwd()]


def list_referenced_audio(directory: Path) -> list[str]:
    """List the files that a data dir's wav.scp names, in commands too."""
    names: list[str | None] = []
    directories = list_audio_search_directories(directory)
    for _, _, entry in read_rows(directory / "wav.scp") if (directory / "wav.scp").exists() else ():
        if not entry.endswith("|"):
            names.append(locate_file(entry, directories))
            continue
        # The shell reports an unbalanced quote when the command runs.
        with suppress(ValueError):
            words = shlex.split(entry) if re.search(r"""['"\\]""", entry) else entry.split()
            names += [word for word in words if os.path.isfile(word)]
    return [split_archive_offset(name)[0] for name in names if name]


def combine_data_dirs(parts: Sequence[DataDir]) -> DataDir:
    """Merge data dirs. An utterance from a part with no `text` gets an empty transcript.

    Tables that feature extraction recomputes are keys_by_type only if every part has them.
    """
    if any("segments" in part.tables for part in parts):
        parts = [DataDir({"segments": _make_full_segments(part), **part.tables}) for part in parts]
    if any("text" in part.tables for part in parts):
        parts = [DataDir({"text": dict.fromkeys(p.utt2spk, ""), **p.tables}) for p in parts]
    merged: dict[str, Table] = {}
    for name in sorted({name for part in parts for name in part.tables}):
        if name in DERIVED_TABLES and not all(name in part.tables for part in parts):
            continue
        table = merged[name] = {}
        for part in parts:
            for key, value in part.tables.get(name, {}).items():
                if key in table and get_key_type(name) == "utterance":
                    raise SyllabaError(f"the utterance {key} is in two of the data dirs")
                if table.setdefault(key, value) != value:
                    raise SyllabaError(f"the data dirs have different values for {key} in {name}")
    return DataDir(merged)


def _make_full_segments(data: DataDir) -> Table:
    """Return a segments table in which each utterance is its entire recording."""
    durations = data.tables.get("utt2dur", {})
    return {name: f"{name} 0 {durations.get(name, -1)}" for name in data.utt2spk}

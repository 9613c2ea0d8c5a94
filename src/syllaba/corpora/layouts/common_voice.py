"""Mozilla Common Voice, in any language: tables of sentences beside a `clips` directory."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from syllaba.core.csv_io import read_csv_rows
from syllaba.core.errors import ErrorCollector
from syllaba.core.textfile import clean_text
from syllaba.corpora import Clip
from syllaba.corpora.layouts._directories import find_corpus_directory
from syllaba.corpora.skipped import report_skipped, report_unlisted_audio
from syllaba.corpora.splits import get_exact_split

COLUMNS = ("client_id", "path", "sentence")


def read_corpus(root: Path, encoding: str) -> Iterator[Clip]:
    directory = find_corpus_directory(root, "train.tsv", "validated.tsv")
    tables = {path: path.stem for path in directory.glob("*.tsv") if get_exact_split(path.stem)}
    tables = tables if (directory / "train.tsv").exists() else {directory / "validated.tsv": ""}
    used_audio = []
    with ErrorCollector() as errors:
        for table, split in sorted(tables.items()):
            with errors.collect_errors():
                for clip in _read_table(table, split, encoding, errors):
                    used_audio.append(clip.audio)
                    yield clip
    report_skipped("tables", (path.name for path in directory.glob("*.tsv") if path not in tables))
    report_unlisted_audio(directory, used_audio)


def _read_table(table: Path, subset: str, encoding: str, errors: ErrorCollector) -> Iterator[Clip]:
    headings = {column: [column] for column in COLUMNS}
    for line_number, row in read_csv_rows(table, headings, COLUMNS, encoding, errors):
        client, name, sentence = (row[column] for column in COLUMNS)
        if not (client and name):
            errors.add_parse_error(table, line_number, "expected a client_id and a path")
            continue
        # The first release leaves the extension out.
        audio = table.parent / "clips" / (name if "." in name else f"{name}.mp3")
        # A client id has 128 digits, too long for an utterance id prefix.
        speaker = hashlib.sha256(clean_text(client).encode()).hexdigest()[:12]
        yield Clip(audio.stem, speaker, audio, sentence, subset, location=f"{table}:{line_number}")

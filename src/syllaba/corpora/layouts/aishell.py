"""AISHELL-1: one transcript file, and audio in wav/SUBSET/SPEAKER."""

from collections.abc import Iterator
from pathlib import Path

from syllaba.core.errors import SyllabaError, format_truncated_list
from syllaba.corpora import Clip
from syllaba.corpora.layouts._directories import find_corpus_directory
from syllaba.corpora.skipped import report_skipped
from syllaba.data.datadir import read_table

TRANSCRIPT = "transcript/aishell_transcript_v0.8.txt"


def read_corpus(root: Path, encoding: str) -> Iterator[Clip]:
    directory = find_corpus_directory(root, TRANSCRIPT)
    wav, transcript = directory / "wav", directory / TRANSCRIPT
    recordings = {audio.stem: audio for audio in wav.glob("[!.]*/*/[!.]*.wav")}
    speakers = {audio.parent.name for audio in recordings.values()}
    archives = sorted(archive.name for archive in wav.glob("*.tar.gz"))
    if packed := [name for name in archives if name.removesuffix(".tar.gz") not in speakers]:
        remedy = 'there, run: for f in *.tar.gz; do tar -xzf "$f"; done'
        raise SyllabaError(
            f"{wav}: speakers are still packed ({format_truncated_list(packed)}); {remedy}"
        )
    if not recordings:
        raise SyllabaError(f"{wav}: found no audio such as train/S0002/BAC009S0002W0122.wav")
    texts = read_table(transcript, encoding)
    # The release has some audio with no transcript. As in Kaldi's recipe, only pairs count.
    report_skipped("transcripts with no audio", texts.keys() - recordings)
    report_skipped("audio files with no transcript", recordings.keys() - texts)
    for name, text in texts.items():
        if audio := recordings.get(name):
            yield Clip(name, audio.parent.name, audio, text, audio.parent.parent.name)

"""Pansori TEDxKR: SPEAKER/TALK/SPEAKER-TALK.trans.txt, with the audio files beside it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from syllaba.corpora import Clip
from syllaba.corpora.librispeech_layout import read_librispeech_layout


def read_corpus(root: Path, encoding: str) -> Iterator[Clip]:
    for clip in read_librispeech_layout(root, encoding):
        talk_dir = clip.audio.parent
        yield replace(clip, speaker=talk_dir.parent.name, group=talk_dir.name)

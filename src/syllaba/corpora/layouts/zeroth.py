"""Zeroth-Korean: {train,test}_data_01/SCRIPT/SPEAKER/SPEAKER_SCRIPT.trans.txt, audio beside it."""

from collections.abc import Iterator
from pathlib import Path

from syllaba.corpora import Clip
from syllaba.corpora.librispeech_layout import read_librispeech_layout


def read_corpus(root: Path, encoding: str) -> Iterator[Clip]:
    return read_librispeech_layout(root, encoding)

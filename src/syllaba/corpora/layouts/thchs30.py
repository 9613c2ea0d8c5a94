"""THCHS-30: audio in train, dev and test, and each clip's transcript in data/NAME.wav.trn."""

from collections.abc import Iterator
from pathlib import Path

from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import read_lines
from syllaba.corpora import Clip
from syllaba.corpora.layouts._directories import find_corpus_directory
from syllaba.corpora.skipped import report_skipped
from syllaba.corpora.splits import classify_split


def read_corpus(root: Path, encoding: str) -> Iterator[Clip]:
    directory = find_corpus_directory(root, "data/*.wav.trn")
    recordings = [
        path for path in sorted(directory.glob("[!.]*/[!.]*.wav")) if path.parent.name != "data"
    ]
    if not any(classify_split(path.parent.name) == "train" for path in recordings):
        raise SyllabaError(f"{directory / 'train'}: found no audio such as A11_0.wav")
    for audio in recordings:
        transcript = directory / "data" / f"{audio.name}.trn"
        if not transcript.is_file():
            raise SyllabaError(f"{audio}: its transcript {transcript} is missing")
        # The words come first; pinyin and phones follow.
        words = next((line for _, line in read_lines(transcript, encoding)), "")
        # Some transcripts of the release hold this annotation, which is not spoken.
        words = words.replace(" l =", "")
        yield Clip(audio.stem, audio.stem.partition("_")[0], audio, words, audio.parent.name)
    all_names = {path.name for path in directory.glob("data/[!.]*.wav")}
    report_skipped("audio files in no split", all_names - {path.name for path in recordings})

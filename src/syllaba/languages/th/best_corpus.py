"""NECTEC's BEST corpus: words that end in |, with tags around names, abbreviations and poems."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import clean_text, read_lines, write_lines
from syllaba.languages.base import CorpusText
from syllaba.languages.th.segmentation import segment_words

DETECTION_LINE_COUNT = 1000
_FILE_NAME = re.compile(r"(?P<genre>[^.].*)_[0-9]*(?P<digit>[0-9])\.txt(?:\.gz)?", re.IGNORECASE)
_GENRES = ("article", "encyclopedia", "news", "novel", "buddhism", "law", "talk", "wiki")
_SPLIT_BY_LAST_DIGIT = {"0": "test", "5": "dev"}
_WORD_END = re.compile(r"[ก-๛>]\|")
_MARKUP = re.compile(r"<?/?(?:NER?|AB|POEM)>|\|")
# A poem may run over several lines, which hold no |.
_POEM = re.compile(r"<POEM>[^|<]*|(?<![^|])[^|<]*</POEM>|^[^|<]*$")


def read_best_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Yield lines of space-separated words. Poems are unsegmented in BEST, and segmented here."""
    is_segmented = False
    for _, line in read_lines(path, encoding):
        line = clean_text(line)
        is_segmented |= "|" in line
        if "POEM>" in line or "|" not in line:
            line = _POEM.sub(lambda poem: " ".join(segment_words(poem[0])), line)
        if words := _MARKUP.sub(" ", line).split():
            yield " ".join(words)
    if not is_segmented:
        raise SyllabaError(f"{path} is not in BEST's format: no word in it ends in |")


def _get_split(name: re.Match[str]) -> str:
    return _SPLIT_BY_LAST_DIGIT.get(name["digit"], "train")


def detect_best_text(path: Path, encoding: str) -> CorpusText | None:
    """Detect the format by a | after a word in most lines, and the corpus by the file name."""
    lines = [line for _, line in islice(read_lines(path, encoding), DETECTION_LINE_COUNT)]
    if 2 * sum(bool(_WORD_END.search(line)) for line in lines) <= len(lines):
        return None
    name = _FILE_NAME.fullmatch(path.name)
    if not name or name["genre"].lower() not in _GENRES:
        return CorpusText(read_best_lines(path, encoding))
    if (split := _get_split(name)) == "train":
        return CorpusText(read_best_lines(path, encoding), "best")
    return CorpusText(read_best_lines(path, encoding), f"best_{split}", is_held_out=True)


def convert_best(corpus: Path, output_dir: Path, encoding: str) -> dict[str, int]:
    """Write `output_dir`/SPLIT/GENRE.txt, and return the number of input files in each."""
    sources: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(corpus.rglob("*")):
        if name := _FILE_NAME.fullmatch(path.name):
            sources[f"{_get_split(name)}/{name['genre']}.txt"].append(path)
    if not sources:
        raise SyllabaError(f"{corpus} holds no BEST file, named like news_00001.txt")
    for target, paths in sources.items():
        (output_dir / target).parent.mkdir(exist_ok=True)
        write_lines(
            output_dir / target,
            (line for path in paths for line in read_best_lines(path, encoding)),
        )
    return {target: len(paths) for target, paths in sorted(sources.items())}

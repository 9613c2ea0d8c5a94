"""Reading G.carpa back as an n-gram model, so that a packed model need not hold its LM twice."""

import math
from collections.abc import Iterator
from pathlib import Path

from _kalpy import lm, util

from syllaba.core.textfile import write_lines
from syllaba.kaldi.formats import read_objects
from syllaba.lexicon.lang import read_symbols
from syllaba.lm.api import Model, read_arpa


def _convert_dump(dump: Path, lang_dir: Path) -> Iterator[str]:
    """Convert Kaldi's word ids to words, and its natural logarithms to base 10."""
    words = {str(word_id): word for word, word_id in read_symbols(lang_dir / "words.txt").items()}
    scale = 1 / math.log(10)
    with dump.open() as stream:
        for line in stream:
            row = line[:-1].split("\t")
            if len(row) > 1:
                row[1] = " ".join([words[word_id] for word_id in row[1].split(" ")])
                row[::2] = [f"{float(value) * scale:.6f}" for value in row[::2]]
            yield "\t".join(row)


def read_const_arpa(lang_dir: Path, scratch_dir: Path) -> Model:
    compiled, dump, arpa = lm.ConstArpaLm(), scratch_dir / "dump.arpa", scratch_dir / "packed.arpa"
    read_objects(lang_dir / "G.carpa", compiled)
    stream = util.Output(str(dump.absolute()), False)
    compiled.WriteArpa(stream.Stream())
    if not stream.Close():
        raise OSError(f"could not finish writing {dump}; is the disk full?")
    write_lines(arpa, _convert_dump(dump, lang_dir))
    return read_arpa(arpa)

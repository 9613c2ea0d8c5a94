"""PyThaiNLP's word lists. None of them has pronunciations.

They are read as plain files. PyThaiNLP is never imported, so it cannot download anything or write
to the home directory.
"""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from syllaba.core.textfile import read_blocks


def _read_corpus_lines(name: str) -> list[str]:
    path = Path(str(distribution("pythainlp").locate_file(f"pythainlp/corpus/{name}")))
    return "".join(read_blocks(path)).splitlines()


@cache
def load_word_counts() -> dict[str, int]:
    """Return each word's frequency in the Thai National Corpus."""
    rows = (line.split("\t") for line in _read_corpus_lines("tnc_freq.txt"))
    return {word: int(count) for word, count in rows if "ก" <= word[:1] <= "ไ"}


@cache
def load_dictionary_words() -> frozenset[str]:
    """Return the headwords of the Royal Society's dictionary."""
    return frozenset(_read_corpus_lines("orst_words_th.txt"))


@cache
def load_syllable_list() -> frozenset[str]:
    return frozenset(_read_corpus_lines("syllables_th.txt"))


@cache
def load_english_loanwords() -> dict[str, str]:
    """Map each loanword to its English source word."""
    rows = (line.split("\t") for line in _read_corpus_lines("th_en_transliteration_v1.4.tsv")[1:])
    return {row[0]: row[1].lower() for row in rows}

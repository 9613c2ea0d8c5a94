"""Reserved symbols and word lists."""

from collections.abc import Iterable
from pathlib import Path

from syllaba.core.errors import ErrorCollector, SyllabaError
from syllaba.core.lexicon_file import read_headwords
from syllaba.core.textfile import clean_text, read_lines, split_tokens
from syllaba.text.word_boundary import WORD_START

UNKNOWN, START, END = SPECIAL_WORDS = ("<unk>", "<s>", "</s>")
UNKNOWN_ID, START_ID, END_ID = range(len(SPECIAL_WORDS))
# Kaldi reserves these symbols, so they are dropped from text.
RESERVED = frozenset({START, END, "<eps>", "#0", "!SIL"})


def canonicalise_token(token: str) -> str:
    word = clean_text(token)
    return UNKNOWN if word == "<UNK>" else word


def is_word(word: str) -> bool:
    return bool(word) and word not in RESERVED


def tokenize_sentence(line: str) -> list[str]:
    return list(filter(is_word, map(canonicalise_token, line.split())))


def sort_model_words(words: Iterable[str]) -> list[str]:
    """Return the words in id order: SPECIAL_WORDS, then the others in code point order."""
    return [*SPECIAL_WORDS, *sorted(set(words).difference(SPECIAL_WORDS))]


def read_vocabulary(path: Path, encoding: str = "utf-8") -> list[str]:
    """Read the first column as it is, such as that of a vocabulary.txt or words.txt."""
    lines = read_lines(path, encoding)
    return _sort_vocabulary(path, (word for _, line in lines for word in split_tokens(line)[:1]))


def read_lexicon_vocabulary(path: Path, encoding: str) -> list[str]:
    """Read the headwords of a user's word list or lexicon, without comments and variant numbers."""
    with ErrorCollector() as errors:
        headwords = read_headwords(path, encoding, errors)
    return _sort_vocabulary(path, (word.replace(" ", WORD_START) for word in headwords))


def _sort_vocabulary(path: Path, headwords: Iterable[str]) -> list[str]:
    words = sorted(filter(is_word, set(map(canonicalise_token, headwords)) - {UNKNOWN}))
    if not words:
        raise SyllabaError(f"{path} lists no words")
    return words

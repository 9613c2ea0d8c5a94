"""Text as word ids. Every sentence starts with <s> and ends with </s>."""

import copy
import itertools
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import read_blocks
from syllaba.data.transcripts.reader import read_sentence_blocks
from syllaba.lm.options import VocabularyOptions
from syllaba.lm.trie import Ints
from syllaba.lm.vocabulary import (
    END_ID,
    SPECIAL_WORDS,
    START_ID,
    UNKNOWN_ID,
    canonicalise_token,
    is_word,
    sort_model_words,
    tokenize_sentence,
)

# A file with one sentence a line, or sentences as lists of words.
Text = Path | Iterable[Sequence[str]]
# No text file holds this character, so it can stand for a line end among tokens.
LINE_END = "\0"
DROPPED = -1
SENTENCES_PER_BLOCK = 50_000


class NoWordsError(SyllabaError):
    def __init__(self, text: Text) -> None:
        super().__init__(f"{text if isinstance(text, Path) else 'the text'} holds no words")


def split_block(block: str) -> list[str]:
    return block.replace("\n", f" {LINE_END} ").split()


def read_sentences(
    text: Text, encoding: str = "utf-8", *, is_plain: bool = False
) -> list[list[str]]:
    """Read a text that is small enough to keep as strings, such as a test set."""
    if isinstance(text, Path):
        blocks = _read_text_blocks(text, encoding, is_plain)
        lines: Iterable[str] = (line for block in blocks for line in block.split("\n"))
    else:
        lines = map(" ".join, text)
    sentences = list(filter(None, map(tokenize_sentence, lines)))
    if not sentences:
        raise NoWordsError(text)
    return sentences


def sentences_to_ids(sentences: Iterable[Sequence[str]], words: Sequence[str]) -> Ints:
    word_ids = {word: index for index, word in enumerate(words)}
    token_ids = []
    for sentence in sentences:
        token_ids += [START_ID, *(word_ids.get(word, UNKNOWN_ID) for word in sentence), END_ID]
    return np.array(token_ids, np.int32)


def _read_text_blocks(text: Text, encoding: str, is_plain: bool) -> Iterator[str]:
    if isinstance(text, Path):
        yield from (read_blocks if is_plain else read_sentence_blocks)(text, encoding)
        return
    lines = (" ".join(sentence).replace("\n", " ") + "\n" for sentence in text)
    while block := "".join(itertools.islice(lines, SENTENCES_PER_BLOCK)):
        yield block


class Corpus:
    """A training text, read once and stored as ids in `scratch`, with its vocabulary.

    Unless `is_plain` is set, subtitles, timed labels and JSON lines give their words alone.
    """

    def __init__(
        self,
        text: Text,
        vocabulary: Iterable[str] | None,
        limits: VocabularyOptions,
        encoding: str,
        scratch: Path,
        *,
        is_plain: bool = False,
    ) -> None:
        directory, files = Path(tempfile.mkdtemp(dir=scratch)), list[Path]()
        # Tokens get ids in order of appearance, so that only distinct ones need cleaning.
        raw_ids: dict[str, int] = defaultdict(itertools.count(1).__next__, {LINE_END: 0})
        counts = np.zeros(0, np.int64)
        for block in _read_text_blocks(text, encoding, is_plain):
            tokens = split_block(block)
            block_ids = np.fromiter(map(raw_ids.__getitem__, tokens), np.int32, len(tokens))
            counts = np.bincount(block_ids, minlength=len(raw_ids)) + np.pad(
                counts, (0, len(raw_ids) - len(counts))
            )
            files.append(directory / str(len(files)))
            block_ids.tofile(files[-1])
        raw_words = list(map(canonicalise_token, raw_ids))
        frequencies: dict[str, int] = defaultdict(int)
        for word, count in zip(raw_words, counts.tolist(), strict=False):
            if is_word(word):
                frequencies[word] += count
        if not frequencies:
            raise NoWordsError(text)
        self.tokens = sum(frequencies.values())
        self.words = _select_vocabulary(frequencies, vocabulary, limits)
        word_ids = {word: index for index, word in enumerate(self.words)}
        id_map = np.array(
            [word_ids.get(word, UNKNOWN_ID) if is_word(word) else DROPPED for word in raw_words],
            np.int32,
        )
        id_map[0] = END_ID
        # Each block's file, and the map from its raw ids to the ids of `words`.
        self._blocks = [(path, id_map) for path in files]
        # Blank lines count as sentences here, so the counts of <s> and </s> may be too high.
        is_kept = id_map != DROPPED
        self.frequencies = np.bincount(id_map[is_kept], counts[is_kept], len(self.words))
        self.frequencies[START_ID] = self.frequencies[END_ID]

    def __add__(self, other: "Corpus") -> "Corpus":
        """Pool two texts that were read with the same vocabulary."""
        pool = copy.copy(self)
        pool.tokens = self.tokens + other.tokens
        pool.frequencies = self.frequencies + other.frequencies
        pool._blocks = self._blocks + other._blocks
        return pool

    def read_blocks(self) -> Iterator[Ints]:
        for path, id_map in self._blocks:
            text = id_map[np.fromfile(path, np.int32)]
            text = text[text != DROPPED]
            is_end = text == END_ID
            text = text[~(is_end & np.roll(is_end, 1))]
            if len(text):
                yield np.insert(text, np.flatnonzero(np.roll(text, 1) == END_ID), START_ID)


def _select_vocabulary(
    frequencies: dict[str, int], vocabulary: Iterable[str] | None, limits: VocabularyOptions
) -> list[str]:
    allowed = (
        frequencies if vocabulary is None else filter(is_word, map(canonicalise_token, vocabulary))
    )
    words = sort_model_words(allowed)[len(SPECIAL_WORDS) :]
    words = [word for word in words if frequencies.get(word, 0) >= limits.min_word_count]
    if limits.max_words:
        words = sorted(words, key=lambda word: -frequencies.get(word, 0))[: limits.max_words]
    return sort_model_words(words)

"""Viterbi re-segmentation of unspaced text, with a bigram LM trained on a first segmentation."""

import math
import shutil
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

import kenlm

from syllaba.core.textfile import read_blocks
from syllaba.lm.arpa import arpa_vocabulary, write_arpa
from syllaba.lm.options import TrainOptions, VocabularyOptions
from syllaba.lm.text import Corpus
from syllaba.lm.training import train_corpus
from syllaba.parallel.workers import Workers
from syllaba.text.sources import split_chunks
from syllaba.text.word_boundary import GUESSED_SPACE

# A singleton bigram would only reproduce the first segmentation of its own sentence.
TRAIN_OPTIONS = TrainOptions(order=2, min_counts=("2",))
# A path has a log probability and a backpointer: its last word, and the previous backpointer.
Backpointer = tuple[str, "Backpointer"] | None
Paths = dict[kenlm.State, tuple[float, Backpointer]]


class Resegmenter:
    def __init__(self, arpa: Path) -> None:
        config = kenlm.Config()
        config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
        self._model = kenlm.Model(str(arpa), config)
        words = arpa_vocabulary(arpa, "utf-8")
        prefixes = {word[:end]: False for word in words for end in range(1, len(word))}
        self._is_word = prefixes | dict.fromkeys(words, True)

    def _find_words_at(self, run: str, start: int) -> Iterator[str]:
        for end in range(start + 1, len(run) + 1):
            is_word = self._is_word.get(word := run[start:end])
            if is_word is None:
                return
            # Never split inside a Latin word.
            if is_word and (end == len(run) or not run[end - 1 : end + 1].isascii()):
                yield word

    def _extend_paths(self, paths: Paths, run: str) -> Paths:
        score_word = self._model.BaseScore
        paths_by_end: dict[int, Paths] = {0: paths}
        for start in range(len(run)):
            if not (start_paths := paths_by_end.pop(start, None)):
                continue
            for word in self._find_words_at(run, start):
                end_paths = paths_by_end.setdefault(start + len(word), {})
                for state, (score, backpointer) in start_paths.items():
                    total = score + score_word(state, word, next_state := kenlm.State())
                    if total > end_paths.get(next_state, (-math.inf,))[0]:
                        end_paths[next_state] = total, (word, backpointer)
        return paths_by_end[len(run)]

    def segment(self, runs: Sequence[str]) -> list[str]:
        """No word crosses the boundary between two `runs`. The vocabulary must cover each run."""
        self._model.BeginSentenceWrite(start := kenlm.State())
        paths: Paths = {start: (0.0, None)}
        for run in runs:
            paths = self._extend_paths(paths, run)
        end = kenlm.State()
        best = max(paths, key=lambda s: paths[s][0] + self._model.BaseScore(s, "</s>", end))
        words, backpointer = [], paths[best][1]
        while backpointer:
            word, backpointer = backpointer
            words.append(word)
        return words[::-1]


_load_resegmenter = lru_cache(maxsize=1)(Resegmenter)


def _resegment_chunk(arpa: Path, chunk: str) -> str:
    return "\n".join(
        " ".join(_load_resegmenter(arpa).segment(line.replace(GUESSED_SPACE, "").split()))
        if GUESSED_SPACE in line
        else line
        for line in chunk.split("\n")
    )


def resegment(directory: Path, scratch: Path, workers: Workers) -> None:
    """Train on all sources in `directory`, and rewrite the lines that contain GUESSED_SPACE."""
    sources = sorted(directory.glob("*.txt"))
    unsegmented_sources = [
        p for p in sources if any(GUESSED_SPACE in block for block in read_blocks(p))
    ]
    if not unsegmented_sources:
        return
    pooled, arpa = scratch / "first_pass.txt", scratch / "first_pass.arpa"
    with pooled.open("wb") as stream:
        for path in sources:
            with path.open("rb") as source:
                shutil.copyfileobj(source, stream)
    corpus = Corpus(pooled, None, VocabularyOptions(), "utf-8", scratch, is_plain=True)
    write_arpa(train_corpus(corpus, TRAIN_OPTIONS, scratch), arpa)
    for path in unsegmented_sources:
        first_pass = shutil.move(path, scratch / "source.txt")
        tasks = split_chunks(read_blocks(Path(first_pass)))
        with path.open("w", encoding="utf-8") as text:
            text.writelines(
                workers.map(partial(_resegment_chunk, arpa), tasks, f"{path.stem}, second pass")
            )

"""Text study: builds lexicons and LMs, and measures their OOV rate and perplexity on test text."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import write_lines
from syllaba.experiments.options import ThaiTextOptions
from syllaba.languages.base import UNKNOWN_WORD, Language
from syllaba.languages.th.normalise import THAI_WORD
from syllaba.lexicon import LexiconOptions, UnitOptions
from syllaba.lexicon.dictionary import NOISE, SILENCE, Dictionary, Lexicon
from syllaba.lexicon.units import Units, WordCounts, iterate_lines
from syllaba.lm.arpa import write_arpa
from syllaba.lm.interpolation import compute_token_scores
from syllaba.lm.model import Model
from syllaba.lm.options import TrainOptions, VocabularyOptions
from syllaba.lm.pruning import prune
from syllaba.lm.text import Corpus
from syllaba.lm.training import load_into_memory, train_corpus
from syllaba.lm.trie import Floats
from syllaba.parallel.workers import Workers, log_info
from syllaba.text.sources import HELD_OUT

# Without a test set, every HELD_OUT_INTERVAL-th line of each source is held out.
HELD_OUT_INTERVAL = 20
Row = dict[str, Any]


class SystemConfig(NamedTuple):
    name: str
    units: UnitOptions
    training: TrainOptions
    size: ThaiTextOptions
    # Whether to write its dict dir and ARPA file.
    saves_model: bool


@dataclass(frozen=True)
class StudyTexts:
    sources: Sequence[Path]
    sets: Mapping[str, Path]
    words: WordCounts

    @classmethod
    def from_directories(
        cls, text_dir: Path, test_text_dir: Path | None, scratch_dir: Path
    ) -> "StudyTexts":
        """Both directories are outputs of steps/prepare_text.py."""
        sources, sets = sorted(text_dir.glob("*.txt")), sorted(text_dir.glob(f"{HELD_OUT}/*.txt"))
        sets += sorted(test_text_dir.glob("*.txt")) if test_text_dir else []
        if not sources:
            raise SyllabaError(f"{text_dir} has no NAME.txt; create it with steps/prepare_text.py")
        if not sets:
            sources, sets = _split_heldout(sources, scratch_dir)
        return cls(sources, {path.stem: path for path in sets}, WordCounts.from_files(sources))

    def read_sentences(self, name: str) -> list[list[str]]:
        return list(map(str.split, iterate_lines(self.sets[name])))


def _split_heldout(sources: Sequence[Path], scratch_dir: Path) -> tuple[list[Path], list[Path]]:
    (scratch_dir / "sources").mkdir()
    train_paths, held_out = (
        [scratch_dir / "sources" / path.name for path in sources],
        scratch_dir / "held_out.txt",
    )
    interval = HELD_OUT_INTERVAL
    for path, target in zip(sources, train_paths, strict=True):
        write_lines(
            target,
            (
                line
                for line_number, line in enumerate(iterate_lines(path), 1)
                if line_number % interval
            ),
        )
    heldout_lines = (islice(iterate_lines(path), interval - 1, None, interval) for path in sources)
    write_lines(held_out, chain.from_iterable(heldout_lines))
    if not held_out.stat().st_size:
        raise SyllabaError(f"no source has {interval} lines to hold one out; give --test-text")
    return train_paths, [held_out]


class _Scores(NamedTuple):
    # The log probability of each word and sentence end; -inf where a unit is missing.
    by_word: Floats
    perplexity: float


def _score_sentences(model: Model, units: Units, sentences: Sequence[Sequence[str]]) -> _Scores:
    segmentations = [list(map(units.tokenize_word, words)) for words in sentences]
    with np.errstate(divide="ignore"):
        by_unit = np.log(
            compute_token_scores(model, [list(chain(*words)) for words in segmentations])
        )
    lengths = np.array([length for words in segmentations for length in (*map(len, words), 1)])
    by_word = np.add.reduceat(by_unit, np.cumsum(lengths) - lengths)
    return _Scores(by_word, float(np.exp(-by_unit[np.isfinite(by_unit)].mean())))


@dataclass(frozen=True)
class TextStudy:
    texts: StudyTexts
    language: Language
    options: LexiconOptions
    user_lexicon: Lexicon
    output_dir: Path
    scratch_dir: Path

    def _write_model(self, lexicon: Lexicon, model: Model, system_dir: Path) -> None:
        phones = self.language.phone_set()
        entries: Lexicon = {**lexicon, UNKNOWN_WORD: {(NOISE,): 1.0}}
        questions = [(SILENCE, NOISE), *phones.questions]
        Dictionary(entries, list(phones.groups), questions).write(system_dir / "dict")
        write_arpa(model, system_dir / "lm.arpa")

    def _build_system(self, system: SystemConfig) -> tuple[Row, dict[str, _Scores]]:
        texts, system_dir = self.texts, self.output_dir / system.name
        # The task may be retried on a cluster, so it must be idempotent.
        shutil.rmtree(system_dir, ignore_errors=True)
        system_dir.mkdir()
        units = Units(texts.words, self.language, system.units, self.user_lexicon)
        lexicon = units.build_lexicon(texts.sources, self.options, system_dir)
        with tempfile.TemporaryDirectory(dir=self.scratch_dir) as name:
            pooled_path = Path(name, "units.txt")
            write_lines(pooled_path, chain.from_iterable(map(units.tokenize_file, texts.sources)))
            corpus = Corpus(pooled_path, lexicon, VocabularyOptions(), "utf-8", pooled_path.parent)
            model = load_into_memory(train_corpus(corpus, system.training, pooled_path.parent))
        model = prune(model, system.size.ngrams)
        if system.saves_model:
            self._write_model(lexicon, model, system_dir)
        sizes = {
            "kind": system.units.units,
            "units": len(lexicon),
            "whole_words": units.count_whole_words(lexicon),
            "order": model.order,
            "ngrams": sum(model.sizes),
        }
        return sizes, {
            set_name: _score_sentences(model, units, texts.read_sentences(set_name))
            for set_name in texts.sets
        }

    def compute_rows(self, systems: Sequence[SystemConfig], workers: Workers) -> Iterator[Row]:
        """Yield the rows of lm_results.tsv."""
        results = []
        for system, (sizes, scores) in zip(
            systems, workers.map(self._build_system, systems), strict=True
        ):
            log_info(f"  {system.name}: {sizes['units']:,} units, {sizes['ngrams']:,} n-grams")
            results.append((system.name, sizes, scores))
        for set_name in self.texts.sets:
            sentences = self.texts.read_sentences(set_name)
            words = [word for words in sentences for word in (*words, "")]
            pm_counts = np.array(
                [len(self.language.syllables(word)) if word else 1 for word in words]
            )
            is_word = np.array(list(map(bool, words)))
            is_thai = np.array([bool(THAI_WORD.fullmatch(word)) for word in words])
            is_covered = np.all(
                [np.isfinite(scores[set_name].by_word) for *_, scores in results], axis=0
            )
            set_metadata = {
                "words": int(is_word.sum()),
                "latin": _compute_percentage(~is_thai[is_word]),
                "lines": len(sentences),
                "lines_in_training": self._count_training_overlap(sentences),
            }
            for system_name, sizes, scores in results:
                by_word, perplexity = scores[set_name]
                yield {
                    "system": system_name,
                    "set": set_name,
                    "units": sizes["units"],
                    "oov": _compute_percentage(np.isinf(by_word[is_thai])),
                    "perplexity": round(perplexity, 2),
                    "perplexity_per_pm": round(
                        float(np.exp(-by_word[is_covered].sum() / pm_counts[is_covered].sum())), 2
                    ),
                    "oov_with_latin": _compute_percentage(np.isinf(by_word[is_word])),
                    **sizes,
                    **set_metadata,
                }

    def _count_training_overlap(self, sentences: Sequence[Sequence[str]]) -> int:
        test_line_counts = Counter(map("".join, sentences))
        lines = (
            line.replace(" ", "") for path in self.texts.sources for line in iterate_lines(path)
        )
        return sum(map(test_line_counts.__getitem__, test_line_counts.keys() & lines))


def _compute_percentage(mask: np.ndarray[Any, Any]) -> float:
    return round(100 * int(mask.sum()) / max(len(mask), 1), 3)


def compute_type_token_curve(words: Mapping[str, int], language: Language) -> Iterator[Row]:
    """Yield the expected type counts in random samples of the Thai tokens, at doubling sizes."""
    thai = {word: count for word, count in words.items() if THAI_WORD.fullmatch(word)}
    pms: Counter[str] = Counter()
    for word, count in thai.items():
        for pm in set(language.syllables(word)):
            pms[pm] += count
    total = sum(thai.values())
    for size in sorted({total >> halvings for halvings in range(11)} - {0}):
        word_types, pm_types = (
            round(float((1 - (1 - size / total) ** np.array(list(counts.values()))).sum()))
            for counts in (thai, pms)
        )
        yield {"tokens": size, "word_types": word_types, "pm_types": pm_types}

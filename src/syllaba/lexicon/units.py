"""Choosing a recogniser's units, and writing the LM text and the dictionary in them."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from syllaba.core.textfile import read_blocks, write_lines
from syllaba.languages.base import UNKNOWN_WORD, Language
from syllaba.lexicon import LexiconOptions, UnitOptions
from syllaba.lexicon.bpe import BpeModel
from syllaba.lexicon.dictionary import Dictionary, Lexicon
from syllaba.lexicon.headwords import HeadwordMatcher, needs_lexicon
from syllaba.lexicon.pronunciations import (
    PronunciationEstimator,
    build_decoding_dictionary,
    report_oov_words,
)
from syllaba.lexicon.user_lexicon import UserLexiconLanguage
from syllaba.parallel.workers import log_info
from syllaba.text.word_boundary import WORD_START

DEFAULT_PIECE_COUNT = 8000
MAX_PRONOUNCED_SENTENCES_PER_SOURCE = 4000
MAX_PRONOUNCED_RARE_WORDS = 100_000
MAX_LM_TEXT_OOV_RATE = 0.5


def iterate_lines(path: Path) -> Iterator[str]:
    return (line for block in read_blocks(path) for line in block[:-1].split("\n"))


@dataclass(frozen=True)
class WordCounts:
    counts: Counter[str]
    # Counts with each source scaled to the square root of its size, so that none dominates.
    weights: dict[str, float]

    @classmethod
    def from_files(cls, sources: Iterable[Path]) -> "WordCounts":
        total = cls(Counter(), {})
        for path in sources:
            counts: Counter[str] = Counter()
            for block in read_blocks(path):
                counts.update(block.split())
            scale = 1 / math.sqrt(counts.total() or 1)
            total.counts.update(counts)
            for word, count in counts.items():
                total.weights[word] = total.weights.get(word, 0) + scale * count
        return total

    def rank_words(self, min_count: int) -> list[str]:
        words = [word for word, count in self.counts.items() if count >= min_count]
        return sorted(words, key=self.weights.__getitem__, reverse=True)


def _combine_limits(*limits: int) -> int:
    """Return the lowest limit, where 0 means unlimited."""
    return min(filter(None, limits), default=0)


class Units:
    """A vocabulary of units, and the tokenizer from words to them."""

    def __init__(
        self, words: WordCounts, language: Language, options: UnitOptions, user_lexicon: Lexicon
    ) -> None:
        self._language, self._unit_type, self._user_lexicon = language, options.units, user_lexicon
        self._marker = WORD_START if language.word_separator and self._unit_type != "word" else ""
        # Where units mark a word's start, a whole word cannot occur inside another.
        self._splits_compounds = options.split_compounds and not self._marker
        size = options.vocabulary_size
        if options.size_by_count:
            word_count = sum(map(self._has_pronunciation, words.rank_words(options.size_by_count)))
            size = _combine_limits(size, max(word_count, 1))
        self._whole_words = dict.fromkeys(self._select_whole_words(words, options, size))
        self._bpe = None
        if self._unit_type == "piece":
            self._bpe = BpeModel(words.weights, self._split_syllables, size or DEFAULT_PIECE_COUNT)
        ranked = sorted(words.counts, key=words.counts.__getitem__, reverse=True)
        # Each word as its units, separated by spaces.
        self._encodings = dict(zip(ranked, self._encode_words(ranked), strict=True))
        self.counts: dict[str, int] = {}
        # The most frequent word that contains each unit.
        self._example_words: dict[str, str] = {}
        for word, encoding in self._encodings.items():
            count = words.counts[word]
            for unit in encoding.split():
                if unit not in self.counts:
                    self.counts[unit], self._example_words[unit] = 0, word
                self.counts[unit] += count
        self.vocabulary = self._select_vocabulary(options, size)

    def _has_pronunciation(self, unit: str) -> bool:
        word, lexicon = unit.removeprefix(WORD_START), self._user_lexicon
        return unit in lexicon or word in lexicon or any(self._language.pronounce([word]))

    def _truncate_units(self, limit: int, units: Sequence[str]) -> list[str]:
        """Units with no pronunciation do not count towards `limit`. They stay, to be reported."""
        if not 0 < limit < len(units):
            return list(units)
        ends = (end for end, unit in enumerate(units, 1) if self._has_pronunciation(unit))
        return list(units[: next(islice(ends, limit - 1, None), None)])

    def _select_whole_words(self, words: WordCounts, options: UnitOptions, size: int) -> list[str]:
        if self._unit_type == "hybrid":
            if not options.word_share:
                return []
            size = _combine_limits(options.whole_words, math.ceil(size * options.word_share / 100))
        elif self._unit_type != "word":
            return []
        return self._truncate_units(size, words.rank_words(options.min_count))

    def _select_vocabulary(self, options: UnitOptions, size: int) -> list[str]:
        whole_words = dict.fromkeys(self._marker + word for word in self._whole_words)
        if self._unit_type == "word":
            return [*whole_words, *self._user_lexicon]
        ranked = sorted(self.counts, key=self.counts.__getitem__, reverse=True)
        if self._unit_type == "piece":
            return ranked
        subwords = [unit for unit in ranked if unit not in whole_words]
        subwords = self._truncate_units(options.most_syllables, subwords)
        return self._truncate_units(size, [*whole_words, *subwords])

    def _split_syllables(self, word: str) -> list[str]:
        first, *remaining = self._language.syllables(word)
        return [self._marker + first, *remaining]

    def _split_rare_word(self, word: str) -> list[str]:
        syllables, parts = self._split_syllables(word), []
        while self._splits_compounds and syllables:
            lengths = range(len(syllables), 1, -1)
            length = next((n for n in lengths if "".join(syllables[:n]) in self._whole_words), 1)
            parts.append("".join(syllables[:length]))
            del syllables[:length]
        return parts + syllables

    def _encode_words(self, words: Sequence[str]) -> Iterable[str]:
        if self._bpe:
            return self._bpe.encode_words(words)
        if self._unit_type == "word":
            return words
        return (
            self._marker + w if w in self._whole_words else " ".join(self._split_rare_word(w))
            for w in words
        )

    def tokenize_word(self, word: str) -> list[str]:
        if word not in self._encodings:
            (encoding,) = self._encode_words([word])
            # A piece that occurs in no word of the text is not in the vocabulary.
            if self._bpe and not all(piece in self.counts for piece in encoding.split()):
                encoding = " ".join(self._split_syllables(word))
            self._encodings[word] = encoding
        return self._encodings[word].split()

    def tokenize_file(self, source: Path) -> Iterator[str]:
        """Yield the lines of `source` in units."""
        for words in map(str.split, iterate_lines(source)):
            try:
                yield " ".join(map(self._encodings.__getitem__, words))
            except KeyError:
                yield " ".join(chain.from_iterable(map(self.tokenize_word, words)))

    def build_lexicon(
        self, sources: Iterable[Path], options: LexiconOptions, output_dir: Path
    ) -> Lexicon:
        """Pronounce the units in the context of `sources`, and list OOV units in `output_dir`."""
        user_lexicon, language = self._user_lexicon, self._language
        vocabulary = [unit for unit in self.vocabulary if unit != UNKNOWN_WORD]
        if user_lexicon:
            language = UserLexiconLanguage(language, user_lexicon)
        pronunciations = PronunciationEstimator(language, self.tokenize_word)
        for path in sources:
            lines = islice(iterate_lines(path), MAX_PRONOUNCED_SENTENCES_PER_SOURCE)
            pronunciations.add_sentences(line.split() for line in lines)
        words = [self._example_words[unit] for unit in vocabulary if unit in self._example_words]
        if self._unit_type == "hybrid":
            rare_words = (word for word in self._encodings if word not in self._whole_words)
            words += islice(rare_words, MAX_PRONOUNCED_RARE_WORDS)
        pronunciations.add_words(dict.fromkeys(words))
        for unit in vocabulary:
            if unit not in pronunciations and unit not in user_lexicon:
                pronunciations.add_unit(unit)
        lexicon = pronunciations.build_lexicon(
            vocabulary, user_lexicon, options.least_variant_share
        )
        counts = {unit: self.counts.get(unit, 0) for unit in vocabulary}
        report_oov_words(counts, lexicon, output_dir, MAX_LM_TEXT_OOV_RATE)
        return lexicon

    def count_whole_words(self, lexicon: Collection[str]) -> int:
        return sum(self._marker + word in lexicon for word in self._whole_words)


def _write_as_headwords(source: Path, matcher: HeadwordMatcher, target: Path) -> Path:
    write_lines(target, (" ".join(matcher.match_tokens(x.split())) for x in iterate_lines(source)))
    return target


def prepare_units(
    sources: Mapping[str, Path],
    heldout: Path,
    trained: Dictionary,
    output_dir: Path,
    scratch_dir: Path,
    language: Language,
    options: UnitOptions,
    lexicon_options: LexiconOptions,
    user_lexicon: Lexicon,
    lm_vocabulary: Sequence[str] = (),
) -> None:
    """Write sources/NAME.txt and heldout.txt in units, vocabulary.txt and dict/.

    `lm_vocabulary`, the words of the user's LM, replaces the vocabulary of the text.
    """
    if user_lexicon and needs_lexicon(language):
        matcher = HeadwordMatcher(user_lexicon)
        if lm_vocabulary:
            # The units keep the LM's spelling, which may differ from the lexicon's in case.
            pairs = ((word, matcher.find_headword(word)) for word in lm_vocabulary)
            matched = {word: user_lexicon[headword] for word, headword in pairs if headword}
            user_lexicon, matcher = user_lexicon | matched, HeadwordMatcher(set(lm_vocabulary))
        heldout = _write_as_headwords(heldout, matcher, scratch_dir / "heldout.headwords")
        sources = {
            name: _write_as_headwords(path, matcher, scratch_dir / f"source.{name}.headwords")
            for name, path in sources.items()
        }
    units = Units(WordCounts.from_files(sources.values()), language, options, user_lexicon)
    units.vocabulary = list(lm_vocabulary or units.vocabulary)
    lexicon = units.build_lexicon(sources.values(), lexicon_options, output_dir)
    (output_dir / "sources").mkdir()
    for name, path in sources.items():
        write_lines(output_dir / f"sources/{name}.txt", units.tokenize_file(path))
    write_lines(output_dir / "heldout.txt", units.tokenize_file(heldout))
    write_lines(output_dir / "vocabulary.txt", sorted(lexicon))
    build_decoding_dictionary(lexicon, trained, language).write(output_dir / "dict")
    log_info(f"  {len(lexicon):,} units, {sum(map(len, lexicon.values())):,} pronunciations")

"""LM adaptation of a packed model: a new lexicon, LMs and graph for its acoustic model."""

import math
import shutil
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from syllaba.bundle import AdaptOptions
from syllaba.bundle.const_arpa import read_const_arpa
from syllaba.bundle.model import PackedModel, write_manifest
from syllaba.bundle.oov_pronunciation import lookup_pronunciations, read_user_lexicon
from syllaba.bundle.packing import GRAPH_FILES, LANG_FILES, copy_files, write_user_lexicon
from syllaba.core.errors import SyllabaError, format_truncated_list
from syllaba.core.textfile import read_lines
from syllaba.graph.compilation import compile_decoding_graph
from syllaba.graph.grammar import ArpaFiles
from syllaba.languages import LanguageOptions
from syllaba.languages.base import Language
from syllaba.languages.phonemic import PhonemicLanguage
from syllaba.languages.token_merging import merge_tokens
from syllaba.lexicon import LangOptions, UnitOptions
from syllaba.lexicon.derived_phones import apply_trained_variants
from syllaba.lexicon.dictionary import Dictionary, Lexicon
from syllaba.lexicon.headwords import create_matcher
from syllaba.lexicon.pronunciations import PronunciationEstimator, build_decoding_dictionary
from syllaba.lexicon.user_lexicon import read_word_list
from syllaba.lm.api import Model, TrainOptions, interpolate, prune, train, write_arpa
from syllaba.lm.options import BuildOptions
from syllaba.lm.trie import build_unigram_level
from syllaba.lm.vocabulary import SPECIAL_WORDS, sort_model_words
from syllaba.parallel.workers import Workers, log_info
from syllaba.text import TextOptions
from syllaba.text.sources import prepare_text
from syllaba.text.word_boundary import WORD_START, has_word_start_markers

Sentences = list[list[str]]
MAX_ADDED_WORD_MASS = 0.2
MAX_PRONUNCIATION_SENTENCES = 4000
# A channel's LM is over syllables, each of which pays the cost of this weight again.
WORD_LIST_WEIGHT_IN_CHANNEL = 0.1


class SubwordTokenizer:
    """Splits words into a model's units by unigram cost. An unseen syllable is a new unit."""

    def __init__(
        self, lm: Model, added_words: Collection[str], language: Language, unit_type: str
    ) -> None:
        self.word_prefix = WORD_START if has_word_start_markers(lm.words) else ""
        self._added_words, self._language, self._unit_type = added_words, language, unit_type
        costs = -np.log(lm.probabilities[0].clip(1e-12))
        self._costs: Mapping[str, float] = dict(zip(lm.words, costs.tolist(), strict=True))
        self._unseen_cost = 2 * float(costs.max())
        self.tokenize = cache(self._tokenize)

    def _tokenize(self, word: str) -> Sequence[str]:
        if (
            self._unit_type == "word"
            or word in self._added_words
            or self.word_prefix + word in self._costs
        ):
            return [self.word_prefix + word]
        syllables = self._language.syllables(word)
        syllables = [self.word_prefix + syllables[0], *syllables[1:]]
        if self._unit_type != "piece":
            return syllables
        best: list[tuple[float, list[str]]] = [(0, [])]
        for end in range(1, len(syllables) + 1):
            candidates = []
            for start, (cost, units) in enumerate(best):
                unit = "".join(syllables[start:end])
                unit_cost = self._costs.get(
                    unit, self._unseen_cost if end == start + 1 else math.inf
                )
                candidates.append((cost + unit_cost, [*units, unit]))
            best.append(min(candidates))
        return best[-1][1]


def _read_text(model: PackedModel, text: Path, encoding: str, scratch_dir: Path) -> Sentences:
    (text_dir := scratch_dir / "text").mkdir()
    code = model.get_settings(LanguageOptions).lang
    prepare_text(text, text_dir, code, TextOptions(), encoding, Workers())
    return [line.split() for path in sorted(text_dir.glob("*.txt")) for _, line in read_lines(path)]


def _adapt_channel(
    model: PackedModel, words: Collection[str], text: Sentences, weight: float, output_dir: Path
) -> None:
    from syllaba.noisy_channel.adaptation import adapt_channel
    from syllaba.noisy_channel.model import Channel

    lines = [*map(" ".join, text), *words]
    source_lines, code = (
        list(map(model.language.transcribe, lines)),
        model.get_settings(LanguageOptions).lang,
    )
    weight = weight if text else WORD_LIST_WEIGHT_IN_CHANNEL
    output_dir.mkdir()
    adapt_channel(
        Channel.load(model.get_verified_path("channel")), lines, code, weight, source_lines
    ).save(output_dir)


def _pronounce_new_units(
    model: PackedModel,
    language: Language,
    tokenizer: SubwordTokenizer,
    sentences: Sentences,
    vocabulary: Collection[str],
    user_lexicon: Lexicon,
) -> Lexicon:
    """Pronounce the units of the sentences that the model lacks."""
    counts = Counter(chain(*sentences))
    oov_words = {
        word for word in counts if not all(unit in vocabulary for unit in tokenizer.tokenize(word))
    }
    units = sorted(
        {unit for word in oov_words for unit in tokenizer.tokenize(word) if unit not in vocabulary}
    )
    pronunciations = PronunciationEstimator(language, tokenizer.tokenize)
    pronunciations.add_sentences(
        [s for s in sentences if not oov_words.isdisjoint(s)][:MAX_PRONUNCIATION_SENTENCES]
    )
    pronunciations.add_words(sorted(oov_words))
    entries = lookup_pronunciations(model, units, pronunciations, user_lexicon)
    if missing := [unit.removeprefix(WORD_START) for unit in units if unit not in entries]:
        log_info(f"  skipped units without a pronunciation: {format_truncated_list(missing)}")
    return entries


def _build_uniform_lm(units: Sequence[str]) -> Model:
    words = sort_model_words(units)
    probabilities = np.array(
        [(word not in SPECIAL_WORDS) / len(units) for word in words], np.float32
    )
    return Model(words, [build_unigram_level(len(words))], [probabilities], [])


def _compile_graph(
    model: PackedModel, dictionary: Dictionary, lm: Model, output_dir: Path, scratch_dir: Path
) -> None:
    limits = model.get_settings(BuildOptions)
    lang_dir, graph_dir = scratch_dir / "lang", scratch_dir / "graph"
    dictionary.write(output_dir / "dict")
    write_arpa(lm, scratch_dir / "rescoring.arpa")
    max_ngrams = max(limits.first_pass_ngrams, len(lm.words))
    write_arpa(
        prune(lm, max_ngrams, max_order=limits.first_pass_order), scratch_dir / "first_pass.arpa"
    )
    compile_decoding_graph(
        dictionary,
        model.get_settings(LangOptions),
        ArpaFiles.from_lm_dir(scratch_dir),
        model.get_verified_path("acoustic"),
        lang_dir=lang_dir,
        graph_dir=graph_dir,
    )
    copy_files(lang_dir, LANG_FILES, output_dir / "lang")
    copy_files(graph_dir, GRAPH_FILES, output_dir / "graph")


def adapt_lm(
    model: PackedModel, options: AdaptOptions, encoding: str, output_dir: Path, scratch_dir: Path
) -> None:
    language, dictionary = model.language, Dictionary.read(model.get_verified_path("dict"))
    has_channel = bool(model.list_files("channel"))
    phones = () if has_channel else dictionary.canonical_dictionary.phones
    words = read_word_list(options.words, encoding, language, phones) if options.words else {}
    text = _read_text(model, options.text, encoding, scratch_dir) if options.text else []
    if words and not language.word_separator:
        text = [merge_tokens(sentence, words) for sentence in text]
    history = {"words": len(words), "sentences": len(text), "text_weight": options.text_weight}
    user_entries = {word: entry for word, entry in words.items() if entry}
    user_lexicon = read_user_lexicon(model) | user_entries
    text = list(map(create_matcher(language, {*dictionary.lexicon, *user_lexicon, *words}), text))
    for name in chain(*map(model.list_files, ("acoustic", "words", "system.json"))):
        (output_dir / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(model.get_verified_path(name), output_dir / name)
    write_user_lexicon(user_lexicon, output_dir)
    if has_channel:
        _adapt_channel(model, words, text, options.text_weight, output_dir / "channel")
        words = {language.transcribe(word): {} for word in words}
        text = [language.transcribe(" ".join(sentence)).split() for sentence in text]
        language, user_lexicon = PhonemicLanguage(language), {}

    lm = read_const_arpa(model.get_verified_path("lang"), scratch_dir)
    tokenizer = SubwordTokenizer(lm, words, language, model.get_settings(UnitOptions).units)
    vocabulary = dictionary.lexicon.keys() - {tokenizer.word_prefix + word for word in user_entries}
    entries = _pronounce_new_units(
        model, language, tokenizer, [*([w] for w in words), *text], vocabulary, user_lexicon
    )
    lexicon = (
        dictionary.canonical_dictionary.lexicon
        | build_decoding_dictionary(
            entries, dictionary, model.language
        ).canonical_dictionary.lexicon
    )
    if missing := [word for word in words if tokenizer.word_prefix + word not in lexicon]:
        raise SyllabaError(f"{options.words}: give the phones of: {format_truncated_list(missing)}")
    if text:
        tokenized_text = [
            [unit for word in sentence for unit in tokenizer.tokenize(word)] for sentence in text
        ]
        text_lm = train(tokenized_text, model.get_settings(TrainOptions), vocabulary=lexicon)
        lm = interpolate([lm, text_lm], [1 - options.text_weight, options.text_weight])
    if words:
        mass = min(len(words) * options.word_probability, MAX_ADDED_WORD_MASS)
        lm = interpolate(
            [lm, _build_uniform_lm([tokenizer.word_prefix + word for word in words])],
            [1 - mass, mass],
        )
    log_info(f"  {len(lexicon) - len(dictionary.lexicon):,} new units; {sum(lm.sizes):,} n-grams")
    _compile_graph(
        model,
        apply_trained_variants(
            replace(dictionary.canonical_dictionary, lexicon=lexicon), dictionary
        ),
        lm,
        output_dir,
        scratch_dir,
    )
    write_manifest(
        output_dir, {**model.metadata, "adapted": [*model.metadata.get("adapted", ()), history]}
    )

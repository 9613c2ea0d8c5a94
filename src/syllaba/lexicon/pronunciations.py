"""Pronunciations of units: from the user's lexicon, else as the rules give them in context."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from syllaba.core.errors import SyllabaError, format_truncated_list
from syllaba.core.textfile import write_lines
from syllaba.languages import load_language
from syllaba.languages.base import UNKNOWN_WORD, Language, Phones, Pronunciation, flatten_phones
from syllaba.lexicon import LexiconOptions
from syllaba.lexicon.derived_phones import add_variants, apply_trained_variants
from syllaba.lexicon.dictionary import NOISE, SILENCE, Dictionary, Lexicon, read_lexicon
from syllaba.lexicon.headwords import create_matcher
from syllaba.lexicon.user_lexicon import normalise_headword
from syllaba.lexicon.variants import VariantOptions
from syllaba.lexicon.variants.rules import read_rules
from syllaba.lexicon.variants.variation import Variation
from syllaba.parallel.workers import log_info
from syllaba.text.word_boundary import WORD_START

Tokenizer = Callable[[str], Sequence[str]]
# The count of a word's first pronunciation in isolation; an occurrence in a sentence counts 1.
CITATION_FORM_COUNT = 1.0
MAX_PRONUNCIATIONS_PER_UNIT = 8
# OOV words are trained as spoken noise, so many of them spoil the acoustic model.
MAX_TRAINING_OOV_RATE = 0.2


def load_user_lexicon(language: Language, options: LexiconOptions, encoding: str) -> Lexicon:
    """Read `options.lexicon`, normalising its words as text is normalised."""

    def normalise_unit(unit: str) -> str:
        marker = WORD_START if unit.startswith(WORD_START) else ""
        word = normalise_headword(unit.removeprefix(marker), language)
        return word and marker + word

    if options.lexicon is None:
        return {}
    phones = set(chain(*language.phone_set().groups))
    valid_phones = phones and {*phones, SILENCE, NOISE}
    return read_lexicon(options.lexicon, encoding, valid_phones, normalise_unit)


class PronunciationEstimator:
    """Counts the pronunciations that the rules give each unit in words and sentences."""

    def __init__(self, language: Language, tokenize: Tokenizer = lambda word: [word]) -> None:
        self._language, self._tokenize = language, tokenize
        self._counts: dict[str, dict[Phones, float]] = defaultdict(lambda: defaultdict(float))

    def __contains__(self, unit: str) -> bool:
        return unit in self._counts

    def add_sentences(self, sentences: Iterable[Sequence[str]]) -> None:
        counts = Counter(
            pair
            for words in sentences
            for pair in zip(words, self._language.pronounce(words), strict=True)
        )
        for (word, pronunciation), count in counts.items():
            if pronunciation:
                self._add_count(word, pronunciation, count)

    def add_words(self, words: Iterable[str]) -> None:
        for word in words:
            for rank, pronunciation in enumerate(self._language.variants(word), 1):
                self._add_count(word, pronunciation, CITATION_FORM_COUNT / rank)

    def add_unit(self, unit: str) -> None:
        """Pronounce a unit that occurs in no counted word as if it were a word."""
        variants = self._language.variants(unit.removeprefix(WORD_START))
        for rank, pronunciation in enumerate(variants, 1):
            self._counts[unit][flatten_phones(pronunciation)] += CITATION_FORM_COUNT / rank

    def _add_count(self, word: str, pronunciation: Pronunciation, count: float) -> None:
        units = self._tokenize(word)
        if len(units) == 1:
            self._counts[units[0]][flatten_phones(pronunciation)] += count
            return
        syllables = zip(self._language.syllables(word), pronunciation, strict=True)
        for unit in units:
            remaining_length = len(unit.removeprefix(WORD_START))
            phones: Phones = ()
            while remaining_length > 0:
                syllable, syllable_phones = next(syllables)
                remaining_length -= len(syllable)
                phones += syllable_phones
            self._counts[unit][phones] += count

    def build_lexicon(
        self, units: Iterable[str], user_lexicon: Lexicon, min_probability: float
    ) -> Lexicon:
        """Omit units with no pronunciation. Probabilities are relative to a unit's commonest."""
        lexicon: Lexicon = {}
        for unit in units:
            counts = Counter({p: n for p, n in self._counts.get(unit, {}).items() if p})
            if entry := user_lexicon.get(unit) or user_lexicon.get(unit.removeprefix(WORD_START)):
                lexicon[unit] = entry
            elif counts:
                max_count = max(counts.values())
                lexicon[unit] = {
                    phones: count / max_count
                    for phones, count in counts.most_common(MAX_PRONUNCIATIONS_PER_UNIT)
                    if count >= min_probability * max_count
                }
        return lexicon


def report_oov_words(
    counts: Mapping[str, int], lexicon: Lexicon, output_dir: Path, max_oov_rate: float
) -> None:
    """List the words that `lexicon` lacks in unpronounced.txt, or raise above `max_oov_rate`."""
    oov_counts = Counter({word: count for word, count in counts.items() if word not in lexicon})
    if not oov_counts:
        return
    oov_words = [word for word, _ in oov_counts.most_common()]
    oov_rate = oov_counts.total() / max(sum(counts.values()), 1)
    message = (
        f"{len(oov_words)} OOV words, {oov_rate:.2%} of the text, have no pronunciation: "
        f"{format_truncated_list(oov_words)}"
    )
    if oov_rate > max_oov_rate or not lexicon:
        raise SyllabaError(
            f"{message}. The limit is {max_oov_rate:.0%}. Check --lang, or give --lexicon with "
            "entries for these words; steps/train_g2p.py and steps/apply_g2p.py can propose them."
        )
    log_info(f"  {message}; see unpronounced.txt")
    write_lines(output_dir / "unpronounced.txt", (f"{w} {oov_counts[w]}" for w in oov_words))


def build_training_dictionary(
    transcripts: Mapping[str, str],
    language: Language,
    options: LexiconOptions,
    encoding: str,
    output_dir: Path,
) -> Dictionary:
    """Acoustic training uses whole words, so that one model suits every set of units.

    If look-up changes any transcript, `output_dir`/text gets them all, for Kaldi's scripts.
    """
    user_lexicon = load_user_lexicon(language, options, encoding)
    tokens = [line.split() for line in transcripts.values()]
    sentences = list(map(create_matcher(language, user_lexicon), tokens))
    if sentences != tokens:
        rows = zip(transcripts, sentences, strict=True)
        write_lines(output_dir / "text", (" ".join((key, *words)) for key, words in rows))
    counts, pronunciations = Counter(chain(*sentences)), PronunciationEstimator(language)
    pronunciations.add_sentences(sentences)
    pronunciations.add_words(counts)
    lexicon = pronunciations.build_lexicon(counts, user_lexicon, options.least_variant_share)
    report_oov_words(counts, lexicon, output_dir, MAX_TRAINING_OOV_RATE)
    phone_set = language.phone_set()
    user_phones = {phone for variants in user_lexicon.values() for phone in chain(*variants)}
    groups = phone_set.groups or [(phone,) for phone in sorted(user_phones - {SILENCE, NOISE})]
    lexicon[UNKNOWN_WORD] = {(NOISE,): 1.0}
    return Dictionary(lexicon, list(groups), [(SILENCE, NOISE), *phone_set.questions])


def apply_rules(
    canonical: Dictionary, language_code: str, options: VariantOptions, encoding: str
) -> Dictionary:
    """Apply the variant rules that `options.variants` names to a training dictionary."""
    if not options.variants:
        if options.variant_rules or options.elided_phones != VariantOptions.elided_phones:
            raise SyllabaError("no variant rule is chosen; set variants to their names, or to all")
        return canonical
    if not (path := options.get_rule_path(language_code)).exists():
        raise SyllabaError(
            f"the language {language_code} has no variant rules; give --variant-rules"
        )
    phones, language = list(chain(*canonical.nonsilence_groups)), load_language(language_code)
    match_tokens = create_matcher(language, canonical.lexicon)

    def normalise_word(word: str) -> str:
        return " ".join(match_tokens(language.normalise(word).split()))

    encoding = encoding if options.variant_rules else "utf-8"
    rules = read_rules(path, options.variants, phones, normalise_word, encoding)
    variation = Variation(rules, options.elided_phones, options.variant_probability)
    return add_variants(canonical, variation)


def build_decoding_dictionary(
    lexicon: Lexicon, trained: Dictionary, language: Language
) -> Dictionary:
    """Keep the phone set and variant rules of `trained`. Replace phones unseen in training."""
    canonical = trained.canonical_dictionary
    seen_phones = {phone for variants in canonical.lexicon.values() for phone in chain(*variants)}
    used_phones = {phone for variants in lexicon.values() for phone in chain(*variants)}
    substitutes = {p: language.nearest_phone(p, seen_phones) for p in used_phones - seen_phones}
    if missing_phones := sorted(set(substitutes.values()) - set(canonical.phones)):
        raise SyllabaError(
            f"the acoustic model has no such phones: {format_truncated_list(missing_phones)}"
        )
    mapped: Lexicon = {UNKNOWN_WORD: trained.lexicon[UNKNOWN_WORD]}
    for unit, variants in lexicon.items():
        # The most probable variant comes last, so it wins if two become equal.
        mapped[unit] = {
            tuple(substitutes.get(phone, phone) for phone in phones): probability
            for phones, probability in sorted(variants.items(), key=lambda variant: variant[1])
        }
    return apply_trained_variants(replace(canonical, lexicon=mapped), trained)

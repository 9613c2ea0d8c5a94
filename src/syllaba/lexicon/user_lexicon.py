"""The user's word lists, and syllabification of the user's lexicon for sub-word units."""

from collections.abc import Collection, Sequence
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from syllaba.core.errors import ErrorCollector, SyllabaError, format_unknown_name
from syllaba.core.lexicon_file import read_entries
from syllaba.languages.base import Language, Phones, Pronunciation, flatten_phones
from syllaba.languages.generic.language import HEADWORD_SPACE
from syllaba.lexicon.dictionary import Lexicon
from syllaba.lexicon.headwords import needs_lexicon


def normalise_headword(word: str, language: Language) -> str:
    """Normalise `word` as text is normalised. Return "" if the result is not one headword."""
    words = language.normalise(word).split()
    return HEADWORD_SPACE.join(words) if len(words) == 1 or needs_lexicon(language) else ""


def read_word_list(
    path: Path, encoding: str, language: Language, valid_phones: Collection[str]
) -> Lexicon:
    """Read a lexicon whose phones are optional. A word without them has no pronunciations.

    `valid_phones` is empty for a model with a noisy channel, which accepts no phones.
    """
    lexicon: Lexicon = {}
    with ErrorCollector() as errors:
        for entry in read_entries(path, encoding, errors, valid_phones):
            if not (word := normalise_headword(entry.word, language)):
                message = f"{entry.word} is not one word after normalisation"
            elif entry.phones and not valid_phones:
                message = "a model with a channel takes words with no phones"
            elif invalid_phones := [phone for phone in entry.phones if phone not in valid_phones]:
                message = "expected one word, then its phones if any: "
                message += format_unknown_name("phone", invalid_phones[0], valid_phones)
            else:
                pronunciations = lexicon.setdefault(word, {})
                pronunciations.update({entry.phones: entry.probability} if entry.phones else {})
                continue
            errors.add_parse_error(path, entry.line_number, message)
    if not lexicon:
        raise SyllabaError(f"{path} lists no word")
    return lexicon


def syllabify_phones(reference: Pronunciation, phones: Phones) -> Pronunciation:
    """Split `phones` into the syllables of `reference`. Insertions join the previous syllable."""
    syllable_indices = [index for index, syllable in enumerate(reference) for _ in syllable]
    syllables: list[Phones] = [() for _ in reference]
    for edit in Levenshtein.opcodes(flatten_phones(reference), phones):
        for offset, phone in enumerate(phones[edit.dest_start : edit.dest_end]):
            index = max(edit.src_start - 1, 0) if edit.tag == "insert" else edit.src_start + offset
            syllables[syllable_indices[index]] += (phone,)
    return tuple(syllables)


class UserLexiconLanguage(Language):
    """Wraps a language, so that the user's lexicon takes precedence over its rules."""

    def __init__(self, language: Language, user_lexicon: Lexicon) -> None:
        super().__init__(language.phone_style)
        self._language, self._lexicon = language, user_lexicon

    def spoken_form(self, text: str) -> str:
        return self._language.spoken_form(text)

    def syllables(self, word: str) -> list[str]:
        return self._language.syllables(word)

    def _syllabify_entries(self, word: str, reference: Pronunciation) -> list[Pronunciation]:
        probabilities = self._lexicon[word]
        ranked = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
        return [syllabify_phones(reference, phones) for phones in ranked]

    def pronounce(self, words: Sequence[str]) -> list[Pronunciation | None]:
        return [
            self._syllabify_entries(word, by_rule)[0]
            if by_rule and word in self._lexicon
            else by_rule
            for word, by_rule in zip(words, self._language.pronounce(words), strict=True)
        ]

    def variants(self, word: str) -> list[Pronunciation]:
        by_rule = self._language.variants(word)
        is_listed = by_rule and word in self._lexicon
        return self._syllabify_entries(word, by_rule[0]) if is_listed else by_rule

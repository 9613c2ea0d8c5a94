"""Lexicons in memory, and Kaldi's dict dir."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, Self

from syllaba.core.errors import (
    ErrorCollector,
    SyllabaError,
    format_truncated_list,
    format_unknown_name,
    make_parse_error,
)
from syllaba.core.lexicon_file import TRAILING_COMMENT, read_entries
from syllaba.core.textfile import read_lines, split_tokens, write_lines
from syllaba.languages.base import UNKNOWN_WORD, Phones
from syllaba.languages.generic.language import HEADWORD_SPACE
from syllaba.languages.markup import TAG
from syllaba.lexicon.variants.variation import Variation
from syllaba.parallel.workers import log_info

# Each word's pronunciations, with their probabilities.
Lexicon = dict[str, dict[Phones, float]]
SILENCE, NOISE = "SIL", "SPN"
# Suggesting the nearest phone for each line of a lexicon in the wrong phone set would take minutes.
MAX_ERROR_COUNT = 100
VARIATION_FILE = "variation.json"
GRAPH_SYMBOLS = ("<eps>", "<s>", "</s>", "#0")


def read_lexicon(
    path: Path,
    encoding: str = "utf-8",
    valid_phones: Collection[str] = (),
    normalise_word: Callable[[str], str] = str,
    *,
    verbatim: bool = False,
) -> Lexicon:
    """Read a lexicon in any format of `read_entries`, which also explains `verbatim`.

    An entry is skipped if `normalise_word` returns "" for its word.
    """
    lexicon: Lexicon = {}
    skipped_words, has_unused_columns = [], False
    with ErrorCollector() as errors:
        for entry in read_entries(path, encoding, errors, valid_phones, verbatim=verbatim):
            if entry.word in GRAPH_SYMBOLS:
                continue
            if not (word := normalise_word(entry.word).replace(" ", HEADWORD_SPACE)):
                skipped_words += [] if TAG.fullmatch(entry.word) else [entry.word]
                continue
            try:
                validate_phones(entry.phones, valid_phones)
                lexicon.setdefault(word, {}).setdefault(entry.phones, entry.probability)
            except ValueError as error:
                errors.add_parse_error(path, entry.line_number, f"{entry.word}: {error}")
            has_unused_columns |= entry.has_unused_columns
            if len(errors.messages) >= MAX_ERROR_COUNT:
                break
    if not lexicon:
        raise SyllabaError(f"{path} holds no entry")
    if skipped_words:
        log_info(
            f"  {path}: skipped, as not one word after normalisation: "
            f"{format_truncated_list(skipped_words)}"
        )
    if has_unused_columns:
        log_info(f"  {path}: output symbols and silence probabilities are not used")
    return lexicon


def validate_phones(phones: Sequence[str], valid_phones: Collection[str]) -> None:
    """Raise ValueError. If `valid_phones` is empty, any phone but a graph symbol is valid."""
    if not phones:
        raise ValueError("has no phones")
    for phone in phones:
        if phone.startswith("#") or phone == "<eps>":
            raise ValueError(f"'{phone}' is a symbol of the graph, and cannot be a phone")
        if valid_phones and phone not in valid_phones:
            raise ValueError(format_unknown_name("phone", phone, valid_phones))


def read_phone_lines(
    path: Path, encoding: str = "utf-8", valid_phones: Collection[str] = ()
) -> Iterator[Phones]:
    """Yield the set of phones on each line, such as a tree question. # starts a comment."""
    for line_number, line in read_lines(path, encoding):
        if phones := split_tokens(TRAILING_COMMENT.sub("", f" {line}")):
            try:
                validate_phones(phones, valid_phones)
            except ValueError as error:
                raise make_parse_error(path, line_number, str(error)) from None
            yield tuple(phones)


@dataclass(frozen=True)
class Dictionary:
    """The content of a dict dir."""

    lexicon: Lexicon
    # The nonsilence phones. The phones of one group share a tree root.
    nonsilence_groups: list[Phones]
    questions: list[Phones]
    silence_groups: tuple[Phones, ...] = ((SILENCE,), (NOISE,))
    # The optional silence phone.
    optional_silence: str = SILENCE
    # If variant rules were applied: the dictionary before that, and the rules.
    canonical: "Dictionary | None" = None
    variation: Variation | None = None
    # The base phones of each derived phone.
    base_phones: Mapping[str, Phones] = field(default_factory=dict)
    # The domains that the tree may ask about, the largest first.
    domains: tuple[str, ...] = ()

    @property
    def phones(self) -> list[str]:
        return list(chain(*self.silence_groups, *self.nonsilence_groups))

    @property
    def canonical_dictionary(self) -> "Dictionary":
        """The dictionary before variant rules were applied."""
        return self.canonical or self

    def get_base_phones(self, phone: str) -> Phones:
        return self.base_phones.get(phone, (phone,))

    @classmethod
    def read(cls, dict_dir: Path, encoding: str = "utf-8") -> Self:
        silences = tuple(read_phone_lines(dict_dir / "silence_phones.txt", encoding))
        groups = list(read_phone_lines(dict_dir / "nonsilence_phones.txt", encoding))
        phones: set[str] = set()
        for phone in chain(*silences, *groups):
            if phone in phones:
                raise SyllabaError(f"duplicate phone {phone} in the phone lists of {dict_dir}")
            phones.add(phone)
        path = dict_dir / "optional_silence.txt"
        optional_silence = list(chain(*read_phone_lines(path, encoding, set(chain(*silences)))))
        if len(optional_silence) != 1:
            raise SyllabaError(f"{path} must hold exactly one silence phone")
        path = dict_dir / "extra_questions.txt"
        questions = list(read_phone_lines(path, encoding, phones)) if path.exists() else []
        # Both Kaldi and `write` generate lexiconp.txt, whose words an LM may already contain.
        verbatim = (dict_dir / "lexiconp.txt").exists()
        path = dict_dir / ("lexiconp.txt" if verbatim else "lexicon.txt")
        lexicon = read_lexicon(path, encoding, phones, _normalise_unknown_word, verbatim=verbatim)
        lexicon.setdefault(UNKNOWN_WORD, {silences[-1][:1]: 1.0})
        optional_fields: dict[str, Any] = {}
        if (dict_dir / VARIATION_FILE).exists():
            optional_fields["canonical"] = cls.read(dict_dir / "canonical", encoding)
            optional_fields["variation"] = Variation.read(dict_dir / VARIATION_FILE)
            optional_fields["base_phones"] = read_base_phones(dict_dir)
        if (dict_dir / "domains.txt").exists():
            optional_fields["domains"] = read_domains(dict_dir)
        return cls(lexicon, groups, questions, silences, optional_silence[0], **optional_fields)

    def iterate_entries(self) -> Iterator[tuple[str, Phones, float]]:
        """Yield the word, phones and probability of each pronunciation, sorted."""
        for word in sorted(self.lexicon):
            for phones, probability in sorted(self.lexicon[word].items()):
                yield word, phones, probability

    def write(self, dict_dir: Path) -> None:
        dict_dir.mkdir(exist_ok=True)
        rows = [(word, p, " ".join(phones)) for word, phones, p in self.iterate_entries()]
        write_lines(dict_dir / "lexicon.txt", (f"{word} {phones}" for word, _, phones in rows))
        write_lines(dict_dir / "lexiconp.txt", (f"{w} {p:.4g} {phones}" for w, p, phones in rows))
        write_lines(dict_dir / "silence_phones.txt", map(" ".join, self.silence_groups))
        write_lines(dict_dir / "nonsilence_phones.txt", map(" ".join, self.nonsilence_groups))
        write_lines(dict_dir / "extra_questions.txt", map(" ".join, self.questions))
        write_lines(dict_dir / "optional_silence.txt", [self.optional_silence])
        if self.domains:
            write_lines(dict_dir / "domains.txt", self.domains)
        if self.canonical and self.variation:
            self.canonical.write(dict_dir / "canonical")
            self.variation.write(dict_dir / VARIATION_FILE)
            self.write_base_phones(dict_dir)

    def write_base_phones(self, directory: Path) -> None:
        lines = (" ".join((phone, *self.get_base_phones(phone))) for phone in self.phones)
        write_lines(directory / "origins.txt", lines)


def read_base_phones(directory: Path) -> dict[str, Phones]:
    """Read the base phones of each phone, from a dict dir or a lang dir's phones/."""
    return {row[0]: row[1:] for row in read_phone_lines(directory / "origins.txt")}


def read_domains(directory: Path) -> tuple[str, ...]:
    return tuple(domain for _, domain in read_lines(directory / "domains.txt"))


def _normalise_unknown_word(word: str) -> str:
    return UNKNOWN_WORD if word.lower() == UNKNOWN_WORD else word

"""Reading a file of variant rules. docs/spontaneous.md describes the format."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from syllaba.core.errors import ErrorCollector, SyllabaError, format_unknown_name
from syllaba.core.textfile import read_lines, split_tokens
from syllaba.languages.base import Phones
from syllaba.lexicon.variants import ALL_RULES

# In a context, matches the start or the end of the word.
WORD_BOUNDARY = "$edge"
COMMENT = re.compile(r"(^|\s)#.*")
CLASS_LINE = re.compile(r"(\$\w+) ?= ?(.+)")
ENTRY_LINE = re.compile(r"([\w-]+) ?: ?([^\s=]+) ?= ?(.+)")
RULE_LINE = re.compile(r"([\w-]+) ?: ?(.+?) ?(?:->|→)([^/]*)(?:/(.*))?")
SYNTAX_ERROR = (
    "expected 'NAME: PHONES -> PHONES / LEFT _ RIGHT', 'NAME: WORD = PHONES' or '$CLASS = PHONES'"
)


@dataclass(frozen=True)
class Rule:
    """`left` and `right` list the phones allowed at each position of the context.

    A rule with a `word` has no source: its target replaces that word's whole pronunciation.
    """

    name: str
    source: Phones
    target: Phones
    left: tuple[Phones, ...] = ()
    right: tuple[Phones, ...] = ()
    word: str = ""

    def matches_at(self, phones: Phones, start: int) -> bool:
        padded, first = (WORD_BOUNDARY, *phones, WORD_BOUNDARY), start + 1 - len(self.left)
        expected = (*self.left, *((phone,) for phone in self.source), *self.right)
        actual = padded[max(first, 0) : first + len(expected)]
        return len(actual) == len(expected) and all(map(tuple.__contains__, expected, actual))


class _RuleParser:
    def __init__(self, phones: Sequence[str], normalise_word: Callable[[str], str]) -> None:
        self._phones, self._normalise_word = phones, normalise_word
        self._classes: dict[str, Phones] = {WORD_BOUNDARY: (WORD_BOUNDARY,)}

    def _resolve_term(self, term: str) -> Phones:
        if term in self._phones:
            return (term,)
        if term.startswith("!") and len(term) > 1:
            excluded = self._resolve_term(term[1:])
            return tuple(phone for phone in (*self._phones, WORD_BOUNDARY) if phone not in excluded)
        if len(parts := term.split("|")) > 1:
            return tuple(phone for part in parts for phone in self._resolve_term(part))
        if term.startswith("$"):
            if term not in self._classes:
                raise ValueError(format_unknown_name("class", term, self._classes))
            return self._classes[term]
        pattern = re.compile(re.escape(term).replace(r"\?", "."))
        if not (matches := tuple(filter(pattern.fullmatch, self._phones))):
            raise ValueError(format_unknown_name("phone", term, self._phones))
        return matches

    def _resolve_terms(self, text: str) -> tuple[Phones, ...]:
        return tuple(map(self._resolve_term, text.split()))

    def _expand_rewrites(self, source: str, target: str) -> Iterator[tuple[Phones, Phones]]:
        """The nth class on the right maps member by member to the nth on the left."""
        before, after = self._resolve_terms(source), self._resolve_terms(target.replace("∅", ""))
        if any(WORD_BOUNDARY in members for members in (*before, *after)):
            raise ValueError(f"{WORD_BOUNDARY} and ! belong in the context, after the /")
        source_classes = [index for index, members in enumerate(before) if len(members) > 1]
        target_classes = [index for index, members in enumerate(after) if len(members) > 1]
        source_indices = dict(zip(target_classes, source_classes, strict=False))
        if any(
            index not in source_indices or len(after[index]) != len(before[source_indices[index]])
            for index in target_classes
        ):
            raise ValueError("a class after -> needs one of as many phones before it")
        for choice in product(*(range(len(members)) for members in before)):
            yield (
                tuple(members[n] for members, n in zip(before, choice, strict=True)),
                tuple(
                    members[choice[source_indices[index]] if index in source_indices else 0]
                    for index, members in enumerate(after)
                ),
            )

    def _parse_word_rule(self, name: str, word: str, pronunciation: str) -> Rule:
        terms, normalised = self._resolve_terms(pronunciation), self._normalise_word(word)
        if any(len(members) > 1 or WORD_BOUNDARY in members for members in terms):
            raise ValueError("a word's pronunciation takes single phones, not classes")
        if len(normalised.split()) != 1:
            raise ValueError(f"'{word}' is not one word of the language")
        return Rule(name, (), tuple(members[0] for members in terms), word=normalised)

    def parse_line(self, line: str) -> list[Rule]:
        if match := CLASS_LINE.fullmatch(line):
            if match[1] in self._classes:
                raise ValueError(f"{match[1]} is already defined")
            self._classes[match[1]] = sum(self._resolve_terms(match[2]), ())
            return []
        if match := ENTRY_LINE.fullmatch(line):
            return [self._parse_word_rule(*match.groups())]
        if not (match := RULE_LINE.fullmatch(line)):
            raise ValueError(SYNTAX_ERROR)
        name, source, target, context = match.groups("_")
        sides = re.split(r"(?<!\S)_+(?!\S)", context)
        if len(sides) != 2:
            raise ValueError("the context needs one _ between spaces, for the changed phones")
        left, right = map(self._resolve_terms, sides)
        return [
            Rule(name, a, b, left, right)
            for a, b in self._expand_rewrites(source, target)
            if a != b
        ]


def read_rules(
    path: Path,
    names: Sequence[str],
    phones: Sequence[str],
    normalise_word: Callable[[str], str] = str,
    encoding: str = "utf-8",
) -> tuple[Rule, ...]:
    """Return the rules in `names`. `normalise_word` is applied to the word of a word rule."""
    parser = _RuleParser(phones, normalise_word)
    rules: list[Rule] = []
    with ErrorCollector() as errors:
        for line_number, line in read_lines(path, encoding):
            try:
                if text := COMMENT.sub("", " ".join(split_tokens(line))):
                    rules += parser.parse_line(text)
            except ValueError as error:
                errors.add_parse_error(path, line_number, str(error))
    if not rules:
        raise SyllabaError(f"{path} holds no rule")
    rule_names = dict.fromkeys(rule.name for rule in rules)
    for name in names:
        if name != ALL_RULES and name not in rule_names:
            message = format_unknown_name("rule", name, rule_names)
            raise SyllabaError(f"{message} {path} has: {', '.join(rule_names)}")
    return tuple(dict.fromkeys(r for r in rules if r.name in names or ALL_RULES in names))

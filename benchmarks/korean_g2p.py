#!/usr/bin/env python3
"""Measure the accuracy of Korean G2P on examples and on WikiPron, and its speed."""

import argparse
import re
import resource
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Set
from itertools import islice
from pathlib import Path

from syllaba.core.textfile import read_lines
from syllaba.languages import load_language
from syllaba.languages.base import Pronunciation, flatten_phones
from syllaba.languages.ko.hangul import HANGUL_WORD

KOREAN = load_language("ko")
# Narrow IPA without its length and vowel-quality marks, by the phone that it stands for.
IPA = {
    "g": "k ɡ k̚", "kk": "k͈", "kh": "kʰ", "d": "t d t̚", "tt": "t͈", "th": "tʰ",
    "b": "p b p̚", "pp": "p͈", "ph": "pʰ", "j": "t͡ɕ d͡ʑ", "jj": "t͡ɕ͈", "ch": "t͡ɕʰ",
    "s": "sʰ ɕʰ ʃʰ", "ss": "s͈ ɕ͈", "h": "h ɦ x ɣ ç ʝ ɸ β ɸʷ",
    "n": "n ɲ", "m": "m", "ng": "ŋ", "r": "ɾ ɭ ʎ", "y": "j", "w": "w ɥ",
    "a": "a", "eo": "ʌ ɘ", "o": "o", "u": "u", "eu": "ɯ ɰ", "i": "i", "e": "e ɛ",
}  # fmt: skip
PHONE_BY_IPA = {symbol: phone for phone, symbols in IPA.items() for symbol in symbols.split()}
# Position tells a coda from an onset, so one name serves for both.
CODAS = {"kf": "g", "tf": "d", "pf": "b", "nf": "n", "mf": "m", "lf": "r"}
# The list folds y into a palatal consonant, and w into a labial h.
PALATAL = re.compile("(?<![\u0361])(ɕʰ|ɕ͈|[ɲʎʝç]) (?=[aʌɘoueɛ])")


def format_phones(phones: list[str]) -> str:
    return re.sub(r"\b(?:(j|jj|ch) y|(h) w)\b", r"\1\2", " ".join(phones))


def convert_ipa(ipa: str) -> str:
    # The list writes ㅋ before ㅡ as k x.
    broad = re.sub("[ː\u0320\u0339\u031e]", "", ipa).replace("k x", "kʰ")
    return format_phones([PHONE_BY_IPA[symbol] for symbol in PALATAL.sub(r"\1 j ", broad).split()])


def convert_pronunciation(pronunciation: Pronunciation | None) -> str:
    return format_phones([CODAS.get(phone, phone) for phone in flatten_phones(pronunciation or ())])


def print_accuracy(
    name: str,
    references: Mapping[str, Set[str]],
    pronounce: Callable[[str], list[str]],
    show_errors: bool,
) -> None:
    errors = [
        text
        for text, pronunciations in references.items()
        if pronunciations.isdisjoint(pronounce(text))
    ]
    correct_count = len(references) - len(errors)
    print(f"{name}: {correct_count} of {len(references)}, {correct_count / len(references):.1%}")
    if show_errors:
        print(*(f"{text}[{KOREAN.transcribe(KOREAN.normalise(text))}]" for text in errors))


def measure_examples(path: Path, show_errors: bool) -> None:
    rows = (line.split("\t") for _, line in read_lines(path))
    references = {
        text: set(pronunciations.replace(" ", "").split("/")) for text, pronunciations in rows
    }
    tokenize = KOREAN.scoring_units()["phonemic_syllable"]
    print_accuracy(
        "examples",
        references,
        lambda text: ["".join(tokenize(KOREAN.normalise(text)))],
        show_errors,
    )


def measure_wikipron(path: Path, show_errors: bool) -> None:
    references: dict[str, set[str]] = defaultdict(set)
    for _, line in read_lines(path):
        word, ipa = line.split("\t")
        if HANGUL_WORD.fullmatch(word):
            references[word].add(convert_ipa(ipa))

    def get_first_variant(word: str) -> list[str]:
        return [convert_pronunciation(KOREAN.pronounce([word])[0])]

    def get_all_variants(word: str) -> list[str]:
        return [convert_pronunciation(pronunciation) for pronunciation in KOREAN.variants(word)]

    print_accuracy("WikiPron", references, get_first_variant, show_errors)
    print_accuracy("WikiPron, any variant", references, get_all_variants, show_errors=False)


def measure_speed(path: Path, max_line_count: int) -> None:
    lines = [line for _, line in islice(read_lines(path), max_line_count)]
    start = time.process_time()
    lines = [KOREAN.normalise(line) for line in lines]
    middle = time.process_time()
    word_count = sum(len(KOREAN.transcribe(line).split()) for line in lines)
    end = time.process_time()
    peak_megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{word_count} words; peak {peak_megabytes} MB; words per CPU second, start-up included:")
    print(
        f"normalise {word_count / (middle - start):.0f}, "
        f"transcribe {word_count / (end - middle):.0f}"
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--text", type=Path, help="text to time")
parser.add_argument("--lines", type=int, default=10**9, help="time only this many lines")
parser.add_argument("--examples", type=Path, help="TSV: text, pronunciations separated by /")
parser.add_argument("--wikipron", type=Path, help="WikiPron's narrow Korean list")
parser.add_argument("--show", action="store_true", help="list the errors")
args = parser.parse_args()
if args.text:
    measure_speed(args.text, args.lines)
if args.examples:
    measure_examples(args.examples, args.show)
if args.wikipron:
    measure_wikipron(args.wikipron, args.show)

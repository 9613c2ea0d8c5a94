"""Reading sentences, templates and reference pronunciations, and partitioning them into sets."""

import random
import re
from pathlib import Path
from typing import NamedTuple

from syllaba.core.errors import SyllabaError, format_truncated_list, make_parse_error
from syllaba.core.textfile import read_lines, split_tokens
from syllaba.languages import load_language
from syllaba.parallel.workers import log_info
from syllaba.synthesis import SynthesisOptions
from syllaba.synthesis.espeak_languages import get_tts_language
from syllaba.synthesis.thai import split_phrases

INNERMOST_CHOICE = re.compile(r"\{([^{}]*)\}")
# Thai words between bars, then LOTUS syllables or pauses.
REFERENCE = re.compile(r"([^{}]*?) ([a-z$]+-[a-z@$]+-.*)")
MAX_LINE_LENGTH = 5000
MAX_REJECTED_FRACTION = 0.05
MAX_HELD_OUT_FRACTION = 0.25


class Sentence(NamedTuple):
    text: str
    # Hangul, pinyin or LOTUS syllables.
    tts_input: str


def expand_template(template: str, rng: random.Random) -> str:
    """Choose one of each {a|b|c}. Choices may be empty, and may nest."""
    match_count = 1
    while match_count:
        template, match_count = INNERMOST_CHOICE.subn(
            lambda m: rng.choice(m[1].split("|")), template
        )
    return template


def _read_source_lines(path: Path, encoding: str) -> dict[int, str]:
    lines = {}
    for line_number, line in read_lines(path, encoding):
        if len(line) > MAX_LINE_LENGTH:
            raise make_parse_error(
                path, line_number, f"longer than {MAX_LINE_LENGTH} characters; split the line"
            )
        if not line.startswith("#"):
            lines[line_number] = " ".join(split_tokens(line))
    return lines


def _parse_sentence(language_code: str, line: str) -> Sentence:
    language = load_language(language_code)
    # Spreadsheets may quote each cell.
    if language_code == "th" and (reference := REFERENCE.fullmatch(line.replace('"', ""))):
        split_phrases(reference[2])
        return Sentence(language.normalise(reference[1].replace("|", " ")), reference[2])
    if "|" in line:
        raise ValueError(
            "a bar belongs in {a|b}, or in Thai words before a tab and LOTUS syllables"
        )
    text = language.normalise(line)
    return Sentence(text, get_tts_language(language_code).convert_text(language, text))


def read_sentences(
    path: Path, encoding: str, language_code: str, options: SynthesisOptions
) -> list[Sentence]:
    """Return the distinct sentences, shuffled. Spaces are ignored in the comparison."""
    rng, lines = random.Random(options.seed), _read_source_lines(path, encoding)
    template_count = sum("{" in line for line in lines.values())
    sentences: dict[str, Sentence] = {}
    errors: dict[int, str] = {}
    for line_number, line in lines.items():
        count = -(-options.draws // template_count) if "{" in line else 1
        for text in dict.fromkeys(expand_template(line, rng) for _ in range(count)):
            if "{" in text or "}" in text:
                raise make_parse_error(path, line_number, "unbalanced braces")
            try:
                sentence = _parse_sentence(language_code, text)
            except ValueError as error:
                errors[line_number] = f"{path}:{line_number}: {error}"
                continue
            if sentence.text:
                sentences.setdefault(sentence.text.replace(" ", ""), sentence)
    listing = format_truncated_list(list(errors.values()), "\n    ")
    if len(errors) > MAX_REJECTED_FRACTION * len(lines):
        raise SyllabaError(
            f"too many lines cannot be synthesised in '{language_code}':\n    {listing}"
        )
    if errors:
        log_info(f"  left out, as they cannot be synthesised:\n    {listing}")
    if len(sentences) < 3:
        raise SyllabaError(f"{path} must give 3 different sentences or more in '{language_code}'")
    return rng.sample(list(sentences.values()), len(sentences))


def partition_sentences(
    sentences: list[Sentence], options: SynthesisOptions
) -> dict[str, list[Sentence]]:
    minutes = options.get_minutes_by_set()
    fractions = (minutes[set_name] / sum(minutes.values()) for set_name in ("dev", "test"))
    dev, test = (
        max(1, int(len(sentences) * min(fraction, MAX_HELD_OUT_FRACTION))) for fraction in fractions
    )
    return {
        "train": sentences[dev + test :],
        "dev": sentences[:dev],
        "test": sentences[dev : dev + test],
    }

"""Transcript markup, for every language: tags are dropped and the spoken words are kept.

The conventions are those of KsponSpeech, other AI-Hub corpora, and LDC's telephone corpora.
"""

import re
from collections.abc import Callable

# A token that stands for no word. Brackets that may hold speech do not match: a figure such as
# [7점], and a title in another script such as <대부>.
TAG = re.compile(
    r"[\[［](?!\s*\d)[^\[\]［］]{1,30}[\]］]"  # [noise], [웃음]
    r"|\{/?[A-Za-z][A-Za-z_ -]{1,29}\}(?!-)"  # {laugh}, but not MediaWiki's -{name}-
    r"|</?[A-Za-z_-]+/?>"  # <laugh>, </foreign>, <s>, <eps>
    r"|<(?:(?i:foreign)\b|lang:|[A-Za-z_-]+ +[\w:-]+ ?=)[^<>]{0,200}>"  # <foreign lang="English">
    r"|(?<!\S)#0(?!\S)"  # the LM's disambiguation symbol
)
MAX_NESTING_DEPTH = 3
_MARKUP_CHARACTER = re.compile(r"[\[［{<(/+*%~#]")
_DIGIT = re.compile(r"\d")
_LATIN_LETTER = re.compile("[A-Za-z]")
_LANGUAGE_NAMES = "English|Spanish|Mandarin|Cantonese|Japanese|Korean|German|French|Arabic"


def _select_spoken_alternative(match: re.Match[str]) -> str:
    """KsponSpeech writes (orthographic)/(spoken). Some corpora reverse the order."""
    first, second = match.groups()
    if match[0].isascii() and _DIGIT.search(first) and _DIGIT.search(second):
        return match[0]  # a fraction, such as (x+1)/(x-1)
    return min(
        (second, first),
        key=lambda text: (not text, bool(_DIGIT.search(text)), bool(_LATIN_LETTER.search(text))),
    ).strip()


_RewriteRule = tuple[str, str | Callable[[re.Match[str]], str]]

# These match innermost parentheses, so each pass removes one level of nesting.
_PARENTHESIS_RULES: list[_RewriteRule] = [
    # KsponSpeech's dual transcription. A particle may follow it. A ^ marks an emoticon.
    (r"\(([^()^]*)\) ?/ ?\(([^()^]*)\)", _select_spoken_alternative),
    # AI-Hub's filled pause, which is a word of its own.
    (r"\(FP:([^()]*)\)", r" \1 "),
    # AI-Hub's tags for unclear or noisy speech. (NO:12) is a serial number.
    (r"\((?:SP|SN|SS|NO):(?![\d -]+\))([^()]*)\)", r"\1"),
    # LDC's uncertain transcription, which is empty for unintelligible speech.
    (r"\(\(([^()]*)\)\)", r" \1 "),
]
_TOKEN_RULES: list[_RewriteRule] = [
    # LDC's code-switched words: <English okay>.
    (rf"<(?:{_LANGUAGE_NAMES}) ([^<>]*)>", r" \1 "),
    (TAG.pattern, " "),
    # KsponSpeech's breath, laughter, overlap, noise and unintelligible word, but not n/a.
    (r"(?<![^\W가-힣])(?<![/-])(?:[blonu]/){1,5}(?![^\W가-힣])", " "),
    # KsponSpeech's suffixes for a filler, a repetition and an ambiguous word, but not C++.
    (r"(?<=[가-힣])[/+*]+(?=[\s.,?!]|$)", ""),
    # LDC's prefixes for a hesitation and a spelled letter, but not the sign in "5 %ของ".
    (r"(?<!\S)(?<!\d )(?:%(?=[A-Za-z]{2}|[\u4e00-\u9fff])|~(?=[A-Z]))", ""),
]


def _apply_rules(rules: list[_RewriteRule], text: str) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def strip_markup(text: str) -> str:
    """Remove tags and annotation symbols from `text`. The result may have repeated spaces."""
    if not _MARKUP_CHARACTER.search(text):
        return text
    for _ in range(min(text.count("("), MAX_NESTING_DEPTH)):
        text = _apply_rules(_PARENTHESIS_RULES, text)
    return _apply_rules(_TOKEN_RULES, text)

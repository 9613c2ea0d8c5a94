"""Case and punctuation, for lexicon look-up and for scoring."""

import re
import unicodedata

# Punctuation that separates words even with no space around it. Hyphens and dots do not.
WORD_SEPARATOR = re.compile(r"[—–…;!?]|--+|\.\.\.+|,(?!\d)")
# Unicode classes these as punctuation, but they stand for words.
SPOKEN_SYMBOLS = "#%&@§‰"
FOLDED_CHARACTERS = str.maketrans({"’": "'", "‘": "'", "‐": "-", "‑": "-", "İ": "i"})


def is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] == "P" and character not in SPOKEN_SYMBOLS


def strip_punctuation(token: str) -> str:
    """Remove leading and trailing punctuation."""
    return token if token.isalnum() else token.strip("".join(filter(is_punctuation, token)))


def fold_word(word: str) -> str:
    """Lower-case `word`, and replace typographic apostrophes and hyphens by ASCII ones."""
    folded = word.translate(FOLDED_CHARACTERS).lower()
    # An initial capital I may be Turkish dotless ı.
    return f"i{folded[1:]}" if folded.startswith("ı") else folded


def split_words(text: str) -> list[str]:
    """Split `text` into words without their surrounding punctuation."""
    return list(filter(None, map(strip_punctuation, WORD_SEPARATOR.sub(" ", text).split())))

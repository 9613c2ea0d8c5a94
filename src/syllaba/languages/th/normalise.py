"""Thai text normalisation. Spaces are preserved, so segmented text keeps its words."""

import re
from functools import cache, lru_cache

from syllaba.languages.data_files import read_data_mapping
from syllaba.languages.th.numbers import expand_digits, expand_integer, expand_number
from syllaba.languages.th.segmentation import segment_words
from syllaba.languages.th.wordlists import load_dictionary_words, load_english_loanwords

LETTERS = "ก-ฮะ-ฺเ-ๅ็-๎"
THAI_WORD = re.compile(f"[{LETTERS}]+")
_LATIN = "A-Za-zÀ-ÖØ-öø-ÿ"
_LETTER_NAMES = {
    ord(letter): name for letter, name in read_data_mapping("th", "letter_names.tsv").items()
}
MAX_ACRONYM_LENGTH = 5
# The number of characters before ๆ that are searched for the repeated word.
MAX_REPEATED_WORD_LENGTH = 40
_ABBREVIATIONS = read_data_mapping("th", "abbreviations.tsv")
_SIGNS = read_data_mapping("th", "signs.tsv")
_CURRENCIES = read_data_mapping("th", "currencies.tsv")
_UNITS = read_data_mapping("th", "units.tsv")

# The marks that can follow a consonant in one syllable, in canonical order.
_MARK_ORDER = "ัิีึืฺุู็่้๊๋์ํ๎าๅำะ"
_MARKS = re.compile(f"[{_MARK_ORDER}]{{2,}}")
_DOUBLE_E = re.compile("เเ+")
_JOINERS = re.compile("[\u200c\u200d]")
_NON_THAI = re.compile(f"[^{LETTERS} ]")
_NOT_SPOKEN = re.compile(f"[^{LETTERS}ๆ{_LATIN} ]+")
_TO_ASCII_DIGITS = str.maketrans("๐๑๒๓๔๕๖๗๘๙０１２３４５６７８９", "0123456789" * 2)
_NON_ASCII_DIGIT = re.compile("[๐-๙０-９]")
# A web address, or a gloss in brackets such as (computer).
_URL_OR_GLOSS = re.compile(rf"(?:https?://|www\.)[!-~]+|\( ?[{_LATIN}][{_LATIN} ,.'-]{{1,100}}\)")
_NUMBER = r"(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)*"
_NON_STANDARD_WORD = re.compile(
    rf"(?=[{_LATIN}0-9฿$€£¥ฯ%°&+−-])(?:"
    rf"(?P<latin>[{_LATIN}]+)"
    r"|(?P<phone>0[0-9]{1,2}-[0-9]{3,4}-?[0-9]{3,4})"
    r"|(?P<hour>[01]?[0-9]|2[0-4])[.:](?P<minute>[0-5][0-9]) ?น\."
    r"|(?P<minus>(?<!\S)[-−])?(?P<currency>[฿$€£¥])?"
    rf"(?P<number>{_NUMBER})(?P<range> ?[-–] ?(?=[0-9]))?"
    rf"|(?P<sign>{'|'.join(map(re.escape, _SIGNS))}))"
)
# A listed abbreviation with two full stops is unambiguous even inside unspaced text.
_LISTED_ABBREVIATIONS = "|".join(
    re.escape(abbreviation) for abbreviation in _ABBREVIATIONS if abbreviation.count(".") > 1
)
_ABBREVIATION = re.compile(
    rf"(?=.{{1,4}}\.)(?:(?<![{LETTERS}])(?:[ก-ฮ]{{1,4}}\.)+|{_LISTED_ABBREVIATIONS}|(?:[ก-ฮ]\.){{2,}})"
)


@lru_cache(maxsize=4096)
def _sort_marks(marks: str) -> str:
    unique_marks = set(marks)
    if "ํ" in unique_marks and unique_marks & {"า", "ำ"}:
        unique_marks = unique_marks - {"ํ", "า"} | {"ำ"}
    return "".join(sorted(unique_marks, key=_MARK_ORDER.index))


def normalise_orthography(text: str) -> str:
    """Map visually identical sequences to one encoding, and remove duplicate marks."""
    text = _DOUBLE_E.sub("แ", text.replace("ๅ", "า"))
    text = _MARKS.sub(lambda match: _sort_marks(match[0]), text)
    return text.replace("ฤา", "ฤๅ").replace("ฦา", "ฦๅ")


@cache
def _load_transliterations() -> dict[str, str]:
    loans = load_english_loanwords().items()
    return {english: thai for thai, english in loans if THAI_WORD.fullmatch(thai)} | _UNITS


def _transliterate_latin(word: str) -> str:
    if word.isascii() and (len(word) == 1 or (word.isupper() and len(word) <= MAX_ACRONYM_LENGTH)):
        return word.lower().translate(_LETTER_NAMES)
    return _load_transliterations().get(word.lower(), word.lower())


def _expand_match(match: re.Match[str]) -> str:
    if match["latin"]:
        words = [_transliterate_latin(match["latin"])]
    elif match["phone"]:
        words = [expand_digits(match["phone"])]
    elif match["hour"]:
        words = [expand_integer(int(match["hour"])), "นาฬิกา"]
        words += [expand_integer(int(match["minute"])), "นาที"] if match["minute"] != "00" else []
    elif match["sign"]:
        words = [_SIGNS[match["sign"]]]
    else:
        words = ["ลบ" if match["minus"] else "", expand_number(match["number"])]
        words += [_CURRENCIES.get(match["currency"], ""), "ถึง" if match["range"] else ""]
    return f" {' '.join(words)} "


def _expand_abbreviation(match: re.Match[str]) -> str:
    abbreviation = match[0]
    if abbreviation in _ABBREVIATIONS:
        return f" {_ABBREVIATIONS[abbreviation]} "
    if len(abbreviation) > 2 and abbreviation[:-1] in load_dictionary_words():
        return abbreviation  # a word before a full stop
    return f" {' '.join(f'{letter}อ' for letter in abbreviation.replace('.', ''))} "


def _expand_repetition_marks(text: str) -> str:
    first, *others = text.split("ๆ")
    pieces, word = [first], ""
    for previous, piece in zip([first, *others], others, strict=False):
        if tokens := previous.rstrip()[-MAX_REPEATED_WORD_LENGTH:].split():
            word = segment_words(tokens[-1])[-1]
        pieces += (word, piece)
    return " ".join(pieces)


def normalise_text(text: str) -> str:
    if _NON_THAI.search(text):
        text = _URL_OR_GLOSS.sub(" ", _JOINERS.sub("", text))
        if _NON_ASCII_DIGIT.search(text):
            text = text.translate(_TO_ASCII_DIGITS)
        text = _NON_STANDARD_WORD.sub(_expand_match, text)
        if "." in text:
            text = _ABBREVIATION.sub(_expand_abbreviation, text)
        text = _NOT_SPOKEN.sub(" ", text)
    text = normalise_orthography(text)
    return _expand_repetition_marks(text) if "ๆ" in text else text

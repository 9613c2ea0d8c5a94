"""Korean text normalisation. The output has only Hangul syllables and spaces."""

import re
import unicodedata

from syllaba.languages.data_files import read_data_mapping
from syllaba.languages.ko.numbers import NATIVE_COUNTER, expand_digits, expand_number

LETTER_NAMES = {
    ord(letter): name for letter, name in read_data_mapping("ko", "letter_names.tsv").items()
}
UNITS = read_data_mapping("ko", "units.tsv")
CURRENCIES = read_data_mapping("ko", "currencies.tsv")

# Full-width forms, and units in one character such as ㎏ and ℃.
COMPATIBILITY_FORMS = re.compile("[！-～￠-￦㎀-㏟℃]+")
ALPHANUMERIC = re.compile("[0-9A-Za-z]")
NOT_HANGUL = re.compile("[^가-힣 ]+")
# Quotes and brackets often stand between a word and its particle, so they leave no space.
CLOSING_MARK = re.compile("[\"'’”)\\]>》〉」』](?<=[가-힣].)(?=[가-힣])")
ORDINAL = re.compile("(?<=(?<![가-힣])제)")
_NUMBER = r"(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)*"
_UNIT = "|".join(sorted(UNITS, key=len, reverse=True))
NON_STANDARD_WORD = re.compile(
    r"(?=[-−$₩€£¥0-9A-Za-z])(?:"
    r"(?P<letters>[A-Za-z]+)"
    r"|(?P<phone>0[0-9]{1,2}-[0-9]{3,4}-[0-9]{4})"
    r"|(?P<year>[12][0-9]{3})[-./](?P<month>[01]?[0-9])[-./](?P<day>[0-3]?[0-9])(?![0-9])일?"
    r"|(?P<event>(?:1[0-2]|[1-9])[·ㆍ][0-3]?[0-9])(?![0-9·ㆍ])"
    r"|(?P<hour>[01]?[0-9]|2[0-4]):(?P<minute>[0-5][0-9])(?![0-9])"
    r"|(?P<minus>(?<!\S)[-−])?(?P<currency>[$₩€£¥])?"
    rf"(?P<number>{_NUMBER})(?:(?P<unit>{_UNIT})(?:(?<![A-Za-z])|(?![A-Za-z]))|(?P<range>[~∼](?=[0-9])))?"
    # In a range, the counter after the second number decides how the first is read.
    r"(?=(?(range)[0-9]+) ?(?P<following>[가-힣]{0,4})))"
)


def _expand_event_date(month: str, day: str) -> str:
    """A historical date is pronounced by its digits: 6·25 is 육이오."""
    return expand_number(month) + expand_digits(day)


def _expand_match(match: re.Match[str]) -> str:
    if match["letters"]:
        return match["letters"].lower().translate(LETTER_NAMES)
    if match["phone"]:
        return " ".join(expand_digits(part) for part in match["phone"].split("-"))
    if match["year"]:
        parts = zip(match.group("year", "month", "day"), "년월일", strict=True)
        return " ".join(expand_number(digits, name) + name for digits, name in parts)
    if match["event"]:
        return _expand_event_date(*re.split("[·ㆍ]", match["event"]))
    if match["hour"]:
        hour = expand_number(match["hour"].removeprefix("0") or "0", "시") + "시"
        minute = match["minute"]
        return hour if minute == "00" else f"{hour} {expand_number(minute, '분')}분"
    unit = UNITS.get(match["unit"]) or CURRENCIES.get(match["currency"])
    ordinal = ORDINAL.match(match.string, match.start())
    following = "" if unit or ordinal else match["following"]
    suffix = f" {unit}" if unit else ""
    if match["range"]:
        # 2~3개 is 두 세개, but 2~3년 is 이에서 삼년.
        counter = NATIVE_COUNTER.match(following)
        following, suffix = (following, " ") if counter else ("", f"{suffix}에서 ")
    return (
        ("마이너스 " if match["minus"] else "") + expand_number(match["number"], following) + suffix
    )


def normalise_text(text: str) -> str:
    if not NOT_HANGUL.search(text):
        return text
    text = COMPATIBILITY_FORMS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    if ALPHANUMERIC.search(text):
        text = NON_STANDARD_WORD.sub(_expand_match, text)
    return NOT_HANGUL.sub(" ", CLOSING_MARK.sub("", text))

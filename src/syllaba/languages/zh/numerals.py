"""Number expansion in simplified Chinese text."""

import re
from collections.abc import Callable

from syllaba.languages.data_files import read_data_lines, read_data_mapping

DIGITS = "零一二三四五六七八九"
# A longer run with no separators and no measure word is a code, such as a phone number.
MAX_QUANTITY_DIGITS = 6
MAX_CARDINAL_DIGITS = 16
NUMBER = r"(?<!\d)\d+(?:\.\d+)?"
RANGE = "[-~〜–—]"
UNITS = read_data_mapping("zh", "units.tsv")
CURRENCIES = read_data_mapping("zh", "currencies.tsv")
MEASURE = re.compile("|".join(read_data_lines("zh", "measure_words.txt")))
# 1000年前 and 3000年历史 are lengths of time, not dates.
DURATION = re.compile("年(?:[之以]?前|以上|的?历史|之久|左右)")


def _expand_digits(digits: str) -> str:
    return "".join(DIGITS[int(digit)] for digit in digits)


def _expand_integer(value: int) -> str:
    for power, name in ((10**8, "亿"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十")):
        if value >= power:
            high, low = divmod(value, power)
            head = "两" if high == 2 and power >= 1000 else _expand_integer(high)
            gap = "零" if low < power // 10 else ""
            return head + name + (gap + _expand_integer(low) if low else "")
    return DIGITS[value]


def expand_cardinal(digits: str) -> str:
    if len(digits) > MAX_CARDINAL_DIGITS:
        return _expand_digits(digits)
    spoken = _expand_integer(int(digits))
    return spoken[1:] if spoken.startswith("一十") else spoken


def _expand_decimal(number: str) -> str:
    integer_part, point, fraction = number.partition(".")
    return expand_cardinal(integer_part) + ("点" + _expand_digits(fraction) if point else "")


def _expand_in_context(match: re.Match[str]) -> str:
    number, text, end = match[0], match.string, match.end()
    if "." in number:
        return _expand_decimal(number)
    if text.endswith("第", 0, match.start()):
        return expand_cardinal(number).replace("两", "二")
    if len(number) == 4 and text.startswith(("年", "赛季"), end):
        is_duration = number.endswith("000") and (number != "2000" or DURATION.match(text, end))
        return expand_cardinal(number) if is_duration else _expand_digits(number)
    if len(number) > 1 and int(number[0]) == 0:
        return _expand_digits(number)
    if MEASURE.match(text, end):
        return "两" if number == "2" else expand_cardinal(number)
    return _expand_digits(number) if len(number) > MAX_QUANTITY_DIGITS else expand_cardinal(number)


def _expand_time(match: re.Match[str]) -> str:
    hour, minute, second = match.groups()
    spoken = f"{int(hour)}点"
    if int(minute) or second:
        spoken += f"{'零' if 0 < int(minute) < 10 else ''}{int(minute)}分"
    return spoken + (f"{int(second)}秒" if second else "")


def _expand_percentage(match: re.Match[str]) -> str:
    amounts = (_expand_decimal(number) for number in match.group(1, 2) if number)
    return ("百分之" if match[3] == "%" else "千分之") + "到".join(amounts)


# Applied in order. A rule may leave digits for the last rule to expand.
REWRITES: list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=\d) +(?=[年月日号%])|(?<=第) +(?=\d)", ""),
        (r"(?<![\d,.])\d{1,3}(?:,\d{3})+(?!\d)", lambda m: m[0].replace(",", "")),
        (r"(?<!\d)(\d{4})([-/.])([01]?\d)\2([0-3]?\d)(?!\d)", r"\1年\3月\4日"),
        (r"(?<!\d)0(?=[1-9][月日])", ""),
        (r"(?<![\d.])\d+(?:\.\d+){2,}", lambda m: "点".join(map(_expand_digits, m[0].split(".")))),
        (r"(?<!\d)(?:0\d{2,3}|[48]00|1\d\d)(?:-\d{3,8}){1,2}(?<=\d{4})(?![\d年])",
         lambda m: " ".join(map(_expand_digits, m[0].split("-")))),
        (r"(?<![\d:])([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d))?(?!\d)", _expand_time),
        (r"(?<=\d):(?=\d)", "比"),
        (rf"(?<!\d)(\d{{4}}){RANGE}(\d{{4}}|\d\d)(?=年|赛季)",
         lambda m: f"{_expand_digits(m[1])}到{_expand_digits(m[2])}"),
        (r"(?<![A-Z\d%°年月日])[-−](?=\d+(?:\.\d+)?(?:°|度|摄氏度))", "零下"),
        (r"(?:^|(?<=[\s(=为是]))[-−](?=\d)", "负"),
        (rf"({NUMBER})(?:{RANGE}({NUMBER}))?([%‰])", _expand_percentage),
        (rf"(?<=[\d年月日]){RANGE}(?=\d)", "到"),
        (r"(?<![\d.])(\d{1,3})[/⁄](\d{1,3})(?!\d)",
         lambda m: f"{expand_cardinal(m[2])}分之{expand_cardinal(m[1])}"),
        (rf"([¥$€£])({NUMBER}[万亿]*)元?", lambda m: m[2] + CURRENCIES[m[1]]),
        (rf"(?<=\d) ?({'|'.join(UNITS)})(?![A-Z\d])", lambda m: UNITS[m[1]]),
        (NUMBER, _expand_in_context),
    )
]  # fmt: skip


def expand_numbers(text: str) -> str:
    """Latin letters in `text` are capitals, and full-width forms have been folded."""
    if re.search(r"\d", text):
        for pattern, replacement in REWRITES:
            text = pattern.sub(replacement, text)
    return text

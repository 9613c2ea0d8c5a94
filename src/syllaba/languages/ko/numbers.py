"""Number expansion with Sino-Korean and native numerals."""

import re

from syllaba.languages.data_files import read_data_lines

DIGITS = "영일이삼사오육칠팔구"
POWERS_OF_TEN = ("", "십", "백", "천")
MYRIADS = ("", "만", "억", "조", "경")
NATIVE_ONES = ("", "한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉")
NATIVE_TENS = ("", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔")
NATIVE_COUNTER = re.compile("|".join(read_data_lines("ko", "native_counters.txt")))
# Above this, speakers count things in Sino-Korean. Age stays native up to 99.
MAX_NATIVE_COUNT = 20
MONTHS = {"6": "유", "10": "시"}
ORDINALS = {"1": "첫", "2": "둘", "3": "셋", "4": "넷"}


def expand_digits(digits: str, zero: str = "공") -> str:
    return "".join(zero if digit == "0" else DIGITS[int(digit)] for digit in digits)


def _expand_below_myriad(number: int) -> str:
    digits = reversed(list(enumerate(reversed(str(number)))))
    return "".join(
        ("" if digit == "1" and exponent else DIGITS[int(digit)]) + POWERS_OF_TEN[exponent]
        for exponent, digit in digits
        if digit != "0"
    )


def expand_sino_korean(digits: str) -> str:
    """A space follows each myriad. With a leading zero, or past 경, digits are read one by one."""
    if digits == "0":
        return DIGITS[0]
    if digits[0] == "0" or len(digits) > len(POWERS_OF_TEN) * len(MYRIADS):
        return expand_digits(digits)
    remainder, words = int(digits), []
    for myriad in MYRIADS:
        remainder, group = divmod(remainder, 10_000)
        if group:
            omits_one = group == 1 and myriad == "만" and not remainder
            words.append(("" if omits_one else _expand_below_myriad(group)) + myriad)
    return " ".join(reversed(words))


def expand_native(number: int) -> str:
    """Return the form of 1 to 99 that precedes a counter."""
    return "스무" if number == 20 else NATIVE_TENS[number // 10] + NATIVE_ONES[number % 10]


def expand_number(number: str, following: str = "") -> str:
    """Expand digits with optional commas and points. `following` selects the numeral system."""
    digits, *fractions = number.replace(",", "").split(".")
    if fractions:
        decimals = (expand_digits(fraction, DIGITS[0]) for fraction in fractions)
        return " 점 ".join([expand_sino_korean(digits), *decimals])
    unpadded = digits.removeprefix("0")
    if len(digits) <= 2 and unpadded.strip("0"):
        if following.startswith("월"):
            return MONTHS.get(unpadded) or expand_sino_korean(unpadded)
        if (digits == "1" and following.startswith("번째")) or following.startswith("째"):
            return ORDINALS.get(unpadded) or expand_native(int(digits))
        if counter := NATIVE_COUNTER.match(following):
            max_counts = {"살": 99, "시": 99 if following.startswith("시간") else 12}
            if int(digits) <= max_counts.get(counter[0], MAX_NATIVE_COUNT):
                return expand_native(int(digits))
        if following.startswith(("일", "분", "초", "시")):
            return expand_sino_korean(unpadded)
    if digits == "1" and following.startswith(("십", "백", "천", "만")):
        return "" if not following.startswith(("만큼", "만에", "만의")) else DIGITS[1]
    return expand_sino_korean(digits)

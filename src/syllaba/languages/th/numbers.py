"""Numbers as Thai words, with spaces between them."""

DIGITS = ["ศูนย์", "หนึ่ง", "สอง", "สาม", "สี่", "ห้า", "หก", "เจ็ด", "แปด", "เก้า"]
POWERS_OF_TEN = ("", "สิบ", "ร้อย", "พัน", "หมื่น", "แสน")
# Longer numbers are codes, not amounts.
MAX_AMOUNT_DIGITS = 12


def expand_digits(digits: str) -> str:
    return " ".join(DIGITS[int(digit)] for digit in digits if digit.isdigit())


def _expand_below_million(number: int, has_millions: bool) -> list[str]:
    words: list[str] = []
    for exponent in reversed(range(len(POWERS_OF_TEN))):
        digit = number // 10**exponent % 10
        if exponent == 1 and digit in (1, 2):
            words.append("สิบ" if digit == 1 else "ยี่สิบ")
        elif exponent == 0 and digit:
            words.append("เอ็ด" if digit == 1 and (words or has_millions) else DIGITS[digit])
        elif digit:
            words += (DIGITS[digit], POWERS_OF_TEN[exponent])
    return words


def expand_integer(number: int) -> str:
    millions, remainder = divmod(number, 10**6)
    words = [expand_integer(millions), "ล้าน"] if millions else []
    return " ".join(words + _expand_below_million(remainder, bool(millions))) or DIGITS[0]


def expand_number(text: str) -> str:
    """Expand digits with optional thousands separators and decimal points."""
    integer_part, *fractions = text.replace(",", "").split(".")
    is_code = len(integer_part) > MAX_AMOUNT_DIGITS or integer_part.startswith("0")
    first = expand_digits(integer_part) if is_code else expand_integer(int(integer_part))
    return " จุด ".join([first, *map(expand_digits, fractions)])

import random
import re
import unicodedata

import pytest

from syllaba.languages import load_language

KOREAN = load_language("ko")


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("1,234,567원", "백이십삼만 사천오백육십칠원"),
        ("10000 110000 100000000", "만 십일만 일억"),
        ("1만 원", "만 원"),
        ("3.14", "삼 점 일사"),
        ("-5℃", "마이너스 오 도"),
        ("５０％", "오십 퍼센트"),
        ("$5", "오 달러"),
        ("5g 5G", "오 그램 오지"),
        ("3개 3개월 20명 100명 21살", "세개 삼개월 스무명 백명 스물한살"),
        ("1번째", "첫번째"),
        ("제3장 어제3시", "제삼장 어제세시"),
        ("2~3개 2~3년 1~2만", "두 세개 이에서 삼년 일에서 이만"),
        ("6월 10월 11월", "유월 시월 십일월"),
        ("2024-06-10", "이천이십사년 유월 십일"),
        ("12:30 09:05 7:00", "열두시 삼십분 아홉시 오분 일곱시"),
        ("6·25 3·1절", "육이오 삼일절"),
        ("010-1234-5678", "공일공 일이삼사 오육칠팔"),
        ("007", "공공칠"),
        ("TV를 tv로", "티브이를 티브이로"),
        ("네, 좋아요!!! 😀 ㅋㅋ 漢字", "네 좋아요"),
        ('"학교"에', "학교에"),
        ("[noise] 네 <s> </s> #0 <eps>", "네"),
        ("학\u200b교\u3000가\xa0자", "학교 가 자"),
    ],
)
def test_normalise_expands_numbers_and_symbols(written, spoken):
    assert KOREAN.normalise(written) == spoken


def test_decomposed_hangul_is_composed():
    (word,) = KOREAN.tokenize(unicodedata.normalize("NFD", "학교"))
    assert KOREAN.syllables(word) == ["학", "교"]


def test_normalise_outputs_hangul_and_is_idempotent():
    fragments = [*"0123456789" * 3, *",.:-~·%$℃㎏ aZé[]<>#'\"ㅋ😀漢٣²\u1100\u1161\u11a8\u200b"]
    fragments += ["개", "월", "째", "번째", "시", "시간", "살", "만", "제", "km", "00"]
    rng = random.Random(1)
    for _ in range(20_000):
        text = "".join(rng.choices(fragments, k=rng.randrange(12)))
        spoken = KOREAN.normalise(text)
        assert re.fullmatch("([가-힣]+( [가-힣]+)*)?", spoken), text
        assert KOREAN.normalise(spoken) == spoken


@pytest.mark.parametrize("fragment", ["7", "1,000", "1.", "1~", "1:", "a", "[a", "가'"])
def test_long_token_is_not_truncated(fragment):
    spoken = KOREAN.normalise(fragment * 50_000 + " 끝")
    assert spoken.endswith(" 끝")
    assert len(spoken) > 50_000

import pytest

from syllaba.decoding.postprocessing import map_words_to_tokens
from syllaba.decoding.word_times import Timing, compute_word_timing


def test_a_word_boundary_inside_a_token_is_interpolated():
    token_timings = [Timing(0, 40, 0.9), Timing(50, 70, 0.6)]
    spans = map_words_to_tokens(["研究生", "命"], ["研究", "生命"])
    first, second = (compute_word_timing(span, token_timings) for span in spans)
    assert first == pytest.approx((0, 80 / 3, 0.9))
    assert second == pytest.approx((80 / 3, 70, 0.6))

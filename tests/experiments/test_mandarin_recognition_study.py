import numpy as np
import pytest

from helpers import write_file
from syllaba.experiments.mandarin import lms, recognition
from syllaba.languages import load_language
from syllaba.lm import api as lm
from syllaba.scoring.errors import ErrorCounts

TRAIN = [["我", "是", "学生"], ["他", "是", "老师"], ["她", "有", "事"], ["我", "有", "ABC"]]
DEV = [["他", "喜欢", "老师"]]


@pytest.fixture
def sources(tmp_path):
    return {
        "far": write_file(tmp_path / "far.txt", "股票 上涨\n" * 5),
        "near": write_file(tmp_path / "near.txt", "他 喜欢 学生\n我 喜欢 老师\n"),
    }


def train_candidates(test, sources):
    return lms.train_candidate_lms(TRAIN, DEV, test, sources, load_language("zh"), {}, 0.05)


def test_only_the_cheating_model_sees_the_test_set(sources, tmp_path):
    candidate_sets = [
        train_candidates(test, sources) for test in ([["我", "是", "医生"]], [["她", "喜欢", "猫"]])
    ]
    assert candidate_sets[0].near_source == "near"
    assert len(candidate_sets[0].models) == 6
    for name in candidate_sets[0].models:
        for index, candidates in enumerate(candidate_sets):
            lm.write_arpa(candidates.models[name], tmp_path / str(index))
        is_same = (tmp_path / "0").read_bytes() == (tmp_path / "1").read_bytes()
        assert is_same == (name != lms.CHEATING)
        assert (candidate_sets[0].lexicons[name] == candidate_sets[1].lexicons[name]) == is_same
        assert set(candidate_sets[0].models[name].words[3:]) == set(
            candidate_sets[0].lexicons[name]
        )
    assert (
        "喜欢"
        in candidate_sets[0].lexicons[lms.INTERPOLATED].keys()
        - candidate_sets[0].lexicons[lms.WORDS]
    )


def test_no_lm_condition_is_uniform_over_distinct_syllables():
    candidates = train_candidates(DEV, {})
    assert lms.INTERPOLATED not in candidates.models
    # 他 and 她 are one syllable, and so are 是 and 事.
    assert len(candidates.lexicons[lms.NO_LM]) == len(candidates.lexicons[lms.CHARACTERS]) - 2 == 8
    assert np.ptp(candidates.models[lms.NO_LM].probabilities[0][3:]) == 0


def test_a_finding_needs_a_significant_difference():
    error_counts = {lms.NO_LM: [5] * 20, lms.CHARACTERS: [4] * 20, lms.WORDS: [6] * 20}
    error_counts[lms.CHEATING] = [5, *[6] * 19]
    errors = {
        (name, unit): [ErrorCounts(10, count) for count in counts]
        for name, counts in error_counts.items()
        for unit in (recognition.SYLLABLE, recognition.CHARACTER)
    }
    better, worse, inconclusive = recognition.format_findings(list(error_counts), errors)
    assert better.startswith("Agrees with the paper that the character bigram beats no LM")
    assert "syllable accuracy changes by +10.0 points" in better
    assert worse.startswith("Disagrees")
    assert inconclusive.startswith("Too close")

import random
import subprocess
import sys

import pytest

from helpers import run_command, write_file
from syllaba.languages import load_language
from syllaba.languages.base import flatten_phones
from syllaba.languages.ko import morphology
from syllaba.languages.ko.hangul import CODAS, ONSETS, compose_syllable
from syllaba.languages.ko.language import Korean
from syllaba.languages.ko.rules import BoundaryType, link_syllables, neutralise_syllable

KOREAN = load_language("ko")
INVENTORY = set(flatten_phones(KOREAN.phone_set().groups))
# By the number of the rule: examples from the standard, then other words. _ is a space.
EXAMPLES = {
    5: "가져=가저 희망=히망 협의=혀븨 붙여=부처",
    9: "닦다=닥따 옷=옫 앞=압 부엌=부억",
    10: "넋=넉 여덟=여덜 밟다=밥따 넓죽하다=넙쭈카다 짓밟고=짇빱꼬 밟아=발바",
    11: "흙과=흑꽈 맑게=말께 읊다=읍따 늙고=늘꼬 닭고기=닥꼬기",
    12: "놓고=노코 꽂히다=꼬치다 맏형=마텽 옷_한_벌=오_탄_벌 싫소=실쏘 많아=마나 못해=모태",
    14: "옷이=오시 값을=갑쓸 닭을=달글 깨끗이=깨끄시 웃어요=우서요",
    15: "겉옷=거돋 밭_아래=바_다래 값어치=가버치 맛있다=마싣따 웃어른=우더른 끝없이=끄덥씨",
    16: "디귿이=디그시 키읔을=키으글 히읗에=히으세",
    17: "굳이=구지 밭이=바치 닫히다=다치다 같이=가치",
    18: "국물=궁물 밥_먹는다=밤_멍는다 국민=궁민",
    19: "담력=담녁 협력=혐녁 독립=동닙",
    20: "신라=실라 칼날=칼랄 생산량=생산냥 대관령=대괄령 판단력=판단녁",
    24: "껴안다=껴안따 안기다=안기다 젊지=점찌 참다=참따 신을_신고=시늘_신꼬 주민_신고=주민_신고",
    25: "넓게=널께 핥다=할따 짧지=짤찌",
    26: "갈등=갈뜽 몰상식=몰쌍식 절절하다=절절하다 현실적=현실쩍 칠십=칠씹 월드=월드 알지=알지",
    27: "할_것을=할_꺼슬 할수록=할쑤록 먹을_거=머글_꺼 밥을_사다=바블_사다 할게=할께",
    28: "문고리=문꼬리 강가=강까 초승달=초승딸 손바닥=손빠닥 출근길=출근낄 암살=암살 장거리=장거리",
    29: "솜이불=솜니불 색연필=생년필 서울역=서울력 한_일=한_닐 송별연=송벼련 등용문=등용문 "
    "늦여름=는녀름 "
    "소독약=소동냑 십육=심뉵 생일=생일 목요일=모교일 촬영장=촤령장 사람입니다=사라밈니다",
    30: "냇가=내까 콧날=콘날 깻잎=깬닙 뒷일=뒨닐 바닷가=바다까 옷장=옫짱",
}


def format_pronunciation(pronunciation):
    return " ".join("+".join(group) for group in pronunciation)


def format_variants(korean, word):
    return [format_pronunciation(pronunciation) for pronunciation in korean.variants(word)]


@pytest.mark.parametrize("rule", EXAMPLES)
def test_standard_pronunciation(rule):
    expected = dict(entry.replace("_", " ").split("=") for entry in EXAMPLES[rule].split())
    assert {text: KOREAN.transcribe(text) for text in expected} == expected


def test_resyllabified_phones_stay_with_their_written_syllable():
    pronunciations = KOREAN.pronounce(["밭", "아래", "닭이", "솜이불"])
    assert [format_pronunciation(pronunciation) for pronunciation in pronunciations] == [
        "b+a+d",
        "a r+e",
        "d+a+lf+g i",
        "s+o+mf n+i b+u+lf",
    ]


def test_no_rule_applies_across_a_non_hangul_token():
    first, unknown, last = KOREAN.pronounce(["밥", "<unk>", "먹다"])
    assert (format_pronunciation(first), unknown, format_pronunciation(last)) == (
        "b+a+pf",
        None,
        "m+eo+kf tt+a",
    )
    assert KOREAN.transcribe("옷 <unk> 안") == "옫 <unk> 안"
    assert (KOREAN.pronounce([]), KOREAN.transcribe(""), KOREAN.variants("a")) == ([], "", [])


def test_principal_pronunciation_is_the_first_variant():
    assert format_variants(KOREAN, "나의") == ["n+a eu+i", "n+a e"]
    assert format_variants(KOREAN, "주의") == ["j+u eu+i", "j+u i"]
    assert format_variants(KOREAN, "시계") == ["s+i g+y+e", "s+i g+e"]
    assert format_variants(KOREAN, "냇가") == ["n+e kk+a", "n+e+tf kk+a"]
    assert format_variants(KOREAN, "되어") == ["d+w+e eo", "d+w+e y+eo"]
    assert format_variants(KOREAN, "학교") == ["h+a+kf kk+y+o"]


def test_every_coda_and_onset_gives_phones_of_the_inventory():
    for coda in CODAS:
        for onset in ONSETS:
            for vowel in "ㅏㅣㅕ":
                pair = compose_syllable("ㄱ", "ㅏ", coda), compose_syllable(onset, vowel, "")
                for words in (pair, ["".join(pair)]):
                    groups = flatten_phones(KOREAN.pronounce(words))
                    assert all(groups)
                    assert set(flatten_phones(groups)) <= INVENTORY
                for boundary_type in set(BoundaryType) - {BoundaryType.LINKING_S}:
                    first, _, _ = link_syllables(*pair, boundary_type)
                    assert first == neutralise_syllable(first)


def test_phones_agree_with_the_transcription():
    rng = random.Random(2)
    common = "이일잎여요용의을를할신고기닭밟넓값꽃밭깻냇불산길가점권란히수적열덟않있다"
    syllables = [*common * 20, *(chr(rng.randint(0xAC00, 0xD7A3)) for _ in range(400))]
    for _ in range(1500):
        words = ["".join(rng.choices(syllables, k=rng.randint(1, 5))) for _ in range(3)]
        pronunciations, phonemic_words = (
            KOREAN.pronounce(words),
            KOREAN.transcribe(" ".join(words)).split(),
        )
        assert [*map(len, words)] == [*map(len, pronunciations)] == [*map(len, phonemic_words)]
        assert flatten_phones(flatten_phones(pronunciations)) == flatten_phones(
            map(KOREAN.get_phonemic_syllable_phones, "".join(phonemic_words))
        )
        assert KOREAN.variants(words[0])[0] == KOREAN.pronounce(words[:1])[0]


def test_unspaced_line_is_analysed_in_bounded_chunks(monkeypatch):
    lengths, analyse_morphemes = [], morphology.analyse_morphemes
    monkeypatch.setattr(
        morphology,
        "analyse_morphemes",
        lambda text: lengths.append(len(text)) or analyse_morphemes(text),
    )
    assert Korean().transcribe("갈등이많다" * 4000) == "갈뜽이만타" * 4000
    assert 0 < max(lengths) <= 2 * morphology.MAX_CHUNK_LENGTH


def test_regular_words_do_not_load_kiwi():
    script = (
        "import sys; from syllaba.languages import load_language;"
        "load_language('ko').transcribe('국민이 학교에 갔어요');"
        "sys.exit('kiwipiepy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("syllable", ["닭", "가나", "a", ""])
def test_invalid_phonemic_syllable_raises(syllable):
    with pytest.raises(ValueError, match=f"'{syllable}'"):
        KOREAN.get_phonemic_syllable_phones(syllable)


def test_override_applies_in_context_and_before_particles():
    korean = Korean()
    assert korean.transcribe("효과") == "효과"
    for word, pronunciation in [
        ("효과", "효꽈"),
        ("효과", "효과"),
        ("풀숲", "풀숩"),
        ("검열", "거멸"),
    ]:
        korean.override(word, pronunciation)
    assert korean.transcribe("효과 효과가 풀숲이 풀숲 밖") == "효꽈 효꽈가 풀수피 풀숩 빡"
    assert format_variants(korean, "효과") == ["h+y+o kk+w+a", "h+y+o g+w+a"]
    assert format_variants(korean, "검열") == ["g+eo+m y+eo+lf"]


def test_pronounce_command_prints_line_and_pronunciation(tmp_path):
    overrides = write_file(tmp_path / "overrides", "버스 뻐쓰\n")
    arguments = ("local/pronounce.py", "--lang", "ko", "--overrides", overrides)
    assert (
        run_command(*arguments, input="국민, 버스 3개!\n").stdout
        == "국민, 버스 3개!\t궁민 뻐쓰 세개\n"
    )


@pytest.mark.parametrize(
    "content",
    [
        ";;; comment\n효과 효꽈 # tensed\n효과(2) 효과\n",
        "효과 0.2 효과\n효과 0.8 효꽈\n",
        '\ufeffword,pronunciation\r\n"효과","효꽈"\r\n,\r\n효과,효과\r\n',
    ],
    ids=["cmudict", "probabilities", "csv"],
)
def test_overrides_accept_lexicon_formats(tmp_path, content):
    overrides = write_file(tmp_path / "overrides", content)
    process = run_command(
        "local/pronounce.py", "--lang", "ko", "--overrides", overrides, input="효과가\n"
    )
    assert process.stdout == "효과가\t효꽈가\n"
    korean = load_language("ko", overrides=overrides)
    assert format_variants(korean, "효과") == ["h+y+o kk+w+a", "h+y+o g+w+a"]


@pytest.mark.parametrize("entry", ["버스 뻐", "버스", "버스 뻐쓳", "버스 ab", "!! 가"])
def test_malformed_override_error_has_line_number(tmp_path, entry):
    overrides = write_file(tmp_path / "overrides", f"효과 효꽈\n{entry}\n")
    process = run_command(
        "local/pronounce.py", "--lang", "ko", "--overrides", overrides, input="", status=1
    )
    assert f"{overrides}:2" in process.stderr

"""Transcript markup: tags are dropped, spoken words are kept and ordinary text is unchanged."""

import json
import random

import pytest

from helpers import run_command, write_file
from syllaba.languages import CODES, load_language
from syllaba.languages.markup import strip_markup

KOREAN_CASES = {
    "b/ (3시)/(세 시)에": "세 시에",
    "o/ l/ 네 n/ u/ 맞아b/ b/n/ b/그래": "네 맞아 그래",
    "아/ 모+ 몬 소리야* (70%)/(칠십 퍼센트)+ 음/": "아 모 몬 소리야 칠십 퍼센트 음",
    "(TV) / (티비)를 (두 개)/(2개)만 (컴퓨터)/(computer)로": "티비를 두 개만 컴퓨터로",
    "(그러니까)/(그니까) 가자": "그니까 가자",
    "(SP:어) (FP:음)그게 (NO:학교)에 (SN:랄라)": "어 음 그게 학교에 랄라",
    "(NO:) (SP:(1)/(한) 번)": "한 번",
    "어/[noise]그+<laugh>": "어 그",
    "(NO:저기 (SP:학교)에) (FP:(SP:음))": "저기 학교에 음",
    "{laughing} ((진짜)) (()) 좋다": "진짜 좋다",
}
CASES = {
    "ko": KOREAN_CASES,
    "zh": {
        '{laugh} 你好 <foreign language="English"> OK </foreign> {lip smack}': "你好 OK",
        "%呃 ((明天)) (( )) 去 <noise>北京</noise> <English yes>": "呃 明天 去 北京 YES",
    },
    "th": {"{cough} กิน <foreign lang='Lao'>ข้าว</foreign> b/ ((แล้ว))": "กิน ข้าว แล้ว"},
    "generic": KOREAN_CASES
    | {
        "{breath_noise} %um ((i think)) so (( )) (3)/(three)": "um i think so three",
        "<foreign lang=Spanish>hola</foreign> <foreign Spanish> <lang:French>oui": "hola oui",
    },
}


@pytest.mark.parametrize("lang", CASES)
def test_perfect_hypothesis_has_no_errors(lang, tmp_path):
    paths = [
        write_file(
            tmp_path / name, "".join(f"u{index} {line}\n" for index, line in enumerate(lines))
        )
        for name, lines in (("ref", CASES[lang]), ("hyp", CASES[lang].values()))
    ]
    process = run_command("steps/score.py", "--lang", lang, "--unit", "char", "--json", *paths)
    scores = json.loads(process.stdout)
    character_count = len("".join(CASES[lang].values()).replace(" ", ""))
    assert (scores["errors"], scores["total"]) == (0, character_count)


@pytest.mark.parametrize("lang", CASES)
def test_lm_text_has_only_the_spoken_words(lang, tmp_path):
    text = write_file(tmp_path / "talks.txt", "\n".join(CASES[lang]))
    run_command("steps/prepare_text.py", "--nj", 1, "--lang", lang, text, tmp_path / "text")
    assert (tmp_path / "text/talks.txt").read_text().splitlines() == list(CASES[lang].values())


@pytest.mark.parametrize(
    "text",
    [
        "n/a and/or w/o b/c I/O km/l n/2 él/ella example.org/u/ example.org/n/x",
        "C++ A+ 5* 2 + 2 1/2 남/여 가+나",
        "(x+1)/(x-1) (NO:12) (Note: yes) f(g(x)) (웃음) (^o^)/(^0^)",
        "<대부> <Star Wars> [7점] {1, 2} {x} -{Dairy Queen}- a < b = c > d",
        "5 %ของ 50% ~5 %d",
    ],
)
def test_ordinary_text_is_unchanged(text):
    assert strip_markup(text) == text


@pytest.mark.parametrize("lang", CODES)
def test_random_annotation_does_not_change_the_normalised_text(lang):
    language, rng = load_language(lang), random.Random(1)
    templates = ["{}", "b/ {}", "{} n/", "(12)/({})", "(SP:{})", "(FP:{})", "(({}))", "{{laugh}}{}"]
    templates += ['<foreign lang="x">{}</foreign>', "[noise] {} (())"]
    for _ in range(300):
        words = rng.choices(["학교", "你好", "ข้าว", "yes"], k=4)
        annotated = " ".join(rng.choice(templates).format(word) for word in words)
        assert language.normalise(annotated) == language.normalise(" ".join(words)), annotated


@pytest.mark.parametrize("fragment", ["(", "((a", "(a)/", "(SP:", "<a b=", "{a", "b/", "<English "])
def test_long_line_of_unclosed_markup_keeps_its_last_word(fragment):
    assert strip_markup(fragment * 30_000 + " 끝").endswith(" 끝")

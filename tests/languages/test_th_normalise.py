import random

import pytest

from helpers import run_command, write_file
from syllaba.languages import load_language

THAI = load_language("th")
THAI_BLOCK = [chr(code) for code in range(0x0E01, 0x0E5C)]
SENTENCES = ["ฉันกินข้าวกับแมว", "รัฐบาลประกาศนโยบายใหม่", "เขาซื้อคอมพิวเตอร์เมื่อวาน"]


def generate_texts(seed, alphabet, count=600):
    rng = random.Random(seed)
    return ["".join(rng.choices(alphabet, k=rng.randint(1, 14))) for _ in range(count)]


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("กิน\u200bข้าว", "กินข้าว"),
        ("\ufeffกิน\u200cข้\u200dาว", "กินข้าว"),
        ("ท\u0e4dา", "ทำ"),
        ("น\u0e4d้า น้\u0e4dา นำ้", "น้ำ น้ำ น้ำ"),
        ("เเมว เ\u200bเมว", "แมว แมว"),
        ("ท\u0e48\u0e35 ที\u0e48\u0e48 ขา\u0e48ว", "ที่ ที่ ข่าว"),
        ("ฤาษี", "ฤๅษี"),
        ("มีเด็กๆเล่น ช้า ๆ", "มีเด็ก เด็ก เล่น ช้า ช้า"),
        ("ๆ กรุงเทพฯ ฯลฯ", "กรุงเทพ และ อื่น อื่น"),
        ("๒๑ 21", "ยี่สิบ เอ็ด ยี่สิบ เอ็ด"),
        ("฿1,000,010.50", "หนึ่ง ล้าน สิบ จุด ห้า ศูนย์ บาท"),
        ("3-5% -2", "สาม ถึง ห้า เปอร์เซ็นต์ ลบ สอง"),
        ("007", "ศูนย์ ศูนย์ เจ็ด"),
        ("9.30 น.", "เก้า นาฬิกา สาม สิบ นาที"),
        ("เมื่อพ.ศ. ดร.สม มี.ค. กทม. คน.", "เมื่อ พอ ศอ ดอกเตอร์ สม มีนาคม กอ ทอ มอ คน"),
        ("TV Graph Zxqv (gloss)", "ทีวี กราฟ zxqv"),
        ("[noise] ดี😀! <s> #0 www.example.org", "ดี"),
        ("การ บ้าน\u00a0ของ\tฉัน", "การ บ้าน ของ ฉัน"),
    ],
)
def test_normalise(written, spoken):
    assert THAI.normalise(written) == spoken


def test_normalise_is_idempotent():
    for text in generate_texts(1, [*THAI_BLOCK, *"เเเาํ่้ๆ..  aZé09-%(<>)\u200b\u200d"], 4000):
        once = THAI.normalise(text)
        assert THAI.normalise(once) == once, ascii(text)


def test_normalise_preserves_tone_marks():
    for text in generate_texts(2, [*"กขนาำํเิุ่้๊๋"]):
        assert set(text) & set("่้๊๋") == set(THAI.normalise(text)) & set("่้๊๋")


@pytest.mark.parametrize("unit", ["word", "pm", "char", "phone"])
def test_tone_error_is_one_substitution(unit):
    tokenize = THAI.scoring_units()[unit]
    pairs = zip(tokenize(THAI.normalise("ข่าว")), tokenize(THAI.normalise("ข้าว")), strict=True)
    assert sum(reference != hypothesis for reference, hypothesis in pairs) == 1


def test_words_and_pseudo_morphemes():
    assert THAI.tokenize("ฉันกินข้าว zxqv") == ["ฉัน", "กิน", "ข้าว", "zxqv"]
    assert THAI.syllables("วัฒนธรรม") == ["วัฒน", "ธรรม"]
    assert THAI.syllables("สบายดี") == ["สบาย", "ดี"]


def test_segmentation_is_lossless_and_each_syllable_has_phones():
    inventory_phones = {phone for group in THAI.phone_set().groups for phone in group}
    for text in [*THAI_BLOCK, *generate_texts(3, THAI_BLOCK), *generate_texts(4, "กรสอวยาเิ่์")]:
        assert "".join(THAI.segment(text)) == text == "".join(THAI.syllables(text))
        [pronunciation] = THAI.pronounce([text])
        if pronunciation:
            assert len(pronunciation) == len(THAI.syllables(text))
            assert all(group and inventory_phones.issuperset(group) for group in pronunciation)


def test_pm_unit_ignores_spaces():
    tokenize, rng = THAI.scoring_units()["pm"], random.Random(5)
    for text in [*SENTENCES, *generate_texts(6, "กรสอวยาเิ่", 200)]:
        spaced = "".join(letter + " " * (rng.random() < 0.3) for letter in text)
        assert tokenize(spaced) == tokenize(text)
    assert tokenize("ดี zx qv") == ["ดี", "zx", "qv"]


def test_pronounce_handles_an_unsegmented_megabyte(tmp_path):
    phrase = "".join(SENTENCES)
    count = 2**20 // len(phrase.encode()) + 1
    process = run_command(
        "local/pronounce.py", "--lang", "th", write_file(tmp_path / "line", phrase * count)
    )
    assert process.stdout.split("\t")[1].strip() == " . ".join([THAI.transcribe(phrase)] * count)


def test_convert_best(tmp_path):
    text = "\ufeff|<NE>สม ชาย</NE>|กิน|ข้าว| |<AB>พ.ศ.</AB>|\r\n<POEM>ฉันกิน\nข้าวกับแมว</POEM>|การบ้าน|\n"
    for number in ("01", "02", "15", "20"):
        write_file(tmp_path / f"best/news/news_000{number}.txt", text)
    run_command("local/convert_best.py", tmp_path / "best", tmp_path / "out")
    expected = "สม ชาย กิน ข้าว พ.ศ.\nฉัน กิน\nข้าว กับ แมว การบ้าน\n"
    for split, file_count in (("train", 2), ("dev", 1), ("test", 1)):
        assert (tmp_path / "out" / split / "news.txt").read_text() == expected * file_count


def test_convert_best_rejects_other_formats(tmp_path):
    write_file(tmp_path / "best/notes.txt", "กิน|")
    arguments = ("local/convert_best.py", tmp_path / "best", tmp_path / "out")
    assert "holds no BEST file" in run_command(*arguments, status=1).stderr
    write_file(tmp_path / "best/news_00001.txt", "กินข้าว")
    assert "news_00001.txt is not in BEST's format" in run_command(*arguments, status=1).stderr

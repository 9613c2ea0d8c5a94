import pytest

from helpers import run_command, write_file

# Orthography (the target) and its standard pronunciation (the source).
KOREAN = {
    "국민이 책을 읽는다": "궁미니 채그 링는다",
    "법학을 같이 배운다": "버파글 가치 배운다",
    "가치가 높은 책이다": "가치가 노픈 채기다",
    "꽃이 많이 피었다": "꼬치 마니 피얻따",
    "국물이 좋다": "궁무리 조타",
    "궁궐에 같이 간다": "궁궈레 가치 간다",
    "국민이 꽃을 본다": "궁미니 꼬츨 본다",
}


@pytest.fixture(scope="session")
def korean_pairs():
    return KOREAN


@pytest.fixture(scope="session")
def korean_channel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("channel")
    source = write_file(directory / "sound.txt", "\n".join([*KOREAN.values()] * 2))
    target = write_file(directory / "spelling.txt", "\n".join([*KOREAN] * 2))
    run_command(
        "steps/train_channel.py", "--lang", "ko", "--nj", 1, source, target, directory / "channel"
    )
    return directory / "channel"

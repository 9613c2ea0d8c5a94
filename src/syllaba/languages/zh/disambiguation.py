"""Disambiguation of single-character polyphones by the surrounding words."""

from collections.abc import Sequence

from syllaba.languages.zh.dictionary import get_part_of_speech, pronounce_word
from syllaba.languages.zh.phones import Pinyin
from syllaba.languages.zh.polyphones import select_by_context

LOOKAHEAD_WORD_COUNT = 4
# These occur next to any word, so their context is not used: 项目的 does not contain 目的.
FUNCTION_WORDS = frozenset("的了着都还中要好与和将当给更只种")
NUMERALS = frozenset("一二两三四五六七八九十百千万几")
PRONOUNS = frozenset(("我", "你", "您", "他", "她", "我们", "你们", "他们", "她们", "咱们"))
BEFORE_MUST = PRONOUNS | {"就", "也", "都", "可", "总", "必须", "一定"}


def _has_tag(word: str, *tags: str) -> bool:
    return get_part_of_speech(word) in tags


def _select_by_grammar(word: str, previous_word: str, following_words: Sequence[str]) -> str | None:
    next_word = following_words[0] if following_words else ""
    match word:
        # The particle that makes an adverb: 认真地学习.
        case "地" if _has_tag(previous_word, "a", "ad", "d", "z", "i", "l", "b") and not _has_tag(
            next_word, "uj", ""
        ):
            return "de5"
        case "得" if previous_word in BEFORE_MUST and _has_tag(next_word, "v", "p", "d"):
            return "dei3"
        # The particle before a complement: 跑得快.
        case "得" if _has_tag(previous_word, "v", "a") and _has_tag(
            next_word, "a", "ad", "d", "z", "i", "l", "v", "zg"
        ):
            return "de5"
        # "For" precedes a verb, as in 为学生提供. "To be" does not, and follows one in 改名为.
        case "为" if not _has_tag(previous_word, "v") and _is_followed_by_verb(following_words):
            return "wei4"
        case "长" if next_word[:1] in NUMERALS or next_word in ("约", "达"):
            return "chang2"
        case "长" if next_word in ("在", "了", "到", "得") and previous_word not in (
            "很",
            "太",
            "这么",
            "那么",
        ):
            return "zhang3"
        case "只" if previous_word[-1:] in NUMERALS:
            return "zhi1"
        case "行" if previous_word[-1:] in NUMERALS:
            return "hang2"
        case "教" if next_word in PRONOUNS:
            return "jiao1"
        case "种" if next_word in ("了", "着", "在", "有") and previous_word[-1:] not in NUMERALS:
            return "zhong4"
        case "率" if _has_tag(next_word, "nr", "ns", "n") and not _has_tag(
            previous_word, "v", "vn", "n"
        ):
            return "shuai4"
        case "应" if _has_tag(next_word, "v", "p", "d"):
            return "ying1"
    return None


def _is_followed_by_verb(following_words: Sequence[str]) -> bool:
    if not following_words or following_words[0][0] in NUMERALS or "所" in following_words:
        return False
    for word in following_words[1:]:
        if word == "的":
            return False
        if word == "而" or _has_tag(word, "v"):
            return True
    return False


def _select_by_neighbours(
    word: str, previous_word: str, following_words: Sequence[str]
) -> str | None:
    if word in FUNCTION_WORDS:
        return None
    return select_by_context(
        previous_word[-1:], word, following_words[0][0] if following_words else ""
    )


def pronounce_in_context(words: Sequence[str]) -> list[Pinyin]:
    pronunciations = [pronounce_word(word) for word in words]
    for index, word in enumerate(words):
        if len(word) == 1:
            previous_word, following_words = (
                words[index - 1] if index else "",
                words[index + 1 : index + 1 + LOOKAHEAD_WORD_COUNT],
            )
            if syllable := _select_by_grammar(
                word, previous_word, following_words
            ) or _select_by_neighbours(word, previous_word, following_words):
                pronunciations[index] = (syllable,)
    return pronunciations

"""For each language: the eSpeak language that synthesises it, and its input notation."""

import re
from collections.abc import Callable
from typing import NamedTuple

from syllaba.core.errors import SyllabaError
from syllaba.languages.base import Language, flatten_phones
from syllaba.languages.th.phones import from_phones, to_lotus
from syllaba.synthesis.espeak import EspeakLanguage

# eSpeak's pinyin rules lack the final iong, and would read it as English.
_IONG = re.compile(r"\b([jqx])iong([1-5])")
_PALATALS = {"j": "tS;", "q": "tS;h", "x": "S;"}
# At eSpeak's default pitch range, tones lie much closer together than in real speech.
_WIDE_PITCH_RANGE = 100


class TtsLanguage(NamedTuple):
    espeak_language: EspeakLanguage
    # From normalised text. Raises ValueError if a word has no pronunciation.
    convert_text: Callable[[Language, str], str]


def _check_hangul(_: Language, text: str) -> str:
    """eSpeak reads Hangul by its own rules."""
    if other := re.search(r"\S*[^가-힣 ]\S*", text):
        raise ValueError(f"'{other[0]}' has no pronunciation")
    return text


def _convert_to_pinyin(language: Language, text: str) -> str:
    # The dictionaries behind these take long to load, and only Mandarin needs them.
    from syllaba.languages.zh.disambiguation import pronounce_in_context
    from syllaba.languages.zh.sandhi import apply_tone_sandhi

    words = language.segment(text)
    pronunciations = pronounce_in_context(words)
    for word, pronunciation in zip(words, pronunciations, strict=True):
        if len(pronunciation) != len(word):
            raise ValueError(f"'{word}' has no pronunciation")
    return patch_pinyin(" ".join(flatten_phones(apply_tone_sandhi(words, pronunciations))))


def patch_pinyin(pinyin: str) -> str:
    return _IONG.sub(lambda match: f"[[{_PALATALS[match[1]]}j'ong{match[2]}]]", pinyin)


def _convert_to_lotus(language: Language, text: str) -> str:
    words, transcriptions = language.segment(text), []
    for word, pronunciation in zip(words, language.pronounce(words), strict=True):
        if not pronunciation:
            raise ValueError(f"'{word}' has no pronunciation")
        transcriptions.append(to_lotus(from_phones(flatten_phones(pronunciation))))
    return "*".join(transcriptions)


TTS_LANGUAGES = {
    "ko": TtsLanguage(EspeakLanguage("ko"), _check_hangul),
    "th": TtsLanguage(EspeakLanguage("shn", _WIDE_PITCH_RANGE), _convert_to_lotus),
    "zh": TtsLanguage(EspeakLanguage("cmn-latn-pinyin", _WIDE_PITCH_RANGE), _convert_to_pinyin),
}


def get_tts_language(language_code: str) -> TtsLanguage:
    if language_code not in TTS_LANGUAGES:
        raise SyllabaError(
            f"cannot synthesise '{language_code}'; set --lang to one of: {', '.join(TTS_LANGUAGES)}"
        )
    return TTS_LANGUAGES[language_code]

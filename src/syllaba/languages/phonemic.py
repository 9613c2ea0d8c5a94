"""A `Language` for phonemic text, such as Korean phonemic syllables. No G2P rule applies."""

from collections.abc import Sequence

from syllaba.core.errors import SyllabaError
from syllaba.languages.base import Language, Pronunciation


class PhonemicLanguage(Language):
    """Each syllable has one pronunciation, and units have no word boundary marker."""

    word_separator = ""

    def __init__(self, language: Language) -> None:
        super().__init__(language.phone_style)
        self._language = language

    def spoken_form(self, text: str) -> str:
        return text

    def _pronounce_word(self, word: str) -> Pronunciation | None:
        try:
            return tuple(map(self._language.get_phonemic_syllable_phones, word))
        except ValueError:
            return None
        except NotImplementedError:
            raise SyllabaError("this language has no phonemic syllables") from None

    def pronounce(self, words: Sequence[str]) -> list[Pronunciation | None]:
        return list(map(self._pronounce_word, words))

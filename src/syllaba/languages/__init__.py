"""Language registry. A language is a package CODE whose `language` module sets LANGUAGE."""

import importlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from syllaba.core.errors import ErrorCollector, SyllabaError, format_unknown_name
from syllaba.pipeline.options import Options, option, path_option

if TYPE_CHECKING:
    from syllaba.languages.base import Language

CODES = tuple(sorted(path.parent.name for path in Path(__file__).parent.glob("*/language.py")))


@dataclass(frozen=True)
class LanguageOptions(Options):
    lang: str = option("generic", "language", choices=CODES)


@dataclass(frozen=True)
class PronunciationOptions(Options):
    phones: str = option("default", "phone set, where the language has several")
    overrides: Path | None = path_option("file with a word and its pronunciation on each line")


@dataclass(frozen=True)
class PhonemicOutputOptions(Options):
    spells_sounds: bool = option(False, "the system outputs phonemic syllables, not orthography")


@cache
def load_language(
    code: str, phones: str = "default", overrides: Path | None = None, encoding: str = "utf-8"
) -> "Language":
    """`overrides` is a lexicon file whose pronunciations are in the notation of `transcribe`."""
    from syllaba.core.lexicon_file import read_entries

    language_class: type[Language] = importlib.import_module(f"{__name__}.{code}.language").LANGUAGE
    if phones not in language_class.phone_styles:
        raise SyllabaError(
            format_unknown_name(f"phone set for {code}", phones, language_class.phone_styles)
        )
    language = language_class(phones)
    if overrides is None:
        return language
    with ErrorCollector() as errors:
        entries = read_entries(overrides, encoding, errors)
        for entry in sorted(entries, key=lambda entry: -entry.probability):
            try:
                language.override(language.normalise(entry.word), " ".join(entry.phones))
            except ValueError as error:
                errors.add_parse_error(overrides, entry.line_number, f"{entry.word}: {error}")
    return language

"""Morphemes with irregular pronunciations. data/irregular_morphemes.tsv describes the notation."""

from functools import cache

from syllaba.languages.data_files import read_data_rows
from syllaba.languages.th.phones import Syllable
from syllaba.languages.th.syllable_g2p import parse_respelling

# A written syllable and its spoken syllables.
PseudoMorpheme = tuple[str, tuple[Syllable, ...]]


def _load_morphemes(name: str) -> dict[str, tuple[PseudoMorpheme, ...]]:
    entries = {}
    for orthography, respellings in read_data_rows("th", name):
        pairs = zip(orthography.strip("^$").split("|"), respellings.split("|"), strict=True)
        entries[orthography.replace("|", "")] = tuple(
            (text, tuple(map(parse_respelling, respelling.split("-"))))
            for text, respelling in pairs
        )
    return entries


@cache
def load_irregular_morphemes() -> dict[str, tuple[PseudoMorpheme, ...]]:
    return _load_morphemes("irregular_morphemes.tsv")


@cache
def load_combining_forms() -> dict[str, tuple[PseudoMorpheme, ...]]:
    return _load_morphemes("combining_forms.tsv")

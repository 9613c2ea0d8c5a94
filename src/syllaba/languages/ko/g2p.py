"""Word-level G2P: Hangul orthography to phonemic syllables."""

import re
from collections.abc import Mapping

from syllaba.languages.ko.boundaries import classify_internal_boundary
from syllaba.languages.ko.hangul import compose_syllable, decompose_syllable
from syllaba.languages.ko.morphology import Boundary
from syllaba.languages.ko.phones import get_syllable_phones
from syllaba.languages.ko.rules import (
    BoundaryType,
    CodaOnsetPair,
    apply_boundary_rules,
    link_syllables,
    neutralise_coda,
    respell_word,
)

# Phonemic syllables, and one flag per syllable: 1 if its onset is the preceding written coda. The
# last coda stays as written, since it depends on the next word. Built-in types keep the cache
# small.
PhonemicWord = tuple[str, bytes]

# Rule 22: 되어 may be 되여.
GLIDE_INSERTION = re.compile("(?<=[되뵈괴죄뛰쉬쥐피기띄])[어었]")
# Rules 29 and 30: ㄴ need not be inserted, and 사이시옷 may be pronounced.
PERMITTED_SUBSTITUTIONS = {
    BoundaryType.ADD_N: BoundaryType.FREE,
    BoundaryType.LINKING_S: BoundaryType.PLAIN,
}


def convert_word(
    word: str,
    prefix: PhonemicWord | None = None,
    substitutions: Mapping[BoundaryType, BoundaryType] | None = None,
) -> PhonemicWord:
    """Convert `word`, or its remainder after `prefix`. `substitutions` maps boundary types."""
    respelled = respell_word(word)
    syllables, resyllabified = (
        (list(prefix[0]), bytearray(prefix[1])) if prefix else ([respelled[0]], bytearray(1))
    )
    for index in range(len(syllables), len(word)):
        boundary_type = classify_internal_boundary(word, index)
        if substitutions:
            boundary_type = substitutions.get(boundary_type, boundary_type)
        syllables[-1], second, has_moved = link_syllables(
            syllables[-1], respelled[index], boundary_type
        )
        syllables.append(second)
        resyllabified.append(has_moved)
    return "".join(syllables), bytes(resyllabified)


def parse_override(word: str, phonemic: str) -> PhonemicWord:
    """Validate a user's pronunciation `phonemic`, and align it with `word`."""
    if len(phonemic) != len(word):
        raise ValueError(
            f"the pronunciation '{phonemic}' needs {len(word)} Hangul syllables and no spaces"
        )
    for syllable in phonemic:
        get_syllable_phones(syllable)
    written_jamo = list(map(decompose_syllable, word))
    spoken_jamo = list(map(decompose_syllable, phonemic))
    resyllabified = bytearray(1)
    for index in range(1, len(word)):
        observed = CodaOnsetPair(
            spoken_jamo[index - 1][2], spoken_jamo[index][0], is_resyllabified=True
        )
        candidates = (
            apply_boundary_rules(
                written_jamo[index - 1][2], *written_jamo[index][:2], boundary_type
            )
            for boundary_type in (BoundaryType.PLAIN, BoundaryType.FREE)
        )
        resyllabified.append(observed in candidates)
    onset, vowel, coda = spoken_jamo[-1]
    if coda == neutralise_coda(written_jamo[-1][2]):
        coda = written_jamo[-1][2]
    return phonemic[:-1] + compose_syllable(onset, vowel, coda), bytes(resyllabified)


def _apply_casual_vowels(word: str, phonemic: PhonemicWord) -> PhonemicWord:
    """Rules 5 and 22."""
    syllables = []
    for index, syllable in enumerate(phonemic[0]):
        onset, vowel, coda = decompose_syllable(syllable)
        if vowel == "ㅖ" and decompose_syllable(word[index])[0] not in ("", "ㄹ"):
            vowel = "ㅔ"
        elif vowel == "ㅢ" and index:
            vowel = "ㅔ" if Boundary.create_in_word(word, index).right.tag == "JKG" else "ㅣ"
        elif GLIDE_INSERTION.match(word, index):
            vowel = "ㅕ"
        syllables.append(compose_syllable(onset, vowel, coda))
    return "".join(syllables), phonemic[1]


def generate_variants(word: str, phonemic: PhonemicWord) -> list[PhonemicWord]:
    """Return the principal pronunciation, then the permitted and the common casual variants."""
    variants = [phonemic, _apply_casual_vowels(word, phonemic)]
    # An override gets no variants of its boundary types.
    if phonemic == convert_word(word):
        variants.append(convert_word(word, substitutions=PERMITTED_SUBSTITUTIONS))
    return variants

"""Pinyin syllables, and the two phone sets made of them. Initials and finals are AISHELL-1's."""

from collections.abc import Iterable, Set
from functools import cache

from syllaba.languages.base import Phones, PhoneSet

# Syllables in numbered pinyin, with v for ü and 5 for the neutral tone.
Pinyin = tuple[str, ...]

TONES = "12345"
# Each final as pinyin spells it, and the initials that it follows. A hyphen is no initial.
INITIALS_BY_FINAL = {
    "a": "- b p m f d t n l g k h zh ch sh z c s y w",
    "ai": "- b p m d t n l g k h zh ch sh z c s w",
    "an": "- b p m f d t n l g k h zh ch sh r z c s y w",
    "ang": "- b p m f d t n l g k h zh ch sh r z c s y w",
    "ao": "- b p m d t n l g k h zh ch sh r z c s y",
    "e": "- m d t n l g k h zh ch sh r z c s y",
    "ei": "- b p m f d t n l g k h zh sh z w",
    "en": "- b p m f d n g k h zh ch sh r z c s w",
    "eng": "- b p m f d t n l g k h zh ch sh r z c s w",
    "er": "-",
    "i": "b p m d t n l j q x zh ch sh r z c s y",
    "ia": "d l j q x",
    "ian": "b p m d t n l j q x",
    "iang": "n l j q x",
    "iao": "b p m d t n l j q x",
    "ie": "b p m d t n l j q x",
    "in": "b p m n l j q x y",
    "ing": "b p m d t n l j q x y",
    "iong": "j q x",
    "iu": "m d n l j q x",
    "o": "- b p m f l y w",
    "ong": "d t n l g k h zh ch r z c s y",
    "ou": "- p m f d t n l g k h zh ch sh r z c s y",
    "u": "b p m f d t n l g k h j q x zh ch sh r z c s y w",
    "ua": "g k h zh ch sh",
    "uai": "g k h zh ch sh",
    "uan": "d t n l g k h j q x zh ch sh r z c s y",
    "uang": "g k h zh ch sh",
    "ue": "j q x y",
    "ui": "d t g k h zh ch sh r z c s",
    "un": "d t l g k h j q x zh ch sh r z c s y",
    "uo": "d t n l g k h zh ch sh r z c s",
    "v": "n l",
    "ve": "n l",
}
CONTRACTED = {"iou": "iu", "uei": "ui", "uen": "un"}
APICAL_VOWELS = {"zh": "ix", "ch": "ix", "sh": "ix", "r": "iz", "z": "iy", "c": "iy", "s": "iy"}

# The distance between two phones is the number of classes that contain only one of them.
INITIAL_CLASSES = (
    # Place
    "b p m f",
    "d t n l",
    "g k h",
    "j q x",
    "zh ch sh r",
    "z c s",
    "j q x zh ch sh z c s",
    # Manner
    "b p d t g k",
    "j q zh ch z c",
    "f h x sh s",
    "m n",
    "m n l r",
    "p t k q ch c",
    "b d g j zh z",
    # Onsets of syllables that have no consonant
    "aa ee oo ii uu vv",
    "aa ee oo",
    "ii vv",
    "uu vv",
)
FINAL_CLASSES = (
    # How the final starts
    "a ai an ang ao",
    "e ei en eng er",
    "o ou ong",
    "i ia ian iang iao ie in ing iong iu",
    "u ua uai uan uang ueng ui un uo ong",
    "v van ve vn iong",
    "i ia ian iang iao ie in ing iong iu v van ve vn",
    "ix iy iz",
    # Its main vowel
    "a ai an ang ao ia iang iao ua uai uan uang",
    "ei ian ie ui van ve",
    "e en eng er ueng un ix iy iz",
    "o ou ong iong iu uo",
    "i in ing v vn",
    # How it ends
    "a ia ua",
    "e ie ve o uo",
    "i ai ei uai ui v",
    "u ao iao iu ou",
    "an en ian in uan un van vn",
    "ang eng iang ing iong ong uang ueng",
    "an en ian in uan un van vn ang eng iang ing iong ong uang ueng",
    "er ix iz",
)


def _convert_initial_and_final(initial: str, final: str) -> tuple[str, str]:
    """Undo the spelling rules of pinyin."""
    if initial in ("j", "q", "x", "y") and final[0] == "u":
        return "vv" if initial == "y" else initial, "v" + final[1:]
    if initial in ("y", "w"):
        glide = "i" if initial == "y" else "u"
        final = final if final[0] == glide else glide + final
        return glide * 2, "o" if final == "io" else CONTRACTED.get(final, final)
    if final == "i":
        return initial, APICAL_VOWELS.get(initial, final)
    return initial or final[0] * 2, final


SYLLABLES = {
    initial + final: _convert_initial_and_final(initial, final)
    for final, initials in INITIALS_BY_FINAL.items()
    for initial in (written.strip("-") for written in initials.split())
}
INITIALS = sorted({initial for initial, _ in SYLLABLES.values()})
FINALS = sorted({final for _, final in SYLLABLES.values()})


def is_syllable(pinyin: str) -> bool:
    return pinyin[:-1] in SYLLABLES and pinyin[-1] in TONES


@cache
def get_syllable_phones(pinyin: str, style: str) -> Phones:
    if style == "syllable":
        return (pinyin[:-1],)
    initial, final = SYLLABLES[pinyin[:-1]]
    return initial, final + pinyin[-1]


def _add_tones(finals: Iterable[str], tones: str = TONES) -> Phones:
    return tuple(final + tone for final in finals for tone in tones)


def build_phone_set(style: str) -> PhoneSet:
    if style == "syllable":
        return PhoneSet([(syllable,) for syllable in sorted(SYLLABLES)])
    groups = [*((initial,) for initial in INITIALS), *(_add_tones([final]) for final in FINALS)]
    questions = [
        tuple(INITIALS),
        *(_add_tones(FINALS, tone) for tone in TONES),
        *(tuple(members.split()) for members in INITIAL_CLASSES),
        *(_add_tones(members.split()) for members in FINAL_CLASSES),
    ]
    return PhoneSet(groups, questions)


@cache
def _compute_distance(phone: str, other: str) -> int:
    classes = (members.split() for members in (*INITIAL_CLASSES, *FINAL_CLASSES))
    return (phone != other) + sum((phone in members) != (other in members) for members in classes)


def find_nearest_phone(phone: str, trained: Set[str], style: str) -> str:
    def compute_syllable_distance(other: str) -> int:
        initial, final = map(_compute_distance, SYLLABLES[phone], SYLLABLES[other])
        # The final fills most of a syllable's frames.
        return initial + 2 * final

    def compute_tonal_distance(other: str) -> tuple[int, bool]:
        return _compute_distance(phone.rstrip(TONES), other.rstrip(TONES)), phone[-1] != other[-1]

    if style == "syllable":
        return min(sorted(trained & SYLLABLES.keys()), key=compute_syllable_distance, default=phone)
    candidates = INITIALS if phone in INITIALS else _add_tones(FINALS)
    return min(
        (other for other in candidates if other in trained),
        key=compute_tonal_distance,
        default=phone,
    )

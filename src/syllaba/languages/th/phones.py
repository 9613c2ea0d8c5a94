"""The Thai phone set, and conversion between phones, LOTUS strings and Wiktionary's IPA.

The names are LOTUS's. A vowel carries its tone (aa0), a final consonant ends in ^, and an open
syllable has no final phone. A cluster such as LOTUS's kr is two phones, k and r.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from syllaba.languages.base import Phones, PhoneSet

MID, LOW, FALLING, HIGH, RISING = TONES = range(5)
TONE_LETTERS = ("˧", "˨˩", "˥˩", "˦˥", "˩˩˦")


def _parse_pairs(text: str) -> dict[str, str]:
    words = text.split()
    return dict(zip(words[::2], words[1::2], strict=True))


# Each table gives the IPA of a LOTUS name.
CONSONANTS = _parse_pairs(
    "k k  kh kʰ  ng ŋ  c t͡ɕ  ch t͡ɕʰ  s s  j j  d d  t t  th tʰ  n n  b b  p p  ph pʰ  f f  m m "
    "r r  l l  w w  h h  z ʔ"
)
_CLUSTER_NAMES = "kr kl kw khr khl khw tr thr pr pl phr phl br bl fr fl dr"
CLUSTERS = tuple(_CLUSTER_NAMES.split())
ONSETS = CONSONANTS | {name: f"{CONSONANTS[name[:-1]]} {name[-1]}" for name in CLUSTERS}
SHORT_VOWELS = _parse_pairs("a a  i i  v ɯ  u u  e e  x ɛ  o o  @ ɔ  q ɤ  ia ia̯  va ɯa̯  ua ua̯")
LONG_VOWELS = {
    name[0] + name: ipa + ("ː" if len(name) == 1 else "") for name, ipa in SHORT_VOWELS.items()
}
VOWELS = SHORT_VOWELS | LONG_VOWELS
FINALS = _parse_pairs("k k̚  t t̚  p p̚  ng ŋ  n n  m m  j j  w w  f f  s s  l l  ch t͡ɕʰ")
# Finals that only loanwords have, and their usual native substitutes.
NATIVE_FINAL = _parse_pairs("f p  s t  l n  ch t")
_NEAREST_CONSONANT = _parse_pairs("f ph  r l  l r  ng n  c ch  ch c  b p  d t  z h  h z")

# By place, then by manner.
_CONSONANT_CLASSES = (
    "k kh ng, c ch j, d t th n s r l, b p ph m f w, h z, k c t p z, kh ch th ph, b d, m n ng, "
    "f s h, c ch s, j w, r l, r l w, m n ng r l j w"
)
# By the vowel's first quality: front, central, back, high, mid and low.
_VOWEL_CLASSES = ("iex", "vqa", "uo@", "ivu", "eqo", "xa@", *"aivuexo@q")


class Syllable(NamedTuple):
    """A spoken syllable. `final` has no ^, and is empty if the syllable is open."""

    onset: str
    vowel: str
    final: str
    tone: int


def build_phone_set() -> PhoneSet:
    def add_tones(vowels: Iterable[str], tones: Iterable[int] = TONES) -> Phones:
        return tuple(f"{vowel}{tone}" for vowel in vowels for tone in tones)

    finals = tuple(f"{name}^" for name in FINALS)
    groups = [
        *((name,) for name in (*CONSONANTS, *finals)),
        *(add_tones([vowel]) for vowel in VOWELS),
    ]
    questions = [
        tuple(CONSONANTS),
        finals,
        ("k^", "t^", "p^"),
        ("ng^", "n^", "m^"),
        *(
            (*names, *(f"{name}^" for name in names if name in FINALS))
            for names in map(str.split, _CONSONANT_CLASSES.split(","))
        ),
        *map(add_tones, (VOWELS, SHORT_VOWELS, LONG_VOWELS)),
        add_tones(vowel for vowel in VOWELS if len(set(vowel)) > 1),
        *(
            add_tones(vowel for vowel in VOWELS if vowel[0] in vowel_class)
            for vowel_class in _VOWEL_CLASSES
        ),
        *(add_tones(VOWELS, [tone]) for tone in TONES),
    ]
    return PhoneSet(groups, questions)


def list_substitutes(phone: str) -> list[str]:
    """List the substitutes for `phone`, most similar first."""
    if phone[-1].isdigit():
        vowel = phone[:-1]
        other_length = vowel[1:] if vowel in LONG_VOWELS else vowel[0] + vowel
        return [f"{name}{tone}" for name in (vowel, other_length) for tone in (phone[-1], *TONES)]
    if phone.endswith("^"):
        return [f"{NATIVE_FINAL.get(phone[:-1], phone[:-1])}^", phone[:-1]]
    return [_NEAREST_CONSONANT[phone]] if phone in _NEAREST_CONSONANT else []


def to_phones(syllables: Iterable[Syllable]) -> Phones:
    phones: list[str] = []
    for onset, vowel, final, tone in syllables:
        phones += (onset[:-1], onset[-1]) if onset in CLUSTERS else (onset,)
        phones += (f"{vowel}{tone}", f"{final}^") if final else (f"{vowel}{tone}",)
    return tuple(phones)


def _validate_syllable(text: str, onset: str, vowel: str, final: str, tone: int) -> Syllable:
    for name, valid_names in ((onset, ONSETS), (vowel, VOWELS), (final or "k", FINALS)):
        if name not in valid_names:
            raise ValueError(f"'{text}' is not a Thai syllable: '{name}' is invalid there")
    return Syllable(onset, vowel, final, tone)


_PHONE_SYLLABLE = re.compile(r"([a-z]+(?: [rlw])?) (\S+)([0-4]) (?:(\S+)\^ )?|\S+ ")


def from_phones(phones: Iterable[str]) -> list[Syllable]:
    """Group `phones` into syllables. Like the other parsers, raises ValueError if malformed."""
    syllables = []
    for match in _PHONE_SYLLABLE.finditer("".join(f"{phone} " for phone in phones)):
        onset, vowel, tone, final = match.groups("")
        if not onset:
            raise ValueError(f"expected a consonant and a vowel with its tone at '{match[0][:-1]}'")
        syllables.append(
            _validate_syllable(match[0][:-1], onset.replace(" ", ""), vowel, final, int(tone))
        )
    return syllables


def to_lotus(syllables: Iterable[Syllable]) -> str:
    return "".join(
        f"{onset}-{vowel}-{end or 'z'}^-{tone}|" for onset, vowel, end, tone in syllables
    )


def from_lotus(text: str) -> list[Syllable]:
    """Parse syllables such as k-o-t^-1|m-aa-j^-4|. A * between words is ignored."""
    syllables = []
    for token in re.findall(r"[^|*\s]+", text):
        match = re.fullmatch(r"([^-]+)-([^-]+)-(?:([^-]+)\^-)?([0-4])", token)
        if not match:
            raise ValueError(f"'{token}' is not a LOTUS syllable; expected a form like m-aa-j^-4")
        onset, vowel, final, tone = match.groups("")
        syllables.append(
            _validate_syllable(token, onset, vowel, "" if final == "z" else final, int(tone))
        )
    return syllables


# Where the IPA of Wiktionary's word lists has no space between two symbols.
_IPA_OMITTED_SPACE = re.compile(
    r"(?<=[rl]) (?=ɯ)|(?<=[aeɛoɔɤ̯]) (?=ʔ)|(?<=[aeɛoɔɤiuː̯])(?<![^rl] ɯa̯)(?<!uː) (?=[jw] [˧˨˥˦˩])"
)


def _format_ipa_syllables(syllables: list[Syllable]) -> Iterator[str]:
    for position, (onset, vowel, final, tone) in enumerate(syllables, 1):
        # An open short vowel ends in a glottal stop, which a, i, ɯ and u lose inside a word.
        has_glottal_stop = vowel in SHORT_VOWELS and (
            position == len(syllables) or vowel not in "aivu"
        )
        ending = FINALS[final] if final else "ʔ" if has_glottal_stop else ""
        text = " ".join(filter(None, (ONSETS[onset], VOWELS[vowel], ending, TONE_LETTERS[tone])))
        yield re.sub("(?<=[rl]ɯ)(?=a)", " ", _IPA_OMITTED_SPACE.sub("", text))


def to_ipa(syllables: Iterable[Syllable]) -> str:
    return " . ".join(_format_ipa_syllables(list(syllables)))


_ONSET_BY_IPA = {ipa.replace(" ", ""): name for name, ipa in ONSETS.items()}
_VOWEL_BY_IPA = {ipa: name for name, ipa in VOWELS.items()}
_FINAL_BY_IPA = (
    {ipa: name for name, ipa in FINALS.items()} | _parse_pairs("k k  t t  p p") | {"ʔ": ""}
)
_IPA_SYLLABLE = re.compile(r"([^aiɯueɛoɔɤ]+)([iɯu]a̯|[aiɯueɛoɔɤ]ː?)(.*?)(˧|˨˩|˥˩|˦˥|˩˩˦)")


def from_ipa(text: str) -> list[Syllable]:
    """Parse syllables such as k o t̚ ˨˩ . m aːj ˩˩˦. Spaces are ignored."""
    syllables = []
    for token in filter(None, map(str.strip, text.split("."))):
        match = _IPA_SYLLABLE.fullmatch("".join(token.split()))
        if not match:
            raise ValueError(f"'{token}' is not an IPA syllable; expected a form like m aːj ˩˩˦")
        onset, vowel, final, tone = match.groups()
        vowel = _VOWEL_BY_IPA[vowel]
        if final == "ʔ" and len(vowel) == 3:
            vowel = vowel[1:]
        names = (_ONSET_BY_IPA.get(onset, onset), vowel, _FINAL_BY_IPA.get(final, final))
        syllables.append(_validate_syllable(token, *names, TONE_LETTERS.index(tone)))
    return syllables

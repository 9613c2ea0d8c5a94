"""The Korean phone set. It is small enough to train on one or two hours of speech."""

from functools import cache

from syllaba.languages.base import Phones, PhoneSet
from syllaba.languages.ko.hangul import HANGUL_WORD, decompose_syllable


def _parse_phone_table(entries: str) -> dict[str, Phones]:
    return {entry[0]: tuple(entry[2:].split("+")) for entry in entries.split()}


ONSET_PHONES = {"": ()} | _parse_phone_table(
    "ㄱ=g ㄲ=kk ㅋ=kh ㄷ=d ㄸ=tt ㅌ=th ㅂ=b ㅃ=pp ㅍ=ph ㅈ=j ㅉ=jj ㅊ=ch "
    "ㅅ=s ㅆ=ss ㅎ=h ㄴ=n ㅁ=m ㄹ=r"
)
VOWEL_PHONES = _parse_phone_table(
    "ㅏ=a ㅓ=eo ㅗ=o ㅜ=u ㅡ=eu ㅣ=i ㅐ=e ㅔ=e ㅑ=y+a ㅕ=y+eo ㅛ=y+o ㅠ=y+u ㅒ=y+e ㅖ=y+e "
    "ㅘ=w+a ㅝ=w+eo ㅙ=w+e ㅞ=w+e ㅚ=w+e ㅟ=w+i ㅢ=eu+i"
)
CODA_PHONES = {"": ()} | _parse_phone_table("ㄱ=kf ㄷ=tf ㅂ=pf ㄴ=nf ㅁ=mf ㅇ=ng ㄹ=lf")

_CLASSES = {
    "labial": "b pp ph m pf mf",
    "alveolar": "d tt th s ss n r tf nf lf",
    "palatal": "j jj ch",
    "velar": "g kk kh kf ng",
    "labial stop": "b pp ph pf",
    "alveolar stop": "d tt th tf",
    "velar stop": "g kk kh kf",
    "labial nasal": "m mf",
    "alveolar nasal": "n nf",
    "stop": "g kk kh d tt th b pp ph kf tf pf",
    "fricative": "s ss h",
    "hiss": "s ss",
    "sibilant": "s ss j jj ch",
    "nasal": "n m nf mf ng",
    "liquid": "r lf",
    "sonorant consonant": "n m r nf mf ng lf",
    "lax": "g d b j s",
    "tense": "kk tt pp jj ss",
    "aspirated": "kh th ph ch h",
    "onset": "g kk kh d tt th b pp ph j jj ch s ss h n m r",
    "coda": "kf tf pf nf mf ng lf",
    "stop coda": "kf tf pf",
    "nasal coda": "nf mf ng",
    "vowel": "a eo o u eu i e",
    "vowel or glide": "a eo o u eu i e y w",
    "glide": "y w",
    "high": "i eu u y w",
    "mid": "e eo o",
    "low": "a eo",
    "front": "i e y",
    "high front": "i y",
    "back": "eo o u eu w",
    "rounded": "o u w",
}
_INVENTORY = " ".join(_CLASSES[name] for name in ("onset", "coda", "vowel or glide")).split()
PHONE_SET = PhoneSet(
    groups=[(phone,) for phone in _INVENTORY],
    questions=[tuple(phones.split()) for phones in _CLASSES.values()],
)


@cache
def get_syllable_phones(syllable: str) -> Phones:
    """Return the phones of one phonemic syllable. Raises ValueError for any other text."""
    if len(syllable) != 1 or not HANGUL_WORD.fullmatch(syllable):
        raise ValueError(f"'{syllable}' is not a Hangul syllable")
    onset, vowel, coda = decompose_syllable(syllable)
    if coda not in CODA_PHONES:
        raise ValueError(f"'{syllable}' ends in {coda}; expected ㄱ ㄴ ㄷ ㄹ ㅁ ㅂ or ㅇ")
    return ONSET_PHONES[onset] + VOWEL_PHONES[vowel] + CODA_PHONES[coda]

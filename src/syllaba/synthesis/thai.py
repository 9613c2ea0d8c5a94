"""Thai syllables as eSpeak's phonemes, and the phonological changes of casual speech.

eSpeak's Thai spelling rules are broken. Its Shan voice has similar vowels (9) and tones (5).
"""

import random
from collections import Counter
from collections.abc import Callable, Sequence

from syllaba.languages.th.phones import CLUSTERS, LONG_VOWELS, Syllable, from_lotus
from syllaba.synthesis import SynthesisOptions

# How reference pronunciations mark a pause.
PAUSE = "$-$-$-$"
# eSpeak cuts a longer clause wherever its buffer ends, even inside a syllable.
MAX_PHRASE_SYLLABLES = 25

# Each table gives the phonemes whose names are not LOTUS's.
_CONSONANTS = {"kh": "k_h", "th": "t_h", "ph": "p_h", "ng": "N", "ch": "tS", "r": "R", "z": "?"}
_VOWELS = {"v": "W", "x": "E", "@": "O", "q": "@"}
# Mid, low, falling, high and rising; then the same contours in two halves, for diphthongs.
_TONES = "32541"
_TONE_HALVES = (("3", "3"), ("2", "2"), ("4", "5"), ("4", "4"), ("2", "1"))
# Commands in the text, which change the rate by 45 words per minute.
_SLOWER, _FASTER = "\x01-45S", "\x01+45S"


def _format_phonemes(syllable: Syllable) -> str:
    onset, vowel, final, tone = syllable
    consonants = (onset[:-1], onset[-1]) if onset in CLUSTERS else (onset,)
    quality = _VOWELS.get(vowel[0], vowel[0])
    # A length mark adds too little, so long vowels are also stressed and slow. a: is one phoneme.
    mark = "::" if quality == "a" else ":"
    nucleus = f"'{quality}{mark}" if vowel in LONG_VOWELS else f"%{quality}"
    first, second = _TONE_HALVES[tone]
    nucleus += f"{first}%a{second}" if len(set(vowel)) > 1 else _TONES[tone]
    names = "".join(_CONSONANTS.get(name, name) for name in (*consonants, nucleus, final))
    return f"{_SLOWER}[[{names}]] {_FASTER}" if vowel in LONG_VOWELS else f"[[{names}]] "


def split_phrases(lotus: str) -> list[list[Syllable]]:
    """Split at pauses, and between words in a long phrase. Raises ValueError if malformed."""
    phrases: list[list[Syllable]] = []
    for part in lotus.split(PAUSE):
        phrases.append([])
        for word in map(from_lotus, part.split("*")):
            if len(phrases[-1]) + len(word) > MAX_PHRASE_SYLLABLES:
                phrases.append([])
            for syllable in word:
                if len(phrases[-1]) == MAX_PHRASE_SYLLABLES:
                    phrases.append([])
                phrases[-1].append(syllable)
    if not any(phrases):
        raise ValueError("the pronunciation has no syllable")
    return [phrase for phrase in phrases if phrase]


def format_espeak_input(phrases: Sequence[Sequence[Syllable]]) -> str:
    return ", ".join("".join(map(_format_phonemes, phrase)) for phrase in phrases)


def _reduce_cluster(syllable: Syllable) -> Syllable | None:
    is_liquid_cluster = syllable.onset in CLUSTERS and syllable.onset[-1] in "rl"
    return syllable._replace(onset=syllable.onset[:-1]) if is_liquid_cluster else None


def _change_r_to_l(syllable: Syllable) -> Syllable | None:
    return syllable._replace(onset="l") if syllable.onset == "r" else None


def _change_kw_to_f(syllable: Syllable) -> Syllable | None:
    return syllable._replace(onset="f") if syllable.onset in ("kw", "khw") else None


def _shorten_vowel(syllable: Syllable) -> Syllable | None:
    return syllable._replace(vowel=syllable.vowel[1:]) if syllable.vowel in LONG_VOWELS else None


# Each returns None where its context does not match. None feeds or bleeds another.
CHANGES: dict[str, Callable[[Syllable], Syllable | None]] = {
    "cluster_drop": _reduce_cluster,
    "r_to_l": _change_r_to_l,
    "kw_to_f": _change_kw_to_f,
    "shortening": _shorten_vowel,
}


class PronunciationPerturber:
    """Applies CHANGES to one speaker's syllables at a domain's rates, and counts them."""

    def __init__(self, domain: str, options: SynthesisOptions, rng: random.Random) -> None:
        self._rates = {name: getattr(options, f"{domain}_{name}") for name in CHANGES if domain}
        self._rng = rng
        self.context_counts: Counter[str] = Counter()
        self.applied_counts: Counter[str] = Counter()

    def perturb_syllable(self, syllable: Syllable) -> Syllable:
        for name, rate in self._rates.items():
            if changed := CHANGES[name](syllable):
                self.context_counts[name] += 1
                if 100 * self._rng.random() < rate:
                    self.applied_counts[name] += 1
                    syllable = changed
        return syllable

    def convert_lotus(self, lotus: str) -> str:
        return format_espeak_input(
            [list(map(self.perturb_syllable, phrase)) for phrase in split_phrases(lotus)]
        )

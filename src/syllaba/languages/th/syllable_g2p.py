"""G2P of one written syllable: its onset, vowel and final, and the tone that they determine."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from syllaba.languages.th.phones import FALLING, HIGH, LONG_VOWELS, LOW, MID, RISING, Syllable


def _parse_letter_map(text: str) -> dict[str, str]:
    groups = (group.split(":") for group in text.split())
    return {letter: phone for letters, phone in groups for letter in letters}


INITIAL = _parse_letter_map(
    "ก:k ขฃคฅฆ:kh ง:ng จ:c ฉชฌ:ch ซศษส:s ญย:j ฎด:d ฏต:t ฐฑฒถทธ:th ณน:n บ:b ป:p ผพภ:ph ฝฟ:f ม:m "
    "ร:r ลฬ:l ว:w หฮ:h อ:z"
)
FINAL = _parse_letter_map("กขฃคฅฆ:k ง:ng จชซฌฎฏฐฑฒดตถทธศษส:t ญณนรลฬ:n บปพฟภ:p ม:m ย:j ว:w")
ENGLISH_FINAL = _parse_letter_map("สซ:s ฟ:f ล:l ช:ch")
HIGH_CLASS = "ขฃฉฐถผฝศษสห"
MID_CLASS = "กจฎฏดตบปอ"
SONORANTS = "งญณนมยรลวฬ"
NATIVE_FINAL_LETTERS = "กงดนบมยว"
TONE_MARKS = "่้๊๋"
_TONE_MARK = re.compile(f"[{TONE_MARKS}]")

_TRUE_CLUSTERS = "กร กล กว ขร ขล ขว คร คล คว ตร ปร ปล ผล พร พล บร บล ฟร ฟล ดร"
CLUSTER_ONSETS = {
    **{pair: INITIAL[pair[0]] + INITIAL[pair[1]] for pair in _TRUE_CLUSTERS.split()},
    **{f"ห{letter}": INITIAL[letter] for letter in "งญนมยรลว"},
    **dict.fromkeys(("ทร", "ศร", "ซร"), "s"),
}
# Outside Thai words, ทร is not s.
LITERAL_ONSETS = {"ทร": "thr"}
_FOREIGN_CLUSTERS = ("บร", "บล", "ฟร", "ฟล", "ดร", "ซร")

# The spellings of vowels, with - for the onset. After the colon, the vowel and any built-in final.
_OPEN = (
    "-ะ:a -ือ:vv เ-ะ:e แ-ะ:x โ-ะ:o เ-าะ:@ เ-อะ:q เ-ียะ:ia เ-ือะ:va -ัวะ:ua -ัว:uua -ำ:a,m ใ-:a,j "
    "ไ-:a,j ไ-ย:a,j ใ-ย:a,j เ-า:a,w เ-ย:qq,j -รร:a,n -ร:@@,n -็:@@ เ-อ:qq"
)
_CLOSED = "-ั:a -ื:vv เ-็:e แ-็:x -็อ:@ เ-ิ:qq -ว:uua -รร:a -:o"
_OPEN_OR_CLOSED = "-า:aa -ิ:i -ี:ii -ึ:v -ุ:u -ู:uu เ-:ee แ-:xx โ-:oo -อ:@@ เ-ีย:iia เ-ือ:vva"
_RARELY_CLOSED = "เ-อ:qq ไ-:aa -็:@"
_VOWELS_BEFORE = {"j": "a aa u uu oo @ @@ uua vva", "w": "aa i e ee x xx iia"}


def _parse_vowel_map(text: str) -> dict[str, str]:
    return dict(entry.split(":") for entry in text.split())


_OPEN_VOWELS = _parse_vowel_map(f"{_OPEN} {_OPEN_OR_CLOSED}")
_CLOSED_VOWELS = _parse_vowel_map(f"{_CLOSED} {_OPEN_OR_CLOSED} {_RARELY_CLOSED}")
# Letters silenced by the thanthakhat, inside a syllable (ฟาร์ม) or at its end (จันทร์).
_SILENT_INSIDE = re.compile("[รลหวน]์(?=[ก-ฮ])")
_SILENT_END = re.compile("(?:[ก-ฮ][ิุ]?์)+$")
_SILENT_PAIR = re.compile("(?:[ตทดฎ]ร|ทน|ษณ|ษม|ธน|ทธ|ชฌ|[ตทกค]ส|ตย|ทย|ธย|ชย)์$")
# Finals of two letters, of which the first or the second is pronounced.
_FIRST_PRONOUNCED = "กร คร ตร ทร ทธ ตถ ตต ฏฐ ฐฐ ฒฐ ณฑ ญจ ษฐ สส ลล ฟฟ กข คค"
_SECOND_PRONOUNCED = "รถ รท รธ รค หม"
_DOUBLE_FINALS = {
    **{pair: pair[0] for pair in _FIRST_PRONOUNCED.split()},
    **{pair: pair[1] for pair in _SECOND_PRONOUNCED.split()},
}


def shorten_vowel(vowel: str) -> str:
    return vowel[1:] if vowel in LONG_VOWELS else vowel


class SyllableParse(NamedTuple):
    """One analysis of a character sequence as a syllable."""

    # On the scale of negative log probability. It ranks the parses of the same characters.
    cost: float
    # A consonant pronounced with a short a before the onset, inside the vowel: ส in แสดง.
    leading_consonant: str
    onset_letters: str
    onset: str
    vowel: str
    final_letters: str
    final: str
    tone_mark: str

    def compute_syllable(self, leader: str = "") -> Syllable:
        """`leader` is the preceding consonant, whose tone class a sonorant onset inherits."""
        letter = self.onset_letters[0]
        if leader and letter in SONORANTS and leader in HIGH_CLASS + MID_CLASS:
            letter = leader
        is_low = letter not in HIGH_CLASS + MID_CLASS
        is_long = self.vowel in LONG_VOWELS
        if self.tone_mark:
            tones = (FALLING, HIGH) if is_low else (LOW, FALLING)
            tone = (*tones, HIGH, RISING)[TONE_MARKS.index(self.tone_mark)]
        elif self.final in ("k", "t", "p") or not (self.final or is_long):
            tone = LOW if not is_low else FALLING if is_long else HIGH
        else:
            tone = RISING if letter in HIGH_CLASS else MID
        vowel = self.vowel[1:] if self._is_shortened(tone) else self.vowel
        return Syllable(self.onset, vowel, self.final, tone)

    def _is_shortened(self, tone: int) -> bool:
        """A tone mark replaces the short-vowel mark, so เล่น has an unmarked short vowel."""
        if not (self.tone_mark and self.final):
            return False
        if self.vowel == "ee":
            return True
        if self.vowel == "xx":
            return self.tone_mark != "้"
        if self.vowel == "@@":
            return self.tone_mark != "้" or (tone == FALLING and self.final in ("ng", "j"))
        return self.vowel == "qq" and self.tone_mark == "่" and self.final == "ng"


def parse_bare_consonant(letters: str) -> SyllableParse:
    """Parse a consonant or a cluster that has no written vowel, with a short a."""
    return SyllableParse(
        0, "", letters, CLUSTER_ONSETS.get(letters) or INITIAL[letters[0]], "a", "", "", ""
    )


def _generate_rhymes(pattern: str) -> Iterator[tuple[float, str, str, str]]:
    if rhyme := _OPEN_VOWELS.get(pattern):
        vowel, _, final = rhyme.partition(",")
        yield {"-ร": 1, "-็": 5}.get(pattern, 0), vowel, "ร" if pattern == "-ร" else "", final
    for length in (1, 2):
        form, letters = pattern[:-length], pattern[-length:]
        letter = _DOUBLE_FINALS.get(letters, letters)
        if form not in _CLOSED_VOWELS or letter not in FINAL or pattern in ("-ร", "-รร"):
            continue
        if letters in ("กร", "คร") and form != "-ั":
            continue
        vowel, final = _CLOSED_VOWELS[form], FINAL[letter]
        if final in _VOWELS_BEFORE and vowel not in _VOWELS_BEFORE[final].split():
            continue
        cost = 1.0 * (letter not in NATIVE_FINAL_LETTERS) + 1.5 * (length - 1) + (form == "-")
        if form == "ไ-":
            yield cost + 6, "a", "", "j"
        else:
            yield cost + 4 * (form in ("เ-อ", "-็")), vowel, letters, final


def _generate_onsets(letters: str, preposed_vowel: str) -> Iterator[tuple[float, str, str, str]]:
    pair = letters[:2]
    if pair[:1] not in INITIAL:
        return
    yield 0, "", pair[0], INITIAL[pair[0]]
    if pair in CLUSTER_ONSETS:
        yield 0.5 + 1.5 * (pair in _FOREIGN_CLUSTERS), "", pair, CLUSTER_ONSETS[pair]
    elif preposed_vowel and pair[1:] in INITIAL:
        yield 3 if pair[0] in "สขฉถผ" or pair[1] in "รลษ" else 7, pair[0], pair[1], INITIAL[pair[1]]


def _respell_rue(text: str) -> str:
    text = re.sub("(?<=[กตทปศส])ฤ(?!ๅ)", "ริ", text)
    return re.sub("ฤ[ๅา]", "รือ", text).replace("ฤ", "รึ").replace("ฦๅ", "ลือ").replace("ฦ", "ลึ")


def _remove_silent_letters(text: str) -> Iterator[tuple[float, str]]:
    if "์" not in text:
        yield 0, text
        return
    yield 0, _SILENT_INSIDE.sub("", _SILENT_END.sub("", text))
    if _SILENT_PAIR.search(text):
        yield 3, _SILENT_INSIDE.sub("", text[:-3])


@lru_cache(maxsize=1 << 18)
def parse_syllable(text: str) -> SyllableParse | None:
    """Return the lowest-cost parse of `text` as one syllable, or None."""
    if "ฤ" in text or "ฦ" in text:
        text = _respell_rue(text)
    marks = _TONE_MARK.findall(text)
    if len(marks) > 1:
        return None
    tone_mark = "".join(marks)
    preposed_vowel = text[0] if text[0] in "เแโใไ" else ""
    candidates = []
    for silent_cost, letters in _remove_silent_letters(text[len(preposed_vowel) :]):
        for onset_cost, leading_consonant, onset_letters, onset in _generate_onsets(
            letters, preposed_vowel
        ):
            remainder = letters[len(leading_consonant + onset_letters) :]
            # The tone mark sits on the last letter of the onset.
            if tone_mark and not remainder.lstrip("ัิีึืุู็").startswith(tone_mark):
                continue
            for cost, vowel, final_letters, final in _generate_rhymes(
                f"{preposed_vowel}-{remainder.replace(tone_mark, '')}"
            ):
                cost += silent_cost + onset_cost
                if (
                    len(onset_letters) == 2
                    and not preposed_vowel
                    and remainder[:1] in INITIAL
                    and vowel == "o"
                ):
                    cost += onset_letters[1] == "ว"  # กวน is k-uua-n
                if leading_consonant and (final, vowel) in (("w", "a"), ("", "o")):
                    cost += 6  # เวลา and โทสะ have two written syllables
                candidates.append(
                    SyllableParse(
                        cost,
                        leading_consonant,
                        onset_letters,
                        onset,
                        vowel,
                        final_letters,
                        final,
                        tone_mark,
                    )
                )
    return min(candidates, default=None)


def parse_respelling(text: str) -> Syllable:
    """Parse a phonetic respelling in the notation of data/irregular_morphemes.tsv."""
    parse = parse_syllable(text.rstrip("!:"))
    if parse is None or parse.leading_consonant:
        raise ValueError(f"'{text}' is not exactly one syllable")
    syllable = parse.compute_syllable()
    vowel = (
        parse.vowel if text[-1] == ":" else shorten_vowel(syllable.vowel) if text[-1] == "!" else ""
    )
    final = ENGLISH_FINAL.get(parse.final_letters, syllable.final)
    onset = LITERAL_ONSETS.get(parse.onset_letters, syllable.onset)
    return Syllable(onset, vowel or syllable.vowel, final, syllable.tone)

"""Word-level G2P: find the lowest-cost split of a word into parts, then apply boundary rules.

A part is a written syllable, a consonant with no vowel, an irregular morpheme, or a shorter
dictionary word, which is converted recursively. Costs are on the scale of negative log probability.
"""

import math
from collections.abc import Iterator
from functools import cache, lru_cache

from syllaba.languages.th.boundaries import Part, PartType, join_parts
from syllaba.languages.th.irregular import load_combining_forms, load_irregular_morphemes
from syllaba.languages.th.segmentation import MAX_SYLLABLE_LENGTH, compute_word_costs
from syllaba.languages.th.syllable_g2p import (
    CLUSTER_ONSETS,
    INITIAL,
    parse_bare_consonant,
    parse_syllable,
)
from syllaba.languages.th.wordlists import (
    load_dictionary_words,
    load_english_loanwords,
    load_syllable_list,
)

KNOWN_SYLLABLE_COST = 10.5
UNKNOWN_SYLLABLE_COST = 16.0
BARE_CONSONANT_COST = 8.0
BARE_ENDING_COST = 6.0
BROKEN_CLUSTER_COST = 4.0
LEAD_COST = 4.0
IRREGULAR_COST = 8.0
COMBINING_COST = 10.0
WORD_COST = 15.0
SILENT_COST = 60.0
# A parse with this cost gets no bonus for being a dictionary word: เวลา is not วะเลา.
IMPLAUSIBLE_PARSE_COST = 6.0
_NON_INITIAL_CHARACTERS = frozenset("ะัาำิีึืฺุูๅ็่้๊๋์ํ๎")


@cache
def _collect_irregular_prefixes() -> frozenset[str]:
    entries = (
        entry.strip("^$") for entry in (*load_irregular_morphemes(), *load_combining_forms())
    )
    return frozenset(entry[:end] for entry in entries for end in range(1, len(entry) + 1))


@lru_cache(maxsize=1 << 18)
def _parse_syllable_part(text: str) -> Part | None:
    if text in INITIAL:
        return Part(
            BARE_CONSONANT_COST, PartType.BARE_CONSONANT, text, parse=parse_bare_consonant(text)
        )
    parse = parse_syllable(text)
    if parse is None and text[0] in INITIAL and text in load_syllable_list():
        remainder = parse_syllable(text[1:])  # one written syllable pronounced as two, like สงวน
        if remainder and not remainder.leading_consonant and text[0] != "อ":
            parse = remainder._replace(cost=remainder.cost + LEAD_COST, leading_consonant=text[0])
    if parse is None:
        return None
    cost = parse.cost + (
        KNOWN_SYLLABLE_COST if text in load_syllable_list() else UNKNOWN_SYLLABLE_COST
    )
    if text in load_dictionary_words() and parse.cost < IMPLAUSIBLE_PARSE_COST:
        cost = min(cost - 1, compute_word_costs().get(text, math.inf) + 1)
    return Part(cost, PartType.SYLLABLE, text, parse=parse)


def _find_best_part(text: str, is_first: bool, is_last: bool) -> Part | None:
    """Return the lowest-cost analysis of `text` as one part."""
    best = _parse_syllable_part(text) if len(text) <= MAX_SYLLABLE_LENGTH else None
    cost = best.cost if best else math.inf
    if text in _collect_irregular_prefixes():
        head, tail = "^" * is_first, "$" * is_last
        for key in (head + text + tail, head + text, text + tail, text):
            if morphemes := load_irregular_morphemes().get(key):
                return Part(min(cost, IRREGULAR_COST), PartType.WORD, text, morphemes)
        if not (is_last or best) and (morphemes := load_combining_forms().get(text)):
            return Part(COMBINING_COST, PartType.WORD, text, morphemes)
    if (
        len(text) > 2
        and not (is_first and is_last)
        and (text in load_dictionary_words() or text in load_english_loanwords())
    ):
        word = convert_word(text)
        if word.cost < cost:
            frequency_cost = compute_word_costs().get(text, math.inf) + 1
            return word._replace(cost=min(word.cost - 1, WORD_COST, frequency_cost))
    return best


def _generate_parts(word: str, start: int) -> Iterator[Part]:
    yield Part(SILENT_COST, PartType.SILENT, word[start], ((word[start], ()),))
    if word[start] in _NON_INITIAL_CHARACTERS:
        return
    length = len(word)
    for end in range(start + 1, length + 1):
        text = word[start:end]
        if (
            len(text) > MAX_SYLLABLE_LENGTH
            and text not in compute_word_costs()
            and text not in _collect_irregular_prefixes()
        ):
            return
        if word[end : end + 1] not in _NON_INITIAL_CHARACTERS and (
            part := _find_best_part(text, not start, end == length)
        ):
            yield part


@lru_cache(maxsize=1 << 18)
def convert_word(word: str) -> Part:
    """Convert a word of Thai letters. A letter that belongs to no syllable is silent."""
    length = len(word)
    best_costs = [0.0] + [math.inf] * length
    backpointers: dict[int, Part] = {}
    for start in range(length):
        for part in _generate_parts(word, start):
            end = start + len(part.text)
            cost = best_costs[start] + part.cost
            if part.part_type is PartType.BARE_CONSONANT:
                cost += BARE_ENDING_COST * (end == length)
                cost += BROKEN_CLUSTER_COST * (word[start : end + 1] in CLUSTER_ONSETS)
            if cost < best_costs[end]:
                best_costs[end], backpointers[end] = cost, part
    parts, end = [], length
    while end:
        parts.append(backpointers[end])
        end -= len(backpointers[end].text)
    return Part(best_costs[length], PartType.WORD, word, join_parts(parts[::-1]))

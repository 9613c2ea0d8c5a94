"""Thai word segmentation with a unigram model."""

import math
import re
from collections.abc import Iterator
from functools import cache

from syllaba.languages.th.irregular import load_combining_forms, load_irregular_morphemes
from syllaba.languages.th.syllable_g2p import parse_syllable
from syllaba.languages.th.wordlists import (
    load_dictionary_words,
    load_english_loanwords,
    load_word_counts,
)

# An inseparable character cluster: a consonant with its vowels and marks, and any silenced letters
# after it.
CLUSTER = re.compile(r"[เแโใไ]*[ก-ฮ](?:ั[่-๋]?[ก-ฮ](?![ะ-ู็-๋])|[ะ-ฺๅ็-๎]|[ก-ฮ][ิุ]?์)*|[^ก-๛]+|.", re.DOTALL)
UNKNOWN_SYLLABLE_COST = 20.0
STRAY_CLUSTER_COST = 24.0
MAX_SYLLABLE_LENGTH = 11
# Rarer entries of the frequency list are often fragments and typing errors.
MIN_WORD_COUNT = 10
# A token below this count that is in no dictionary is a fragment of a longer word.
MIN_STANDALONE_COUNT = 100
_THAI = re.compile("[ก-๛]")


@cache
def _collect_listed_words() -> frozenset[str]:
    irregular = (entry.strip("^$") for entry in load_irregular_morphemes())
    return frozenset(
        word
        for word in (*load_dictionary_words(), *load_english_loanwords(), *irregular)
        if word[1:]
    )


@cache
def compute_word_costs() -> dict[str, float]:
    """Return each word's negative log probability. A prefix that is no word has infinite cost."""
    counts = dict.fromkeys(_collect_listed_words(), 1)
    for word, count in load_word_counts().items():
        if word in counts or (count >= MIN_WORD_COUNT and len(word) > 1):
            counts[word] = count
    log_total = math.log(sum(counts.values()))
    costs = {word[:end]: math.inf for word in counts for end in range(1, len(word))}
    return costs | {word: log_total - math.log(count) for word, count in counts.items()}


def _find_best_segmentation(text: str) -> Iterator[str]:
    costs, clusters = compute_word_costs(), CLUSTER.findall(text)
    length = len(clusters)
    best_costs, ends = [0.0] * (length + 1), list(range(1, length + 1))
    for start in reversed(range(length)):
        min_cost, token = best_costs[start + 1] + STRAY_CLUSTER_COST, ""
        for end in range(start + 1, length + 1):
            token += clusters[end - 1]
            cost = costs.get(token)
            may_be_syllable = end - start <= 3 and len(token) <= MAX_SYLLABLE_LENGTH
            if cost is None and not may_be_syllable:
                break
            if cost is None or cost == math.inf:
                if not (may_be_syllable and UNKNOWN_SYLLABLE_COST + best_costs[end] < min_cost):
                    continue
                parse = parse_syllable(token)
                cost = UNKNOWN_SYLLABLE_COST + parse.cost if parse else math.inf
            if cost + best_costs[end] < min_cost:
                min_cost, ends[start] = cost + best_costs[end], end
        best_costs[start] = min_cost
    start = 0
    while start < length:
        yield "".join(clusters[start : ends[start]])
        start = ends[start]


def segment_words(text: str) -> list[str]:
    """Return the most probable words of unspaced `text`. Adjacent fragments are merged."""
    words: list[list[str]] = []
    after_fragment = after_stem = False
    for token in _find_best_segmentation(text):
        is_thai = bool(_THAI.match(token))
        is_listed = token in _collect_listed_words()
        is_fragment = (
            is_thai
            and not is_listed
            and (len(token) == 1 or load_word_counts().get(token, 0) < MIN_STANDALONE_COUNT)
        )
        if (is_fragment and after_fragment) or (is_thai and after_stem):
            words[-1].append(token)
        else:
            words.append([token])
        after_fragment = is_fragment
        after_stem = token in load_combining_forms() and not is_listed
    return ["".join(tokens) for tokens in words]

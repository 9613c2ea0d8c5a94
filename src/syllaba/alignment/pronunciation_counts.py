"""Counts the pronunciation variant that the alignment selected for each word."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from syllaba.languages.base import UNKNOWN_WORD, Phones
from syllaba.lexicon.dictionary import Dictionary
from syllaba.lexicon.variants.variation import Variant, Variation


class PronunciationCounter:
    """Counts the pronunciations in one domain's utterances, in base phones."""

    def __init__(self, dictionary: Dictionary) -> None:
        self._lexicon, self._optional_silence = (
            dictionary.canonical_dictionary.lexicon,
            (dictionary.optional_silence,),
        )
        self._variation = dictionary.variation or Variation(())
        self._variants: dict[str, dict[Phones, Variant]] = {}
        self.counts: Counter[tuple[str, Phones]] = Counter()

    def _get_variants(self, word: str) -> dict[Phones, Variant]:
        """If two derivations give the same phones, keep the one with fewer rule applications."""
        if word not in self._variants:
            candidates = (
                variant
                for canonical in self._lexicon[word]
                for variant in self._variation.generate_variants(word, canonical)
            )
            variants_by_phones = self._variants[word] = {}
            for variant in sorted(candidates, key=lambda variant: len(variant.applied_sites)):
                variants_by_phones.setdefault(variant.base_phones, variant)
        return self._variants[word]

    def add_utterance(self, transcript: Sequence[str], phones: Phones) -> bool:
        """Count one utterance. Return False if `phones` is no pronunciation of `transcript`."""
        words = [word if word in self._lexicon else UNKNOWN_WORD for word in transcript]
        paths: dict[int, tuple[Phones, ...]] = {0: ()}
        for word in words:
            paths = {
                start + len(pronunciation): (*path, pronunciation)
                for start, path in self._skip_optional_silence(paths, phones).items()
                for pronunciation in self._get_variants(word)
                if phones[start : start + len(pronunciation)] == pronunciation
            }
        if (path := self._skip_optional_silence(paths, phones).get(len(phones))) is not None:
            self.counts.update(zip(words, path, strict=True))
        return path is not None

    def _skip_optional_silence(
        self, paths: dict[int, tuple[Phones, ...]], phones: Phones
    ) -> dict[int, tuple[Phones, ...]]:
        after_silence = {
            offset + 1: path
            for offset, path in paths.items()
            if phones[offset : offset + 1] == self._optional_silence
        }
        return after_silence | paths

    def summarize_rules(self) -> Iterator[dict[str, object]]:
        """Yield the rows of rules.tsv. `chances` counts matching sites; a word may have several."""
        rule_counts: dict[str, Counter[str]] = defaultdict(Counter)
        for (word, pronunciation), count in self.counts.items():
            variant = self._variants[word][pronunciation]
            site_counts = Counter(
                rule for rule, _ in {(site.rule, site.start) for site in variant.candidate_sites}
            )
            for rule, site_count in site_counts.items():
                applied = sum(site.rule == rule for site in variant.applied_sites)
                rule_counts[rule].update(
                    chances=count * site_count,
                    applied=count * applied,
                    words_with_chance=count,
                    words_changed=count * bool(applied),
                )
        for rule, counts in sorted(rule_counts.items()):
            rate = round(100 * counts["applied"] / counts["chances"], 2)
            yield {"rule": rule, "rate": rate, **counts, "words": self.counts.total()}

    def summarize_words(self) -> Iterator[dict[str, object]]:
        for (word, pronunciation), count in sorted(self.counts.items()):
            if len(variants := self._variants[word]) > 1:
                rules = " ".join(site.rule for site in variants[pronunciation].applied_sites)
                yield {
                    "word": word,
                    "phones": " ".join(pronunciation),
                    "rules": rules,
                    "count": count,
                }

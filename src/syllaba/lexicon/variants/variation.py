"""Applying rules to a pronunciation.

Kaldi has no phone that takes no frames. A zero-length phone is therefore folded into marked copies
of its neighbours: k r aa0 becomes k>r aa0<r. A fused phone joins the one before it: k+r aa0.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

from syllaba.languages.base import Phones
from syllaba.lexicon.variants.rules import Rule
from syllaba.text.word_boundary import WORD_START

# Per canonical pronunciation. The variants with the fewest rule applications are kept.
MAX_VARIANT_COUNT = 32


class Site(NamedTuple):
    """A span of a pronunciation that a rule can rewrite."""

    start: int
    end: int
    target: Phones
    rule: str


class DerivedPhone(NamedTuple):
    """The base phones that one HMM covers, and the zero-length phones on either side."""

    phones: Phones
    before: str = ""
    after: str = ""

    @property
    def name(self) -> str:
        markers = (self.before and f"<{self.before}", self.after and f">{self.after}")
        return "+".join(self.phones) + "".join(markers)


class Variant(NamedTuple):
    derived_phones: tuple[DerivedPhone, ...]
    applied_sites: tuple[Site, ...]
    candidate_sites: Sequence[Site]

    @property
    def base_phones(self) -> Phones:
        return tuple(phone for derived in self.derived_phones for phone in derived.phones)


def _enumerate_site_subsets(sites: Sequence[Site]) -> Iterator[tuple[Site, ...]]:
    """Yield every subset of the sorted `sites` without overlaps, smallest first."""
    subsets: list[tuple[Site, ...]] = [()]
    # The list grows while it is read.
    for selected in subsets:
        yield selected
        subsets += ((*selected, s) for s in sites if not selected or s.start >= selected[-1].end)


def _convert_lists_to_tuples(value: Any) -> Any:
    return tuple(map(_convert_lists_to_tuples, value)) if isinstance(value, list) else value


@dataclass(frozen=True)
class Variation:
    """A set of variant rules. The field names are the keys of variation.json."""

    rules: tuple[Rule, ...]
    elided_phones: str = "dropped"
    probability: float = 1

    @classmethod
    def read(cls, path: Path) -> Self:
        fields = json.loads(path.read_bytes())
        rules = tuple(
            Rule(*_convert_lists_to_tuples(list(rule.values()))) for rule in fields.pop("rules")
        )
        return cls(rules, **fields)

    def write(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), ensure_ascii=False), encoding="utf-8")

    @cached_property
    def _rules_by_key(self) -> dict[tuple[str, Phones], list[Rule]]:
        index = defaultdict(list)
        for rule in self.rules:
            index[rule.word, rule.source[:1]].append(rule)
        return dict(index)

    def find_sites(self, word: str, phones: Phones) -> list[Site]:
        """Contexts are those of the canonical pronunciation: no rule feeds another."""
        entries = self._rules_by_key.get((word.removeprefix(WORD_START), ()), ())
        sites = {Site(0, len(phones), rule.target, rule.name) for rule in entries}
        for start, phone in enumerate(phones):
            for rule in self._rules_by_key.get(("", (phone,)), ()):
                if rule.matches_at(phones, start):
                    sites.add(Site(start, start + len(rule.source), rule.target, rule.name))
        return sorted(sites)

    def generate_variants(self, word: str, phones: Phones) -> Iterator[Variant]:
        """The unchanged pronunciation comes first."""
        sites = self.find_sites(word, phones)
        fused = [site for site in sites if not site.target and self.elided_phones == "fused"]
        offered = [site for site in sites if site not in fused]
        fused_indices = {index for site in fused for index in range(site.start, site.end)}
        for selected in islice(_enumerate_site_subsets(offered), MAX_VARIANT_COUNT):
            if derived_phones := self._apply_sites(phones, selected, fused_indices):
                yield Variant(derived_phones, selected, offered)

    def _apply_sites(
        self, phones: Phones, selected: Sequence[Site], fused_indices: set[int]
    ) -> tuple[DerivedPhone, ...]:
        site_at = {site.start: site for site in selected}
        derived_phones: list[DerivedPhone] = []
        index, elided = 0, ""
        while index < len(phones):
            site = site_at.get(index)
            output = site.target if site else phones[index : index + 1]
            if not site and index in fused_indices and derived_phones:
                derived_phones[-1] = DerivedPhone(derived_phones[-1].phones + output)
            elif output:
                derived_phones += [
                    DerivedPhone(output[:1], elided),
                    *(DerivedPhone((phone,)) for phone in output[1:]),
                ]
                elided = ""
            elif site and self.elided_phones == "zero_length":
                if derived_phones and not elided:
                    derived_phones[-1] = derived_phones[-1]._replace(after=phones[index])
                elided = phones[site.end - 1]
            index = site.end if site else index + 1
        return tuple(derived_phones)

"""Pronunciation variants in a dictionary; variant-, domain- and position-dependent phones."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from syllaba.core.errors import SyllabaError, format_truncated_list
from syllaba.languages.base import UNKNOWN_WORD, Phones
from syllaba.lexicon.dictionary import Dictionary, Lexicon
from syllaba.lexicon.variants.variation import DerivedPhone, Variation
from syllaba.parallel.workers import log_info

POSITION_SUFFIXES = {"_B": "begin", "_E": "end", "_I": "internal", "_S": "singleton"}


def _expand_lexicon(
    lexicon: Lexicon, variation: Variation, get_phones: Callable[[DerivedPhone], Phones]
) -> Lexicon:
    expanded: Lexicon = {UNKNOWN_WORD: lexicon[UNKNOWN_WORD]}
    for word in lexicon.keys() - expanded.keys():
        entry = expanded[word] = {}
        for canonical_phones, canonical_probability in lexicon[word].items():
            for variant in variation.generate_variants(word, canonical_phones):
                phones = tuple(chain(*map(get_phones, variant.derived_phones)))
                probability = canonical_probability * variation.probability ** len(
                    variant.applied_sites
                )
                entry[phones] = max(probability, entry.get(phones, 0))
    return expanded


def _require_unused_names(derived_names: Collection[str], dictionary: Dictionary) -> None:
    if conflicts := [phone for phone in dictionary.phones if phone in derived_names]:
        raise SyllabaError(
            "rename these phones, whose names collide with derived phones: "
            f"{format_truncated_list(conflicts)}"
        )


def add_questions(dictionary: Dictionary, questions: Iterable[Phones]) -> Dictionary:
    """A question about a phone covers its marked copies and the fused phones that start with it."""
    phones = dictionary.phones
    expanded = [
        tuple(
            phone
            for phone in phones
            if phone in question or dictionary.get_base_phones(phone)[0] in question
        )
        for question in questions
    ]
    return replace(dictionary, questions=[*dictionary.questions, *expanded])


def _build_elision_questions(derived_phones: Sequence[DerivedPhone]) -> Iterator[Phones]:
    """For each elided phone and side, yield the phones that mark it: alone, then with it."""
    names_by_mark = defaultdict(list)
    for derived in derived_phones:
        for side, phone in enumerate((derived.before, derived.after, *derived.phones[1:2])):
            if phone:
                names_by_mark[side, phone].append(derived.name)
                names_by_mark[side, ""].append(derived.name)
    for (_, phone), names in names_by_mark.items():
        yield tuple(names)
        if phone:
            yield (phone, *names)


def add_variants(canonical: Dictionary, variation: Variation) -> Dictionary:
    """Add variants for training. A marked phone shares its base phone's tree root."""
    used_phones: set[DerivedPhone] = set()

    def register_phone(phone: DerivedPhone) -> Phones:
        used_phones.add(phone)
        return (phone.name,)

    lexicon = _expand_lexicon(canonical.lexicon, variation, register_phone)
    derived = sorted(phone for phone in used_phones if phone != DerivedPhone(phone.phones[:1]))
    origins = {phone.name: phone.phones for phone in derived}
    _require_unused_names(origins, canonical)
    marked = {phone.name: phone.phones[0] for phone in derived if len(phone.phones) == 1}
    groups = [
        (*g, *(name for name in marked if marked[name] in g)) for g in canonical.nonsilence_groups
    ]
    # Each fused phone has its own tree root.
    groups += [(name,) for name in origins if name not in marked]
    old_count, new_count = (sum(map(len, x.values())) for x in (canonical.lexicon, lexicon))
    log_info(
        f"  {new_count - old_count:,} variants of {old_count:,} entries; {len(derived)} new phones"
    )
    expanded = replace(
        canonical,
        lexicon=lexicon,
        nonsilence_groups=groups,
        questions=list(_build_elision_questions(derived)),
        canonical=canonical,
        variation=variation,
        base_phones=origins,
    )
    return add_questions(expanded, canonical.questions)


def apply_trained_variants(canonical: Dictionary, trained: Dictionary) -> Dictionary:
    """Add variants for decoding. Base phones replace a derived phone that `trained` lacks."""
    if trained.variation is None:
        return replace(trained, lexicon=canonical.lexicon)

    def get_trained_phones(phone: DerivedPhone) -> Phones:
        return (phone.name,) if phone.name in trained.base_phones else phone.phones

    lexicon = _expand_lexicon(canonical.lexicon, trained.variation, get_trained_phones)
    return replace(trained, lexicon=lexicon, canonical=canonical)


def _replace_with_copies(
    dictionary: Dictionary, copies: Mapping[str, Phones], new_questions: Sequence[Phones]
) -> Dictionary:
    """Replace each phone by its `copies` in every phone list."""

    def expand_phones(phones: Phones) -> Phones:
        return tuple(chain(*map(copies.__getitem__, phones)))

    return replace(
        dictionary,
        nonsilence_groups=list(map(expand_phones, dictionary.nonsilence_groups)),
        silence_groups=tuple(map(expand_phones, dictionary.silence_groups)),
        questions=[*map(expand_phones, dictionary.questions), *new_questions],
        base_phones={
            copy: dictionary.get_base_phones(phone) for phone in copies for copy in copies[phone]
        },
    )


def get_domain_phone(phone: str, domain: str, domains: Sequence[str]) -> str:
    """The first of `domains` keeps the base phones' names."""
    return f"{phone}~{domain}" if domain in domains[1:] else phone


def add_domain_phones(dictionary: Dictionary) -> Dictionary:
    """Copy each phone for each domain, under one tree root, and add a question per domain."""
    domains, phones = dictionary.domains, dictionary.phones
    copies = {p: tuple(get_domain_phone(p, domain, domains) for domain in domains) for p in phones}
    _require_unused_names({copy for names in copies.values() for copy in names[1:]}, dictionary)
    return _replace_with_copies(dictionary, copies, list(zip(*copies.values(), strict=True)))


def add_position_phones(dictionary: Dictionary) -> Dictionary:
    """Copy each phone for each word position, and add a question per position."""
    silence, nonsilence = (
        list(chain(*dictionary.silence_groups)),
        list(chain(*dictionary.nonsilence_groups)),
    )
    silence_suffixes = ("", *POSITION_SUFFIXES)
    copies = {
        phone: tuple(phone + suffix for suffix in silence_suffixes if suffix or phone in silence)
        for phone in dictionary.phones
    }
    questions = [
        *(tuple(phone + suffix for phone in nonsilence) for suffix in POSITION_SUFFIXES),
        *(tuple(phone + suffix for phone in silence) for suffix in silence_suffixes),
    ]
    return _replace_with_copies(dictionary, copies, questions)


def add_position_suffixes(phones: Phones) -> Phones:
    suffixes = ["_B", *["_I"] * (len(phones) - 2), "_E"] if len(phones) > 1 else ["_S"]
    return tuple(phone + suffix for phone, suffix in zip(phones, suffixes, strict=True))

"""Kaldi's lang dir: writing one from a dictionary, and reading its tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from syllaba.core.errors import SyllabaError, format_unknown_name
from syllaba.core.textfile import write_lines
from syllaba.data.datadir import DataDir
from syllaba.data.domains import group_by_domain
from syllaba.languages.base import UNKNOWN_WORD, Phones
from syllaba.lexicon import LangOptions, topology
from syllaba.lexicon.derived_phones import (
    POSITION_SUFFIXES,
    add_domain_phones,
    add_position_phones,
    add_position_suffixes,
    add_questions,
    get_domain_phone,
)
from syllaba.lexicon.dictionary import GRAPH_SYMBOLS, Dictionary, read_domains, read_phone_lines
from syllaba.lexicon.headwords import HeadwordMatcher
from syllaba.lexicon.lexicon_fst import Entry, assign_disambiguation_indices, build_lexicon_fst

DOMAIN_LEXICON_FST = "L_domains.fst"
# A word, its phones and the pronunciation probability.
TextEntry = tuple[str, Phones, float]


def read_symbols(path: Path) -> dict[str, int]:
    fields = path.read_text(encoding="utf-8").split()
    return dict(zip(fields[::2], map(int, fields[1::2]), strict=True))


def read_int_table(path: Path) -> list[list[int]]:
    return [list(map(int, line.split())) for line in path.read_text().splitlines()]


def read_silence_phone_ids(directory: Path) -> list[int]:
    """Read the silence phone ids of a lang dir or a graph dir."""
    return list(map(int, (directory / "phones/silence.csl").read_text().split(":")))


def require_same_phones(first_dir: Path, second_dir: Path) -> None:
    """Compare two phones.txt files, ignoring disambiguation symbols."""
    tables = [read_symbols(directory / "phones.txt") for directory in (first_dir, second_dir)]
    phones = [{item for item in table.items() if item[0][0] != "#"} for table in tables]
    if phones[0] != phones[1]:
        raise SyllabaError(f"{first_dir} and {second_dir} have different phones.txt")


def convert_transcripts_to_ids(lang_dir: Path, data: DataDir) -> tuple[Path, dict[str, list[int]]]:
    """Return the path of L for training, and each transcript as its output labels (sym2int).

    With `domain_attribute`, each domain has its own range of labels, which maps to its phones.
    """
    word_ids = read_symbols(lang_dir / "words.txt")
    oov_id = read_int_table(lang_dir / "oov.int")[0][0]
    fst_path, offsets = lang_dir / "L.fst", dict.fromkeys(data.text, 0)
    if (lang_dir / DOMAIN_LEXICON_FST).exists():
        fst_path, domains = lang_dir / DOMAIN_LEXICON_FST, read_domains(lang_dir / "phones")
        for domain, utterance_ids in group_by_domain(data, domains).items():
            offsets |= dict.fromkeys(utterance_ids, len(word_ids) * domains.index(domain))
    for symbol in GRAPH_SYMBOLS:
        word_ids.pop(symbol, None)
    match_tokens = HeadwordMatcher(word_ids).match_tokens
    return fst_path, {
        key: [word_ids.get(word, oov_id) + offsets[key] for word in match_tokens(line.split())]
        for key, line in data.text.items()
    }


def _write_symbols(path: Path, symbols: Iterable[str]) -> dict[str, int]:
    table = {symbol: symbol_id for symbol_id, symbol in enumerate(["<eps>", *symbols])}
    write_lines(path, (f"{symbol} {symbol_id}" for symbol, symbol_id in table.items()))
    return table


def _write_txt_and_int(stem: Path, rows: Sequence[Sequence[str]], ids: Mapping[str, int]) -> None:
    write_lines(stem.with_suffix(".txt"), map(" ".join, rows))
    write_lines(stem.with_suffix(".int"), (" ".join(str(ids[s]) for s in row) for row in rows))


def _write_phone_lists(
    dictionary: Dictionary, phone_ids: Mapping[str, int], phones_dir: Path, options: LangOptions
) -> None:
    silence, nonsilence = (
        list(chain(*dictionary.silence_groups)),
        list(chain(*dictionary.nonsilence_groups)),
    )
    phone_lists = {
        "silence": silence,
        "context_indep": silence,
        "nonsilence": nonsilence,
        "optional_silence": [dictionary.optional_silence],
        "disambig": [phone for phone in phone_ids if phone.startswith("#")],
    }
    for name, phones in phone_lists.items():
        _write_txt_and_int(phones_dir / name, [[phone] for phone in phones], phone_ids)
        write_lines(phones_dir / f"{name}.csl", [":".join(str(phone_ids[p]) for p in phones)])
    _write_txt_and_int(
        phones_dir / "sets", [*dictionary.silence_groups, *dictionary.nonsilence_groups], phone_ids
    )
    _write_txt_and_int(phones_dir / "extra_questions", dictionary.questions, phone_ids)
    dictionary.write_base_phones(phones_dir)
    groups = [tuple(nonsilence)] if options.tree_roots == "all" else dictionary.nonsilence_groups
    # The HMM states of silence may come in any order, so they always share a tree root.
    roots = [("shared", group) for group in dictionary.silence_groups]
    roots += [("not-shared" if options.tree_roots == "state" else "shared", g) for g in groups]
    for suffix, format_phone in ((".txt", str), (".int", lambda phone: str(phone_ids[phone]))):
        lines = (f"{mode} split {' '.join(map(format_phone, group))}" for mode, group in roots)
        write_lines(phones_dir / f"roots{suffix}", lines)
        if options.position_dependent:
            lines = (
                f"{format_phone(phone)} {POSITION_SUFFIXES.get(phone[-2:], 'nonword')}"
                for phone in silence + nonsilence
            )
            write_lines(phones_dir / f"word_boundary{suffix}", lines)


def _map_entries(dictionary: Dictionary, domain: str, options: LangOptions) -> list[TextEntry]:
    """Map the entries from the dict dir's phones to the lang dir's."""
    phone_map = {p: get_domain_phone(p, domain, dictionary.domains) for p in dictionary.phones}
    add_suffixes = add_position_suffixes if options.position_dependent else tuple
    return [
        (word, add_suffixes(tuple(map(phone_map.__getitem__, phones))), probability)
        for word, phones, probability in dictionary.iterate_entries()
    ]


def _convert_to_ids(
    entries: Iterable[TextEntry], word_ids: Mapping[str, int], phone_ids: Mapping[str, int]
) -> list[Entry]:
    return [
        Entry(word_ids[word], tuple(map(phone_ids.__getitem__, phones)), probability)
        for word, phones, probability in entries
    ]


def _write_domain_lexicon_fst(dictionary: Dictionary, lang_dir: Path, options: LangOptions) -> None:
    word_ids, phone_ids = (read_symbols(lang_dir / name) for name in ("words.txt", "phones.txt"))
    fsts = []
    for index, domain in enumerate(dictionary.domains):
        labels = {word: word_id + index * len(word_ids) for word, word_id in word_ids.items()}
        entries = _convert_to_ids(_map_entries(dictionary, domain, options), labels, phone_ids)
        silence_id = phone_ids[
            get_domain_phone(dictionary.optional_silence, domain, dictionary.domains)
        ]
        fsts.append(build_lexicon_fst(entries, [silence_id], options.silence_probability))
    for fst in fsts[1:]:
        fsts[0].union(fst)
    fsts[0].arcsort("olabel").write(lang_dir / DOMAIN_LEXICON_FST)
    write_lines(lang_dir / "phones/domains.txt", dictionary.domains)


def _add_derived_phones(dictionary: Dictionary, options: LangOptions, encoding: str) -> Dictionary:
    """Return the lang dir's phone lists. The lexicon stays in the dict dir's phones."""
    if options.questions:
        questions = read_phone_lines(options.questions, encoding, dictionary.phones)
        dictionary = add_questions(dictionary, questions)
    if options.domain and options.domain not in dictionary.domains:
        message = format_unknown_name("domain", options.domain, dictionary.domains)
        raise SyllabaError(message if dictionary.domains else "domain needs domain_attribute=true")
    if dictionary.domains:
        optional_silence = get_domain_phone(
            dictionary.optional_silence, options.domain, dictionary.domains
        )
        dictionary = replace(add_domain_phones(dictionary), optional_silence=optional_silence)
    return add_position_phones(dictionary) if options.position_dependent else dictionary


def _write_topology(
    dictionary: Dictionary, phone_ids: Mapping[str, int], path: Path, options: LangOptions
) -> None:
    nonsilence_ids, silence_ids = (
        [phone_ids[phone] for phone in chain(*groups)]
        for groups in (dictionary.nonsilence_groups, dictionary.silence_groups)
    )
    hmms = [
        (nonsilence_ids, topology.build_left_to_right_hmm(options.states, skips=options.skips)),
        (silence_ids, topology.build_silence_hmm(options.silence_states)),
    ]
    write_lines(path, topology.format_topology(hmms))


def write_lang(dictionary: Dictionary, lang_dir: Path, options: LangOptions, encoding: str) -> None:
    """Fill `lang_dir` as prepare_lang.sh does. `encoding` is that of `options.questions`."""
    derived, phones_dir = _add_derived_phones(dictionary, options, encoding), lang_dir / "phones"
    phones_dir.mkdir()
    words = [*sorted(dictionary.lexicon), "#0", "<s>", "</s>"]
    word_ids = _write_symbols(lang_dir / "words.txt", words)
    phone_ids = {phone: phone_id for phone_id, phone in enumerate(derived.phones, 1)}
    text_entries = _map_entries(dictionary, options.domain, options)
    entries = _convert_to_ids(text_entries, word_ids, phone_ids)
    disambig_indices = assign_disambiguation_indices(entries)
    # The last symbol distinguishes optional silence from a word that is pronounced as silence.
    disambig_symbols = [f"#{index}" for index in range(max(disambig_indices) + 2)]
    phone_ids = _write_symbols(lang_dir / "phones.txt", [*phone_ids, *disambig_symbols])
    _write_phone_lists(derived, phone_ids, phones_dir, options)
    if dictionary.domains:
        _write_domain_lexicon_fst(dictionary, lang_dir, options)

    silence_id, backoff_id = phone_ids[derived.optional_silence], phone_ids["#0"]
    build_lexicon_fst(entries, [silence_id], options.silence_probability).write(lang_dir / "L.fst")
    disambig_entries = [
        entry._replace(phone_ids=(*entry.phone_ids, backoff_id + index)) if index else entry
        for entry, index in zip(entries, disambig_indices, strict=True)
    ]
    build_lexicon_fst(
        disambig_entries,
        [silence_id, phone_ids[disambig_symbols[-1]]],
        options.silence_probability,
        (backoff_id, word_ids["#0"]),
    ).write(lang_dir / "L_disambig.fst")

    rows = [
        ("<eps>", (derived.optional_silence,)),
        *((word, phones) for word, phones, _ in text_entries),
    ]
    write_lines(phones_dir / "align_lexicon.txt", (" ".join((w, w, *p)) for w, p in rows))
    id_rows = ((word_ids[w], word_ids[w], *map(phone_ids.__getitem__, p)) for w, p in rows)
    write_lines(phones_dir / "align_lexicon.int", (" ".join(map(str, row)) for row in id_rows))
    _write_txt_and_int(lang_dir / "oov", [[UNKNOWN_WORD]], word_ids)
    write_lines(phones_dir / "wdisambig.txt", ["#0"])
    write_lines(phones_dir / "wdisambig_phones.int", [str(backoff_id)])
    write_lines(phones_dir / "wdisambig_words.int", [str(word_ids["#0"])])
    _write_topology(derived, phone_ids, lang_dir / "topo", options)

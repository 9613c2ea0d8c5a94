"""Thai pronunciation dictionaries in LOTUS, IPA or Kaldi notation."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from syllaba.core.errors import (
    ErrorCollector,
    SyllabaError,
    format_truncated_list,
    make_parse_error,
)
from syllaba.core.lexicon_file import read_entries
from syllaba.core.textfile import write_lines
from syllaba.languages.th.normalise import normalise_orthography
from syllaba.languages.th.options import DictionaryOptions
from syllaba.languages.th.phones import Syllable, from_ipa, from_lotus, from_phones, to_phones
from syllaba.parallel.workers import log_info

_LOTUS_CLUSTER = re.compile(r"(?<!\S)(kh?|th?|ph?|[bfd])([rlw])(?!\S)")


class Entry(NamedTuple):
    word: str
    syllables: tuple[Syllable, ...]


def _parse_pronunciation(pronunciation: str, notation: str) -> list[Syllable]:
    if notation == "kaldi":
        return from_phones(_LOTUS_CLUSTER.sub(r"\1 \2", pronunciation).replace("z^", "").split())
    return from_lotus(pronunciation) if notation == "lotus" else from_ipa(pronunciation)


def read_dictionary(path: Path, notation: str, encoding: str = "utf-8") -> Iterator[Entry | str]:
    """Yield each line's entry or, if it is malformed, an error message with the line number."""
    with ErrorCollector() as errors:
        entries = list(read_entries(path, encoding, errors))
    for entry in sorted(entries, key=lambda entry: -entry.probability):
        try:
            syllables = _parse_pronunciation(" ".join(entry.phones), notation)
            if not syllables:
                raise ValueError("no phones")
        except ValueError as error:
            yield str(make_parse_error(path, entry.line_number, f"{entry.word}: {error}"))
        else:
            yield Entry(normalise_orthography(entry.word).lower(), tuple(syllables))


def _format_entry(entry: Entry) -> str:
    """A tab ends a headword that contains spaces."""
    separator = "\t" if " " in entry.word else " "
    return entry.word + separator + " ".join(to_phones(entry.syllables))


def convert_dictionary(
    path: Path, lexicon: Path, options: DictionaryOptions, encoding: str
) -> None:
    """Variants keep their order, since the first is treated as the most probable."""
    results = list(read_dictionary(path, options.notation, encoding))
    errors = [result for result in results if isinstance(result, str)]
    entries = dict.fromkeys(result for result in results if isinstance(result, Entry))
    if errors and not (options.skip_malformed and entries):
        remedy = f"Check --notation (now {options.notation}), or use --skip-malformed true."
        raise SyllabaError(
            "\n".join(["malformed entries:", format_truncated_list(errors, "\n"), remedy])
        )
    if not entries:
        raise SyllabaError(f"{path} holds no entries")
    for message in errors:
        log_info(f"  skipped {message}")
    write_lines(lexicon, map(_format_entry, entries))
    log_info(f"  {len(entries):,} entries")

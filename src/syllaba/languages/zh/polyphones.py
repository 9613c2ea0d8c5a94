"""Supplements to pypinyin: the probable pronunciations of polyphones, and their contexts.

A character that is not listed takes pypinyin's first pronunciation.
"""

from syllaba.languages.data_files import read_data_mapping, read_data_rows


def _load_context_table() -> dict[str, str]:
    """Map 银行~ (left context) and ~行业 (right context) to the pinyin of 行."""
    table: dict[str, str] = {}
    for character, syllable, contexts in read_data_rows("zh", "polyphone_contexts.tsv"):
        left_contexts, right_contexts = contexts.split("~")
        table |= {f"{left}{character}~": syllable for left in left_contexts}
        table |= {f"~{character}{right}": syllable for right in right_contexts}
    return table


# Most probable pronunciation first.
PRONUNCIATIONS = {
    word: [tuple(pinyin.split()) for pinyin in pronunciations]
    for word, *pronunciations in read_data_rows("zh", "polyphones.tsv")
}
PINYIN_BY_CONTEXT = _load_context_table()
SURNAMES = read_data_mapping("zh", "surnames.tsv")


def select_by_context(before: str, character: str, after: str) -> str | None:
    return PINYIN_BY_CONTEXT.get(f"{before}{character}~") or PINYIN_BY_CONTEXT.get(
        f"~{character}{after}"
    )

"""The files of the G2P bootstrap loop: lexicons and corrections in, ranked proposals out."""

from collections.abc import Sequence
from pathlib import Path

from syllaba.core.errors import ErrorCollector, SyllabaError, format_truncated_list
from syllaba.core.lexicon_file import read_headwords
from syllaba.core.textfile import write_lines
from syllaba.g2p.model import MAX_WORD_LENGTH, G2pModel, decompose_word
from syllaba.languages.base import Phones
from syllaba.languages.generic.language import HEADWORD_SPACE
from syllaba.languages.markup import TAG
from syllaba.lexicon.dictionary import Lexicon, read_lexicon
from syllaba.lm.vocabulary import RESERVED
from syllaba.parallel.workers import log_info

MAX_PHONE_COUNT = 2 * MAX_WORD_LENGTH


def _drop_tag(word: str) -> str:
    """Return "" for a tag such as <unk> or [noise], whose spelling is unrelated to its phones."""
    return "" if word in RESERVED or TAG.fullmatch(word) else word


def read_training_entries(paths: Sequence[Path], encoding: str) -> list[tuple[str, Phones]]:
    """Read lexicons. A later file's entries for a word replace an earlier file's."""
    merged: Lexicon = {}
    for path in paths:
        lexicon = read_lexicon(path, encoding, normalise_word=_drop_tag)
        for word, variants in lexicon.items():
            too_many_phones = max(map(len, variants)) > MAX_PHONE_COUNT
            if too_many_phones or len(decompose_word(word)) > MAX_WORD_LENGTH:
                raise SyllabaError(
                    f"{path}: {word[:MAX_WORD_LENGTH]}: an entry has at most {MAX_WORD_LENGTH} "
                    f"graphemes and {MAX_PHONE_COUNT} phones"
                )
        merged |= lexicon
    return [(word, phones) for word, variants in merged.items() for phones in variants]


def read_words(paths: Sequence[Path], encoding: str) -> set[str]:
    """Read the headwords of lexicons, word lists or words.txt files."""
    words: set[str] = set()
    for path in paths:
        with ErrorCollector() as errors:
            headwords = read_headwords(path, encoding, errors)
        if not headwords:
            raise SyllabaError(f"{path} lists no words")
        words.update(word.replace(" ", HEADWORD_SPACE) for word in headwords if _drop_tag(word))
    return words


def write_proposals(model: G2pModel, words: set[str], limit: int, output_dir: Path) -> None:
    """Write the `limit` least certain pronunciations, or all if `limit` is 0."""
    sorted_words = sorted(words)
    predictions = dict(zip(sorted_words, model.predict_pronunciations(sorted_words), strict=True))
    ranked = sorted((p.certainty, word, p.phones) for word, p in predictions.items() if p)
    ranked = ranked[: limit or None]
    failed_words = [word for word, prediction in predictions.items() if not prediction]
    write_lines(output_dir / "lexicon.txt", (" ".join([w, *phones]) for _, w, phones in ranked))
    write_lines(output_dir / "certainty.txt", (f"{word} {value:.4f}" for value, word, _ in ranked))
    write_lines(output_dir / "unpronounced.txt", failed_words)
    log_info(f"  proposed {len(ranked):,} of {len(words):,} words, the least certain first")
    if failed_words:
        log_info(
            f"  no pronunciation, listed in unpronounced.txt: {format_truncated_list(failed_words)}"
        )

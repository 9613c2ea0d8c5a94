"""The training text of a recipe's LMs, less the sentences of the held-out sets."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from statistics import mean

from syllaba.core.textfile import read_blocks
from syllaba.data.datadir import HELDOUT_TABLE, DataDir, read_table
from syllaba.parallel.workers import log_info
from syllaba.text.overlap import SentenceMatcher, count_words, make_match_key

TRAIN_DIR, SOURCES_DIR = "train", "sources"
TRAIN_TABLES = ("text", "utt2spk", "utt2domain")
# A phrase inside a longer line matches by chance more often than a whole line does.
SUBSTRING_LENGTH_FACTOR = 2
# A corpus is a closed set if the held-out sentences cover this fraction of its transcripts.
CLOSED_SET_COVERAGE = 0.9
# The same for a corpus of commands, whose mean length is below MAX_COMMAND_WORDS.
COMMAND_SET_COVERAGE = 0.5
MAX_COMMAND_WORDS = 6


def _read_heldout_sentences(corpus_dir: Path) -> Iterator[str]:
    for path in sorted(corpus_dir.glob(f"[!.]*/{HELDOUT_TABLE}")):
        text = read_table(path.with_name("text"))
        yield from (text[key] for key, value in read_table(path).items() if value == "true")


def _is_closed_set(transcripts: Sequence[str], matched_count: int) -> bool:
    """Whether excluding the matches would remove the language that the LM has to model."""
    coverage = matched_count / len(transcripts)
    if coverage < COMMAND_SET_COVERAGE:
        return False
    return (
        coverage >= CLOSED_SET_COVERAGE or mean(map(count_words, transcripts)) < MAX_COMMAND_WORDS
    )


def _filter_source(source: Path, target: Path, matcher: SentenceMatcher) -> int:
    """Copy `source` without the matches, breaking a line at each. Return the changed line count."""
    changed_count = 0
    with target.open("w", encoding="utf-8") as stream:
        for block in read_blocks(source):
            lines = block[:-1].split("\n")
            matches = list(matcher.find_matches(lines))
            for index, group in groupby(matches, attrgetter("line_index")):
                line, offset, remainders = lines[index], 0, []
                for match in sorted(group, key=attrgetter("start")):
                    remainders.append(line[offset : match.start].strip())
                    offset = max(offset, match.end)
                lines[index] = "\n".join(
                    filter(make_match_key, [*remainders, line[offset:].strip()])
                )
                changed_count += 1
            stream.write("".join(f"{line}\n" for line in lines if line) if matches else block)
    return changed_count


def write_lm_text(
    corpus_dir: Path, sources: Sequence[Path], output_dir: Path, min_words: int, *, is_spaced: bool
) -> None:
    """Write train/ and sources/, less the held-out sentences of `min_words` or more words."""
    train = DataDir.read(corpus_dir / "train", ["text"])
    train = DataDir({name: train.tables[name] for name in TRAIN_TABLES if name in train.tables})
    utterances, transcripts = list(train.text), list(train.text.values())
    sentences = [s for s in _read_heldout_sentences(corpus_dir) if 0 < min_words <= count_words(s)]
    matcher = SentenceMatcher(sentences, SUBSTRING_LENGTH_FACTOR * min_words, is_spaced=is_spaced)
    excluded = {utterances[match.line_index] for match in matcher.find_matches(transcripts)}
    fraction = f"{len(excluded):,} of {len(utterances):,} training transcripts"
    if _is_closed_set(transcripts, len(excluded)):
        log_info(f"  {fraction} repeat held-out sentences: a closed set, so the LM text keeps them")
        matcher, excluded = SentenceMatcher((), 0, is_spaced=is_spaced), set()
    elif excluded:
        log_info(f"  excluded {fraction}, which repeat held-out sentences")
    train.select_utterances(train.text.keys() - excluded).write(output_dir / TRAIN_DIR)
    (output_dir / SOURCES_DIR).mkdir()
    for source in sources:
        target = output_dir / SOURCES_DIR / source.name
        if changed_count := _filter_source(source, target, matcher):
            log_info(f"  {source.stem}: excluded held-out sentences from {changed_count:,} lines")
            if not target.stat().st_size:
                target.unlink()

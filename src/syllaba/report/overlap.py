"""The overlap of each scored set with the training data: speakers and sentences."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from syllaba.core.textfile import read_blocks
from syllaba.data.datadir import DataDir
from syllaba.text.overlap import SentenceMatcher, make_match_key

# A shorter sentence, such as "thank you", counts only where it is a whole line.
MIN_SUBSTRING_WORDS = 3


@dataclass(frozen=True)
class Overlap:
    # None if the set or the training set has no speaker information.
    shared_speakers: int | None
    sentences_in_lm_text: int


def _count_shared_speakers(data: DataDir, train: DataDir) -> int | None:
    count = len(data.get_keys("speaker") & train.get_keys("speaker"))
    return (
        None if not count and (data.has_unknown_speakers or train.has_unknown_speakers) else count
    )


def measure_overlap(
    sets: Mapping[str, DataDir],
    train: DataDir,
    lm_transcripts: Iterable[str],
    lm_sources: Iterable[Path],
    *,
    is_spaced: bool,
) -> dict[str, Overlap]:
    sentences = (sentence for data in sets.values() for sentence in data.text.values())
    matcher = SentenceMatcher(sentences, MIN_SUBSTRING_WORDS, is_spaced=is_spaced)
    blocks = chain.from_iterable(map(read_blocks, lm_sources))
    lines = chain(lm_transcripts, (line for block in blocks for line in block.split("\n")))
    matched_keys = {match.key for match in matcher.find_matches(lines)}
    return {
        name: Overlap(
            _count_shared_speakers(data, train),
            sum(make_match_key(sentence) in matched_keys for sentence in data.text.values()),
        )
        for name, data in sets.items()
    }

"""Trains a channel from parallel text."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from syllaba.core.errors import SyllabaError
from syllaba.lm.trie import Ints
from syllaba.noisy_channel import ChannelOptions, ChannelSearchOptions
from syllaba.noisy_channel.alignment import Link, align_pairs, tokenize_source, tokenize_target
from syllaba.noisy_channel.boundary_model import BoundaryModel
from syllaba.noisy_channel.decoder import ChannelDecoder
from syllaba.noisy_channel.lm_sources import train_interpolated_lm
from syllaba.noisy_channel.mert import Candidates, sample_candidates, tune_weights
from syllaba.noisy_channel.model import TEXT_WEIGHTS, Channel, ChannelWeights
from syllaba.noisy_channel.parallel_text import find_text_files, read_pairs, split_batches
from syllaba.noisy_channel.phrases import LINE_BREAK, SPECIAL_LINKS, build_phrase_table
from syllaba.noisy_channel.target_lm import TargetLm
from syllaba.parallel.workers import Workers, log_info
from syllaba.scoring.errors import Scorer

# EM is trained separately in each task.
LINES_PER_TASK = 20_000
MAX_TUNING_LINES = 2000


def _make_id_map(links: Sequence[Link]) -> dict[Link, int]:
    return defaultdict(count(len(links)).__next__, zip(links, count()))


def _align_batch(
    language_code: str, token_type: str, lines: list[tuple[str, str]]
) -> tuple[list[Link], Ints]:
    pairs = [
        (tokenize_source(source, token_type), tokenize_target(target, language_code))
        for source, target in lines
    ]
    ids, link_ids = _make_id_map(SPECIAL_LINKS), []
    for links in align_pairs(pairs):
        link_ids += [LINE_BREAK, *map(ids.__getitem__, links)]
    return list(ids), np.array(link_ids, np.int32)


@dataclass(frozen=True)
class ChannelTrainer:
    language_code: str
    options: ChannelOptions
    encoding: str
    workers: Workers

    def _align_corpus(self, source: Path, target: Path) -> tuple[list[Link], Ints]:
        ids, parts, lines = _make_id_map(SPECIAL_LINKS), [np.zeros(0, np.int32)], count()
        pairs = zip(read_pairs(source, target, self.encoding), lines, strict=False)
        tasks = split_batches((pair for pair, _ in pairs), LINES_PER_TASK)
        task = partial(_align_batch, self.language_code, self.options.sounds)
        for links, link_ids in self.workers.map(task, tasks, "aligning"):
            parts.append(np.array([ids[link] for link in links], np.int32)[link_ids])
        link_ids = np.concatenate(parts)
        log_info(f"  aligned {int((link_ids == LINE_BREAK).sum()):,} of {next(lines):,} pairs")
        if len(ids) == len(SPECIAL_LINKS):
            raise SyllabaError(
                f"{source} has no alignable line; expected one short sentence per line"
            )
        return list(ids), link_ids

    def _tune_weights(self, channel: Channel, dev: Sequence[tuple[str, str]]) -> ChannelWeights:
        scorer, stride = Scorer(self.language_code, "char"), math.ceil(len(dev) / MAX_TUNING_LINES)

        def decode_candidates(weights: ChannelWeights) -> Iterator[Candidates]:
            decoder = ChannelDecoder(channel, weights, ChannelSearchOptions())
            examples = [(decoder.build_lattice(source), target) for source, target in dev[::stride]]
            return sample_candidates(decoder, examples, scorer)

        return tune_weights(TEXT_WEIGHTS, decode_candidates)

    def train(
        self, source: Path, target: Path, extra_text: Path | None, dev_files: Sequence[Path]
    ) -> Channel:
        """`dev_files`, if given, tune the LM's interpolation weights and the feature weights."""
        dev = list(read_pairs(dev_files[0], dev_files[1], self.encoding)) if dev_files else []
        if dev_files and not dev:
            raise SyllabaError(f"{dev_files[0]} is empty")
        links, link_ids = self._align_corpus(source, target)
        sources = find_text_files(target)
        sources |= {f"{name} (--text)": path for name, path in find_text_files(extra_text).items()}
        heldout = [line for _, line in dev]
        lm = train_interpolated_lm(
            sources, heldout, self.language_code, self.options, self.encoding, self.workers
        )
        ids = {token: token_id for token_id, token in enumerate(lm.words)}
        phrases, source_tokens = build_phrase_table(link_ids, links, ids, self.options)
        log_info(
            f"  {len(source_tokens):,} source tokens, {len(phrases.keys):,} phrases, "
            f"{sum(lm.sizes):,} n-grams"
        )
        parts = phrases, BoundaryModel.estimate(link_ids, links), TargetLm.from_ngram_model(lm)
        channel = Channel(self.options.sounds, source_tokens, lm.words, *parts)
        return replace(channel, weights=self._tune_weights(channel, dev)) if dev else channel

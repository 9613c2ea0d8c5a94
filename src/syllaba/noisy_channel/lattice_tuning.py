"""MERT of the channel's weights on the lattices of dev."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from syllaba.data.datadir import Table
from syllaba.decoding.lattices import LatticePart, list_lattice_parts
from syllaba.decoding.postprocessing import write_transcripts
from syllaba.noisy_channel.mert import Candidates, sample_candidates, tune_weights
from syllaba.noisy_channel.model import ChannelWeights
from syllaba.noisy_channel.system import ChannelPostprocessor
from syllaba.parallel.workers import Workers
from syllaba.scoring.errors import Scorer


def _generate_candidates(
    postprocessor: ChannelPostprocessor, references: Table, scorer: Scorer, part: LatticePart
) -> list[Candidates]:
    examples = [
        (postprocessor.build_input_lattice(lattice), references[utterance_id])
        for utterance_id, lattice in part.read()
        if utterance_id in references
    ]
    return list(sample_candidates(postprocessor.decoder, examples, scorer))


def write_system(
    untuned: ChannelPostprocessor,
    scorer: Scorer,
    references: Table,
    decode_dirs: Mapping[str, Path],
    output_dir: Path,
    workers: Workers,
) -> None:
    """The first of `decode_dirs` is dev's. Writes SET.txt for each, and system.json."""
    dev_parts = list_lattice_parts(next(iter(decode_dirs.values())))

    def decode_dev(weights: ChannelWeights) -> Iterator[Candidates]:
        task = partial(_generate_candidates, replace(untuned, weights=weights), references, scorer)
        return (result for part in workers.map(task, dev_parts, "tuning") for result in part)

    tuned = replace(untuned, weights=tune_weights(untuned.weights, decode_dev))
    write_transcripts(tuned, scorer.language, decode_dirs, output_dir, workers)
    tuned.save(output_dir)

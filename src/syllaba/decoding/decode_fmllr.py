"""Decoding shards of utterances into lattices, with speaker adaptation if the model has it.

A narrow speaker-independent pass over each speaker's first utterances gives a first transform for
lattice generation. The best paths give the final transform, with which the lattices are rescored.
"""

import filecmp
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from _kalpy import fstext

from syllaba.acoustic.base import AcousticModel, AlignedUtterance, load_acoustic_model
from syllaba.acoustic.gmm.alignment import read_transforms, write_transforms
from syllaba.acoustic.gmm.fmllr import group_speaker_stats
from syllaba.acoustic.partition import ShardUtterance, partition_data_dir
from syllaba.core.errors import SyllabaError
from syllaba.data.datadir import DataDir
from syllaba.decoding import DEFAULT_CONSTANTS, DecodeOptions, DecodingConstants
from syllaba.decoding.lattice_decoder import (
    LatticeDecoder,
    compute_scores,
    decode_first_pass,
    rescore_acoustics,
)
from syllaba.decoding.lattices import Lattice, LatticeArchive, join_lattice_parts
from syllaba.decoding.shards import SHARD_FRAMES, DataDirShard, DecodingShard
from syllaba.kaldi.formats import Doubles, Floats
from syllaba.lexicon.lang import read_silence_phone_ids, require_same_phones
from syllaba.parallel.resource import WorkerResource
from syllaba.parallel.workers import Workers

Archive = TypeVar("Archive", bound=LatticeArchive)
# By speaker index.
SpeakerStates = Mapping[int, Floats]
SpeakerStats = list[tuple[int, Doubles]]


def _select_states(shard: DecodingShard[Any], states: SpeakerStates) -> SpeakerStates:
    return {u.speaker_index: states[u.speaker_index] for u in shard.utterances} if states else {}


class Decoder(WorkerResource):
    def __init__(
        self,
        model_dir: Path,
        graph_dir: Path,
        options: DecodeOptions,
        constants: DecodingConstants = DEFAULT_CONSTANTS,
        *,
        model: AcousticModel | None = None,
    ) -> None:
        """`model` is that of `model_dir`, if the caller has already loaded it."""
        super().__init__(model_dir, graph_dir, options, constants)
        self._graph_dir, self._options, self._constants = graph_dir, options, constants
        self.model = model or load_acoustic_model(model_dir)
        self._silence_phones = read_silence_phone_ids(graph_dir)
        require_same_phones(graph_dir, model_dir)
        # A graph from Kaldi's scripts has no copy of its tree.
        tree, pdf_count = graph_dir / "tree", int((graph_dir / "num_pdfs").read_text())
        if pdf_count != self.model.hmm.pdf_count or (
            tree.exists() and not filecmp.cmp(tree, model_dir / "tree", shallow=False)
        ):
            raise SyllabaError(
                f"{graph_dir} was made for another model than {model_dir}; run utils/make_graph.py"
            )

    @cached_property
    def graph(self) -> Any:
        return fstext.ReadFstKaldiGeneric(str(self._graph_dir.absolute() / "HCLG.fst"))

    def preload(self) -> None:
        """Load the graph and the model now, so that forked workers share them."""
        _ = self.graph
        self.model.preload()

    def _accumulate_stats(
        self, utterances: Sequence[AlignedUtterance], states: SpeakerStates
    ) -> SpeakerStats:
        assert self.model.adapter
        return self.model.adapter.accumulate_stats(utterances, states, self._silence_phones)

    def _estimate_state(self, stats: Sequence[Doubles]) -> Floats:
        assert self.model.adapter
        return self.model.adapter.estimate_state(stats)

    def _estimate_states(self, stats: Iterable[SpeakerStats], workers: Workers) -> SpeakerStates:
        return dict(enumerate(workers.map(self._estimate_state, group_speaker_stats(stats))))

    def _select_first_pass_ids(self, shards: Sequence[DecodingShard[Any]]) -> Iterator[set[str]]:
        selected_frames = Counter[int]()
        for shard in shards:
            selected_ids = set()
            for utterance in shard.utterances:
                if selected_frames[utterance.speaker_index] < self._constants.first_pass_frames:
                    selected_frames[utterance.speaker_index] += utterance.end - utterance.start
                    selected_ids.add(utterance.utterance_id)
            yield selected_ids

    def _load_frames(
        self, shard: DecodingShard[Any], states: SpeakerStates
    ) -> Iterator[tuple[ShardUtterance, Floats, Floats]]:
        """Yield each utterance with its frames before and after any adaptation."""
        pairs = zip(shard.utterances, shard.load_frames(self.model), strict=True)
        if not (states and self.model.adapter):
            yield from ((utterance, frames, frames) for utterance, frames in pairs)
            return
        for speaker_index, group in groupby(pairs, lambda pair: pair[0].speaker_index):
            utterances, utterance_frames = zip(*group, strict=True)
            adapted = self.model.adapter.adapt_frames(utterance_frames, states[speaker_index])
            yield from zip(utterances, utterance_frames, adapted, strict=True)

    def _run_first_pass(self, task: tuple[DecodingShard[Any], Collection[str]]) -> SpeakerStats:
        (shard, selected_ids), model, aligned = task, self.model, []
        for utterance, frames, _ in self._load_frames(shard, {}):
            alignment: list[int] = []
            if utterance.utterance_id in selected_ids:
                scores = compute_scores(model, frames, is_adapted=False)
                alignment, _ = decode_first_pass(
                    model.hmm, self.graph, scores, self._options, self._constants
                )
            aligned.append(AlignedUtterance(utterance.speaker_index, frames, alignment))
        return self._accumulate_stats(aligned, {})

    def _generate_lattices(
        self, with_stats: bool, task: tuple[DecodingShard[Archive], SpeakerStates]
    ) -> tuple[Archive, SpeakerStats]:
        (shard, states), model, aligned = task, self.model, []

        def decode_utterances() -> Iterator[tuple[str, Lattice]]:
            for utterance, frames, adapted in self._load_frames(shard, states):
                decoder = LatticeDecoder(model.hmm, self.graph, self._options, self._constants)
                decoder.accept_scores(compute_scores(model, adapted, is_adapted=bool(states)))
                lattice = decoder.finalize_lattice()
                if with_stats:
                    alignment = decoder.get_partial_result().alignment if lattice else []
                    aligned.append(AlignedUtterance(utterance.speaker_index, frames, alignment))
                if lattice:
                    yield utterance.utterance_id, lattice

        archive = shard.store_lattices(decode_utterances(), "generated")
        return archive, self._accumulate_stats(aligned, states) if with_stats else []

    def _rescore_lattices(
        self, task: tuple[DecodingShard[Archive], SpeakerStates, Archive]
    ) -> Archive:
        shard, states, archive = task
        inputs = {u.utterance_id: adapted for u, _, adapted in self._load_frames(shard, states)}
        lattices = (
            (utterance_id, rescore_acoustics(lattice, self.model, inputs[utterance_id]))
            for utterance_id, lattice in archive.read()
        )
        return shard.store_lattices(lattices, "rescored")

    def decode_shards(
        self,
        shards: Sequence[DecodingShard[Archive]],
        workers: Workers,
        speaker_states: SpeakerStates | None = None,
    ) -> tuple[Iterator[Archive], SpeakerStates]:
        """Return each shard's lattices, and the speakers' states, estimated unless given."""
        states, adapts = speaker_states or {}, bool(self.model.adapter and not speaker_states)
        if adapts:
            selections = list(zip(shards, self._select_first_pass_ids(shards), strict=True))
            stats = workers.map(self._run_first_pass, selections, "first pass")
            states = self._estimate_states(stats, workers)
        tasks = [(shard, _select_states(shard, states)) for shard in shards]
        results = workers.map(partial(self._generate_lattices, adapts), tasks, "decoding")
        if not adapts:
            return (archive for archive, _ in results), states
        archives = []

        def collect_archives() -> Iterator[SpeakerStats]:
            for archive, shard_stats in results:
                archives.append(archive)
                yield shard_stats

        states = self._estimate_states(collect_archives(), workers)
        rescoring_tasks = [
            (shard, _select_states(shard, states), archive)
            for shard, archive in zip(shards, archives, strict=True)
        ]
        return workers.map(self._rescore_lattices, rescoring_tasks), states

    def decode_data_dir(
        self,
        data: DataDir,
        decode_dir: Path,
        scratch_dir: Path,
        workers: Workers,
        transform_dir: Path | None = None,
    ) -> None:
        """Write the lattices and transforms of a data dir. `transform_dir` saves adaptation."""
        shards = [
            DataDirShard(
                group,
                data.select_utterances(u.utterance_id for u in group),
                scratch_dir / f"shard{index}",
            )
            for index, group in enumerate(partition_data_dir(data, SHARD_FRAMES))
        ]
        transforms = []
        if transform_dir and self.model.adapter:
            transforms = read_transforms(transform_dir, data)
        parts, states = self.decode_shards(shards, workers, dict(enumerate(transforms)))
        join_lattice_parts((part.path for part in parts), decode_dir)
        if states:
            write_transforms(states.values(), data, decode_dir)

"""Transcription, forced alignment and LM adaptation with a packed model."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import get_type_hints

from syllaba.acoustic.base import AcousticModel, load_acoustic_model
from syllaba.acoustic.partition import partition_utterances
from syllaba.bundle import AdaptOptions
from syllaba.bundle.model import PackedModel, parse_options
from syllaba.core.errors import SyllabaError
from syllaba.decoding import DecodeOptions, DecodingConstants
from syllaba.decoding.decode_fmllr import Decoder
from syllaba.decoding.shards import SHARD_FRAMES, MemoryShard, ModelInput
from syllaba.inference.cmvn import normalise_means
from syllaba.inference.frontend import (
    FrontendConfig,
    Segment,
    build_transcript,
    extract_segments,
)
from syllaba.inference.inputs import Batch, build_batches
from syllaba.inference.postprocessing import LatticeTranscriber, SegmentResult
from syllaba.inference.results import Alignment, Failure, Transcript
from syllaba.kaldi.log_handler import route_kaldi_messages
from syllaba.parallel.workers import Workers

PathName = str | os.PathLike[str]
EMPTY_RESULT = SegmentResult("", [])


def _build_shards(segments: Mapping[str, Segment]) -> list[MemoryShard]:
    """Apply CMVN by speaker, and partition the segments as a recipe would their data dir."""
    ids_by_speaker = defaultdict(list)
    for segment_id, segment in sorted(segments.items(), key=lambda item: item[1].speaker):
        ids_by_speaker[segment.speaker].append(segment_id)
    inputs = {}
    for segment_ids in ids_by_speaker.values():
        normalised = normalise_means([segments[key].features for key in segment_ids])
        for key, features in zip(segment_ids, normalised, strict=True):
            inputs[key] = ModelInput(features, segments[key].samples)
    lengths = {key: len(segment.features) for key, segment in segments.items()}
    groups = partition_utterances(ids_by_speaker.values(), lengths, SHARD_FRAMES)
    return [MemoryShard(group, [inputs[u.utterance_id] for u in group]) for group in groups]


class Recogniser:
    """Loads each part of a model when it is first needed, and keeps it. Use it from one thread.

    `jobs` is the number of processes; 0 uses every core.
    """

    def __init__(self, model: PathName, jobs: int = 1) -> None:
        self.model, self._jobs = PackedModel.open(Path(model)), jobs

    def transcribe(self, audio: PathName) -> Transcript:
        """Transcribe one audio file of any length."""
        if os.path.isdir(audio):
            raise SyllabaError(f"{audio} is a directory; call transcribe_all")
        (result,) = self.transcribe_all([audio])
        if isinstance(result, Failure):
            raise SyllabaError(str(result))
        return result

    def transcribe_all(
        self, inputs: Iterable[PathName], *, one_speaker: bool = False, timed: bool = True
    ) -> Iterator[Transcript | Failure]:
        """Transcribe audio files, directories of them, and data dirs.

        With `one_speaker`, all files share CMVN and fMLLR. Without `timed`, a transcript has its
        text but no word timestamps, which is faster.
        """
        paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
        for batch in build_batches(list(map(Path, paths)), one_speaker=one_speaker):
            if isinstance(batch, Failure):
                yield batch
                continue
            with route_kaldi_messages():
                results = self._transcribe_batch(batch, timed)
            yield from results

    def align(self, audio: PathName, text: str) -> Alignment:
        """Forced alignment: find the timestamps of the text's words, syllables and phones."""
        from syllaba.inference.forced_alignment import align_recording

        with route_kaldi_messages():
            return align_recording(
                self.model, self._acoustic_model, self._frontend_config, Path(audio), text
            )

    def adapt(
        self,
        output: PathName,
        *,
        words: PathName | None = None,
        text: PathName | None = None,
        word_probability: float = AdaptOptions.word_probability,
        text_weight: float = AdaptOptions.text_weight,
    ) -> "Recogniser":
        """Write a copy of the model with `words` added, and with its LM adapted to `text`."""
        from syllaba.bundle.lm_adaptation import adapt_lm

        if not (words or text):
            raise SyllabaError("give words, text, or both")
        if os.path.lexists(output):
            raise SyllabaError(f"{output} exists; name a new directory")
        try:
            weights = {"word_probability": word_probability, "text_weight": text_weight}
            options = parse_options(AdaptOptions, weights)
        except ValueError as error:
            raise SyllabaError(error) from None
        words_path, text_path = (Path(path) if path else None for path in (words, text))
        options = replace(options, words=words_path, text=text_path)
        parent_dir = Path(output).absolute().parent
        with (
            tempfile.TemporaryDirectory(prefix=".syllaba-", dir=parent_dir) as scratch_dir,
            route_kaldi_messages(),
        ):
            (staging_dir := Path(scratch_dir, "staging")).mkdir()
            adapt_lm(self.model, options, "utf-8", staging_dir, Path(scratch_dir))
            staging_dir.rename(output)
        return Recogniser(output, self._jobs)

    @cached_property
    def _frontend_config(self) -> FrontendConfig:
        classes = get_type_hints(FrontendConfig)
        return FrontendConfig(
            *(self.model.get_settings(classes[field.name]) for field in fields(FrontendConfig))
        )

    @cached_property
    def _acoustic_model(self) -> AcousticModel:
        return load_acoustic_model(self.model.get_verified_path("acoustic"))

    @cached_property
    def _decoder(self) -> Decoder:
        model = self.model
        return Decoder(
            *(model.get_verified_path("acoustic"), model.get_verified_path("graph")),
            *(model.get_settings(DecodeOptions), model.get_settings(DecodingConstants)),
            model=self._acoustic_model,
        )

    @cached_property
    def _transcriber(self) -> LatticeTranscriber:
        return LatticeTranscriber(self.model.directory)

    def _transcribe_batch(self, batch: Batch, with_timestamps: bool) -> list[Transcript | Failure]:
        with_samples = self._acoustic_model.needs_samples
        task = partial(extract_segments, self._frontend_config, with_samples=with_samples)
        with Workers(self._jobs if len(batch) > 1 else 1) as workers:
            utterances = [u for part in workers.map(task, batch, "features") for u in part]
        sorted_utterances = sorted(enumerate(utterances), key=lambda item: item[1].name)
        segments = {
            f"{index}-{segment_index}": segment
            for index, utterance in sorted_utterances
            if not isinstance(utterance, Failure)
            for segment_index, segment in enumerate(utterance.segments)
        }
        results = self._recognise_segments(segments, with_timestamps) if segments else {}
        transcripts: list[Transcript | Failure] = []
        # A data dir's segments come by recording, and Kaldi's files are sorted by id.
        is_segmented = len(utterances) > len(batch)
        for index, utterance in sorted_utterances if is_segmented else enumerate(utterances):
            if isinstance(utterance, Failure):
                transcripts.append(utterance)
                continue
            keys = (f"{index}-{segment_index}" for segment_index in range(len(utterance.segments)))
            hypotheses = [results.get(key, EMPTY_RESULT) for key in keys]
            transcripts.append(
                build_transcript(utterance, hypotheses, self.model.language.join_words)
            )
        return transcripts

    def _recognise_segments(
        self, segments: Mapping[str, Segment], with_timestamps: bool
    ) -> dict[str, SegmentResult]:
        self._decoder.preload()
        self._transcriber.preload(with_timestamps=with_timestamps)
        task = partial(self._transcriber.transcribe_lattices, with_timestamps=with_timestamps)
        with Workers(self._jobs if len(segments) > 1 else 1) as workers:
            archives, _ = self._decoder.decode_shards(_build_shards(segments), workers)
            return {key: part[key] for part in workers.map(task, archives) for key in part}

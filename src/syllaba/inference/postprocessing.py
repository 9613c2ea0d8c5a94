"""From a packed model's lattices to text, and to words with timestamps and confidences."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from syllaba.acoustic.description import ModelDescription
from syllaba.acoustic.hmm import read_hmm
from syllaba.bundle.model import PackedModel
from syllaba.decoding import DecodingConstants
from syllaba.decoding.lattices import Lattice, LatticeArchive
from syllaba.decoding.mbr import MbrPostprocessor
from syllaba.decoding.postprocessing import (
    SYSTEM_FILE,
    Hypothesis,
    LatticePostprocessor,
    map_words_to_tokens,
    read_tuned_scales,
)
from syllaba.decoding.rescoring import LmRescorer
from syllaba.decoding.word_times import TokenTimer, compute_word_timing
from syllaba.inference.results import Word
from syllaba.lexicon import UnitOptions
from syllaba.noisy_channel import DecodingParameters
from syllaba.parallel.resource import WorkerResource


class SegmentResult(NamedTuple):
    text: str
    # Times are relative to the segment.
    words: list[Word]


def _load_postprocessor(model: PackedModel) -> LatticePostprocessor:
    lang_dir, constants = model.get_verified_path("lang"), model.get_settings(DecodingConstants)
    system_dir = model.get_verified_path(SYSTEM_FILE).parent
    if channel_dir := model.get_optional_path("channel"):
        from syllaba.noisy_channel.system import ChannelPostprocessor

        parameters = model.get_settings(DecodingParameters)
        return ChannelPostprocessor.load(system_dir, channel_dir, lang_dir, constants, parameters)
    return MbrPostprocessor(lang_dir, read_tuned_scales(system_dir), constants)


class LatticeTranscriber(WorkerResource):
    """LM rescoring, then the model's LatticePostprocessor, then timestamps."""

    def __init__(self, model_dir: Path) -> None:
        super().__init__(model_dir)
        self._model = model = PackedModel.open(model_dir)
        self._constants = model.get_settings(DecodingConstants)
        self._rescorer = LmRescorer(model.get_verified_path("lang"), self._constants)
        self._postprocessor = _load_postprocessor(model)
        self._frame_shift = ModelDescription.read(model_dir / "acoustic").frame_shift
        # Without spaces, sub-word units do not show where words end.
        self._needs_segmentation = not (
            model.get_settings(UnitOptions).units == "word"
            or model.list_files("channel")
            or model.language.word_separator
        )

    @cached_property
    def _timer(self) -> TokenTimer:
        # The decoder has verified these files.
        directory = self._model.directory
        return TokenTimer(read_hmm(directory / "acoustic"), directory / "graph", self._constants)

    def preload(self, *, with_timestamps: bool) -> None:
        """Load the LMs and the alignment lexicon now, so that forked workers share them."""
        _ = self._rescorer.lms, with_timestamps and self._timer

    def _time_words(self, lattice: Lattice, hypothesis: Hypothesis) -> list[Word]:
        spans, language = hypothesis.words, self._model.language
        if self._needs_segmentation:
            words = language.segment(hypothesis.get_text(language))
            spans = map_words_to_tokens([span.text for span in spans], words)
        scaled = self._postprocessor.scales.scale_lattice(lattice)
        token_timings = self._timer.compute_token_times(scaled, hypothesis.token_ids)
        timings = (compute_word_timing(span, token_timings) for span in spans)
        return [
            Word(
                language.join_words([span.text]),
                start * self._frame_shift,
                end * self._frame_shift,
                round(posterior, 3),
            )
            for span, (start, end, posterior) in zip(spans, timings, strict=True)
        ]

    def transcribe_lattices(
        self, archive: LatticeArchive, *, with_timestamps: bool
    ) -> dict[str, SegmentResult]:
        lattices = {key: self._rescorer.rescore_lattice(lattice) for key, lattice in archive.read()}
        hypotheses = self._postprocessor.get_hypotheses(lattices.values())
        return {
            key: SegmentResult(
                hypothesis.get_text(self._model.language),
                self._time_words(lattice, hypothesis)
                if with_timestamps and hypothesis.words
                else [],
            )
            for (key, lattice), hypothesis in zip(lattices.items(), hypotheses, strict=True)
        }

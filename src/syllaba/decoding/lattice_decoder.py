"""Kaldi's decoders on matrices of scores. They know neither files nor the type of model.

Scores are log-likelihoods on the scale of a Kaldi GMM's, as `compute_scores` gives them. Beams,
acoustic_scale and LMWT thus mean the same for every model.
"""

from typing import Any, NamedTuple

from _kalpy import decoder, fstext, lat

from syllaba.acoustic.base import AcousticModel
from syllaba.acoustic.description import KALDI_GMM
from syllaba.acoustic.hmm import Hmm
from syllaba.decoding import DecodeOptions, DecodingConstants
from syllaba.decoding.lattices import Lattice
from syllaba.kaldi.formats import Floats, to_kaldi


class BestPath(NamedTuple):
    # Transition ids, one for each frame.
    alignment: list[int]
    token_ids: list[int]


def get_relative_scale(model: AcousticModel) -> float:
    return model.acoustic_scale / KALDI_GMM.acoustic_scale


def compute_scores(model: AcousticModel, frames: Floats, *, is_adapted: bool) -> Floats:
    scores = model.compute_log_likelihoods(frames, is_adapted=is_adapted)
    if (scale := get_relative_scale(model)) != 1:
        scores *= scale
    return scores


def extract_best_path(kaldi_decoder: Any, *, use_final_probs: bool = True) -> BestPath:
    """The path is empty if no token survived."""
    succeeded, path = kaldi_decoder.GetBestPath(use_final_probs)
    if not succeeded:
        return BestPath([], [])
    alignment, token_ids, _ = fstext.GetLinearSymbolSequence(path)
    return BestPath(list(alignment), list(token_ids))


class ScoreFeeder:
    """Passes scores to one of Kaldi's decoders in chunks, and keeps only the latest chunk."""

    def __init__(self, kaldi_decoder: Any, hmm: Hmm, scale: float) -> None:
        self._decoder, self._scale, self._chunk_frames = kaldi_decoder, scale, 0
        self._decodable = decoder.DecodableMatrixMappedOffset(hmm.transitions)
        kaldi_decoder.InitDecoding()

    def accept_scores(self, scores: Floats) -> None:
        if len(scores):
            self._decodable.AcceptLoglikes(to_kaldi(scores, self._scale), self._chunk_frames)
            self._chunk_frames = len(scores)
            self._decoder.AdvanceDecoding(self._decodable)


class LatticeDecoder:
    """Decodes one utterance. A reused decoder's memory pool is fragmented, which is slower."""

    def __init__(
        self, hmm: Hmm, graph: Any, options: DecodeOptions, constants: DecodingConstants
    ) -> None:
        config = decoder.LatticeFasterDecoderConfig()
        config.beam, config.max_active = options.beam, options.max_active
        config.lattice_beam = options.lattice_beam
        config.prune_interval, config.beam_delta = constants.prune_interval, constants.beam_delta
        # Kaldi's decoder holds only a reference to the graph.
        self._hmm, self._graph, self._config, self._options = hmm, graph, config, options
        self._decoder = decoder.LatticeFasterDecoder(graph, config)
        self._feeder = ScoreFeeder(self._decoder, hmm, options.acoustic_scale)
        self._is_finalized = False

    def accept_scores(self, scores: Floats) -> None:
        self._feeder.accept_scores(scores)

    def get_partial_result(self) -> BestPath:
        """Return the best path so far, which after `finalize_lattice` is the final one."""
        if not self._decoder.NumFramesDecoded():
            return BestPath([], [])
        return extract_best_path(self._decoder, use_final_probs=self._is_finalized)

    def finalize_lattice(self) -> Lattice | None:
        """Return the determinised lattice with unscaled acoustic costs; None if it is empty."""
        if not self._decoder.NumFramesDecoded():
            return None
        self._decoder.FinalizeDecoding()
        self._is_finalized = True
        succeeded, raw_lattice = self._decoder.GetRawLattice()
        if not succeeded:
            return None
        raw_lattice.Connect()
        lattice, beam = lat.CompactLattice(), self._config.lattice_beam
        lat.DeterminizeLatticePhonePrunedWrapper(
            self._hmm.transitions, raw_lattice, beam, lattice, self._config.det_opts
        )
        lattice.ScaleLattice(acoustic_scale=1 / self._options.acoustic_scale)
        return lattice if lattice.NumStates() else None


def decode_first_pass(
    hmm: Hmm, graph: Any, scores: Floats, options: DecodeOptions, constants: DecodingConstants
) -> BestPath:
    """A narrow search without a lattice, for speaker adaptation."""
    config = decoder.FasterDecoderOptions()
    config.beam, config.max_active = options.first_beam, options.first_max_active
    config.beam_delta = constants.beam_delta
    kaldi_decoder = decoder.FasterDecoder(graph, config)
    ScoreFeeder(kaldi_decoder, hmm, options.acoustic_scale).accept_scores(scores)
    return extract_best_path(kaldi_decoder)


def rescore_acoustics(lattice: Lattice, model: AcousticModel, frames: Floats) -> Lattice:
    """Return a copy of the lattice with its acoustic costs computed from adapted `frames`."""
    scale = get_relative_scale(model)
    # A lattice needs few of the pdfs.
    if lazy := model.create_lazy_decodable(frames, scale, is_adapted=True, for_alignment=False):
        decodable, _matrix = lazy
    else:
        _matrix = to_kaldi(model.compute_log_likelihoods(frames, is_adapted=True))
        decodable = decoder.DecodableMatrixScaledMapped(model.hmm.transitions, _matrix, scale)
    copy = lat.CompactLattice(lattice)
    copy.ScaleLattice(acoustic_scale=0.0)
    return copy if lat.RescoreCompactLattice(decodable, copy) else lattice

"""Lattice generation, LM rescoring, MBR decoding and the tuning of LMWT and WIP."""

from dataclasses import dataclass

from syllaba.pipeline.options import Options, option


@dataclass(frozen=True)
class DecodeOptions(Options):
    beam: float = option(12.0, "decoding beam", minimum=1)
    max_active: int = option(1600, "maximum number of active states in a frame", minimum=200)
    lattice_beam: float = option(7.5, "pruning beam of the lattices", minimum=0.1)
    acoustic_scale: float = option(0.0833, "acoustic scale in decoding", minimum=0.01, maximum=1)
    first_beam: float = option(10.0, "beam of the speaker-independent first pass", minimum=1)
    first_max_active: int = option(600, "max_active of that pass", minimum=200)


@dataclass(frozen=True)
class DecodingConstants:
    """Tuned values that are no options. A packed model stores those that it was scored with."""

    # At Kaldi's 25 frames, pruning the growing lattice takes a third of the search.
    prune_interval: int = 500
    # Kaldi's 0.5 creates many tokens that max_active then removes.
    beam_delta: float = 0.15
    # The first pass decodes this many frames of each speaker.
    first_pass_frames: int = 6000
    # Composition with the rescoring LM is pruned at about the LMWT that tuning will select.
    rescoring_acoustic_scale: float = 0.0714
    rescoring_beam: float = 7.0
    # The LMWT that suits the best path gives posteriors that are too sharp.
    mbr_posterior_scale: float = 0.8
    mbr_beam: float = 5.5
    # Paths beyond this beam change no confidence in its first two decimals.
    timestamp_beam: float = 6.0
    word_align_max_expand: int = 50
    # Far wider than in training: in a long file, one search error would shift all that follows.
    alignment_beam: float = 100.0
    alignment_retry_beam: float = 400.0


DEFAULT_CONSTANTS = DecodingConstants()

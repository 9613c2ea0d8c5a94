"""Acoustic features: extraction, the transforms that a model applies, and frontend settings.

Only FeatureOptions has conf keys. The other groups hold tuned constants, which a packed model
stores so that a later change of a default cannot alter its results.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from syllaba.pipeline.options import Options, option

NARROWBAND_SAMPLE_RATE, WIDEBAND_SAMPLE_RATE = 8000, 16000


def select_sample_rate(source_sample_rates: Iterable[int]) -> int:
    """Return the sample rate at which to train on audio of these rates."""
    is_narrowband = max(source_sample_rates, default=WIDEBAND_SAMPLE_RATE) <= NARROWBAND_SAMPLE_RATE
    return NARROWBAND_SAMPLE_RATE if is_narrowband else WIDEBAND_SAMPLE_RATE


@dataclass(frozen=True)
class FeatureOptions(Options):
    sample_rate: int = option(
        WIDEBAND_SAMPLE_RATE,
        "sample rate of the features in Hz; unless it is set, a recipe uses 8000 if all its "
        "training audio is 8 kHz",
        minimum=NARROWBAND_SAMPLE_RATE,
    )
    cepstra: int = option(13, "number of MFCCs", minimum=2, maximum=23)
    pitch: bool = option(False, "add Kaldi's three pitch features")


@dataclass(frozen=True)
class MfccOptions(Options):
    in_recipes = False
    dither: float = option(1.0, "standard deviation of the dither, in 16-bit units")
    use_energy: bool = option(False, "use the log energy in place of C0")
    frame_length_ms: float = option(25.0, "window length in milliseconds")
    mel_bin_count: int = option(23, "number of mel filters")
    low_frequency: float = option(20.0, "lower edge of the mel filter bank in Hz")
    preemphasis: float = option(0.97, "pre-emphasis coefficient")
    cepstral_lifter: float = option(22.0, "liftering coefficient")


@dataclass(frozen=True)
class VadOptions(Options):
    """Energy-based voice activity detection. A frame lasts 10 ms."""

    in_recipes = False
    max_clip_seconds: float = option(40.0, "audio up to this duration is decoded as one segment")
    min_silence_frames: int = option(50, "a longer silence ends a segment")
    margin_frames: int = option(20, "silence kept on each side of a segment")
    min_split_frames: int = option(200, "shortest part into which a long segment is split")
    max_segment_frames: int = option(1500, "a longer segment is split at its lowest energy")
    detection_window_frames: int = option(9, "energy smoothing for the speech decision")
    split_window_frames: int = option(25, "energy smoothing for splits; exceeds a stop's closure")
    noise_context_seconds: int = option(4, "the noise floor is the minimum within this distance")
    threshold_fraction: float = option(0.25, "threshold, as a fraction of the local dynamic range")
    min_threshold_db: float = option(3.0, "lowest threshold above the noise floor")
    max_threshold_db: float = option(9.0, "highest threshold above the noise floor")


@dataclass(frozen=True)
class DiarizationOptions(Options):
    """Agglomerative speaker clustering by the Bayesian information criterion (BIC)."""

    in_recipes = False
    bic_penalty_weight: float = option(3.0, "weight of the BIC penalty; more gives fewer speakers")
    # Without a cap, BIC finds a difference between any two parts of one long talk.
    max_cluster_frames: int = option(1500, "cap on a cluster's frame count in the BIC")
    low_energy_percent: float = option(30.0, "percentage of frames left out, lowest C0 first")
    # Clustering time is quadratic in this.
    max_segment_count: int = option(600, "number of segments that are clustered together")
    variance_floor: float = option(1.0, "added to the diagonal of each covariance")


@dataclass(frozen=True)
class ChannelSeparationOptions(Options):
    """Detection of channels that carry different speech. A frame lasts 50 ms."""

    in_recipes = False
    max_channel_count: int = option(
        4, "more channels are surround sound or an array, and are mixed"
    )
    activity_db: float = option(10.0, "a channel is active this far above its noise floor")
    dynamic_range_db: float = option(30.0, "a channel is inactive this far below its peak")
    dominance_db: float = option(12.0, "an active channel dominates this far above all others")
    min_dominant_frames: int = option(6, "frames that each of two channels must dominate")
    min_dominant_fraction: float = option(0.2, "the same, as a fraction of its active frames")
    crosstalk_correlation: float = option(0.8, "correlation of levels that means the same speech")
    crosstalk_margin_db: float = option(6.0, "a level this near the expected crosstalk is muted")

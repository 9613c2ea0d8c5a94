"""Migrations of model.json from each released format to the next. Files are never rewritten.

The values here are those of the release that wrote the older format, and must not change.
"""

from collections.abc import Callable
from typing import Any

Manifest = dict[str, Any]


def _migrate_format_1(manifest: Manifest) -> Manifest:
    """Format 2 stores the tuned constants."""
    constants = {
        "decoding": {
            "prune_interval": 500,
            "beam_delta": 0.15,
            "first_pass_frames": 6000,
            "rescoring_acoustic_scale": 0.0714,
            "rescoring_beam": 7.0,
            "mbr_posterior_scale": 0.8,
            "mbr_beam": 5.5,
            "timestamp_beam": 6.0,
            "word_align_max_expand": 50,
            "alignment_beam": 100.0,
            "alignment_retry_beam": 400.0,
        },
        "mfcc": {
            "dither": 1.0,
            "use_energy": False,
            "frame_length_ms": 25.0,
            "mel_bin_count": 23,
            "low_frequency": 20.0,
            "preemphasis": 0.97,
            "cepstral_lifter": 22.0,
        },
        "vad": {
            "max_clip_seconds": 40.0,
            "min_silence_frames": 50,
            "margin_frames": 20,
            "min_split_frames": 200,
            "max_segment_frames": 1500,
            "detection_window_frames": 9,
            "split_window_frames": 25,
            "noise_context_seconds": 4,
            "threshold_fraction": 0.25,
            "min_threshold_db": 3.0,
            "max_threshold_db": 9.0,
        },
        "diarization": {
            "bic_penalty_weight": 3.0,
            "max_cluster_frames": 1500,
            "low_energy_percent": 30.0,
            "max_segment_count": 600,
            "variance_floor": 1.0,
        },
        "channel_separation": {
            "max_channel_count": 4,
            "activity_db": 10.0,
            "dynamic_range_db": 30.0,
            "dominance_db": 12.0,
            "min_dominant_frames": 6,
            "min_dominant_fraction": 0.2,
            "crosstalk_correlation": 0.8,
            "crosstalk_margin_db": 6.0,
        },
        "noisy_channel": {
            "lm_margin": 2.0,
            "lookahead_scale": 0.5,
            "posterior_scale": 1.0,
            "sampling_seed": 0,
        },
    }
    return manifest | {"constants": constants}


MIGRATIONS: list[Callable[[Manifest], Manifest]] = [_migrate_format_1]
CURRENT_FORMAT = len(MIGRATIONS) + 1


def migrate_manifest(manifest: Manifest, stored_format: int) -> Manifest:
    for migrate in MIGRATIONS[stored_format - 1 :]:
        manifest = migrate(manifest)
    return manifest

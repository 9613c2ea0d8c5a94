"""Telling a call with one speaker on each channel from ordinary stereo, by the channels' levels.

In ordinary stereo the levels rise and fall together. In a call, each channel has frames in which
it is far above the others.
"""

import numpy as np
from numpy.typing import NDArray

from syllaba.data.audio_decoder import Block, Samples
from syllaba.features import ChannelSeparationOptions
from syllaba.inference.vad import POWER_FLOOR
from syllaba.kaldi.formats import Doubles

FRAME_SECONDS = 0.05
NOISE_PERCENTILE = 5


class ChannelLevels:
    """The level of each channel in each frame, gathered while a recording is decoded."""

    def __init__(self, options: ChannelSeparationOptions) -> None:
        self._options, self._duration = options, 0.0
        self._start_times: list[Doubles] = []
        self._powers: list[Samples] = []

    @property
    def channel_count(self) -> int:
        return self._powers[0].shape[1] if self._powers else 1

    def add_block(self, block: Block) -> None:
        row_count, channel_count = block.samples.shape
        frame_size = round(FRAME_SECONDS * block.sample_rate)
        frame_count = row_count // frame_size
        is_measured = 1 < channel_count <= self._options.max_channel_count and not block.is_padding
        if is_measured and frame_count and self.channel_count in (1, channel_count):
            channels = np.ascontiguousarray(block.samples[: frame_count * frame_size].T)
            self._powers.append(channels.reshape(channel_count, frame_count, -1).var(axis=2).T)
            frame_starts = np.arange(frame_count) * frame_size / block.sample_rate
            self._start_times.append(self._duration + frame_starts)
        self._duration += row_count / block.sample_rate

    def _compute_levels_db(self) -> Doubles:
        """Relative to each channel's peak, so that a channel's gain does not matter."""
        levels_db = 10 * np.log10(np.concatenate(self._powers, dtype=float) + POWER_FLOOR)
        return np.asarray(levels_db - levels_db.max(axis=0))

    def _classify_frames(
        self, levels_db: Doubles, channel: int
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Return masks of the frames where `channel` is active, and where it dominates."""
        options, level_db = self._options, levels_db[:, channel]
        noise_db = float(np.percentile(level_db, NOISE_PERCENTILE))
        is_active = level_db > max(noise_db + options.activity_db, -options.dynamic_range_db)
        others_db = np.delete(levels_db, channel, axis=1).max(axis=1)
        return is_active, is_active & (level_db > others_db + options.dominance_db)

    def _is_distinct(self, levels_db: Doubles, channel: int) -> bool:
        options = self._options
        is_active, is_dominant = self._classify_frames(levels_db, channel)
        if is_active.sum() < options.min_dominant_frames:
            return False
        min_count = max(
            options.min_dominant_frames, options.min_dominant_fraction * is_active.sum()
        )
        # Speakers who overlap throughout seldom dominate, but their levels are uncorrelated.
        with np.errstate(all="ignore"):
            correlations = np.delete(
                np.atleast_2d(np.corrcoef(levels_db[is_active].T))[channel], channel
            )
        is_correlated = (correlations >= options.crosstalk_correlation).any()
        return bool(is_dominant.sum() >= min_count or not is_correlated)

    def has_separate_speech(self) -> bool:
        if not self._powers:
            return False
        levels_db = self._compute_levels_db()
        return sum(self._is_distinct(levels_db, index) for index in range(self.channel_count)) > 1

    def suppress_crosstalk(self, samples: Samples, sample_rate: int, channel: int) -> None:
        """Replace by background noise the frames of `samples` that only echo another channel."""
        options, levels_db = self._options, self._compute_levels_db()
        level_db = levels_db[:, channel]
        noise_db, is_crosstalk = (
            np.percentile(level_db, NOISE_PERCENTILE),
            np.zeros_like(level_db, bool),
        )
        for other in set(range(self.channel_count)) - {channel}:
            other_db, (_, is_dominant) = (
                levels_db[:, other],
                self._classify_frames(levels_db, other),
            )
            pair_db = np.array([level_db[is_dominant], other_db[is_dominant]])
            if (
                is_dominant.sum() >= options.min_dominant_frames
                and np.ptp(pair_db, axis=1).all()
                and np.corrcoef(pair_db)[0, 1] > options.crosstalk_correlation
            ):
                leakage_db = np.median(pair_db[0] - pair_db[1])
                is_crosstalk |= level_db < other_db + leakage_db + options.crosstalk_margin_db
        starts = np.round(np.concatenate(self._start_times) * sample_rate).astype(int)
        ends = np.append(starts[1:], len(samples))
        noise_frame = np.abs(level_db - noise_db).argmin()
        noise = samples[starts[noise_frame] : ends[noise_frame]].copy()
        for frame in np.flatnonzero(is_crosstalk):
            crosstalk = samples[starts[frame] : ends[frame]]
            crosstalk[:] = np.resize(noise, len(crosstalk))

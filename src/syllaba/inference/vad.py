"""Voice activity detection (VAD) and segmentation, by energy relative to the local noise floor."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from syllaba.data.audio import Samples
from syllaba.features import VadOptions
from syllaba.kaldi.formats import Doubles

FRAMES_PER_SECOND = 100
# Bounds the temporary arrays for a long recording.
FRAMES_PER_BLOCK = 6000
POWER_FLOOR = 1e-10


def _compute_frame_power(samples: Samples, frame_size: int) -> Doubles:
    frames = samples[: len(samples) // frame_size * frame_size].reshape(-1, frame_size)
    starts = range(0, len(frames), FRAMES_PER_BLOCK)
    return np.concatenate(
        [frames[start : start + FRAMES_PER_BLOCK].var(axis=1) for start in starts], dtype=float
    )


def _compute_smoothed_db(power: Doubles, window_frames: int) -> Doubles:
    windows = sliding_window_view(np.pad(power, window_frames // 2, "reflect"), window_frames)
    return np.asarray(10 * np.log10(windows.mean(axis=1) + POWER_FLOOR))


def _detect_speech_frames(level_db: Doubles, options: VadOptions) -> np.typing.NDArray[np.intp]:
    second_starts = np.arange(0, len(level_db), FRAMES_PER_SECOND)
    context = options.noise_context_seconds

    def reduce_context(extreme: np.ufunc) -> Doubles:
        padded = np.pad(extreme.reduceat(level_db, second_starts), context, "edge")
        return np.asarray(extreme.reduce(sliding_window_view(padded, 2 * context + 1), axis=1))

    noise_db, peak_db = reduce_context(np.minimum), reduce_context(np.maximum)
    threshold_db = noise_db + np.clip(
        options.threshold_fraction * (peak_db - noise_db),
        options.min_threshold_db,
        options.max_threshold_db,
    )
    return np.flatnonzero(level_db > threshold_db.repeat(FRAMES_PER_SECOND)[: len(level_db)])


def _split_at_energy_minima(
    level_db: Doubles, start: int, end: int, options: VadOptions
) -> Iterator[tuple[int, int]]:
    while end - start > options.max_segment_frames:
        first = start + options.min_split_frames
        last = min(start + options.max_segment_frames, end - options.min_split_frames)
        boundary = first + int(level_db[first:last].argmin())
        yield start, boundary
        start = boundary
    yield start, end


def detect_speech_segments(samples: Samples, sample_rate: int, options: VadOptions) -> list[slice]:
    """Return each speech segment as a slice of `samples`. Silence and steady noise have none."""
    frame_size, margin = sample_rate // FRAMES_PER_SECOND, options.margin_frames
    power = _compute_frame_power(samples, frame_size)
    detection_db = _compute_smoothed_db(power, options.detection_window_frames)
    if not len(speech_frames := _detect_speech_frames(detection_db, options)):
        return []
    run_starts = np.flatnonzero(np.diff(speech_frames) > options.min_silence_frames) + 1
    split_db = _compute_smoothed_db(power, options.split_window_frames)
    return [
        slice(start * frame_size, end * frame_size)
        for run in np.split(speech_frames, run_starts)
        for start, end in _split_at_energy_minima(
            split_db, max(int(run[0]) - margin, 0), min(int(run[-1]) + margin, len(power)), options
        )
    ]

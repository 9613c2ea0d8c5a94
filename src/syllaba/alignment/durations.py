"""Detects phone duration histograms that indicate a badly modelled phone."""

from collections.abc import Iterator, Mapping

import numpy as np

MIN_OCCURRENCES = 50
# A phone is suspect if its modal duration is the minimum, with at least this fraction of tokens.
MIN_DURATION_FRACTION = 0.2
# A histogram is bimodal if both peaks exceed the valley between them by this many standard errors,
# and by this ratio.
PEAK_STANDARD_ERRORS, PEAK_RATIO = 3, 1.5
WINDOW_FRAMES = 3


def find_duration_modes(histogram: Mapping[int, int]) -> tuple[int, int] | None:
    """Return the durations of the peaks around the deepest valley, or None if it is unimodal."""
    counts = np.array([histogram.get(frames, 0) for frames in range(max(histogram) + 3)])
    smoothed_counts = np.convolve(counts, np.ones(WINDOW_FRAMES), "same")
    lower_peak = np.minimum(
        np.maximum.accumulate(smoothed_counts), np.maximum.accumulate(smoothed_counts[::-1])[::-1]
    )
    depth = (
        (lower_peak - smoothed_counts)
        / np.sqrt(lower_peak + smoothed_counts + 1)
        * (lower_peak >= PEAK_RATIO * smoothed_counts)
    )
    if depth[valley := int(depth.argmax())] < PEAK_STANDARD_ERRORS:
        return None
    return int(counts[:valley].argmax()), valley + int(counts[valley:].argmax())


def find_suspect_phones(
    histograms: Mapping[str, Mapping[int, int]], min_frames: int
) -> Iterator[dict[str, object]]:
    """Yield the rows of suspects.tsv. `min_frames` is the minimum duration in the HMM topology."""
    for phone, histogram in sorted(histograms.items()):
        total, at_minimum = sum(histogram.values()), histogram.get(min_frames, 0)
        if total < MIN_OCCURRENCES:
            continue
        peaks_at_minimum = (
            at_minimum == max(histogram.values()) and at_minimum >= MIN_DURATION_FRACTION * total
        )
        findings = ["piles up at the minimum"] * peaks_at_minimum
        if peaks := find_duration_modes(histogram):
            findings.append("peaks at {} and {} frames".format(*peaks))
        if findings:
            yield {
                "phone": phone,
                "occurrences": total,
                "percent_at_minimum": round(100 * at_minimum / total, 2),
                "finding": "; ".join(findings),
            }

"""Label files with lines of `START END TEXT`: HTK, TIMIT, Audacity, and .lab in seconds."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from syllaba.core.errors import make_parse_error
from syllaba.core.textfile import clean_text, read_lines
from syllaba.data.transcripts.cue import SILENCE_LABELS, Cue, Label, merge_labels

# Audacity writes a decimal comma in some locales.
LABEL_LINE = re.compile(r"([0-9]+(?:[.,][0-9]+)?)(\s+)([0-9]+(?:[.,][0-9]+)?)(?:\s+(.*))?")
# HVite follows a label with its log-likelihood and, at a word's first phone, with the word.
HTK_SCORE = re.compile(r"(\S+) +-[0-9]+\.[0-9]+(?: +(\S+))?.*")
LABEL_SUFFIXES = (".lab", ".wrd", ".phn")
HTK_UNITS_PER_SECOND = 10_000_000
TIMIT_SAMPLE_RATE = 16000
# Integer times that span less than this are seconds: as samples they would hold no speech.
MIN_SAMPLE_SPAN = 1600
MIN_LABEL_LINE_FRACTION = 0.75


def _parse_time(field: str) -> float:
    return float(field.replace(",", "."))


def _drop_frequency_lines(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Audacity writes a label's frequency range on a second line that starts with a backslash."""
    return ((number, clean_text(line)) for number, line in lines if not line.startswith("\\"))


def is_label_file(suffix: str, first_lines: Sequence[tuple[int, str]]) -> bool:
    """Distinguish timed labels from sentences that start with two numbers."""
    lines = [line for _, line in _drop_frequency_lines(first_lines)]
    matches = [match for line in lines if (match := LABEL_LINE.fullmatch(line))]
    # One line in Audacity's form suffices, so that a malformed line is reported and not spoken.
    if any("\t" in match[2] and not (match[1] + match[3]).isdigit() for match in matches):
        return True
    if not matches or len(matches) < MIN_LABEL_LINE_FRACTION * len(lines):
        return False
    times = [(_parse_time(match[1]), _parse_time(match[3])) for match in matches]
    has_words = any(re.search(r"[^\d\s.,]", match[4] or "") for match in matches)
    if all("\t" in match[2] for match in matches):
        return True
    if len(matches) > 1:
        ordered_count = sum(a[0] <= a[1] and a[0] <= b[0] for a, b in pairwise(times))
        is_ordered = ordered_count >= MIN_LABEL_LINE_FRACTION * (len(times) - 1)
        return is_ordered and (has_words or times[-1][1] >= MIN_SAMPLE_SPAN)
    start, end = times[0]
    is_plausible = end - start >= MIN_SAMPLE_SPAN or (start < end and not matches[0][3].isdigit())
    return is_plausible and (start == 0 or suffix in LABEL_SUFFIXES)


def read_labels(path: Path, suffix: str, encoding: str, audio: Path | None) -> list[Cue]:
    """`audio` supplies the sample rate for TIMIT's times, which are sample indices."""
    labels, has_integer_times = [], True
    for line_number, line in _drop_frequency_lines(read_lines(path, encoding)):
        if not (match := LABEL_LINE.fullmatch(line)):
            raise make_parse_error(
                path, line_number, "expected START END TEXT, as on the other lines"
            )
        start, end = _parse_time(match[1]), _parse_time(match[3])
        if end < start:
            raise make_parse_error(path, line_number, f"end {match[3]} is before start {match[1]}")
        has_integer_times = has_integer_times and (match[1] + match[3]).isdigit()
        labels.append(Label(start, end, match[4] or ""))
    if suffix == ".lab":
        labels = _strip_htk_scores(labels)
    last_end = max((label.end for label in labels), default=0)
    if not has_integer_times or last_end < MIN_SAMPLE_SPAN:
        return merge_labels(labels)
    if suffix == ".lab" and last_end < HTK_UNITS_PER_SECOND / 10:
        # Milliseconds, frames or samples: the unit is unknown, so only the words are usable.
        return [Cue(" ".join(label.text for label in labels if label.text not in SILENCE_LABELS))]
    rate = HTK_UNITS_PER_SECOND if suffix == ".lab" else _get_sample_rate(audio)
    return merge_labels([Label(start / rate, end / rate, text) for start, end, text in labels])


def _strip_htk_scores(labels: list[Label]) -> list[Label]:
    matches = [match for label in labels if (match := HTK_SCORE.fullmatch(label.text))]
    if len(matches) < len(labels):
        return labels
    has_words = any(match[2] for match in matches)
    stripped: list[Label] = []
    for label, match in zip(labels, matches, strict=True):
        if has_words and not match[2] and stripped:
            stripped[-1] = stripped[-1]._replace(end=label.end)
        else:
            stripped.append(label._replace(text=match[2] or match[1]))
    return stripped


def _get_sample_rate(audio: Path | None) -> int:
    if audio:
        import soundfile

        with suppress(soundfile.LibsndfileError):
            return int(soundfile.info(audio).samplerate)
    return TIMIT_SAMPLE_RATE

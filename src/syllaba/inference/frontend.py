"""The inference frontend: audio to segments with features, and hypotheses to transcripts.

It covers channel separation, VAD, feature extraction and speaker diarisation, all in memory.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from syllaba.core.errors import SyllabaError
from syllaba.data.audio import (
    CHANNEL_LABELS,
    MIN_UTTERANCE_SECONDS,
    Audio,
    Samples,
    decode_audio,
    require_speech,
)
from syllaba.data.audio_source import open_source
from syllaba.data.datadir import CHANNEL_TABLE
from syllaba.features import (
    ChannelSeparationOptions,
    DiarizationOptions,
    FeatureOptions,
    MfccOptions,
    VadOptions,
)
from syllaba.features.extract import compute_features, extract_span
from syllaba.inference.bandwidth import check_bandwidth
from syllaba.inference.channel_separation import ChannelLevels
from syllaba.inference.diarization import cluster_speakers
from syllaba.inference.inputs import (
    InputUtterance,
    Recording,
    make_utterance_id,
    make_wav_scp_entry,
)
from syllaba.inference.results import Failure, Passage, Transcript, Word
from syllaba.inference.vad import detect_speech_segments
from syllaba.kaldi.formats import Floats

# The speaker id; and, for diarised audio, the utterance id with its channel, and a cluster label.
SpeakerKey = tuple[str, str, int]
MIXED_CHANNELS = (
    f"the channels carry different speech but were mixed; give each its own recording id in "
    f"{CHANNEL_TABLE}"
)


@dataclass(frozen=True)
class FrontendConfig:
    features: FeatureOptions
    mfcc: MfccOptions = field(default_factory=MfccOptions)
    vad: VadOptions = field(default_factory=VadOptions)
    diarization: DiarizationOptions = field(default_factory=DiarizationOptions)
    channels: ChannelSeparationOptions = field(default_factory=ChannelSeparationOptions)


class Segment(NamedTuple):
    """The unit of decoding. `start` and `end` are seconds from the start of its utterance."""

    speaker: SpeakerKey
    start: float
    end: float
    # Before CMVN.
    features: Floats
    # At the model's sample rate; None unless they were requested.
    samples: Samples | None = None
    channel: str | None = None


class SegmentedUtterance(NamedTuple):
    """The fields other than `segments` are those of Transcript."""

    name: str
    duration: float
    segments: list[Segment]
    warnings: list[str]
    recording: str | None = None
    offset: float = 0


def _read_channels(
    config: FrontendConfig, recording: Recording
) -> tuple[Mapping[str | None, Audio], list[str]]:
    """Return the audio to transcribe by channel label, and warnings."""
    sample_rate, levels = config.features.sample_rate, ChannelLevels(config.channels)
    with open_source(recording.entry) as source:
        audio = decode_audio(
            source, sample_rate, channel=recording.channel, observe_block=levels.add_block
        )
        warnings = check_bandwidth(audio, sample_rate)
        if not levels.has_separate_speech():
            return {recording.channel: audio}, warnings
        if recording.file_id is not None:
            # A segment has one speaker, and nothing says on which channel.
            return {None: audio}, [*warnings, MIXED_CHANNELS]
        channels: dict[str | None, Audio] = {}
        for index, label in enumerate(CHANNEL_LABELS[: levels.channel_count]):
            audio = channels[label] = decode_audio(source, sample_rate, channel=label)
            levels.suppress_crosstalk(audio.samples, sample_rate, index)
        return channels, warnings


def _compute_segment(
    config: FrontendConfig, samples: Samples, bounds: slice, speaker: str, *, with_samples: bool
) -> Segment:
    start, end = (index / config.features.sample_rate for index in (bounds.start, bounds.stop))
    features = compute_features(samples[bounds], config.features, config.mfcc)
    return Segment(
        (speaker, "", 0), start, end, features, samples[bounds] if with_samples else None
    )


def _find_segment_bounds(
    config: FrontendConfig, samples: Samples, start_index: int, *, keep_clips_whole: bool
) -> list[slice]:
    sample_rate, recorded = config.features.sample_rate, samples[start_index:]
    if len(recorded) < MIN_UTTERANCE_SECONDS * sample_rate:
        return []
    bounds = detect_speech_segments(recorded, sample_rate, config.vad)
    if bounds and keep_clips_whole and len(recorded) <= config.vad.max_clip_seconds * sample_rate:
        return [slice(start_index, len(samples))]
    return [slice(start_index + part.start, start_index + part.stop) for part in bounds]


def _assign_speakers(config: FrontendConfig, segments: list[Segment], scope: str) -> list[Segment]:
    """Diarise `segments`. `scope` keeps their clusters apart from those of other audio."""
    labels = [0] * len(segments)
    if len(segments) > 1:
        mfccs = [segment.features[:, : config.features.cepstra] for segment in segments]
        labels = cluster_speakers(mfccs, config.diarization)
    return [
        segment._replace(speaker=(segment.speaker[0], scope, label))
        for segment, label in zip(segments, labels, strict=True)
    ]


def _segment_utterance(
    config: FrontendConfig,
    channels: Mapping[str | None, Audio],
    utterance: InputUtterance,
    *,
    with_samples: bool,
) -> tuple[float, list[Segment]]:
    """Return the utterance's duration and its segments on all channels."""
    sample_rate, span, is_split = config.features.sample_rate, utterance.span, len(channels) > 1
    duration, segments = 0.0, []
    for label, audio in channels.items():
        if len(audio.samples) >= MIN_UTTERANCE_SECONDS * sample_rate and not audio.samples.any():
            duration = (span.end or len(audio.samples) / sample_rate) - span.start
            continue
        samples = extract_span(audio.samples, span, sample_rate)
        duration = len(samples) / sample_rate
        start_index = max(audio.start_index - round(span.start * sample_rate), 0)
        channel_segments = [
            _compute_segment(config, samples, bounds, utterance.speaker, with_samples=with_samples)
            for bounds in _find_segment_bounds(
                config, samples, start_index, keep_clips_whole=not is_split
            )
        ]
        if is_split or len(channel_segments) > 1:
            scope = f"{utterance.name} {label}" if is_split else utterance.name
            channel_segments = _assign_speakers(config, channel_segments, scope)
        segments += [segment._replace(channel=label) for segment in channel_segments]
    return duration, segments


def extract_segments(
    config: FrontendConfig, recording: Recording, *, with_samples: bool = False
) -> list[SegmentedUtterance | Failure]:
    """Return one result for each utterance of `recording`, in order. Silence has no segments."""
    try:
        channels, warnings = _read_channels(config, recording)
    except SyllabaError as error:
        return [Failure(item.name, f"{recording.entry}: {error}") for item in recording.utterances]
    results: list[SegmentedUtterance | Failure] = []
    for utterance in recording.utterances:
        try:
            duration, segments = _segment_utterance(
                config, channels, utterance, with_samples=with_samples
            )
        except SyllabaError as error:
            results.append(Failure(utterance.name, f"{recording.entry}: {error}"))
            continue
        origin = recording.file_id, utterance.span.start
        results.append(SegmentedUtterance(utterance.name, duration, segments, warnings, *origin))
    return results


def extract_single_segment(
    config: FrontendConfig, path: Path, *, with_samples: bool = False
) -> SegmentedUtterance:
    """Return all of a file as one segment, with its channels mixed, for forced alignment."""
    sample_rate, name = config.features.sample_rate, make_utterance_id(path.stem)
    try:
        with open_source(make_wav_scp_entry(path)) as source:
            audio = decode_audio(source, sample_rate)
        require_speech(audio.samples[audio.start_index :], sample_rate)
    except SyllabaError as error:
        raise SyllabaError(f"{path}: {error}") from None
    bounds = slice(audio.start_index, len(audio.samples))
    segment = _compute_segment(config, audio.samples, bounds, name, with_samples=with_samples)
    return SegmentedUtterance(name, segment.end, [segment], check_bandwidth(audio, sample_rate))


def _shift_word(word: Word, segment: Segment) -> Word:
    start, end = (round(min(segment.start + t, segment.end), 2) for t in (word.start, word.end))
    return replace(word, start=start, end=end, channel=segment.channel)


def build_transcript(
    utterance: SegmentedUtterance,
    hypotheses: Iterable[tuple[str, Sequence[Word]]],
    join_words: Callable[[Iterable[str]], str],
) -> Transcript:
    """`hypotheses` has each segment's text, and its words timed from the segment's start."""
    passages = [
        Passage(
            text,
            round(segment.start, 2),
            round(segment.end, 2),
            [_shift_word(word, segment) for word in words],
            segment.channel,
        )
        for segment, (text, words) in zip(utterance.segments, hypotheses, strict=True)
        if text
    ]
    passages.sort(key=lambda passage: passage.start)
    return Transcript(
        utterance.name,
        round(utterance.duration, 2),
        join_words(passage.text for passage in passages),
        passages,
        utterance.recording,
        utterance.offset,
        list(utterance.warnings),
    )

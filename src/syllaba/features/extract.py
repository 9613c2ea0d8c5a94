"""MFCCs, pitch and CMVN statistics for a data dir."""

import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from _kalpy import feat

from syllaba.core.errors import SyllabaError, format_truncated_list
from syllaba.core.textfile import write_lines
from syllaba.data.audio import (
    MAX_UTTERANCE_SECONDS,
    SAMPLE_SCALE,
    TOO_LONG_MESSAGE,
    Samples,
    UnusableAudio,
    get_channel_label,
    make_kaldi_entry,
    read_recording,
    require_speech,
)
from syllaba.data.datadir import DataDir, RecordingSegment, Table, write_table
from syllaba.data.validation import MAX_UNUSABLE_FRACTION, is_outside_recording
from syllaba.features import FeatureOptions, MfccOptions
from syllaba.kaldi.formats import Doubles, Floats, seed_kaldi, to_numpy, write_matrices
from syllaba.parallel.workers import Workers, log_info

FRAME_SHIFT = 0.01
UTTERANCES_PER_ARCHIVE = 100
DITHER_SAMPLE_COUNT = 1 << 18
DEFAULT_MFCC_OPTIONS = MfccOptions()


@cache
def _get_dither_noise() -> Samples:
    return np.random.default_rng(0).standard_normal(DITHER_SAMPLE_COUNT, np.float32)


def compute_features(
    samples: Samples, options: FeatureOptions, mfcc_options: MfccOptions = DEFAULT_MFCC_OPTIONS
) -> Floats:
    """Return MFCCs, with pitch if it is enabled. `samples` seed the dither, so it is repeatable."""
    seed = zlib.crc32(samples.tobytes())
    # Slicing precomputed noise is much faster than Kaldi's per-frame dither.
    dither = np.resize(
        _get_dither_noise()[seed % (DITHER_SAMPLE_COUNT // 2) :][: len(samples)], len(samples)
    )
    signal = samples * SAMPLE_SCALE + dither * mfcc_options.dither
    mfcc = feat.MfccOptions()
    mfcc.use_energy, mfcc.num_ceps = mfcc_options.use_energy, options.cepstra
    mfcc.cepstral_lifter = mfcc_options.cepstral_lifter
    mfcc.mel_opts.num_bins = mfcc_options.mel_bin_count
    mfcc.mel_opts.low_freq = mfcc_options.low_frequency
    mfcc.frame_opts.frame_length_ms = mfcc_options.frame_length_ms
    mfcc.frame_opts.preemph_coeff = mfcc_options.preemphasis
    mfcc.frame_opts.samp_freq, mfcc.frame_opts.dither = options.sample_rate, 0
    parts = [to_numpy(feat.Mfcc(mfcc).compute(signal))]
    if options.pitch:
        seed_kaldi(seed >> 1)
        pitch = feat.PitchExtractionOptions()
        pitch.samp_freq = options.sample_rate
        parts.append(to_numpy(feat.compute_pitch(signal, pitch, feat.ProcessPitchOptions())))
    frame_count = min(map(len, parts))
    return np.hstack([part[:frame_count] for part in parts])


def compute_cmvn_stats(frames: Floats) -> Doubles:
    """Return statistics in Kaldi's layout: the sums and the count, then the sums of squares."""
    frames_float64 = frames.astype(np.float64)
    return np.array(
        [[*frames_float64.sum(axis=0), len(frames)], [*(frames_float64**2).sum(axis=0), 0]]
    )


def extract_span(recording: Samples, span: RecordingSegment, sample_rate: int) -> Samples:
    """Return the samples of `span`, or raise UnusableAudio if they hold no signal."""
    if span.end and is_outside_recording(span, len(recording) / sample_rate):
        raise UnusableAudio("the segment lies outside its recording")
    end = None if span.end is None else round(span.end * sample_rate)
    samples = recording[round(span.start * sample_rate) : end]
    require_speech(samples, sample_rate)
    return samples


@dataclass
class _ExtractionResult:
    tables: dict[str, Table] = field(default_factory=lambda: defaultdict(dict))
    statistics: dict[str, Any] = field(default_factory=dict)
    unusable: Table = field(default_factory=dict)


def _extract_batch(
    options: FeatureOptions, staging_dir: Path, output_dir: Path, task: tuple[int, DataDir]
) -> _ExtractionResult:
    batch_number, data = task
    result, matrices, sample_rate = _ExtractionResult(), {}, options.sample_rate
    for recording, utterances in data.group_by_recording().items():
        entry = data.tables["wav.scp"][recording]
        try:
            audio = read_recording(data, recording, sample_rate)
        except UnusableAudio as error:
            result.unusable |= dict.fromkeys(utterances, f"{entry}: {error}")
            continue
        except SyllabaError as error:
            raise SyllabaError(f"{recording}: {error}") from None
        result.tables["wav.scp"][recording] = make_kaldi_entry(
            entry, sample_rate, get_channel_label(data, recording)
        )
        for name in utterances:
            try:
                samples = extract_span(audio, span := data.get_segment(name), sample_rate)
            except UnusableAudio as error:
                result.unusable[name] = f"{entry}: {error}"
                continue
            if len(samples) > MAX_UTTERANCE_SECONDS * sample_rate:
                raise SyllabaError(f"{name}: {entry}: {TOO_LONG_MESSAGE}")
            if "segments" in data.tables:
                segment = data.tables["segments"][name]
                result.tables["segments"][name] = (
                    segment if span.end else span.format_to_end(len(audio) / sample_rate)
                )
            matrices[name] = frames = compute_features(samples, options)
            speaker = data.utt2spk[name]
            result.statistics[speaker] = result.statistics.get(speaker, 0) + compute_cmvn_stats(
                frames
            )
            result.tables["utt2dur"][name] = f"{len(samples) / sample_rate:.3f}"
            result.tables["utt2num_frames"][name] = str(len(frames))
    archive = f"data/feats.{batch_number}.ark"
    for name, offset in write_matrices(staging_dir / archive, matrices).items():
        result.tables["feats.scp"][name] = f"{output_dir / archive}:{offset}"
    return result


def make_features(
    data: DataDir, staging_dir: Path, output_dir: Path, options: FeatureOptions, workers: Workers
) -> None:
    """Write a copy of `data` with features to `staging_dir`. Its scp files name `output_dir`."""
    (staging_dir / "data").mkdir()
    merged = _ExtractionResult()
    tasks = list(enumerate(data.iterate_batches(UTTERANCES_PER_ARCHIVE), 1))
    for part in workers.map(
        partial(_extract_batch, options, staging_dir, output_dir), tasks, "features"
    ):
        merged.unusable |= part.unusable
        for name, table in part.tables.items():
            merged.tables[name] |= table
        for speaker, statistics in part.statistics.items():
            merged.statistics[speaker] = merged.statistics.get(speaker, 0) + statistics
    if merged.unusable:
        listing = format_truncated_list(
            [f"{name}: {reason}" for name, reason in merged.unusable.items()], "\n    "
        )
        if len(merged.unusable) > MAX_UNUSABLE_FRACTION * len(data.utt2spk):
            raise SyllabaError(f"most of the audio is unusable:\n    {listing}")
        log_info(f"  unusable audio, left out of training and scored as errors:\n    {listing}")
        write_table(staging_dir / "unusable_audio.txt", merged.unusable)
    offsets = write_matrices(staging_dir / "data/cmvn.ark", merged.statistics)
    merged.tables["cmvn.scp"] = {
        speaker: f"{output_dir / 'data/cmvn.ark'}:{offset}" for speaker, offset in offsets.items()
    }
    DataDir({**data.tables, **merged.tables}).select_utterances(merged.tables["feats.scp"]).write(
        staging_dir
    )
    write_lines(staging_dir / "frame_shift", [str(FRAME_SHIFT)])

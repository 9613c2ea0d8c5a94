#!/usr/bin/env python3
"""Measure the error rate and real-time factor (RTF) of `syllaba transcribe` on one core.

Inputs, all made from one data dir:
  clip        its first utterances, about 5 s
  set         its utterances
  narrowband  the same at 8 kHz
  room        the same with reverberation (RT60 0.5 s) and pink noise at an SNR of 15 dB
  long        its utterances end to end and repeated, as one file at 44.1 kHz in stereo
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
import soxr
from rapidfuzz.distance import Levenshtein
from scipy.signal import fftconvolve

from syllaba.augmentation.effects import add_noise
from syllaba.bundle.model import PackedModel
from syllaba.data.audio import Samples, read_audio
from syllaba.data.datadir import DataDir, read_table
from syllaba.data.subset import select_evenly_spaced
from syllaba.languages import LanguageOptions
from syllaba.scoring.errors import Scorer

INPUTS = ("clip", "set", "narrowband", "room", "long")
SAMPLE_RATE, LONG_SAMPLE_RATE = 16000, 44100
GENERATOR = np.random.default_rng(0)


def read_utterance(data: DataDir, utterance_id: str, sample_rate: int) -> Samples:
    recording, start, end = data.get_segment(utterance_id)
    return read_audio(data.tables["wav.scp"][recording], sample_rate, start, end and end - start)


def simulate_room(samples: Samples) -> Samples:
    """Sparse reflections that grow denser, with the energy of the direct path."""
    delays = (SAMPLE_RATE / 2 * GENERATOR.uniform(1e-6, 1, 3000) ** (1 / 3)).astype(int)
    gains = GENERATOR.choice([-1, 1], len(delays)) / delays * 10 ** (-6 * delays / SAMPLE_RATE)
    response = np.bincount(delays, gains)
    response /= np.linalg.norm(response)
    response[0] = 1
    reverberant = fftconvolve(samples, response / 2)[: len(samples)]
    spectrum = np.fft.rfft(GENERATOR.standard_normal(len(samples)))
    frequencies = np.fft.rfftfreq(len(samples), 1 / SAMPLE_RATE)
    pink_noise = np.fft.irfft(spectrum / np.sqrt(np.maximum(frequencies, 50)), len(samples))
    return add_noise(reverberant.astype(np.float32), pink_noise.astype(np.float32), 15)


def write_utterances(
    data: DataDir, directory: Path, sample_rate: int, effect: Callable[[Samples], Samples]
) -> DataDir:
    paths = {key: str(directory / f"{index}.wav") for index, key in enumerate(data.text)}
    for key, path in paths.items():
        samples = effect(read_utterance(data, key, SAMPLE_RATE))
        soundfile.write(
            path, soxr.resample(samples, SAMPLE_RATE, sample_rate).clip(-1, 1), sample_rate
        )
    return DataDir({"wav.scp": paths, "utt2spk": data.utt2spk, "text": data.text})


def write_long_file(data: DataDir, directory: Path, seconds: float) -> DataDir:
    """The file ends with the first utterance that reaches `seconds`."""
    texts, path = [], directory / "audio.wav"
    with soundfile.SoundFile(path, "w", LONG_SAMPLE_RATE, 2) as sound_file:
        for utterance_id in cycle(sorted(data.text)):
            samples = read_utterance(data, utterance_id, LONG_SAMPLE_RATE)
            sound_file.write(np.column_stack([samples, samples]).clip(-1, 1))
            texts.append(data.text[utterance_id])
            if sound_file.frames >= seconds * LONG_SAMPLE_RATE:
                break
    tables = {"wav.scp": str(path), "utt2spk": "audio", "text": " ".join(texts)}
    return DataDir({name: {"audio": value} for name, value in tables.items()})


def measure_command(
    title: str, command: Sequence[str | Path], data_dir: Path, scorer: Scorer
) -> float:
    """Run a command that prints a Kaldi text file. Print its figures, and return its RTF."""
    start_time, output_path = time.monotonic(), data_dir / "hypotheses"
    with output_path.open("w") as stream, tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([*command, data_dir], stdout=stream, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(f"{log.read()}{command[0]} failed")
    wall_seconds, cpu_seconds = time.monotonic() - start_time, usage.ru_utime + usage.ru_stime
    duration = sum(
        soundfile.info(path).duration for path in read_table(data_dir / "wav.scp").values()
    )
    # A plain edit distance, since sclite's alignment of an hour would take gigabytes.
    hypotheses, error_count, total = read_table(output_path), 0, 0
    for key, text in read_table(data_dir / "text").items():
        reference, hypothesis = map(scorer.tokenize_reference, (text, hypotheses.get(key, "")))
        error_count += Levenshtein.distance(reference, hypothesis)
        total += len(reference)
    print(
        f"{title}: {duration:.0f} s of audio, {100 * error_count / total:.2f}% errors, "
        f"{cpu_seconds:.1f} CPU s (RTF {cpu_seconds / duration:.3f}), {wall_seconds:.1f} s, "
        f"{usage.ru_maxrss // 1024} MB",
        flush=True,
    )
    return cpu_seconds / duration


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--inputs", default=" ".join(INPUTS), help="the inputs to measure")
parser.add_argument("--count", type=int, help="use this many evenly spaced utterances")
parser.add_argument("--minutes", type=float, default=60, help="length of the long file")
parser.add_argument("--unit", default="char", help="scoring unit")
parser.add_argument("--peer", help="a command that takes a data dir and prints a Kaldi text file")
parser.add_argument("model", type=Path, help="a packed model")
parser.add_argument("data", type=Path, help="data dir, such as WORKDIR/data/corpus/test")
args = parser.parse_args()
data = DataDir.read(args.data, ["text", "wav.scp"])
if args.count:
    data = select_evenly_spaced(data, args.count)
scorer = Scorer(PackedModel.open(args.model).get_settings(LanguageOptions).lang, args.unit)
writers: dict[str, Callable[[Path], DataDir]] = {
    "clip": lambda path: write_long_file(data, path, 5),
    "set": lambda path: write_utterances(data, path, SAMPLE_RATE, np.asarray),
    "narrowband": lambda path: write_utterances(data, path, 8000, np.asarray),
    "room": lambda path: write_utterances(data, path, SAMPLE_RATE, simulate_room),
    "long": lambda path: write_long_file(data, path, 60 * args.minutes),
}
for name in args.inputs.split():
    with tempfile.TemporaryDirectory() as directory:
        writers[name](data_dir := Path(directory)).write(data_dir)
        rtf = measure_command(
            name, ["syllaba", "transcribe", "--nj=1", args.model], data_dir, scorer
        )
        if args.peer:
            peer_rtf = measure_command(f"{name}, peer", shlex.split(args.peer), data_dir, scorer)
            print(f"{name}: {peer_rtf / rtf:.1f}x as fast as the peer", flush=True)

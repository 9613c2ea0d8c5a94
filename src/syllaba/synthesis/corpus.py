"""Synthesis of train, dev and test data dirs from sentences."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from syllaba.core.csv_io import write_tsv
from syllaba.core.errors import SyllabaError
from syllaba.core.textfile import write_lines
from syllaba.data.audio import Samples
from syllaba.data.datadir import DataDir, combine_data_dirs
from syllaba.parallel.workers import Workers, log_info
from syllaba.synthesis import SynthesisOptions
from syllaba.synthesis.espeak import SAMPLE_RATE, open_engine
from syllaba.synthesis.espeak_languages import get_tts_language
from syllaba.synthesis.sentences import Sentence, partition_sentences, read_sentences
from syllaba.synthesis.speakers import Speaker, assign_speakers
from syllaba.synthesis.thai import CHANGES, PronunciationPerturber

SILENCE_SECONDS = (0.15, 0.35)
SNR_DECIBELS = (30, 40)
PEAK_AMPLITUDE = (0.3, 0.8)


class _Task(NamedTuple):
    data_dir: Path
    speaker: Speaker
    sentences: list[Sentence]
    seconds: float


class _SpeakerResult(NamedTuple):
    data: DataDir
    seconds: float
    domain: str
    perturber: PronunciationPerturber


def _add_silence_and_noise(speech: Samples, rng: np.random.Generator) -> Samples:
    """Add silence and low-level noise: digital silence would give zero-variance Gaussians."""
    speech = speech * (rng.uniform(*PEAK_AMPLITUDE) / np.abs(speech).max())
    noise_level = speech.std() * 10 ** (-rng.uniform(*SNR_DECIBELS) / 20)
    padded = np.pad(speech, (SAMPLE_RATE * rng.uniform(*SILENCE_SECONDS, 2)).astype(int))
    recorded: Samples = padded + noise_level * rng.standard_normal(len(padded), np.float32)
    return recorded


def _synthesise_speaker(
    language_code: str, options: SynthesisOptions, task: _Task
) -> _SpeakerResult:
    speaker, seconds = task.speaker, 0.0
    rng = np.random.default_rng([options.seed, *speaker.name.encode()])
    perturber = PronunciationPerturber(
        speaker.domain, options, random.Random(f"{options.seed} {speaker.name}")
    )
    tables: dict[str, dict[str, str]] = defaultdict(dict)
    with open_engine(get_tts_language(language_code).espeak_language, speaker.voice) as engine:
        for index, (text, tts_input) in enumerate(cycle(task.sentences)):
            if seconds >= task.seconds:
                break
            samples = _add_silence_and_noise(
                engine.synthesise(
                    perturber.convert_lotus(tts_input) if language_code == "th" else tts_input
                ),
                rng,
            )
            seconds += len(samples) / SAMPLE_RATE
            name = f"{speaker.name}-{index:05}"
            tables["wav.scp"][name] = entry = f"audio/{name}.wav"
            tables["text"][name], tables["utt2spk"][name] = text, speaker.name
            if speaker.domain:
                tables["utt2domain"][name] = speaker.domain
            soundfile.write(task.data_dir / entry, samples, SAMPLE_RATE)
    return _SpeakerResult(DataDir(dict(tables)), seconds, speaker.domain, perturber)


def _compute_realised_rates(
    set_name: str, results: Sequence[_SpeakerResult]
) -> Iterator[dict[str, object]]:
    for domain in sorted({result.domain for result in results}):
        perturbers = [result.perturber for result in results if result.domain == domain]
        for change in CHANGES:
            context_count = sum(perturber.context_counts[change] for perturber in perturbers)
            applied_count = sum(perturber.applied_counts[change] for perturber in perturbers)
            rate = round(100 * applied_count / context_count, 2) if context_count else ""
            row = {"set": set_name, "domain": domain, "change": change}
            yield {**row, "chances": context_count, "applied": applied_count, "rate": rate}


def synthesise_corpus(
    source: Path,
    encoding: str,
    language_code: str,
    output_dir: Path,
    options: SynthesisOptions,
    workers: Workers,
) -> None:
    if options.domains and language_code != "th":
        raise SyllabaError("--domains simulates casual Thai; it needs --lang th")
    pools = partition_sentences(read_sentences(source, encoding, language_code, options), options)
    transcripts: set[str] = set()
    rates: list[dict[str, object]] = []
    for set_name, pool in pools.items():
        data_dir = output_dir / "speech" / set_name
        (data_dir / "audio").mkdir(parents=True)
        speakers = assign_speakers(set_name, options)
        seconds_per_speaker = 60 * options.get_minutes_by_set()[set_name] / len(speakers)
        tasks = [
            _Task(data_dir, speaker, pool[index % len(pool) :: len(speakers)], seconds_per_speaker)
            for index, speaker in enumerate(speakers)
        ]
        results = list(
            workers.map(partial(_synthesise_speaker, language_code, options), tasks, set_name)
        )
        data = combine_data_dirs([result.data for result in results])
        data.write(data_dir)
        transcripts.update(data.text.values())
        rates += _compute_realised_rates(set_name, results)
        minutes = sum(result.seconds for result in results) / 60
        log_info(
            f"  {set_name}: {minutes:.1f} minutes of synthetic speech in {len(speakers)} voices"
        )
    if options.domains:
        write_tsv(output_dir / "realised_rates.tsv", rates)
    (output_dir / "text").mkdir()
    texts = [sentence.text for sentence in pools["train"]]
    unused_texts = [text for text in texts if text not in transcripts]
    write_lines(output_dir / "text/sentences.txt", unused_texts or texts)

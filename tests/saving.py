"""Fixtures: small corpora, and text encoded as Windows and macOS programs save it."""

import unicodedata

import numpy as np
import soundfile

from helpers import write_file

TEXT_ENCODERS = {
    "windows": lambda text: text.replace("\n", "\r\n\r\n").rstrip().encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "macintosh": lambda text: unicodedata.normalize("NFD", text).replace("\n", "\r").encode(),
}


def synthesise_tone(seconds=0.5, rate=16000, pitch=140):
    """A modulated harmonic tone, band-limited to 4 kHz to suit any sample rate."""
    time = np.arange(round(seconds * rate)) / rate
    phase = 2 * np.pi * pitch * time + 4 * np.sin(2 * np.pi * 3 * time)
    tone = sum(np.sin(overtone * phase) / overtone for overtone in range(1, 15))
    return (0.2 * tone * (0.6 + 0.4 * np.sin(2 * np.pi * 2 * time))).astype(np.float32)


def write_audio(path, samples=None, rate=16000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".opus":
        options = {"format": "OGG", "subtype": "OPUS", **options}
    soundfile.write(
        path, synthesise_tone(rate=rate) if samples is None else samples, rate, **options
    )
    return path


def write_data_dir(directory, speaker_of, words="학교 에 간다"):
    """Write a data dir with a short WAV file for each utterance, in the order given."""
    audio = {name: write_audio(directory / f"wav/{name}.wav") for name in speaker_of}
    for name, table in (("utt2spk", speaker_of), ("wav.scp", audio)):
        write_file(directory / name, "".join(f"{key} {value}\n" for key, value in table.items()))
    write_file(directory / "text", "".join(f"{name} {words}\n" for name in speaker_of))
    return directory


def parse_table(path):
    lines = path.read_bytes().decode().split("\n")[:-1]
    return dict(line.partition(" ")[::2] for line in lines)


def read_tables(directory):
    paths = (path for path in directory.glob("[!.]*") if path.is_file() and path.suffix != ".log")
    return {path.name: parse_table(path) for path in paths}


def assert_kaldi_order(directory):
    """What Kaldi's validate_data_dir.sh asks of utt2spk and spk2utt, in byte order."""
    rows = [line.split() for line in (directory / "utt2spk").read_bytes().splitlines()]
    assert rows == sorted(rows) == sorted(rows, key=lambda row: row[::-1])
    grouped = [line.split() for line in (directory / "spk2utt").read_bytes().splitlines()]
    assert rows == [[name, speaker] for speaker, *names in grouped for name in names]
    for name in ("text", "segments" if (directory / "segments").exists() else "wav.scp"):
        assert [key.encode() for key in parse_table(directory / name)] == [row[0] for row in rows]


def mutate_text(rng, text, fragments):
    """Apply 1 to 4 random deletions and insertions of `fragments`."""
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice([0, 0, 1, 3, 12])
        text = text[:start] + rng.choice(fragments) + text[end:]
    return text

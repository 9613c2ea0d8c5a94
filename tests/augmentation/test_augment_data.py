import random
import shlex
from collections import Counter

import numpy as np
import pytest
import soundfile
from scipy.signal import welch

from helpers import run_command, write_file
from syllaba.augmentation import AugmentOptions
from syllaba.augmentation.plan import assign_domains, plan_copies_by_speaker
from syllaba.core.errors import SyllabaError
from syllaba.data.audio import read_audio
from syllaba.data.datadir import DataDir
from syllaba.data.validation import validate_data_dir

COMMAND = "steps/augment_data.py"
SAMPLE_RATE = 16000
# The utterances sort after the copies' prefixes, and their speakers before them.
SPEAKERS = {"x/1": "a", "x2": "a", "y1": "b", "z1": "c"}


def make_tones(*frequencies, rate=SAMPLE_RATE, seconds=1):
    time = np.arange(rate * seconds) / rate
    return sum(0.1 * np.sin(2 * np.pi * frequency * time) for frequency in frequencies)


def compute_spectrum_db(samples):
    """Decibels, in bins of 10 Hz."""
    return 10 * np.log10(welch(samples, SAMPLE_RATE, nperseg=SAMPLE_RATE // 10)[1] + 1e-20)


@pytest.fixture
def data(tmp_path):
    directory = tmp_path / "ข้อมูล, 'in'"
    directory.mkdir()
    for index in range(4):
        soundfile.write(directory / f"{index}.wav", make_tones(100, 1000, 6000), SAMPLE_RATE)
    tables = {
        "wav.scp": {name: f"{index}.wav" for index, name in enumerate(SPEAKERS)},
        "utt2spk": SPEAKERS,
        "text": {name: f"words of {name}" for name in SPEAKERS},
        "spk2gender": {"a": "f", "b": "m", "c": "f"},
        "utt2dur": dict.fromkeys(SPEAKERS, "1"),
    }
    DataDir(tables).write(directory)
    return directory


def run_augmentation(data, *options, name="out"):
    run_command(COMMAND, *options, data, data.parent / name)
    return validate_data_dir(data.parent / name).require_valid()


def read_utterance(data, name):
    return read_audio(data.tables["wav.scp"][name], SAMPLE_RATE)


def measure_snr(clean, noisy):
    return 10 * np.log10(np.sum(clean**2) / np.sum((noisy - clean) ** 2))


def test_no_option_only_copies_the_tables(data):
    assert run_augmentation(data) == validate_data_dir(data, absolute_paths=True).valid_data
    assert not list((data.parent / "out").rglob("*.wav"))


def test_copies_have_their_snr_and_speed(data):
    output_dir = run_augmentation(data, "--snrs", "20,5", "--speeds", "0.9,1.0,1.1")
    assert len(output_dir.utt2spk) == 5 * len(SPEAKERS)
    speakers = [output_dir.utt2spk[name] for name in sorted(output_dir.utt2spk)]
    assert speakers == sorted(speakers)
    assert "utt2dur" not in output_dir.tables
    assert output_dir.tables["spk2gender"]["snr5-b"] == "m"
    for name in SPEAKERS:
        clean = read_utterance(output_dir, f"orig-{name}")
        assert output_dir.text[f"sp0.9-{name}"] == f"words of {name}"
        assert output_dir.tables["utt2uniq"][f"snr20-{name}"] == name
        for expected_snr in (20, 5):
            assert measure_snr(
                clean, read_utterance(output_dir, f"snr{expected_snr}-{name}")
            ) == pytest.approx(expected_snr, abs=0.05)
        for speed in (0.9, 1.1):
            copy = read_utterance(output_dir, f"sp{speed}-{name}")
            assert len(copy) == pytest.approx(SAMPLE_RATE / speed, abs=1)
            assert 50 + compute_spectrum_db(copy)[50:200].argmax() == round(100 * speed)


def test_audio_is_independent_of_nj(data):
    one, other = (run_augmentation(data, "--snrs", 10, "--nj", nj, name=f"nj{nj}") for nj in (1, 3))
    assert all(
        np.array_equal(read_utterance(one, name), read_utterance(other, name))
        for name in one.utt2spk
    )
    assert not np.array_equal(read_utterance(one, "snr10-x/1"), read_utterance(one, "snr10-x2"))


def test_every_domain_copies_each_utterance_into_all_domains(data):
    output_dir = run_augmentation(
        data, "--domains", "clean,telephone,noisy", "--every-domain", "true"
    )
    assert Counter(output_dir.tables["utt2domain"].values()) == {
        "clean": 4,
        "telephone": 4,
        "noisy": 4,
    }
    clean = read_utterance(output_dir, "clean-y1")
    assert measure_snr(clean, read_utterance(output_dir, "noisy-y1")) == pytest.approx(10, abs=0.05)
    assert soundfile.info(output_dir.tables["wav.scp"]["telephone-y1"]).subtype == "ULAW"
    gain = compute_spectrum_db(read_utterance(output_dir, "telephone-y1")) - compute_spectrum_db(
        clean
    )
    assert abs(gain[100]) < 0.5 and gain[10] < -30 and gain[600] < -30


def test_domain_partition_keeps_ids_and_does_not_split_speakers(data):
    output_dir = run_augmentation(data, "--domains", "clean:98,telephone:1,noisy:1")
    domain_of = output_dir.tables["utt2domain"]
    assert output_dir.utt2spk == SPEAKERS
    assert domain_of["x/1"] == domain_of["x2"] and len(set(domain_of.values())) == 3
    again = run_command(
        COMMAND, "--domains", "clean", data.parent / "out", data.parent / "b", status=1
    )
    assert "has domains already" in again.stderr


def test_domain_sizes_are_within_one_speaker_of_their_weights():
    rng = random.Random(0)
    for seed in range(100):
        speakers = [f"s{index}" for index in range(rng.randint(30, 90))]
        weights = {name: rng.uniform(1, 9) for name in "abc"}
        assigned = assign_domains(speakers, weights, seed)
        assert assigned == assign_domains(speakers[::-1], weights, seed)
        for name, count in Counter(assigned.values()).items():
            assert abs(count - len(speakers) * weights[name] / sum(weights.values())) < 1


def test_segments_of_a_piped_stereo_recording(tmp_path):
    samples = np.concatenate([make_tones(500, rate=44100), make_tones(2000, rate=44100)])
    soundfile.write(tmp_path / "long.flac", np.stack([samples, samples], axis=1), 44100)
    write_file(tmp_path / "in/wav.scp", f"r cat {shlex.quote(str(tmp_path / 'long.flac'))} |\n")
    write_file(tmp_path / "in/segments", "u1 r 0.25 1\nu2 r 1 -1\n")
    write_file(tmp_path / "in/utt2spk", "u1 s\nu2 s\n")
    output_dir = run_augmentation(tmp_path / "in", "--snrs", 20)
    assert "segments" not in output_dir.tables
    for name, length, frequency in (("orig-u1", 12000, 500), ("snr20-u2", 16000, 2000)):
        assert len(read_utterance(output_dir, name)) == length
        assert compute_spectrum_db(read_utterance(output_dir, name)).argmax() == frequency // 10


def test_noise_directory_is_used_and_a_change_reruns_the_step(data):
    (directory := data.parent / "noise/street").mkdir(parents=True)
    for frequency in (3000, 2000):
        soundfile.write(directory / "hum.wav", make_tones(frequency, rate=8000)[:800], 8000)
        output_dir = run_augmentation(data, "--snrs", 10, "--noise", directory.parent)
        assert (
            compute_spectrum_db(
                read_utterance(output_dir, "snr10-y1") - read_utterance(output_dir, "orig-y1")
            ).argmax()
            == frequency // 10
        )
    soundfile.write(directory / "quiet.wav", np.zeros(100), SAMPLE_RATE)
    process = run_command(
        COMMAND, "--snrs", 10, "--noise", directory, data, data.parent / "out", status=1
    )
    assert "quiet.wav is silent" in process.stderr


def test_corrupt_audio_is_kept_and_reported_by_make_features(data):
    write_file(data / "2.wav", "not audio")
    soundfile.write(data / "3.wav", np.zeros(SAMPLE_RATE), SAMPLE_RATE)
    domains = ("--domains", "telephone,noisy", "--every-domain", "true")
    process = run_command(COMMAND, "--speeds", 0.9, *domains, data, data.parent / "out")
    assert "copies are empty: y1" in process.stderr
    run_command("steps/make_features.py", data.parent / "out", data.parent / "features")
    unusable = (data.parent / "features/unusable_audio.txt").read_text().splitlines()
    assert Counter(line.split()[0][-2:] for line in unusable) == {"y1": 4, "z1": 4}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"snrs": ("loud",)}, "--snrs: expected a number"),
        ({"snrs": ("nan",)}, "--snrs: expected a number"),
        ({"speeds": ("0",)}, "--speeds: expected a number from 0.5"),
        ({"domains": ("telefone",)}, "did you mean 'telephone'"),
        ({"domains": ("clean:0",)}, "--domains: expected a number"),
        ({"domains": ("clean", "clean:2")}, "duplicate domain clean"),
        ({"domains": ("clean", "noisy")}, "2 domains need as many speakers"),
    ],
)
def test_invalid_options_are_rejected(fields, message):
    with pytest.raises(SyllabaError, match=message):
        plan_copies_by_speaker(["a"], AugmentOptions(**fields))

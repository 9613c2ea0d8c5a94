import subprocess

import numpy as np
import pytest

from helpers import run_command, write_file
from saving import parse_table, synthesise_tone, write_audio, write_data_dir
from syllaba.data.datadir import DataDir
from syllaba.features.pipeline import FeaturePipeline
from syllaba.kaldi.formats import read_matrices, read_matrix


def make_noisy_tone(seconds, pitch):
    """Noise far above the dither fills every band, as in a real recording."""
    tone = synthesise_tone(seconds, pitch=pitch)
    return tone + np.random.default_rng(pitch).normal(0, 0.02, len(tone))


def read_scp_matrices(directory, name="feats.scp"):
    return {
        key: read_matrix(rxfilename) for key, rxfilename in parse_table(directory / name).items()
    }


def run_kaldi(tmp_path, *command):
    output_dir = tmp_path / f"{command[0]}.ark"
    subprocess.run([*command, f"ark:{output_dir}"], check=True, capture_output=True)
    return read_matrices([output_dir])


def assert_close(actual, expected, tolerance):
    assert actual.keys() == expected.keys()
    for name in actual:
        np.testing.assert_allclose(actual[name], expected[name], atol=tolerance, rtol=1e-5)


@pytest.fixture(scope="module")
def features(tmp_path_factory):
    directory = write_data_dir(tmp_path_factory.mktemp("in"), {"a-1": "a", "a-2": "a", "b-1": "b"})
    for index, path in enumerate(sorted(directory.glob("wav/*"))):
        write_audio(path, make_noisy_tone(1 + index / 3, 110 + 50 * index))
    run_command(
        "steps/make_features.py", "--nj", 1, "--pitch", "true", directory, directory / "out"
    )
    return directory / "out"


def test_mfccs_match_kaldi_up_to_dither(features, tmp_path):
    options = ["--use-energy=false", "--dither=0", f"scp:{features}/wav.scp"]
    cepstra = {name: frames[:, :13] for name, frames in read_scp_matrices(features).items()}
    assert_close(cepstra, run_kaldi(tmp_path, "compute-mfcc-feats", *options), 0.15)


def test_pitch_matches_kaldi_up_to_delta_pitch_noise(features, tmp_path):
    run_kaldi(tmp_path, "compute-kaldi-pitch-feats", f"scp:{features}/wav.scp")
    raw = f"ark:{tmp_path}/compute-kaldi-pitch-feats.ark"
    expected = run_kaldi(tmp_path, "process-kaldi-pitch-feats", "--delta-pitch-noise-stddev=0", raw)
    for name, frames in read_scp_matrices(features).items():
        assert (np.abs(frames[:, 13:] - expected[name]).mean(axis=0) < [0.005, 0.005, 0.06]).all()


def test_cmvn_statistics_and_deltas_match_kaldi(features, tmp_path):
    feats = f"scp:{features}/feats.scp"
    statistics = run_kaldi(
        tmp_path, "compute-cmvn-stats", f"--spk2utt=ark:{features}/spk2utt", feats
    )
    assert_close(read_scp_matrices(features, "cmvn.scp"), statistics, 0.01)
    speakers = f"--utt2spk=ark:{features}/utt2spk"
    run_kaldi(tmp_path, "apply-cmvn", speakers, f"scp:{features}/cmvn.scp", feats)
    expected = run_kaldi(tmp_path, "add-deltas", f"ark:{tmp_path}/apply-cmvn.ark")
    frames = FeaturePipeline().read_frames(DataDir.read(features), list(expected))
    assert_close(dict(zip(expected, frames, strict=True)), expected, 1e-3)


def test_features_are_invariant_to_segments_pipes_and_nj(tmp_path):
    samples = (make_noisy_tone(2, 120) * 20000).astype(np.int16)
    files = write_data_dir(tmp_path / "files", {"a": "s", "b": "s"})
    write_audio(files / "wav/a.wav", samples[:8000])
    write_audio(files / "wav/b.wav", samples[8000:])
    truncated = write_data_dir(tmp_path / "cut", {"a": "s", "b": "s"})
    write_file(
        truncated / "wav.scp", f"talk cat {write_audio(truncated / 'talk.flac', samples)} |\n"
    )
    write_file(truncated / "segments", "a talk 0 0.5\nb talk 0.5 -1\n")
    run_command("steps/make_features.py", "--nj", 1, files, files / "out")
    run_command("steps/make_features.py", "--nj", 2, truncated, truncated / "out")
    assert_close(read_scp_matrices(truncated / "out"), read_scp_matrices(files / "out"), 0)
    assert parse_table(truncated / "out/segments")["b"] == "talk 0.5 2.0"
    assert parse_table(truncated / "out/utt2num_frames") == {"a": "48", "b": "148"}


def test_output_wav_scp_converts_mixed_formats_for_kaldi(tmp_path):
    data = write_data_dir(tmp_path / "in", dict.fromkeys("abc", "s"))
    write_audio(
        data / "wav/b.wav", synthesise_tone(rate=44100)[:, None] * [1, 1], 44100, subtype="PCM_24"
    )
    write_audio(data / "wav/c.wav", rate=8000, format="WAVEX", subtype="FLOAT")
    run_command("steps/make_features.py", "--nj", 1, data, tmp_path / "out")
    kaldi_features = run_kaldi(tmp_path, "compute-mfcc-feats", f"scp:{tmp_path}/out/wav.scp")
    for actual in (read_scp_matrices(tmp_path / "out"), kaldi_features):
        assert [frames.shape for frames in actual.values()] == [(48, 13)] * 3


def test_corrupt_audio_is_reported_and_replacing_it_reruns_the_step(tmp_path):
    causes = {"cut": "truncated", "empty": "empty", "no": "not readable", "still": "all silent"}
    data = write_data_dir(tmp_path / "in", dict.fromkeys([*causes, *"abcd"], "s"))
    (data / "wav/cut.wav").write_bytes((data / "wav/a.wav").read_bytes()[:9000])
    write_audio(data / "wav/empty.wav", np.zeros(0))
    write_file(data / "wav/no.wav", "")
    write_audio(data / "wav/still.wav", np.full(9000, 0.1))
    command = ["steps/make_features.py", "--nj", 1, data, tmp_path / "out"]
    assert "still.wav: all silent" in run_command(*command).stderr
    unusable = parse_table(tmp_path / "out/unusable_audio.txt")
    assert all(cause in unusable[name].partition(": ")[2] for name, cause in causes.items())
    assert (
        list(read_scp_matrices(tmp_path / "out"))
        == list(parse_table(tmp_path / "out/text"))
        == list("abcd")
    )
    assert "up to date" in run_command(*command).stderr
    write_audio(data / "wav/still.wav")
    run_command(*command)
    assert "still" in read_scp_matrices(tmp_path / "out")


def test_failing_wav_scp_command_is_reported(tmp_path):
    data = write_data_dir(tmp_path / "in", {"a": "s"})
    write_file(data / "wav.scp", "a cat gone.wav | cat |\n")
    process = run_command("steps/make_features.py", "--nj", 1, data, tmp_path / "out", status=1)
    assert "a: the wav.scp command `cat gone.wav | cat` failed: cat: gone.wav" in process.stderr


def test_reco2file_and_channel_selects_the_channel(tmp_path):
    sides = {"a": make_noisy_tone(1, 110), "b": make_noisy_tone(1, 210)}
    mono = write_data_dir(tmp_path / "mono", dict.fromkeys("abcd", "s"))
    for name, side in zip("abcd", "abba", strict=True):
        write_audio(mono / f"wav/{name}.wav", sides[side])
    call = write_audio(tmp_path / "call.wav", np.column_stack([sides["a"], sides["b"]]))
    stereo = write_data_dir(tmp_path / "stereo", dict.fromkeys("abcd", "s"))
    # The command for c selects its channel itself, as Kaldi's recipes do.
    entries = f"a {call}\nb {call}\nc cat {mono}/wav/c.wav |\nd cat {call} |\n"
    write_file(stereo / "wav.scp", entries)
    write_file(stereo / "reco2file_and_channel", "a call A\nb call B\nc call B\nd call 1\n")
    run_command(
        "steps/augment_data.py", "--nj", 1, "--domains", "clean", stereo, tmp_path / "augmented"
    )
    for source in (mono, stereo, tmp_path / "augmented", stereo / "out"):
        run_command("steps/make_features.py", "--nj", 1, source, source / "out")
        assert_close(read_scp_matrices(source / "out"), read_scp_matrices(mono / "out"), 0)
    options = ["--use-energy=false", "--dither=0", f"scp:{stereo}/out/wav.scp"]
    kaldi_features = run_kaldi(tmp_path, "compute-mfcc-feats", *options)
    assert_close(kaldi_features, read_scp_matrices(mono / "out"), 0.15)


def test_wav_scp_entries_that_kaldi_reads(tmp_path):
    files = write_data_dir(tmp_path / "files", dict.fromkeys("abcd", "s"))
    paths = {name: files / f"wav/{name}.wav" for name in "abcd"}
    for index, path in enumerate(paths.values()):
        write_audio(path, make_noisy_tone(1, 110 + 30 * index))
    write_file(files / "in.scp", "".join(f"{name} {path}\n" for name, path in paths.items()))
    other = write_data_dir(tmp_path / "other", dict.fromkeys("abcd", "s"))
    command = ["wav-copy", f"scp:{files}/in.scp", f"ark,scp:{other}/x.ark,{other}/x.scp"]
    subprocess.run(command, check=True, capture_output=True)
    content = paths["c"].read_bytes()
    (other / "c.wav").write_bytes(b"RIFF\0\0\0\0" + content[8:40] + bytes(4) + content[44:])
    write_audio(other / "d.wav", np.r_[make_noisy_tone(1, 200), synthesise_tone(30)])
    entries = parse_table(other / "x.scp") | {
        "b": parse_table(other / "x.scp")["b"].removeprefix(f"{other}/"),
        "c": other / "c.wav",
        "d": f"cat {other}/d.wav | ffmpeg -v error -i - -t 1 -f wav - |",
    }
    write_file(other / "wav.scp", "".join(f"{name} {entry}\n" for name, entry in entries.items()))
    for source in (files, other):
        run_command("steps/make_features.py", "--nj", 1, source, source / "out")
    assert_close(read_scp_matrices(other / "out"), read_scp_matrices(files / "out"), 0)

import shlex
import subprocess
import tracemalloc

import numpy as np
import pytest
import soundfile

from helpers import run_command, write_file
from saving import synthesise_tone, write_audio
from syllaba.core.errors import SyllabaError
from syllaba.data.audio import (
    UnusableAudio,
    get_duration,
    make_kaldi_entry,
    probe_audio,
    read_audio,
)
from syllaba.data.datadir import read_table

FORMATS = [
    ("a.wav", 8000, {}),
    ("a.wav", 44100, {"subtype": "PCM_24"}),
    ("a.wav", 16000, {"subtype": "PCM_U8"}),
    ("a.wav", 22050, {"subtype": "FLOAT"}),
    ("a.wav", 8000, {"subtype": "ULAW"}),
    ("a.wav", 48000, {"format": "WAVEX"}),
    ("a.sph", 16000, {"format": "NIST"}),
    ("a.aiff", 22050, {}),
    ("a.au", 8000, {}),
    ("a.caf", 44100, {}),
    ("a.w64", 16000, {}),
    ("a.flac", 44100, {}),
    ("a.mp3", 48000, {}),
    ("a.ogg", 44100, {}),
    ("a.opus", 48000, {}),
]


def compute_relative_error(samples, expected):
    assert len(samples) == len(expected)
    return np.linalg.norm(samples - expected) / np.linalg.norm(expected)


def run_ffmpeg(*arguments):
    command = ["ffmpeg", "-nostdin", "-v", "error", *arguments]
    return subprocess.run(command, capture_output=True, check=True).stdout


@pytest.mark.parametrize(("name", "rate", "options"), FORMATS)
def test_every_format_gives_the_same_mono_samples(name, rate, options, tmp_path):
    stereo = synthesise_tone(1, rate)[:, None] * [1.5, 0.5]
    path = str(write_audio(tmp_path / name, stereo, rate, **options))
    is_lossy = name.endswith(("mp3", "ogg", "opus")) or options.get("subtype") in ("PCM_U8", "ULAW")
    assert compute_relative_error(read_audio(path, 16000), synthesise_tone(1)) < (
        0.15 if is_lossy else 0.005
    )
    assert probe_audio(path).duration == get_duration(path) == 1


@pytest.mark.parametrize("name", ["a.mp3", "a.opus"])
def test_reading_in_blocks_changes_no_sample(name, tmp_path, monkeypatch):
    path = write_audio(tmp_path / name, synthesise_tone(2))
    monkeypatch.setattr("syllaba.data.audio.BLOCK_SIZE", 3000)
    assert compute_relative_error(read_audio(str(path), 16000), soundfile.read(path)[0]) < 1e-5


def test_start_and_seconds_select_a_slice(tmp_path):
    path = str(write_audio(tmp_path / "a.flac", synthesise_tone(2)))
    assert np.array_equal(read_audio(path, 16000, 0.5, 1), read_audio(path, 16000)[8000:24000])
    assert len(read_audio(path, 8000, 1.5, 9)) == 4000


def test_metadata_chunks_are_not_audio(tmp_path):
    clean = write_audio(tmp_path / "a.wav")
    wav, chunk = clean.read_bytes(), b"LIST\x0c\0\0\0INFOICMT\0\0\0\0"
    body = wav[8:36] + b"JUNK\x03\0\0\0abc\0" + wav[36:] + chunk
    (tmp_path / "b.wav").write_bytes(b"RIFF" + len(body).to_bytes(4, "little") + body)
    assert np.array_equal(read_audio(str(tmp_path / "b.wav"), 16000), read_audio(str(clean), 16000))


@pytest.mark.parametrize("suffix", ["wav", "flac"])
def test_streamed_file_without_a_length_in_its_header(suffix, tmp_path):
    streamed = tmp_path / f"streamed.{suffix}"
    streamed.write_bytes(run_ffmpeg("-i", write_audio(tmp_path / "a.wav"), "-f", suffix, "-"))
    assert compute_relative_error(read_audio(str(streamed), 16000), synthesise_tone()) < 0.001
    assert probe_audio(str(streamed)).duration == get_duration(str(streamed)) == 0.5


@pytest.mark.parametrize(
    ("name", "options"), [("b.mp3", ["-write_xing", "0", "-q:a", "2"]), ("b.m4a", [])]
)
def test_mp3_without_xing_frame_and_m4a_are_read_completely(name, options, tmp_path):
    # A loud start makes libsndfile's estimate of the MP3's length too low.
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 8000)
    run_ffmpeg(
        "-i",
        write_audio(tmp_path / "a.wav", np.r_[noise, synthesise_tone(3) / 50]),
        *options,
        tmp_path / name,
    )
    assert len(read_audio(str(tmp_path / name), 16000)) / 16000 == pytest.approx(3.5, abs=0.15)


def test_kaldi_entry_quotes_the_path_and_gives_the_same_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = str(write_audio(tmp_path / "เสียง, 'a' \"b\" $(touch ran).flac", rate=44100))
    entry = make_kaldi_entry(path, 16000)
    assert path in shlex.split(entry)
    assert np.array_equal(read_audio(entry, 16000), read_audio(path, 16000))
    assert compute_relative_error(read_audio(f"{entry} cat |", 16000), synthesise_tone()) < 0.01
    assert not (tmp_path / "ran").exists()


def encode_audio(path, samples, *options):
    """Write `samples` with the ffmpeg program, which chooses the format by the suffix."""
    source = write_audio(path.with_name("source.wav"), samples)
    run_ffmpeg("-i", source, *options, path)
    return path


def measure_seconds(entry):
    return len(read_audio(str(entry), 16000)) / 16000


@pytest.mark.parametrize(
    "name_and_options",
    [
        *("a.wav", "a.flac", "a.mp3", "a.ogg", "a.opus", "a.aiff", "a.au", "a.caf", "a.w64"),
        *("a.sph", "a.wav -rf64 always", "a.m4a", "a.m4a -movflags faststart", "a.webm", "a.mka"),
    ],
)
def test_truncated_file_is_rejected(name_and_options, tmp_path):
    name, *options = name_and_options.split()
    noise, path = np.random.default_rng(0).uniform(-0.3, 0.3, 64000), tmp_path / name
    if name == "a.sph":
        write_audio(path, noise, format="NIST")
    else:
        encode_audio(path, noise, *options)
    assert measure_seconds(path) == pytest.approx(4, abs=0.1)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    with pytest.raises(UnusableAudio, match=r"truncated|lost sync"):
        read_audio(str(path), 16000)


@pytest.mark.parametrize(
    ("codec", "channel_count"),
    [("pcm_u8", 1), ("pcm_s16le", 2), ("pcm_s24le", 6), ("pcm_f64le", 2), ("wavpack", 8)],
)
def test_every_ffmpeg_sample_format_gives_the_same_samples(codec, channel_count, tmp_path):
    path = encode_audio(
        tmp_path / "a.mka", np.tile(synthesise_tone(1)[:, None], channel_count), "-c:a", codec
    )
    assert compute_relative_error(read_audio(str(path), 16000), synthesise_tone(1)) < (
        0.06 if "u8" in codec else 0.001
    )
    assert np.array_equal(
        read_audio(str(path), 16000, 0.25, 0.5), read_audio(str(path), 16000)[4000:12000]
    )


@pytest.mark.parametrize("suffix", ["mp3", "ogg", "opus", "aac"])
@pytest.mark.parametrize("is_same_format", [True, False])
def test_concatenated_files_are_read_completely(suffix, is_same_format, tmp_path):
    first = encode_audio(tmp_path / f"a.{suffix}", synthesise_tone(2))
    options = [] if is_same_format else ["-ar", "48000", "-ac", "2"]
    second = encode_audio(tmp_path / f"b.{suffix}", synthesise_tone(3, pitch=200), *options)
    (path := tmp_path / f"c.{suffix}").write_bytes(first.read_bytes() + second.read_bytes() * 2)
    samples = read_audio(str(path), 16000)
    assert len(samples) / 16000 == pytest.approx(8, abs=0.5)
    assert get_duration(str(path)) == pytest.approx(len(samples) / 16000, abs=0.01)
    assert np.abs(np.fft.rfft(samples[-32000:-16000])).argmax() == pytest.approx(200, abs=15)


@pytest.mark.parametrize(("riff_size", "data_size"), [(0, 0), (36, 0), (32036, 0), (1036, 1000)])
def test_wav_with_a_zero_or_stale_length_is_read_completely(riff_size, data_size, tmp_path):
    path = write_audio(tmp_path / "a.wav", synthesise_tone(1))
    expected, content = read_audio(str(path), 16000), bytearray(path.read_bytes())
    content[4:8], content[40:44] = riff_size.to_bytes(4, "little"), data_size.to_bytes(4, "little")
    path.write_bytes(content)
    for entry in (str(path), f"cat {path} |"):
        assert np.array_equal(read_audio(entry, 16000), expected)


def test_tag_after_a_wav_file_is_not_audio(tmp_path):
    path = write_audio(tmp_path / "a.wav")
    path.write_bytes(path.read_bytes() + b"ID3\3\0\0\0\1\0\0" + b"x" * 16384)
    assert measure_seconds(path) == 0.5


def test_wav_over_4_gb_is_read_completely_in_bounded_memory(tmp_path):
    """The file is sparse, and its 32-bit lengths have wrapped to those of its first second."""
    second = np.tile(synthesise_tone(1, 192000)[:, None], 8)
    path = write_audio(tmp_path / "a.wav", second, 192000, subtype="DOUBLE")
    with path.open("r+b") as file:
        file.seek(1 << 32, 2)
        file.seek(-second.size * 8, 1)
        file.write(second.astype(np.float64).tobytes())
    tracemalloc.start()
    samples = read_audio(str(path), 8000, channel="A")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(samples) / 8000 == pytest.approx(1 + 2**32 / (second.size * 8), abs=0.001)
    assert samples[-8000:].std() == pytest.approx(synthesise_tone(1).std(), rel=0.01)
    assert peak_bytes < 100e6


def test_headerless_pcm_with_an_odd_byte_count(tmp_path):
    # The first bytes, FF FF, look like an MP3 frame.
    integers = np.r_[-1, synthesise_tone(1) * 32768].astype("<i2")
    (path := tmp_path / "a.PCM").write_bytes(integers.tobytes() + b"\7")
    entry = make_kaldi_entry(str(path), 16000)
    for variant in (str(path), entry, f"{entry} cat |"):
        assert np.array_equal(read_audio(variant, 16000), integers / 32768)


@pytest.mark.parametrize("gains", [(1, -1), (1.4, -0.6), (0, 2), (1, -1, 1)])
def test_inverted_channel_does_not_cancel_the_others(gains, tmp_path):
    path = str(write_audio(tmp_path / "a.wav", synthesise_tone(1)[:, None] * gains))
    assert compute_relative_error(read_audio(path, 16000), synthesise_tone(1)) < 0.001
    assert probe_audio(path) == (1, 16000)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "webm", "mov", "mts", "flv"])
def test_late_audio_stream_keeps_the_timestamps_of_the_video(suffix, tmp_path):
    video = ["-f", "lavfi", "-i", "color=size=32x32:rate=25:duration=6"]
    audio = [
        "-itsoffset",
        "2.9",
        "-i",
        write_audio(tmp_path / "a.wav", synthesise_tone(1, 44100), 44100),
    ]
    run_ffmpeg(*video, *audio, path := tmp_path / f"a.{suffix}")
    is_audible = np.abs(read_audio(str(path), 16000)) > 0.05
    assert np.flatnonzero(is_audible)[[0, -1]] / 16000 == pytest.approx([2.9, 3.9], abs=0.06)


def test_gap_in_the_timestamps_becomes_silence(tmp_path):
    drop = ["-af", "aselect='not(between(t,1,2))'", "-c:a", "pcm_s16le"]
    samples = read_audio(str(encode_audio(tmp_path / "a.mka", synthesise_tone(3), *drop)), 16000)
    assert not samples[21000:31000].any()
    assert compute_relative_error(samples[40000:], synthesise_tone(3)[40000:]) < 0.001


def test_video_without_audio_is_rejected(tmp_path):
    run_ffmpeg("-f", "lavfi", "-i", "color=size=32x32:duration=1", tmp_path / "a.mkv")
    with pytest.raises(UnusableAudio, match="no audio stream"):
        read_audio(str(tmp_path / "a.mkv"), 16000)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile a.mp3\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.mp3\n#EXT-X-ENDLIST\n"),
    ],
)
def test_playlist_is_not_followed(name, content, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_audio(tmp_path / "a.mp3")
    (tmp_path / name).write_text(content)
    with pytest.raises(UnusableAudio, match="not readable"):
        read_audio(name, 16000)


@pytest.mark.parametrize(
    "command",
    [
        "cat {} | ffmpeg -v error -i - -t 1 -f wav - |",
        "ffmpeg -v quiet -i {} -f wav - | ffmpeg -v error -t 1 -i - -f wav - |",
        "cat {} | head -c 32044 |",
    ],
)
def test_pipeline_may_end_early(command, tmp_path):
    path = write_audio(tmp_path / "a.wav", synthesise_tone(30))
    assert (
        compute_relative_error(read_audio(command.format(path), 16000), synthesise_tone(1)) < 0.001
    )


@pytest.mark.parametrize(
    "command", ["cat {} | false |", "(cat {}; exit 3) | cat |", "exit 3 |", "cat '{} |"]
)
def test_failure_in_any_process_of_a_pipeline_is_reported(command, tmp_path):
    with pytest.raises(SyllabaError, match=r"wav\.scp command .* failed"):
        read_audio(command.format(write_audio(tmp_path / "a.wav")), 16000)


def test_make_features_reads_whole_recordings_and_reports_truncated_ones(tmp_path):
    tone, entries = synthesise_tone(3), {}
    for suffix in ("mp3", "ogg", "opus"):
        path = entries[f"joined_{suffix}"] = encode_audio(tmp_path / f"a.{suffix}", tone)
        second = encode_audio(tmp_path / f"b.{suffix}", synthesise_tone(3, pitch=200))
        path.write_bytes(path.read_bytes() + second.read_bytes())
    for suffix, options in (("m4a", ["-movflags", "faststart"]), ("webm", [])):
        path = entries[f"truncated_{suffix}"] = encode_audio(
            tmp_path / f"a.{suffix}", tone, *options
        )
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    content = write_audio(tmp_path / "six.wav", synthesise_tone(6)).read_bytes()
    (tmp_path / "x.ark").write_bytes(b"id " + content + b"next " + content)
    (tmp_path / "zero.wav").write_bytes(content[:40] + bytes(4) + content[44:])
    long_path = write_audio(tmp_path / "long.wav", synthesise_tone(60))
    entries |= {
        "offset": f"{tmp_path / 'x.ark'}:3",
        "zero_length": tmp_path / "zero.wav",
        "pipe": f"cat {long_path} | ffmpeg -v error -i - -t 6 -f wav - |",
    }
    write_file(tmp_path / "data/wav.scp", "".join(f"{k} {v}\n" for k, v in entries.items()))
    for name in ("utt2spk", "text"):
        write_file(tmp_path / "data" / name, "".join(f"{key} a\n" for key in entries))
    run_command("steps/make_features.py", "--nj", 1, tmp_path / "data", tmp_path / "out")
    durations = {k: float(v) for k, v in read_table(tmp_path / "out/utt2dur").items()}
    expected = {key: 6 for key in entries if not key.startswith("truncated")}
    assert durations == pytest.approx(expected, abs=0.3)
    reasons = read_table(tmp_path / "out/unusable_audio.txt")
    assert reasons.keys() == {"truncated_m4a", "truncated_webm"}
    assert all("truncated" in reason for reason in reasons.values())

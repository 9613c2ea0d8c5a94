"""Channels, bandwidth, containers and recording time, through `syllaba transcribe`."""

import json
import re
import subprocess

import numpy as np
import pytest
import soxr
from praatio import textgrid

from helpers import run_command, write_file
from saving import write_audio
from syllaba.data.audio import read_audio
from syllaba.inference.inputs import build_batches

SAMPLE_RATE = 16000


def run_transcribe(*arguments, **run_options):
    return run_command("tools/bin/syllaba", "transcribe", "--nj", 1, *arguments, **run_options)


@pytest.fixture(scope="module")
def sides(recogniser, clips):
    """Two clips of different speakers that the model transcribes correctly, with their samples."""
    selected = [
        next(clip for clip in order if recogniser.transcribe(clip.path).text == clip.text)
        for order in (clips, clips[::-1])
    ]
    return [(clip, read_audio(str(clip.path), SAMPLE_RATE)) for clip in selected]


def make_call(sides, second_start, crosstalk=0):
    (_, first), (_, second) = sides
    call = np.random.default_rng(0).normal(0, 0.001, (12 * SAMPLE_RATE, 2))
    call[SAMPLE_RATE:][: len(first), 0] += first
    call[second_start * SAMPLE_RATE :][: len(second), 1] += second
    return call + crosstalk * call[:, ::-1]


@pytest.mark.parametrize(("second_start", "crosstalk"), [(6, 0), (1, 0), (6, 0.1)])
def test_call_is_transcribed_per_channel(recogniser, sides, second_start, crosstalk, tmp_path):
    path = write_audio(tmp_path / "call.wav", make_call(sides, second_start, crosstalk))
    words = recogniser.transcribe(path).words
    for channel, (clip, _) in zip("AB", sides, strict=True):
        assert " ".join(word.text for word in words if word.channel == channel) == clip.text


def test_outputs_name_the_channel(model, sides, tmp_path):
    path = write_audio(tmp_path / "in/call.wav", make_call(sides, 6))
    first, second = (clip.text for clip, _ in sides)
    assert run_transcribe(model, path).stdout == f"A: {first}\nB: {second}\n"
    assert run_transcribe(model, path.parent).stdout == f"call-A {first}\ncall-B {second}\n"
    run_transcribe("--format", "textgrid", "--output-dir", tmp_path, model, path)
    tier = textgrid.openTextgrid(tmp_path / "call.TextGrid", False, "error").getTier("words-B")
    assert [entry.label for entry in tier.entries] == second.split()


def test_directory_of_stereo_video_and_narrowband_files(model, sides, tmp_path):
    clip, samples = sides[0]
    write_audio(tmp_path / "inverted.aiff", samples[:, None] * [1, -1])
    write_audio(tmp_path / "stereo.caf", np.column_stack([samples, np.roll(samples, 3) / 3]))
    write_audio(
        tmp_path / "phone.au", narrowband := soxr.resample(samples, SAMPLE_RATE, 8000), 8000
    )
    write_audio(
        tmp_path / "upsampled.sph", soxr.resample(narrowband, 8000, SAMPLE_RATE), format="NIST"
    )
    write_file(tmp_path / "notes.txt", "text")
    video = ["-f", "lavfi", "-i", "color=size=32x32:duration=9", "-itsoffset", "2.9"]
    audio = ["-i", clip.path, "-c:a", "flac"]
    subprocess.run(
        ["ffmpeg", "-nostdin", "-v", "error", *video, *audio, tmp_path / "video.mkv"], check=True
    )
    process = run_transcribe("--format", "json", model, tmp_path)
    results = {result["name"]: result for result in json.loads(process.stdout)}
    assert [results[name]["text"] for name in ("inverted", "stereo", "video")] == [clip.text] * 3
    video_start, start = (results[name]["words"][0]["start"] for name in ("video", "inverted"))
    assert video_start == pytest.approx(start + 2.9, abs=0.02)
    assert [name for name in results if "warnings" in results[name]] == ["phone", "upsampled"]
    assert "phone: narrowband audio (sample rate 8000 Hz)" in process.stderr
    assert "skipped 1 of 6 files" in process.stderr


def test_ctm_and_srt_of_segments_are_in_recording_time(model, sides, tmp_path):
    path = write_audio(tmp_path / "call.wav", make_call(sides, 6))
    (first, first_samples), (second, second_samples) = sides
    first_end, second_end = (
        1 + len(first_samples) / SAMPLE_RATE,
        6 + len(second_samples) / SAMPLE_RATE,
    )
    write_file(tmp_path / "wav.scp", f"left {path}\nright {path}\n")
    write_file(tmp_path / "segments", f"u2 left 1 {first_end}\nu1 right 6 {second_end}\n")
    assert "were mixed" in run_transcribe(model, tmp_path).stderr
    write_file(tmp_path / "reco2file_and_channel", "left call A\nright call B\n")
    write_file(tmp_path / "h.ctm", run_transcribe("--format", "ctm", model, tmp_path).stdout)
    stm = f"call A x 1 {first_end} {first.text}\ncall B y 6 {second_end} {second.text}\n"
    write_file(tmp_path / "r.stm", stm)
    command = "sclite -e utf-8 -r r.stm stm -h h.ctm ctm -o rsum stdout"
    table = subprocess.check_output(command.split(), cwd=tmp_path, text=True)
    _, total, *_, errors, _ = re.findall(r"\d+", re.search(r"\| Sum (.*?\|.*?\|.*?)\|", table)[1])
    assert (int(total), errors) == (len(f"{first.text} {second.text}".split()), "0")
    run_transcribe("--format", "srt", "--output-dir", tmp_path / "out", model, tmp_path)
    assert re.search(r"\n00:00:06,\d+ --> .*\nB: ", (tmp_path / "out/call.srt").read_text())


def test_large_data_dir_is_batched_by_whole_speakers_in_id_order(tmp_path):
    names = [f"s{speaker}-{index}" for speaker in range(5) for index in range(3)]
    write_file(tmp_path / "wav.scp", "".join(f"{name} absent.wav\n" for name in names))
    write_file(tmp_path / "segments", "".join(f"{name} {name} 0 1000\n" for name in names))
    write_file(tmp_path / "utt2spk", "".join(f"{name} {name[:2]}\n" for name in names))
    batches = build_batches([tmp_path], one_speaker=False)
    file_ids = [[recording.file_id for recording in batch] for batch in batches]
    assert file_ids == [names[:6], names[6:12], names[12:]]

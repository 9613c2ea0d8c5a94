import json
import re
import shutil
import subprocess

import numpy as np
import pytest
import soundfile
import soxr
from praatio import textgrid

from helpers import run_command, write_file
from syllaba.api import Failure, SyllabaError
from syllaba.data.audio import read_audio
from syllaba.scoring.errors import Scorer, sum_counts

SAMPLE_RATE = 16000


def run_transcribe(*arguments, **run_options):
    return run_command("tools/bin/syllaba", "transcribe", *arguments, **run_options)


def compute_syllable_error_rate(reference, hypothesis):
    return sum_counts(
        list(Scorer("ko", "syllable").score({"": reference}, {"": hypothesis}).values())
    ).rate


@pytest.fixture(scope="module")
def talk(clips, tmp_path_factory):
    """All test clips as one stereo file offset 44.1 kHz, and the start and end of each."""
    parts, spans, offset = [], [], 0
    for clip in clips:
        parts += [read_audio(str(clip.path), SAMPLE_RATE), np.zeros(SAMPLE_RATE // 2, np.float32)]
        spans.append((offset / SAMPLE_RATE, (offset + len(parts[-2])) / SAMPLE_RATE))
        offset += len(parts[-2]) + len(parts[-1])
    path = tmp_path_factory.mktemp("talk") / "long talk.flac"
    samples = soxr.resample(np.concatenate(parts), SAMPLE_RATE, 44100)
    soundfile.write(path, np.column_stack([samples, samples]), 44100)
    return path, spans


@pytest.mark.parametrize(("directory", "jobs"), [("data/test", 1), ("data/corpus/test", 2)])
def test_data_dir_reproduces_the_recipe_hypotheses(demo, model, directory, jobs):
    process = run_transcribe("--nj", jobs, model, demo / directory)
    assert process.stdout == (demo / "exp/systems/main/test.txt").read_text()
    assert "LOG" not in process.stderr


def test_one_file_gives_plain_text(model, recogniser, clips):
    text = run_transcribe(model, clips[0].path).stdout
    assert text == recogniser.transcribe(clips[0].path).text + "\n"
    assert compute_syllable_error_rate(clips[0].text, text) < 30


def test_transcription_imports_no_heavy_library(model, clips):
    script = "import sys, syllaba.api as a; a.Recogniser(sys.argv[1]).transcribe(sys.argv[2]); "
    process = run_command(
        "tools/bin/syllaba", "python", "-c", script + "print(*sys.modules)", model, clips[0].path
    )
    assert not {"scipy", "pandas", "sklearn", "kiwipiepy", "dask", "av"} & set(
        process.stdout.split()
    )


def test_unreadable_files_are_reported_and_the_others_transcribed(model, clips, tmp_path):
    directory = tmp_path / "in"
    write_file(directory / "a text.wav", "no audio")
    write_file(directory / "empty.mp3", "")
    write_file(directory / "._good.wav", "what macOS leaves")
    samples = read_audio(str(clips[0].path), SAMPLE_RATE)
    soundfile.write(directory / "good one.WAV", samples, SAMPLE_RATE)
    soundfile.write(directory / "silent.wav", np.zeros(SAMPLE_RATE), SAMPLE_RATE)
    soundfile.write(
        directory / "steady.wav", np.random.default_rng(0).normal(0, 0.01, SAMPLE_RATE), SAMPLE_RATE
    )
    command = write_file(tmp_path / "x;touch ran|", "")
    process = run_transcribe(
        model, directory, tmp_path / "absent.wav", command, status=1, cwd=tmp_path
    )
    names = [line.split()[0] for line in process.stdout.splitlines()]
    assert names == ["good_one", "silent", "steady"]
    assert process.stdout.endswith("\nsilent\nsteady\n")
    for name in ("a text.wav", "empty.mp3", "absent.wav", "ran|"):
        assert name in process.stderr
    assert len(process.stderr.splitlines()) == 4
    assert not (tmp_path / "ran").exists()


def test_colliding_names_get_distinct_ids_and_outputs_are_backed_up(model, clips, tmp_path):
    for directory, clip in zip("ab", clips, strict=False):
        (tmp_path / directory).mkdir()
        shutil.copy(clip.path, tmp_path / directory / f"x{clip.path.suffix}")
    files = sorted(path.relative_to(tmp_path) for path in tmp_path.glob("*/x.*"))
    transcripts = json.loads(run_transcribe("--format", "json", model, *files, cwd=tmp_path).stdout)
    assert [one["name"] for one in transcripts] == list(map(str, files))
    write_file(tmp_path / "a/x.txt", "the reference")
    run_transcribe("--output-dir", tmp_path, model, tmp_path)
    assert (tmp_path / "a/.backup/x.txt").read_text() == "the reference"
    assert (tmp_path / "b/x.txt").read_text() == transcripts[1]["text"] + "\n"


def test_long_file_is_segmented_by_vad_with_file_timestamps(recogniser, clips, talk):
    path, spans = talk
    transcript = recogniser.transcribe(path)
    assert compute_syllable_error_rate(" ".join(clip.text for clip in clips), transcript.text) < 10
    assert len(transcript.passages) >= len(clips) - 2
    assert " ".join(word.text for word in transcript.words) == transcript.text
    times = [time for word in transcript.words for time in (word.start, word.end)]
    assert times == sorted(times)
    for word in transcript.words:
        assert any(start <= word.start < word.end <= end + 0.1 for start, end in spans)
        assert 0 <= word.confidence <= 1


def test_data_dir_with_segments_and_no_utt2spk(recogniser, clips, talk, tmp_path):
    path, spans = talk
    write_file(tmp_path / "wav.scp", f"talk {path}\nlost lost.wav\n")
    rows = [f"u{n} talk {spans[n][0]} {spans[n][1]}" for n in (2, 0)]
    write_file(tmp_path / "segments", "\n".join([*rows, "u1 lost 0 1", "u3 talk 900 901"]))
    results = list(recogniser.transcribe_all([tmp_path]))
    assert [isinstance(result, Failure) for result in results] == [False, True, False, True]
    assert compute_syllable_error_rate(clips[2].text, results[2].text) < 30
    write_file(tmp_path / "segments", "u0 talk 0 1\nu1 talk one two\n")
    assert "segments:2: expected" in next(recogniser.transcribe_all([tmp_path])).cause


def test_one_speaker_matches_a_data_dir_with_utt2spk(demo, recogniser, clips):
    speaker = (demo / "data/corpus/test/spk2utt").read_text().splitlines()[0].split()[1:]
    paths = [clip.path for clip in clips if clip.name in speaker]
    together = [one.words for one in recogniser.transcribe_all(paths, one_speaker=True)]
    in_data_dir = list(recogniser.transcribe_all([demo / "data/corpus/test"]))
    assert together == [one.words for one in in_data_dir if one.name in speaker]


def test_sclite_reads_the_ctm(demo, model, clips, tmp_path):
    write_file(
        tmp_path / "h.ctm", run_transcribe("--format", "ctm", model, demo / "data/test").stdout
    )
    write_file(tmp_path / "r.stm", "".join(f"{c.name} 1 {c.name} 0 99 {c.text}\n" for c in clips))
    command = "sclite -e utf-8 -r r.stm stm -h h.ctm ctm -o rsum stdout"
    table = subprocess.check_output(command.split(), cwd=tmp_path, text=True)
    _, total, *_, errors, _ = re.findall(r"\d+", re.search(r"\| Sum (.*?\|.*?\|.*?)\|", table)[1])
    assert f"main\ttest\tword\t{errors}\t{total}\t" in (demo / "exp/results.tsv").read_text()


def test_praatio_reads_the_textgrid(model, recogniser, clips, tmp_path):
    run_transcribe("--format", "textgrid", "--output-dir", tmp_path, model, clips[0].path)
    grid = textgrid.openTextgrid(next(tmp_path.glob("*.TextGrid")), False, "error")
    assert [tuple(entry) for entry in grid.getTier("words").entries] == [
        (word.start, word.end, word.text) for word in recogniser.transcribe(clips[0].path).words
    ]


def test_ffmpeg_reads_the_subtitles(model, talk, tmp_path):
    srt = run_transcribe("--format", "srt", model, talk[0]).stdout
    command = ["ffmpeg", "-v", "error", "-i", write_file(tmp_path / "a.srt", srt), "-f", "srt", "-"]
    assert srt.count("-->") > 10
    assert subprocess.check_output(command, text=True) == srt


def test_srt_for_several_inputs_requires_output_dir(model, clips):
    process = run_transcribe("--format", "srt", model, clips[0].path, clips[1].path, status=2)
    assert "--output-dir" in process.stderr


def test_api_raises_for_an_unreadable_file(recogniser, tmp_path):
    with pytest.raises(SyllabaError, match=r"bad\.wav: not readable"):
        recogniser.transcribe(write_file(tmp_path / "bad.wav", "text"))

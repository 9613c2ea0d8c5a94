import base64
import csv
import io
import json
import math
import random
import re
import shutil

import numpy as np
import pytest
import soundfile

from helpers import run_command, write_file
from syllaba.data.datadir import DataDir, write_table
from syllaba.report.charts import build_chart, build_linear_axis, build_log_axis
from syllaba.report.markdown import render_markdown
from syllaba.report.sections import Plot, Section
from syllaba.report.training import rank_utterances


def parse_table_rows(text):
    lines = (line for line in text.splitlines() if line.startswith("|") and "--" not in line)
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in lines]


def extract_clips(page):
    return dict(json.loads(re.search(r'id="data">(.*?)</script>', page)[1])["clips"])


def test_results_equal_score_command(reported):
    rows = list(csv.DictReader(io.StringIO(reported.read_output("results.tsv")), delimiter="\t"))
    assert len(rows) == 8
    assert reported.read_output("best_system.txt") == "strong\n"
    files = [reported.directory / "data/test/text", reported.exp / "weak/test.txt"]
    process = run_command(
        "steps/score.py", "--json", "--against", reported.exp / "strong/test.txt", *files
    )
    expected = json.loads(process.stdout)
    row = next(r for r in rows if (r["system"], r["set"], r["unit"]) == ("weak", "test", "word"))
    for key in ("errors", "total", "rate", "low", "high", "p_value", "missing", "empty"):
        assert float(row[key]) == expected[key]


def test_results_md_reports_overlap_and_missing_hypotheses(reported):
    text = " ".join(reported.read_output("RESULTS.md").split())
    assert (
        "Sentences of test that are also in the LM text or the training transcripts: 2 of" in text
    )
    assert "Utterances of dev with no output, counted as deleted: 42 from weak." in text
    assert "≤0.0001" in text


def test_results_md_has_plots_models_and_times_but_no_transcript(reported):
    text = reported.read_output("RESULTS.md")
    rows = parse_table_rows(text)
    assert ["1", "310.50", "300.00"] in rows
    assert ["tri", "9", "70", "3", "-46.25"] in rows
    assert rows[-2:] == [
        ["4 Train", "2", "2.00", "5.50", "100"],
        ["10 Score", "1", "1.00", "0.50", "30"],
    ]
    assert "ข้าว" not in text
    assert not re.search(r"(?<!\\)<", text)


def test_new_times_do_not_rebuild_the_report_but_new_output_does(work):
    work.record_usage("first", "1 Import", 1.0, 10)
    work.run_report()
    work.record_usage("first", "1 Import", 9.0, 10)
    assert "up to date" in work.run_report().stderr
    write_file(work.exp / "weak/dev.txt", "a1 x\n")
    work.run_report()
    assert parse_table_rows(work.read_output("RESULTS.md"))[-1] == [
        "1 Import",
        "1",
        "1.00",
        "9.00",
        "10",
    ]


def test_clips_are_the_worst_utterances_own_segments(reported):
    clips = extract_clips(reported.read_output("report.html"))
    assert set(clips) == {"dev b1", "dev c07", "test b1", "test c07", "train u4", "train t2"}
    for key, hertz in (("test b1", 300), ("train u4", 700)):
        samples, rate = soundfile.read(io.BytesIO(base64.b64decode(clips[key].split(",")[1])))
        seconds = len(samples) / rate
        assert seconds == pytest.approx(1, abs=0.15)
        assert abs(np.fft.rfft(samples)).argmax() / seconds == pytest.approx(hertz, abs=2)


def test_audio_can_be_left_out_and_damaged_audio_does_not_stop_the_report(work):
    work.run_report("--report-clips", 0)
    assert not extract_clips(work.read_output("report.html"))
    write_file(work.directory / "tones.wav", "not audio")
    work.run_report()
    assert not extract_clips(work.read_output("report.html"))
    assert "no clip of b1" in work.read_output("step.log")


def test_hypothesis_without_reference_is_rejected_with_its_file(work):
    write_file(work.exp / "weak/test.txt", "zz x\n")
    assert (
        "weak/test.txt: these hypotheses have no reference: zz" in work.run_report(status=1).stderr
    )


def test_log_likelihood_is_relative_to_the_speaker_median(reported):
    actual = rank_utterances(reported.exp / "tri", DataDir.read(reported.directory / "data/train"))
    assert actual[:3] == [(-math.inf, "u4"), (-5, "t2"), (0, "t0")]


def test_swapped_transcripts_have_the_lowest_log_likelihood(demo, tmp_path):
    data = shutil.copytree(demo / "data/train", tmp_path / "train")
    text = DataDir.read(data).text
    first, second = sorted(text)[3], sorted(text)[-3]
    write_table(data / "text", text | {first: text[second], second: text[first]})
    run_command(
        "steps/align.py", "--nj", 1, data, demo / "data/lang", demo / "exp/tri3", tmp_path / "ali"
    )
    get_worst_utterances = rank_utterances(tmp_path / "ali", DataDir.read(data))[:2]
    assert {entry.utterance for entry in get_worst_utterances} == {first, second}


def render_section_rows(section):
    return parse_table_rows("\n".join(render_markdown("title", [section])))


def test_a_plot_is_not_repeated_where_the_table_has_its_figures():
    plot = Plot("order", "rate", {"a": [(2, 5.0), (3, 4.5)]})
    table = [["order", "rate"], [2, 5.0], [3, 4.5]]
    assert len(render_section_rows(Section("s", table=table, plots=[plot]))) == 3


def test_long_series_is_subsampled_with_both_endpoints():
    plot = Plot("x", "y", {"a": [(x, 2 * x) for x in range(100)]})
    rows = render_section_rows(Section("s", plots=[plot]))
    assert (len(rows), rows[1], rows[-1]) == (13, ["0", "0"], ["99", "198"])


def test_lines_with_their_own_x_values_get_a_row_for_each_point():
    plot = Plot("size", "rate", {"a": [(1, 9), (3, 8)], "b": [(2, 7), (4, 6)]})
    assert render_section_rows(Section("s", plots=[plot]))[2:4] == [
        ["a", "3", "8"],
        ["b", "2", "7"],
    ]


def test_markdown_escapes_markup_and_aligns_columns():
    section = Section("s", ["1. a", "# b", "-3.5 c"], [["word"], ["학교에"], ["ข้าว"], ["a|\nb"]])
    lines = [line for line in render_markdown("title", [section]) if line]
    assert lines[4:] == ["| 학교에 |", "| ข้าว    |", r"| a\| b  |", r"1\. a", r"\# b", "-3.5 c"]


@pytest.mark.parametrize("build_axis", [build_linear_axis, build_log_axis])
def test_an_axis_holds_its_values_under_a_few_distinct_labels(build_axis):
    rng = random.Random(0)
    for _ in range(500):
        size, kind = 10 ** rng.randint(-3, 8), rng.choice([round, float])
        values = [kind(size * rng.uniform(-0.2, 1) ** 3) for _ in range(rng.randint(1, 5))]
        axis = build_axis(values)
        positions, get_labels = zip(*axis.get_labels(), strict=True)
        assert all(
            -1e-9 <= get_position <= 1 + 1e-9
            for get_position in (*positions, *map(axis.get_position, values))
        )
        assert 2 <= len(set(get_labels)) == len(get_labels) <= 8, values


def test_nonfinite_points_are_skipped():
    assert build_chart(Plot("x", "y", {"a": [(2, 1), (3, math.inf), (1, 4)]})).lines == {
        "a": [(1, 4), (2, 1)]
    }
    assert build_chart(Plot("x", "y", {"a": []})) is None


def test_small_settings_keep_their_digits():
    plot = Plot("threshold", "rate", {"a": [(1e-7, 9.0), (0.005, 8.0)]}, log_x=True)
    assert [row[0] for row in render_section_rows(Section("s", plots=[plot]))[1:]] == [
        "1e-07",
        "0.005",
    ]


def read_test_row(work):
    rows = csv.DictReader(io.StringIO(work.read_output("results.tsv")), delimiter="\t")
    return next(row for row in rows if row["set"] == "test")


def test_sentences_inside_longer_lines_are_counted_unless_excluded(work):
    # "one two", which 40 utterances say, is too short to count inside a line.
    write_file(
        work.directory / "text/news.txt", "他说 今天下雨 了 吗 ？ 没有\nzero one two three\n"
    )
    work.run_report("--report-clips", 0)
    assert read_test_row(work)["sentences_in_lm_text"] == "2"

    train, lm_text = DataDir.read(work.directory / "data/train"), work.directory / "lm_text"
    train.select_utterances(train.text.keys() - {"u4"}).write(lm_text / "train")
    write_file(lm_text / "sources/news.txt", "他说\n没有\n")
    work.run_report("--report-clips", 0, "--lm-text", lm_text)
    assert read_test_row(work)["sentences_in_lm_text"] == "0"
    assert "held-out sentences: 1 of 12." in " ".join(work.read_output("RESULTS.md").split())


def test_speaker_overlap_is_unknown_without_speaker_information(work):
    data_dir = work.directory / "data/test"
    write_table(data_dir / "utt2spk", {key: key for key in DataDir.read(data_dir).text})
    work.run_report("--report-clips", 0)
    text = work.read_output("RESULTS.md")
    assert "Speaker overlap between test and the training set is unknown" in text
    assert "between dev" not in text
    assert ["test", "44", "unknown"] in [row[:3] for row in parse_table_rows(text)]
    assert read_test_row(work)["shared_speakers"] == ""

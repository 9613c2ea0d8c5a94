import subprocess

import numpy as np
import pytest
import soundfile
from praatio import textgrid

from helpers import run_command, write_file
from syllaba.api import SyllabaError
from syllaba.data.audio import read_audio
from syllaba.data.datadir import DataDir


def test_the_three_tiers_nest(model, clips, tmp_path):
    text = tmp_path / "text.txt"
    text.write_text(f"“{clips[0].text}.”\r\n", encoding="utf-16")
    output = run_command("tools/bin/syllaba", "align", model, clips[0].path, text).stdout
    grid = textgrid.openTextgrid(write_file(tmp_path / "a.TextGrid", output), False, "error")
    words, syllables, phones = (grid.getTier(name).entries for name in grid.tierNames)
    assert [word.label for word in words] == clips[0].text.split()
    assert [syllable.label for syllable in syllables] == list(clips[0].text.replace(" ", ""))
    for outer, inner in ((words, syllables), (syllables, phones)):
        assert {interval.start for interval in outer} <= {interval.start for interval in inner}
        assert {interval.end for interval in outer} <= {interval.end for interval in inner}


def test_phone_times_agree_with_ali_to_phones_on_the_training_alignment(demo, recogniser):
    data, exp = DataDir.read(demo / "data/corpus/train"), demo / "exp/tri3"
    command = ["ali-to-phones", "--ctm-output", "final.mdl", "ark:gunzip -c ali.1.gz|", "-"]
    rows = [
        line.split() for line in subprocess.check_output(command, cwd=exp, text=True).splitlines()
    ]
    distances = []
    for name in list(data.text)[::40]:
        starts = np.array([float(row[2]) for row in rows if row[0] == name])
        alignment = recogniser.align(data.tables["wav.scp"][name], data.text[name])
        distances += [np.abs(starts - phone.start).min() for phone in alignment.phones]
    assert np.mean(np.array(distances) < 0.015) > 0.85


def test_word_times_agree_with_those_from_lattices(recogniser, clips):
    transcript = recogniser.transcribe(clips[1].path)
    aligned = recogniser.align(clips[1].path, transcript.text)
    assert [w.start for w in aligned.words] == pytest.approx(
        [w.start for w in transcript.words], abs=0.11
    )


def test_lines_of_a_long_text_are_aligned_within_their_clips(recogniser, clips, tmp_path):
    parts = [read_audio(str(clip.path), 16000) for clip in clips]
    soundfile.write(tmp_path / "all.wav", np.concatenate(parts), 16000)
    alignment = recogniser.align(tmp_path / "all.wav", "\n".join(clip.text for clip in clips))
    clip_indices = np.searchsorted(
        np.cumsum([len(p) / 16000 for p in parts]), [w.end - 0.05 for w in alignment.words]
    )
    assert clip_indices.tolist() == [n for n, clip in enumerate(clips) for _ in clip.text.split()]


def test_an_oov_word_is_pronounced_by_rule(model, recogniser, clips):
    alignment = recogniser.align(clips[0].path, f"국민 {clips[0].text}")
    assert "국민" not in (model / "dict/lexiconp.txt").read_text()
    expected = [*recogniser.model.language.get_phonemic_syllable_phones("궁"), "m", "i"]
    assert [phone.text for phone in alignment.phones[:5]] == expected


def test_the_text_may_be_an_argument_but_a_missing_file_is_no_text(model, clips):
    command = "tools/bin/syllaba", "align", "--format", "ctm", model, clips[0].path
    rows = run_command(*command, clips[0].text).stdout.splitlines()
    assert [row.split()[4] for row in rows] == clips[0].text.split()
    assert "absent.txt: No such file" in run_command(*command, "absent.txt", status=1).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [("가나다 " * 200, "forced alignment of .* failed .beam=100"), ("?!", "no word")],
)
def test_an_impossible_text_is_refused(recogniser, clips, text, message):
    with pytest.raises(SyllabaError, match=message):
        recogniser.align(clips[0].path, text)

"""Lattices are written in Kaldi's text form, and compiled by its lattice-copy."""

import json
import shutil
import subprocess

import pytest

from helpers import run_command, write_file
from syllaba.core.errors import SyllabaError
from syllaba.decoding.lattices import list_lattice_parts
from syllaba.decoding.postprocessing import WordSpan
from syllaba.noisy_channel.system import ChannelPostprocessor

UNITS = ["<eps>", "<unk>", *"궁무리조타토미니꼬츨본다", "궁미", "니꼬", "#0"]
# Each bin holds units with their acoustic costs. The recogniser prefers 토, which is wrong.
SAUSAGES = {
    "corrected": [{"궁": 0}, {"무": 0}, {"리": 0}, {"<unk>": 0}, {"조": 0}, {"타": 20, "토": 0}],
    "pieces": [{"궁미": 0}, {"니꼬": 0}, {"츨": 0}, {"본": 0}, {"다": 0}],
    "silent": [{"<eps>": 0}],
}


@pytest.fixture(scope="module")
def work_dir(tmp_path_factory):
    work_dir = tmp_path_factory.mktemp("lattices")
    write_file(
        work_dir / "lang/words.txt", "".join(f"{unit} {n}\n" for n, unit in enumerate(UNITS))
    )
    write_file(
        work_dir / "text", "corrected 국물이 좋다\npieces 국민이 꽃을 본다\nsilent\nlost 간다\n"
    )
    weights = {"lm_weight": 14, "insertion_penalty": 0.0}
    write_file(work_dir / "phonemic/system.json", json.dumps({"weights": weights}))
    lines = []
    for name, bins in SAUSAGES.items():
        arcs = [
            (n, UNITS.index(u), cost) for n, costs in enumerate(bins) for u, cost in costs.items()
        ]
        lines += [name, *(f"{n} {n + 1} {unit} 1,{cost},1" for n, unit, cost in arcs)]
        lines += [f"{len(bins)} 0,0,", ""]
    (work_dir / "decode").mkdir()
    subprocess.run(
        ["lattice-copy", "ark,t:-", "ark:|gzip -c >lat.1.gz"],
        input="\n".join([*lines, ""]).encode(),
        cwd=work_dir / "decode",
        check=True,
    )
    return work_dir


def read_lattices(work_dir):
    return (lattice for _, lattice in list_lattice_parts(work_dir / "decode")[0].read())


def run_tuning(work_dir, channel, output_dir, *options, lang=None, status=0):
    settings = "--lang", "ko", "--unit", "syllable", "--nj", 1, "--sets", "dev", *options
    inputs = lang or work_dir / "lang", work_dir / "text", work_dir / "decode"
    return run_command(
        "steps/tune_channel.py", *settings, "--channel", channel, *inputs, output_dir, status=status
    )


def test_the_target_lm_corrects_a_lattice(work_dir, korean_channel, tmp_path):
    run_tuning(work_dir, korean_channel, tmp_path / "system")
    expected = "corrected 국물이 좋다\npieces 국민이 꽃을 본다\nsilent\n"
    assert (tmp_path / "system/dev.txt").read_text() == expected

    moved = shutil.copytree(korean_channel, tmp_path / "moved")
    system = ChannelPostprocessor.load(tmp_path / "system", moved, work_dir / "lang")
    _, hypothesis, silent = system.get_hypotheses(read_lattices(work_dir))
    assert [UNITS[unit] for unit in hypothesis.token_ids] == ["궁미", "니꼬", "츨", "본", "다"]
    assert hypothesis.words == [
        WordSpan("국민이", 0, 1.5),
        WordSpan("꽃을", 1.5, 3),
        WordSpan("본다", 3, 5),
    ]
    assert silent == ([], [])


def test_the_best_path_keeps_its_error(work_dir, korean_channel, tmp_path):
    run_tuning(work_dir, korean_channel, tmp_path, "--best-path", work_dir / "phonemic")
    assert "corrected국물이좋토\n" in (tmp_path / "dev.txt").read_text().replace(" ", "")
    system = ChannelPostprocessor.load(tmp_path, korean_channel, work_dir / "lang")
    hypotheses = list(system.get_hypotheses(read_lattices(work_dir)))
    assert hypotheses[1].words[1] == WordSpan("꽃을", 1.5, 3)
    assert hypotheses[2] == ([], [])


def test_orthographic_units_are_refused(work_dir, korean_channel, tmp_path):
    words = (work_dir / "lang/words.txt").read_text().replace("궁 ", "▁국 ")
    lang = write_file(tmp_path / "lang/words.txt", words).parent
    process = run_tuning(work_dir, korean_channel, tmp_path / "out", lang=lang, status=1)
    assert "--spells-sounds true" in process.stderr


def test_another_kind_of_system_is_refused(work_dir, korean_channel):
    with pytest.raises(SyllabaError, match="tune_channel"):
        ChannelPostprocessor.load(work_dir / "phonemic", korean_channel, work_dir / "lang")

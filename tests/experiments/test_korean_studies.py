import json
import re

import pytest

from helpers import run_command, write_file


def read_first_table(study_dir):
    return json.loads((study_dir / "sections.json").read_bytes())[0]["table"]


def test_coverage_of_a_worked_example(tmp_path):
    """국 has three pronunciations (궁, 구ㄱ, 국), and 부 occurs only in the LM text."""
    for name, lines in {"train": ["국민 국어", "한국"], "test": ["국민 부국!", "한 강"]}.items():
        write_file(tmp_path / name / "text", "".join(f"u{n} {x}\n" for n, x in enumerate(lines)))
        write_file(tmp_path / name / "utt2spk", "u0 s\nu1 s\n")
    text = write_file(tmp_path / "text/news.txt", "부국\n").parent
    sets = tmp_path / "train", tmp_path / "test"
    run_command(
        "local/study_coverage.py", "--lang", "ko", "--text", text, *sets, tmp_path / "study"
    )
    rows = {name: cells for name, *cells in read_first_table(tmp_path / "study")}
    assert rows["measure"] == ["train", "test"]
    assert (rows["sentences"], rows["words"], rows["syllables"]) == ([2, 2], [3, 4], [6, 6])
    assert rows["distinct syllables"] == [4, 5]
    assert rows["lexical entries of syllables"] == [6, 6]
    assert rows["distinct phonemic syllables"] == [6, 6]
    assert rows["OOV words, against the training transcripts"] == ["", 75]
    assert rows["OOV words, against those and the LM text"] == ["", 50]
    assert rows["OOV syllables, against those and the LM text"][1] == pytest.approx(100 / 6)


def list_planned_outputs(tmp_path, *options):
    (tmp_path / "corpus").mkdir()
    path_options = "--corpus", tmp_path / "corpus", "--workdir", tmp_path / "work"
    result = run_command("egs/korean/run.sh", "--dry-run", *path_options, *options)
    return set(re.findall(r"^\S+ (\S+) would be built", result.stdout, re.MULTILINE))


def test_recipe_builds_only_the_requested_system(tmp_path):
    outputs = list_planned_outputs(tmp_path, "--systems", "pieces", "--studies", "false")
    assert "exp/systems/pieces" in outputs
    assert not [name for name in outputs if re.search("eumjeol|phonemic|channel|mdl|stud", name)]


def test_channel_system_builds_its_phonemic_recogniser(tmp_path):
    outputs = list_planned_outputs(tmp_path, "--systems", "channel_lattice")
    assert {name for name in outputs if name.startswith(("exp/systems", "exp/studies"))} == {
        *("exp/systems/phonemic", "exp/systems/channel_lattice"),
        *("exp/studies/coverage", "exp/studies/channel", "exp/studies/sizes"),
    }


def test_sizes_share_a_tree_of_minimum_description_length(demo, tmp_path):
    baseline, data = demo / "exp/tri3", demo / "data"
    system = (demo / "exp/best_system.txt").read_text().strip()
    lang, graph = data / f"lang_{system}", tmp_path / "graph"
    models = [tmp_path / f"mdl_{size}" for size in (1, 3)]
    for size, model in zip((1, 3), models, strict=True):
        options = "--leaves", 0, "--gaussians-per-state", size, "--iterations", 4, "--nj", 1
        run_command("steps/train_sat.py", *options, data / "train", data / "lang", baseline, model)
    run_command("utils/make_graph.py", lang, models[0], graph)
    inputs = baseline, baseline / f"decode_{system}_dev", demo / "exp/systems" / system, lang, graph
    options = "--lang", "ko", "--unit", "syllable", "--nj", 1
    run_command(
        "local/study_sizes.py", *options, *inputs, data / "dev", *models, tmp_path / "study"
    )
    _, baseline_row, small, large = read_first_table(tmp_path / "study")
    assert [baseline_row[0], small[0], large[0]] == ["tri3", "mdl_1", "mdl_3"]
    assert small[1] == small[2] == large[1] < large[2] <= 3 * large[1]
    assert large[3] < 30

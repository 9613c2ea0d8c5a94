import json
import logging
import os
import shutil

import pytest

from helpers import run_command, write_file
from syllaba.api import Recogniser, SyllabaError
from syllaba.data.datadir import read_table


@pytest.fixture
def model_copy(model, tmp_path):
    return shutil.copytree(model, tmp_path / "model")


def edit_manifest(model_dir, change):
    manifest = json.loads((model_dir / "model.json").read_bytes())
    change(manifest)
    (model_dir / "model.json").write_text(json.dumps(manifest))


def test_a_packed_model_holds_no_path_no_link_and_no_pickle(demo):
    for path in (demo / "model").rglob("*"):
        assert not path.is_symlink()
        if path.is_file():
            content = path.read_bytes()
            assert str(demo).encode() not in content, path
            assert not content.startswith(b"\x80"), path


def test_the_manifest_records_training_data_and_scores(demo, model):
    manifest = json.loads((model / "model.json").read_bytes())
    assert manifest["system"] == (demo / "exp/best_system.txt").read_text().strip()
    assert manifest["trained_on"]["synthetic"] is True
    assert manifest["trained_on"]["utterances"] == len(read_table(demo / "data/train/text"))
    rows = [line.split("\t") for line in (demo / "exp/results.tsv").read_text().splitlines()]
    assert [[s["set"], s["unit"], str(s["errors"])] for s in manifest["scores"]] == [
        row[1:4] for row in rows if row[0] == manifest["system"]
    ]


def test_a_newer_format_is_refused(model_copy, clips):
    edit_manifest(model_copy, lambda manifest: manifest.update(format=99))
    process = run_command("tools/bin/syllaba", "transcribe", model_copy, clips[0].path, status=1)
    assert "model.json has format 99, newer than" in process.stderr


@pytest.mark.parametrize(
    "name", ["graph/HCLG.fst", "acoustic/final.mdl", "lang/G.carpa", "system.json"]
)
@pytest.mark.parametrize("damage", ["flipped", "truncated", "missing"])
def test_a_damaged_file_is_refused_by_name(model_copy, clips, name, damage):
    content = bytearray((model_copy / name).read_bytes())
    content[len(content) // 2] ^= 1
    (model_copy / name).write_bytes(content[:-1] if damage == "truncated" else content)
    if damage == "missing":
        (model_copy / name).unlink()
    with pytest.raises(SyllabaError, match=f"{name} is (damaged|missing)"):
        Recogniser(model_copy).transcribe(clips[0].path)


@pytest.mark.parametrize(
    "change",
    [
        lambda d: d.pop("files"),
        lambda d: d.update(format="1"),
        lambda d: d["options"].pop("features"),
        lambda d: d["options"]["language"].update(lang="os"),
        lambda d: d["options"]["decoding"].update(beam="wide"),
        lambda d: d["files"].update({"words/../../x": {"bytes": 0, "crc32": 0}}),
    ],
)
def test_a_damaged_manifest_is_refused(model_copy, clips, change):
    edit_manifest(model_copy, change)
    with pytest.raises(SyllabaError, match=r"model\.json is damaged"):
        Recogniser(model_copy).transcribe(clips[0].path)


def test_a_work_directory_is_not_taken_for_its_model(demo):
    with pytest.raises(SyllabaError, match=r"not a packed model.*did you mean .*model\?"):
        Recogniser(demo)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda m: m["options"]["decoding"].update(beem=9),
            "options.decoding: unknown field 'beem'",
        ),
        (
            lambda m: m["options"]["features"].pop("pitch"),
            "options.features: missing field 'pitch'",
        ),
        (lambda m: m["options"].update(search={}), "options: unknown field 'search'"),
        (lambda m: m["constants"]["decoding"].pop("mbr_beam"), "missing field 'mbr_beam'"),
        (lambda m: m.update(option={}), "unknown field 'option'; did you mean 'options'"),
    ],
)
def test_an_unknown_or_missing_field_is_refused(model_copy, change, message):
    edit_manifest(model_copy, change)
    with pytest.raises(SyllabaError, match=message):
        Recogniser(model_copy)


def test_format_1_is_migrated_in_memory(model_copy, recogniser, clips):
    def downgrade(manifest):
        manifest["format"] = 1
        del manifest["constants"], manifest["files"]["acoustic/acoustic_model.json"]

    edit_manifest(model_copy, downgrade)
    (model_copy / "acoustic/acoustic_model.json").unlink()
    stored = (model_copy / "model.json").read_bytes()
    assert Recogniser(model_copy).transcribe(clips[0].path) == recogniser.transcribe(clips[0].path)
    assert (model_copy / "model.json").read_bytes() == stored


def test_decoding_uses_the_stored_constants(model_copy, clips):
    beams = {"alignment_beam": 77, "alignment_retry_beam": 88}
    edit_manifest(model_copy, lambda manifest: manifest["constants"]["decoding"].update(beams))
    with pytest.raises(SyllabaError, match="beam=77, retry_beam=88"):
        Recogniser(model_copy).align(clips[0].path, "가나다 " * 200)


@pytest.mark.parametrize("jobs", [1, 2])
def test_two_recognisers_alternate_without_reading_their_models_again(
    recogniser, model_copy, clips, tmp_path, jobs
):
    phones = " ".join(p.text for p in recogniser.align(clips[0].path, clips[0].text).phones)
    words = write_file(tmp_path / "words.txt", f"바나나킥 {phones}")
    recogniser.adapt(tmp_path / "adapted", words=words, word_probability=0.1)
    model_dirs, paths = (model_copy, tmp_path / "adapted"), [clip.path for clip in clips[:2]]
    recognisers = [Recogniser(model_dir, jobs) for model_dir in model_dirs]
    expected = [list(each.transcribe_all(paths)) for each in recognisers]
    assert expected[0][0].text != expected[1][0].text == "바나나킥"
    for model_dir in model_dirs:
        shutil.rmtree(model_dir)
    assert [list(each.transcribe_all(paths)) for each in recognisers * 2] == expected * 2


def test_the_api_leaves_standard_error_to_its_caller(model, clips, capfd, caplog):
    class MarkerHandler(logging.Handler):
        def emit(self, record):
            os.write(2, b"!")

    logger, handler = logging.getLogger("syllaba.kaldi"), MarkerHandler()
    logger.addHandler(handler)
    with caplog.at_level(logging.DEBUG, logger.name):
        recogniser = Recogniser(model)
        recogniser.align(clips[0].path, recogniser.transcribe(clips[0].path).text)
    logger.removeHandler(handler)
    assert set(capfd.readouterr().err) == {"!"}

import json

from helpers import run_command

# These small models score 64.7%, and the 95% interval ends at 68.2%.
MAX_CER = 68


def test_the_korean_recipe_keeps_its_cer_on_real_speech(korean_options, tmp_path):
    run_command("egs/korean/run.sh", *korean_options, "--workdir", tmp_path)
    scores = json.loads((tmp_path / "model/model.json").read_bytes())["scores"]
    (score,) = (row for row in scores if (row["set"], row["unit"]) == ("test", "syllable"))
    assert score["total"] > 1000
    assert score["rate"] < MAX_CER

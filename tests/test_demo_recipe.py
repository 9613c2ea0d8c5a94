import csv

from helpers import run_command
from syllaba.data.datadir import DataDir


def test_the_demo_recognises_new_voices_and_sentences(demo):
    with (demo / "exp/results.tsv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    (row,) = (row for row in rows if (row["set"], row["unit"]) == ("test", "syllable"))
    assert int(row["total"]) > 200
    assert float(row["rate"]) < 10
    train, test = (DataDir.read(demo / "data" / name) for name in ("train", "test"))
    assert not train.get_keys("speaker") & test.get_keys("speaker")
    assert not set(train.text.values()) & set(test.text.values())
    assert "The speech is synthetic" in (demo / "exp/RESULTS.md").read_text()


def rebuilt(demo, *options):
    plan = run_command("egs/demo/run.sh", "--workdir", demo, "--dry-run", *options).stdout
    assert "train_sat.py" in plan
    return {line.split(":")[0] for line in plan.splitlines() if "would be built" in line}


def test_a_second_run_has_nothing_to_do(demo):
    assert rebuilt(demo) == set()


def test_another_lm_order_leaves_the_acoustic_model_alone(demo):
    steps = rebuilt(demo, "--lm-order", "2")
    assert {"build_lms.py", "make_graph.py", "decode.py", "report.py"} <= steps
    assert not {step for step in steps if step.startswith(("train_", "align", "make_features"))}

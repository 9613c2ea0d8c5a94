"""utils/parse_options.sh, under a run.sh of two small stages."""

import json
import os
import random
import re
import shutil
import subprocess

import pytest

from helpers import ROOT, run_command, write_file
from saving import TEXT_ENCODERS, mutate_text
from syllaba.core.errors import SyllabaError
from syllaba.recipe.conf import ConfResolver

RUN_SH = """#!/usr/bin/env bash
# A recipe for tests.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. "$(dirname "$0")/utils/parse_options.sh"
echo "$SYLLABA_CONF"
if stage 1 "Normalise"; then
  steps/prepare_text.py --nj 1 "${conf[text]}" "${conf[workdir]}/text"
fi
if stage 2 "Count"; then
  steps/train_lm.py "${conf[workdir]}/text/lm.txt" "${conf[workdir]}/lm.arpa"
fi
"""
CONF = '# 설정\ntitle="학교\xa0#1"  # a comment\nexport lm_order = 2\n--lang=ko\ntest_sets=a, b\n'


@pytest.fixture
def recipe(tmp_path):
    directory = tmp_path / "recipe"
    write_file(directory / "run.sh", RUN_SH).chmod(0o755)
    write_file(directory / "lm.txt", "a b c\na b\n")
    write_file(
        directory / "conf/recipe.conf",
        "text=lm.txt\ndefault_corpus=talks\ncepstra=10\npitch=true\n",
    )
    write_file(
        directory / "conf/talks.conf", "layout=pansori\ncepstra=11\ntitle=talks\nlm_order=4\n"
    )
    for name in ("path.sh", "steps", "utils"):
        (directory / name).symlink_to(ROOT / name)
    return directory


def resolve_conf(recipe, *arguments, **settings):
    return json.loads(
        run_command(recipe / "run.sh", "--stop-stage", 0, *arguments, **settings).stdout
    )


def test_a_later_file_wins_and_the_command_line_wins_over_all(recipe, tmp_path):
    write_file(tmp_path / "one.conf", "title=one\nlm_order=1\nlang=th\n")
    write_file(recipe / "conf/two.conf", "lm_order=2\nlang=ko\n")
    files = ["--config", "one.conf", "--config=conf/two.conf"]
    conf = resolve_conf(recipe, "--lang", "zh", *files, "--workdir", "work", cwd=tmp_path)
    values = [conf[key] for key in ("pitch", "cepstra", "title", "lm_order", "lang")]
    assert values == ["true", "11", "one", "2", "zh"]
    assert (conf["text"], conf["workdir"]) == (f"{recipe}/lm.txt", f"{tmp_path}/work")


def test_another_layout_drops_the_default_corpus_and_a_key_replaces_system_keys(recipe):
    conf_path = write_file(recipe / "own.conf", "systems=a b\na.lm_order=1\nb.units=piece\n")
    conf = resolve_conf(recipe, "--config", conf_path, "--layout", "zeroth", "--lm-order", 2)
    assert (conf["cepstra"], conf["b.units"], conf["lm_order"]) == ("10", "piece", "2")
    assert "a.lm_order" not in conf


def test_a_work_directory_remembers_its_corpus(recipe, tmp_path):
    corpus = write_file(tmp_path / "list.csv", "")
    resolve_conf(recipe, "--corpus", corpus)
    assert resolve_conf(recipe)["corpus"] == str(corpus)


@pytest.mark.parametrize("variant", [*TEXT_ENCODERS, "euc-kr"])
def test_conf_encodings_and_line_endings_give_the_same_values(variant, recipe):
    legacy = CONF.replace("\xa0", "\u3000").encode("euc-kr")
    (recipe / "own.conf").write_bytes(
        TEXT_ENCODERS[variant](CONF) if variant in TEXT_ENCODERS else legacy
    )
    conf = resolve_conf(
        recipe,
        "--config",
        "own.conf",
        *([] if variant in TEXT_ENCODERS else ["--encoding", variant]),
    )
    values = [conf[key] for key in ("title", "lm_order", "lang", "test_sets")]
    assert values == ["학교 #1", "2", "ko", "a b"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--stage"], "--stage needs a value"),
        (["--stage", "--nj", "1"], "--stage needs a value"),
        (["--stage", "abc"], "--stage: expected an integer, not 'abc'"),
        (["--stage", "a[$(touch ran)]"], "values are not evaluated"),
        (["--title", "$(touch ran)"], "values are not evaluated"),
        (["--stage", "3", "--stop-stage", "2"], "stage 3 is past stop_stage 2"),
        (["--stop-stgae", "1"], "unknown option '--stop-stgae'; did you mean '--stop-stage'?"),
        (["--lang", "KO"], "unknown value 'KO'; did you mean 'ko'?"),
        (["--lm-order", "50"], "--lm-order: expected 1 to"),
        (["--encoding", "korean8"], "unknown encoding 'korean8'"),
        (["--mian.units", "piece"], "unknown system 'mian'; did you mean 'main'?"),
        (["--lexicon", "gone"], "/gone does not exist"),
        (["--config", "gone"], "the conf file gone does not exist"),
        (["corpus"], "expected an option"),
    ],
)
def test_a_bad_command_line_is_refused_and_never_evaluated(arguments, message, recipe):
    assert message in run_command(recipe / "run.sh", *arguments, status=2, cwd=recipe).stderr
    assert not {"ran", "text"} & {path.name for path in recipe.iterdir()}


def test_all_errors_of_a_conf_file_are_reported(recipe):
    write_file(recipe / "own.conf", 'lm_ordr=3\ntitle="open\npitch=yes\ncorpus=`touch ran`\n')
    errors = run_command(recipe / "run.sh", "--config", "own.conf", status=2, cwd=recipe).stderr
    assert "own.conf:1: unknown key 'lm_ordr'; did you mean 'lm_order'?" in errors
    assert "own.conf:2: expected KEY=VALUE" in errors
    assert "own.conf:3: expected true or false" in errors
    assert "own.conf:4: values are not evaluated" in errors


def test_help_lists_stages_and_keys_and_writes_nothing(recipe):
    usage = run_command(recipe / "run.sh", "--help", "--workdir", recipe / "work").stdout
    assert usage.startswith("A recipe for tests.\n")
    assert "   1  Normalise\n   2  Count\n" in usage
    assert "[here: 4]" in usage and "cepstra" not in usage
    assert not (recipe / "work").exists()


def test_stages_and_dry_runs(recipe):
    script, work = recipe / "run.sh", ["--workdir", recipe / "work"]
    assert (
        "lm.arpa would be built: depends on text" in run_command(script, *work, "--dry-run").stdout
    )
    assert not (recipe / "work").exists()
    assert "Stage 2" not in run_command(script, *work, "--stop-stage", 1).stderr
    assert "Stage 1" not in run_command(script, *work, "--stage", 2).stderr
    model = (recipe / "work/lm.arpa").read_text()
    planned = run_command(script, *work, "--dry-run", "--lm-order", 2).stdout
    assert "text is up to date" in planned
    assert "lm.arpa would be built: order changed from 4 to 2" in planned
    write_file(recipe / "lm.txt", "c b a\n")
    assert "Run with --stage 1" in run_command(script, *work, "--stage", 2, status=1).stderr
    assert (recipe / "work/lm.arpa").read_text() == model


def test_a_mutated_conf_file_is_parsed_or_rejected_with_its_line(recipe):
    rng, resolver, outcomes = random.Random(5), ConfResolver(recipe), set()
    fragments = ["", *"\"'#= \n\0.$~“\u200b", "\ncorpus=~x", "9" * 5000]
    for _ in range(300):
        conf_path = write_file(recipe / "own.conf", mutate_text(rng, CONF, fragments))
        try:
            outcomes.add(resolver.resolve_arguments(["--config", str(conf_path)]).conf["pitch"])
        except SyllabaError as error:
            assert "own.conf:" in str(error)
            outcomes.add("refused")
    assert outcomes == {"true", "refused"}


def test_help_lists_only_the_keys_that_the_recipe_uses_in_groups():
    generic, korean = (
        run_command(f"egs/{name}/run.sh", "--help").stdout for name in ("generic", "korean")
    )
    assert "\n[acoustic: tree]\n  context_width " in generic
    for key in ("variant_rules", "align_beam", "pack_system", "lm_order"):
        assert f"\n  {key} " in generic
    for prefix in ("url ", "channel_"):
        assert f"\n  {prefix}" in korean and f"\n  {prefix}" not in generic
    assert "\n  synthesis_" not in korean


def test_the_logged_command_rebuilds_the_output_outside_the_recipe(recipe, tmp_path):
    script = RUN_SH.replace("  steps/train_lm.py", "  SYLLABA_SYSTEM=main steps/train_lm.py")
    workdir = tmp_path / "it's a, b"
    run_command(write_file(recipe / "run.sh", script), "--workdir", workdir, "--main.lm-order", 2)
    expected = (workdir / "lm.arpa").read_text()
    assert "\\2-grams" in expected and "\\3-grams" not in expected
    logs = [workdir / "text/step.log", workdir / ".lm.arpa.step.log"]
    commands = [log.read_text().splitlines()[0].removeprefix("# ") for log in logs]
    shutil.rmtree(workdir)
    # The conf of another recipe must not matter either.
    environment = os.environ | {"SYLLABA_CONF": '{"lm_min_counts": "9 9", "lang": "zh"}'}
    subprocess.run(["bash", "-ec", "\n".join(commands)], env=environment, check=True)
    assert (workdir / "lm.arpa").read_text() == expected


def test_the_documented_stage_and_option_work(tmp_path):
    section = (ROOT / "docs/recipes.md").read_text().partition("## Adding a stage")[2]
    options, step, stage = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)[:3]
    recipe = tmp_path / "recipe"
    run_command("tools/bin/syllaba", "new", "generic", recipe)
    write_file(recipe / "options.py", options)
    write_file(recipe / "count_words.py", step).chmod(0o755)
    preamble = (recipe / "run.sh").read_text().partition("\nif ")[0]
    script = write_file(recipe / "run.sh", f"{preamble}\n{stage}")
    write_file(recipe / "data/corpus/train/text", "u1 b a b\nu2 c b a\n")
    usage = run_command(script, "--help").stdout
    assert "11  Count words" in usage and "\n  count_top " in usage
    run_command(script, "--count-top", 2)
    assert (recipe / "exp/counts/words.txt").read_text() == "b 3\na 2\n"
    assert "top changed from 2 to 100" in run_command(script, "--dry-run").stdout
    write_file(
        recipe / "options.py", options.replace('"count_"', '"lm_"').replace("top:", "order:")
    )
    assert "the conf key 'lm_order', which exists" in run_command(script, status=2).stderr

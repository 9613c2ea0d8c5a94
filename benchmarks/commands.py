#!/usr/bin/env python3
"""Time the commands that users call, start-up included, on a corpus and on one ten times larger.

The corpora are the demo's synthetic speech, with a seed that nothing was tuned on. Run
`. ./path.sh` first, on an idle machine.
"""

import argparse
import os
import shlex
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from syllaba.pipeline.manifest import MANIFEST_NAME, StepManifest
from syllaba.report.markdown import render_markdown
from syllaba.report.sections import Cell, Section

ROOT = Path(__file__).resolve().parent.parent
CORPUS_SCALES = (1, 10)
# These run in the demo's work directory. Its own steps are timed as the recipe calls them.
COMMANDS = """
utils/validate_data_dir.py data/corpus/train
utils/subset_data_dir.py --count 20 data/corpus/train part
utils/split_data_dir.py data/corpus/train 4 parts
utils/combine_data_dirs.py both data/corpus/train data/corpus/test
utils/fix_data_dir.py both
steps/augment_data.py --speeds 0.9 data/corpus/train slower
local/pronounce.py --lang ko data/text/sentences.txt
steps/train_lm.py --order 3 data/text/sentences.txt 3.arpa
steps/train_lm.py --order 2 data/text/sentences.txt 2.arpa
steps/prune_lm.py --max-order 2 3.arpa pruned.arpa
steps/interpolate_lms.py --weights 0.5,0.5 2.arpa 3.arpa mixed.arpa
steps/perplexity.py 3.arpa data/text/sentences.txt
steps/train_g2p.py data/local/dict/lexicon.txt g2p
steps/score.py --lang ko --unit syllable data/test/text exp/systems/main/test.txt
tools/bin/syllaba transcribe model data/corpus/test
"""


def measure_cpu_seconds(command: list[str | Path], directory: Path) -> float:
    before = os.times()
    subprocess.run(command, cwd=directory, check=True, capture_output=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def measure_commands(scale: int, work_dir: Path) -> dict[str, float]:
    corpus = {"minutes": 4 * scale, "test-minutes": 0.5 * scale, "draws": 1500 * scale, "seed": 7}
    recipe: list[str | Path] = [ROOT / "egs/demo/run.sh", "--workdir", work_dir]
    recipe += [f"--synthesis-{key}={value}" for key, value in corpus.items()]
    seconds: dict[str, float] = Counter()
    seconds["egs/demo/run.sh"] = measure_cpu_seconds(recipe, work_dir)
    seconds["egs/demo/run.sh, again"] = measure_cpu_seconds(recipe, work_dir)
    for path in work_dir.rglob(MANIFEST_NAME):
        if record := StepManifest.read(path):
            seconds[record.command] += record.usage["cpu_seconds"]
    for program, *arguments in map(shlex.split, COMMANDS.strip().splitlines()):
        seconds[Path(program).name] = measure_cpu_seconds([ROOT / program, *arguments], work_dir)
    return seconds


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    timings = []
    for scale in CORPUS_SCALES:
        with tempfile.TemporaryDirectory() as directory:
            timings.append(measure_commands(scale, Path(directory)))
    small, large = timings
    table: list[list[Cell]] = [["command", "small", "large", "ratio"]]
    for name in sorted(small, key=large.__getitem__, reverse=True):
        table.append([name, small[name], large[name], large[name] / small[name]])
    print(
        *render_markdown("Commands", [Section("CPU seconds on synthetic speech", table=table)]),
        sep="\n",
    )


if __name__ == "__main__":
    main()

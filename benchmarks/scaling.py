#!/usr/bin/env python3
"""Time features and triphone training on a recipe's training set, and on replicated copies.

WORKDIR must be past stage 5. Each copy has distinct speaker IDs. Run `. ./path.sh` first.
"""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from _kalpy import util

from syllaba.data.datadir import DataDir, combine_data_dirs
from syllaba.kaldi.formats import encode_int_vector, read_archive, write_archive
from syllaba.pipeline.manifest import MANIFEST_NAME, StepManifest

STEPS = Path(__file__).resolve().parent.parent / "steps"
TABLES_WITH_ID_VALUES = ("utt2spk", "segments")


def replicate_training_set(workdir: Path, copy_count: int, output_dir: Path) -> None:
    tables = DataDir.read(workdir / "data/corpus/train").tables
    tables.pop("spk2utt", None)
    prefixes = [f"copy{index:03}-" for index in range(copy_count)]
    copies = [
        DataDir(
            {
                name: {
                    prefix + key: prefix * (name in TABLES_WITH_ID_VALUES) + value
                    for key, value in table.items()
                }
                for name, table in tables.items()
            }
        )
        for prefix in prefixes
    ]
    (output_dir / "corpus").mkdir()
    combine_data_dirs(copies).write(output_dir / "corpus")
    source = workdir / "exp/tri1"
    shutil.copytree(source, output_dir / "ali", ignore=shutil.ignore_patterns(".*", "ali.*.gz"))
    alignments = (
        (prefix + key, encode_int_vector(transition_ids))
        for prefix in prefixes
        for path in sorted(source.glob("ali.*.gz"))
        for key, transition_ids in read_archive(util.SequentialInt32VectorReader, path)
    )
    write_archive(output_dir / "ali/ali.1.gz", alignments)


def measure_step(step: str, *arguments: str | Path) -> dict[str, float]:
    # Through a shell, since a process inherits the peak memory of the one that starts it.
    subprocess.run(["sh", "-c", '"$@"; exit', "sh", STEPS / step, *arguments], check=True)
    record = StepManifest.read(Path(arguments[-1], MANIFEST_NAME))
    assert record
    return record.usage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workdir", type=Path)
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--nj", default="2")
    args = parser.parse_args()
    print("step", "copies", "CPU seconds", "wall seconds", "peak MB of a process", sep="\t")
    for copy_count in (1, args.times):
        with tempfile.TemporaryDirectory() as name:
            output_dir = Path(name)
            replicate_training_set(args.workdir, copy_count, output_dir)
            calls = {
                "make_features.py": (output_dir / "corpus", output_dir / "data"),
                "train_deltas.py": (
                    output_dir / "data",
                    args.workdir / "data/lang",
                    output_dir / "ali",
                    output_dir / "tri1",
                ),
            }
            for step, paths in calls.items():
                usage = measure_step(step, "--nj", args.nj, *paths)
                values = (usage[key] for key in ("cpu_seconds", "wall_seconds", "peak_megabytes"))
                print(step, copy_count, *values, sep="\t", flush=True)


if __name__ == "__main__":
    main()

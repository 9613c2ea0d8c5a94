#!/usr/bin/env python3
"""Run a recipe and stock Kaldi in turn, and compare their time, memory and error rates.

PEER is a script that runs Kaldi's standard training stages:

    PEER WSJ_S5 DICT ARPA OUT TRAIN_DATA EVAL_DATA...

It writes OUT/times.tsv (phase, wall, user and system seconds; the phases are features, train,
graph and one decode for each set) and OUT/exp/tri3/decode_SET/lat.*.gz. It gets the recipe's data
dirs as WAV, its dictionary, its LM as a trigram, and its limit on tied states. Options that are not
listed here go to the recipe. Run `. ./path.sh` first, on an idle machine.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import soundfile

from syllaba.data.audio import read_audio
from syllaba.data.datadir import DataDir
from syllaba.decoding.best_path import TokenTable, get_best_path
from syllaba.decoding.lattices import list_lattice_parts
from syllaba.decoding.tuning import Tuner
from syllaba.parallel.workers import Workers
from syllaba.pipeline.manifest import MANIFEST_NAME, StepManifest
from syllaba.report.markdown import render_markdown
from syllaba.report.sections import Cell, Section
from syllaba.scoring.errors import Scorer, sum_counts

ROOT = Path(__file__).resolve().parent.parent
SETS = ("dev", "test")
PHASES = ("features", "training", "graph", "decoding")
# Neither side is timed while it imports the corpus or makes its dictionary and LM.
RECIPE_OUTPUTS = {
    "features": ("data/augmented", "data/train", "data/dev", "data/test", "data/*_encoder"),
    "training": ("data/lang", "exp/mono*", "exp/tri*", "exp/network", "exp/encoder_model"),
    "graph": ("data/local/*/lang", "data/lang_*", "exp/*/graph_*"),
    "decoding": ("exp/*/decode_*", "exp/systems/*"),
}
PEER_PHASES = {"features": "features", "train": "training", "graph": "graph", "decode": "decoding"}
SAMPLE_RATE = 16000


@dataclass
class ResourceUsage:
    wall: float = 0
    cpu: float = 0
    megabytes: int = 0

    def add(self, wall: float, cpu: float, megabytes: float) -> None:
        self.wall, self.cpu = self.wall + wall, self.cpu + cpu
        self.megabytes = max(self.megabytes, int(megabytes))


@dataclass(frozen=True)
class RunResult:
    name: str
    usage_by_phase: dict[str, ResourceUsage]
    rates: dict[str, float]


def read_manifest(output: Path) -> StepManifest:
    return StepManifest.read(output / MANIFEST_NAME) or sys.exit(f"{output} was not built")


def run_recipe(name: str, command: list[str], work_dir: Path, system: str) -> RunResult:
    subprocess.run([*command, "--workdir", work_dir], stdout=sys.stderr, check=True)
    usage_by_phase: dict[str, ResourceUsage] = defaultdict(ResourceUsage)
    for phase, patterns in RECIPE_OUTPUTS.items():
        for output in (path for pattern in patterns for path in work_dir.glob(pattern)):
            usage = read_manifest(output).usage
            usage_by_phase[phase].add(
                usage["wall_seconds"], usage["cpu_seconds"], usage["peak_megabytes"]
            )
    rows = [line.split("\t") for line in (work_dir / "exp/results.tsv").read_text().splitlines()]
    unit = read_manifest(work_dir / "exp/systems" / system).options["unit"]
    return RunResult(
        name, usage_by_phase, {row[1]: float(row[5]) for row in rows if row[2] == unit}
    )


def write_peer_data(work_dir: Path, system: str, input_dir: Path) -> None:
    tokenized_transcripts = (
        work_dir / f"data/local/{system}/units/sources/transcripts.txt"
    ).read_text()
    for name in ("train", *SETS):
        data = DataDir.read(work_dir / "data/corpus" / name)
        if "segments" in data.tables:
            sys.exit("the benchmark needs one audio file for each utterance")
        text = data.text
        if name == "train":
            text = dict(zip(sorted(text), tokenized_transcripts.splitlines(), strict=True))
        utt2spk = DataDir.read(work_dir / "data" / name).utt2spk
        (directory := input_dir / name).mkdir(parents=True)
        audio = {key: str(directory / f"{index}.wav") for index, key in enumerate(utt2spk)}
        for key, path in audio.items():
            soundfile.write(
                path, read_audio(data.tables["wav.scp"][key], SAMPLE_RATE).clip(-1, 1), SAMPLE_RATE
            )
        DataDir({"utt2spk": utt2spk, "wav.scp": audio, "text": text}).select_utterances(
            utt2spk
        ).write(directory)


def monitor_peak_memory(process: subprocess.Popen[bytes], times_path: Path) -> dict[int, int]:
    """Return the peak RSS of one process per phase, in MB. Each finished phase adds a line."""
    peaks: dict[int, int] = defaultdict(int)
    parent = psutil.Process(process.pid)
    while process.poll() is None:
        phase = len(times_path.read_text().splitlines()) if times_path.exists() else 0
        with suppress(psutil.Error):
            for child in parent.children(recursive=True):
                peaks[phase] = max(peaks[phase], child.memory_info().rss >> 20)
        time.sleep(0.5)
    return peaks


def compute_peer_error_rates(work_dir: Path, system: str, peer: Path) -> dict[str, float]:
    """Score as Kaldi does, on the best path, but with LMWT and WIP tuned on dev."""
    options, graph = (
        read_manifest(work_dir / "exp/systems" / system).options,
        peer / "exp/tri3/graph",
    )
    scorer, token_table = Scorer(options["lang"], options["unit"]), TokenTable(graph)
    references = {name: DataDir.read(work_dir / "data/corpus" / name).text for name in SETS}
    with Workers(0) as workers:
        weights = Tuner(graph, scorer).tune_scales(
            references["dev"], peer / "exp/tri3/decode_dev", workers
        )
    rates = {}
    for name in SETS:
        hypotheses = {
            key: scorer.language.join_words(token_table.get_words(get_best_path(lattice, weights)))
            for part in list_lattice_parts(peer / f"exp/tri3/decode_{name}")
            for key, lattice in part.read()
        }
        rates[name] = sum_counts(list(scorer.score(references[name], hypotheses).values())).rate
    return rates


def run_peer(args: argparse.Namespace, work_dir: Path) -> RunResult:
    input_dir, peer, system_dir = (
        args.out / "inputs",
        args.out / "kaldi",
        work_dir / "data/local" / args.system,
    )
    write_peer_data(work_dir, args.system, input_dir)
    pruning = [
        "--max-order",
        "3",
        "--max-ngrams",
        str(args.ngrams),
        system_dir / "lm/rescoring.arpa",
    ]
    subprocess.run([ROOT / "steps/prune_lm.py", *pruning, input_dir / "lm.arpa"], check=True)
    settings = {
        "NJ": str(len(os.sched_getaffinity(0))),
        "PITCH": json.dumps(read_manifest(work_dir / "data/train").options["pitch"]),
        "TRI2": f"{read_manifest(work_dir / 'exp/tri3').options['leaves']} {args.gaussians}",
    }
    peer_arguments = [args.wsj, system_dir / "units/dict", input_dir / "lm.arpa", peer]
    command = ["bash", args.peer, *peer_arguments, *(input_dir / name for name in ("train", *SETS))]
    process = subprocess.Popen(command, env=os.environ | settings)
    peaks = monitor_peak_memory(process, peer / "times.tsv")
    if process.returncode:
        sys.exit(f"stock Kaldi failed; see {peer / 'run.log'}")
    usage_by_phase: dict[str, ResourceUsage] = defaultdict(ResourceUsage)
    for index, line in enumerate((peer / "times.tsv").read_text().splitlines()):
        phase, wall, user, system = line.split("\t")
        usage_by_phase[PEER_PHASES[phase]].add(
            float(wall), float(user) + float(system), peaks[index]
        )
    return RunResult(
        "stock Kaldi", usage_by_phase, compute_peer_error_rates(work_dir, args.system, peer)
    )


def build_sections(runs: list[RunResult], peer: RunResult) -> list[Section]:
    for run in (*runs, peer):
        for phase in PHASES:
            run.usage_by_phase["all"].add(*vars(run.usage_by_phase[phase]).values())
    usage_table: list[list[Cell]] = [
        ["phase", "run", "wall s", "CPU s", "MB", "wall ratio", "CPU ratio"]
    ]
    for phase in (*PHASES, "all"):
        for run in (peer, *runs):
            usage, stock = run.usage_by_phase[phase], peer.usage_by_phase[phase]
            ratios = stock.wall / usage.wall, stock.cpu / usage.cpu
            usage_table.append(
                [phase, run.name, round(usage.wall), round(usage.cpu), usage.megabytes, *ratios]
            )
    errors: list[list[Cell]] = [["run", *SETS, "fewer on test, %"]]
    for run in (peer, *runs):
        relative_reduction = 100 * (1 - run.rates["test"] / peer.rates["test"])
        errors.append([run.name, *(run.rates[name] for name in SETS), relative_reduction])
    return [Section("Time and memory", table=usage_table), Section("Error rates", table=errors)]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("peer", type=Path, help="the script that runs stock Kaldi")
    parser.add_argument("wsj", type=Path, help="egs/wsj/s5 in a checkout of Kaldi")
    parser.add_argument("recipe", help="a directory in egs, such as korean")
    parser.add_argument("system", help="the recipe's main system")
    parser.add_argument("out", type=lambda name: Path(name).absolute(), help="a new directory")
    parser.add_argument("--ngrams", type=int, default=1_000_000, help="size of Kaldi's trigram")
    parser.add_argument("--gaussians", type=int, default=15_000, help="size of Kaldi's model")
    parser.add_argument("--accurate", action="store_true", help="also run conf/accurate.conf")
    args, recipe_arguments = parser.parse_known_args()
    args.out.mkdir(parents=True)
    command = [str(ROOT / "egs" / args.recipe / "run.sh"), *recipe_arguments]
    command += ["--systems", args.system, "--studies", "false"]
    runs = [run_recipe("default", command, args.out / "default", args.system)]
    if args.accurate:
        command += ["--config", "conf/accurate.conf"]
        runs.append(run_recipe("accurate", command, args.out / "accurate", args.system))
    print(*runs, "Now stock Kaldi, which takes longest.", sep="\n", file=sys.stderr, flush=True)
    peer = run_peer(args, args.out / "default")
    print(
        *render_markdown(f"egs/{args.recipe} and stock Kaldi", build_sections(runs, peer)), sep="\n"
    )


if __name__ == "__main__":
    main()

"""Kaldi's own programs, as the reference that tests compare with."""

import re
import shlex
import subprocess

import numpy as np


def run_kaldi(script, directory):
    """Run a shell pipeline of Kaldi's programs in a directory, and return its stdout."""
    command = ["bash", "-eo", "pipefail", "-c", script]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr[-2000:]
    return process.stdout


def create_links(directory, **targets):
    """Give files short names with no spaces, which Kaldi's specifiers need."""
    for name, target in targets.items():
        (directory / name).symlink_to(target)


def write_features(directory, *, transforms=""):
    """Write feats.ark as Kaldi's scripts would, for the links `data` and `model`."""
    steps = ["apply-cmvn --utt2spk=ark:data/utt2spk scp:data/cmvn.scp scp:data/feats.scp ark:-"]
    if (directory / "model/final.mat").exists():
        steps += ["splice-feats $(cat model/splice_opts) ark:- ark:-"]
        steps += ["transform-feats model/final.mat ark:- ark:-"]
    else:
        steps += ["add-deltas ark:- ark:-"]
    if transforms:
        table = shlex.quote(f"ark:{transforms}")
        steps += [f"transform-feats --utt2spk=ark:data/utt2spk {table} ark:- ark:-"]
    run_kaldi(" | ".join(steps) + " >feats.ark", directory)


def parse_numbers(text):
    """All the numbers in one of Kaldi's text files."""
    return np.array(re.findall(r"(?<!\S)-?\d[\d.e+-]*(?!\S)", text), float)


def parse_table(text):
    return {key: rest for key, *rest in map(str.split, text.splitlines())}

"""What toy_step.py can do. Each action takes the text of the input file."""

import os
import signal
import sys
import time
from functools import cache
from pathlib import Path

from syllaba.core.errors import SyllabaError
from syllaba.core.logging import write_to_log


def shout(text):
    return text.upper()


@cache
def cached_read(path):
    return Path(path).read_text()


def where(_):
    write_to_log("LOG (toy) native chatter\n")
    print("a word for the user", file=sys.stderr)
    return f"{os.environ.get('SLURM_JOB_ID')} {os.getcwd()} {os.environ.get('TOY')}"


def refuse(text):
    raise SyllabaError(f"cannot use {text}")


def fail_in_kaldi(_):
    from _kalpy import fstext

    fstext.ReadFstKaldiGeneric("/no/such/HCLG.fst")


def fail_in_program(_):
    from syllaba.kaldi.programs import run_programs

    run_programs(["gmm-info", Path("/no/such/final.mdl")])


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def wait_for(path):
    """Leaves its process id in PATH.started, and waits for PATH to exist."""
    with open(f"{path}.started", "a") as stream:
        stream.write(f"{os.getpid()}\n")
    deadline = time.monotonic() + 120
    while not os.path.exists(path) and time.monotonic() < deadline:
        time.sleep(0.05)
    return "waited"

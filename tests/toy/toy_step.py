#!/usr/bin/env python3
"""A step for the tests: it applies an action to each line of a file, on the workers."""

import os
import signal
from dataclasses import dataclass

import toy_tasks

from syllaba.parallel import workers as workers_module
from syllaba.pipeline.command import Command
from syllaba.pipeline.options import JobOptions, Options, option


@dataclass(frozen=True)
class ToyOptions(Options):
    action: str = option("shout", "a function of toy_tasks.py")
    names: tuple[str, ...] = option(("a.txt", "sub/b.txt"), "files to write")
    copies: int = option(1, "times to write the result", minimum=1, maximum=10**6)


def die_at_rename(count):
    """Stands in for a kill at the worst moments: between the moves that publish the output."""

    def counting(rename):
        def wrapped(*arguments, **run_options):
            nonlocal count
            if not (count := count - 1):
                os.kill(os.getpid(), signal.SIGKILL)
            return rename(*arguments, **run_options)

        return wrapped

    os.rename, os.replace = counting(os.rename), counting(os.replace)


command = Command(__doc__, version=int(os.environ.get("TOY_VERSION", 1)))
command.add_options(ToyOptions, JobOptions)
command.add_input("source", "a file, or a directory with a.txt")
command.add_output("output", "directory")
args = command.parse()
workers_module.LOCAL_FALLBACK_SECONDS = float(os.environ.get("TOY_SECONDS_ALONE", 0))
die_at_rename(int(os.environ.get("TOY_DIES_AT_RENAME", 0)))

with command.step() as step, command.workers() as workers:
    source = args.source / "a.txt" if args.source.is_dir() else args.source
    for name in args.names:
        (step.draft / name).parent.mkdir(exist_ok=True)
        (step.draft / name).write_text("half")
    lines = workers.map(getattr(toy_tasks, args.action), source.read_text().splitlines())
    text = "".join(f"{line}\n" for line in lines) * args.copies
    for name in args.names:
        (step.draft / name).write_text(text)

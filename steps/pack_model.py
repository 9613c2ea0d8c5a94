#!/usr/bin/env python3
"""Pack a system into one directory for `syllaba transcribe`, which needs no work directory.

  pack_model.py [--system NAME] WORKDIR OUTPUT
  pack_model.py --train DIR --units DIR ... --lattices DIR SYSTEM_DIR OUTPUT

The first form packs a recipe's system: by default, the one with the fewest dev errors. The second
is for steps that were run by hand. Options come from the manifest of the step that used them.
"""

import os
import sys

import _toolchain

from syllaba.core.environment import DRY_RUN_VARIABLE
from syllaba.core.errors import SyllabaError
from syllaba.pipeline.command import Command
from syllaba.pipeline.recipe_modes import shorten_path
from syllaba.recipe import PronunciationFiles
from syllaba.recipe.selection import UnpackableSystemError, find_best_system, find_system
from syllaba.recipe.workdir import WorkDir

PARTS = {
    "train": "the training set with features",
    "units": "directory from steps/prepare_units.py",
    "plain_lang": "the lang dir of those units, before the LMs were added",
    "lms": "directory from steps/build_lms.py",
    "lang": "lang dir with the LMs",
    "model": "model dir",
    "graph": "graph dir",
    "lattices": "a decode dir of that graph, before rescoring",
}

command = Command(__doc__)
command.add_argument("--system", dest="name", default="", help="the system of WORKDIR to pack")
command.add_argument(
    "--if-packable", action="store_true", help="succeed if WORKDIR has no system that can be packed"
)
for name, description in PARTS.items():
    command.add_input(f"--{name.replace('_', '-')}", description)
command.add_options(PronunciationFiles)
command.add_system_keys(PronunciationFiles)
command.add_input("--channel", "directory from steps/train_channel.py, if the system uses one")
command.add_input("--report", "directory from steps/report.py, for the system's scores")
command.add_input("system", "work directory, or the directory with system.json", metavar="source")
command.add_output("output", "directory for the packed model", is_portable=True)
args = command.parse()
is_optional = vars(args).pop("if_packable") and not args.name
missing_flags = [f"--{name.replace('_', '-')}" for name in PARTS if not getattr(args, name)]

if len(missing_flags) < len(PARTS) or (args.system / "system.json").exists():
    if missing_flags:
        command.error(f"a system directory needs {', '.join(missing_flags)}")
    if args.name:
        command.error("--system needs a work directory, with no flags for the parts")
else:
    workdir = WorkDir(args.system)
    try:
        sources = find_system(workdir, args.name) if args.name else find_best_system(workdir)
    except SyllabaError as error:
        if is_optional and isinstance(error, UnpackableSystemError):
            print(f"{command.prog}: {error}", file=sys.stderr)
        elif os.environ.get(DRY_RUN_VARIABLE):
            print(f"{command.prog}: {shorten_path(args.output)} would be built: depends on exp")
        else:
            raise
        sys.exit(0)
    given_paths = {name: path for name in ("channel", "report") if (path := getattr(args, name))}
    user_files = command.get_system_options(PronunciationFiles, sources.units_system)
    command.record_values(**sources.directories | given_paths | vars(user_files))
command.record_values(name=args.system.name)

with command.step() as step:
    from syllaba.bundle.packing import BundleInputs

    names = (*PARTS, "lexicon", "overrides", "channel", "report", "system")
    BundleInputs(**{name: getattr(args, name) for name in names}).pack(step.draft)

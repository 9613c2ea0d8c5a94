"""The `syllaba` command. This module runs on the user's own Python, with no toolchain."""

import importlib
import os
import sys
from pathlib import Path

from syllaba.core.errors import format_unknown_name

USAGE = """\
usage: syllaba COMMAND ARGUMENT...

  new RECIPE DIR            make a recipe directory
  transcribe MODEL INPUT... transcribe audio files, directories or a data dir
  align MODEL AUDIO TEXT    forced alignment: word, syllable and phone timestamps
  adapt MODEL OUTPUT        add words or text to a model (steps/adapt_model.py)
  python ARGUMENT...        run the toolchain's Python, which has syllaba.api

`syllaba COMMAND --help` describes a command."""
COMMANDS = ("new", "transcribe", "align", "adapt", "python")


def get_share_dir() -> Path:
    """Return the directory of path.sh, the steps and the recipes: a checkout, or a wheel's copy."""
    package = Path(__file__).resolve().parent.parent
    return package / "share" if (package / "share").is_dir() else package.parent.parent


def main() -> None:
    name, *arguments = sys.argv[1:] or ["--help"]
    if name in ("-h", "--help"):
        print(USAGE)
        return
    if name not in COMMANDS:
        message = format_unknown_name("command", name, COMMANDS)
        print(f"syllaba: error: {message}\n{USAGE}", file=sys.stderr)
        sys.exit(2)
    is_in_toolchain = (
        Path(os.environ.get("SYLLABA_ENV", "/")).resolve() == Path(sys.prefix).resolve()
    )
    if name != "new" and not is_in_toolchain:
        os.execvp("bash", ["bash", str(get_share_dir() / "tools/bin/syllaba"), name, *arguments])
    if name in ("adapt", "python"):
        script = [str(get_share_dir() / "steps/adapt_model.py")] if name == "adapt" else []
        os.execv(sys.executable, [sys.executable, *script, *arguments])
    sys.argv = [f"syllaba {name}", *arguments]
    importlib.import_module(f"{__name__}.{name}").main()

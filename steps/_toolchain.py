"""A command imports this first: outside the toolchain, it starts the command again inside."""

import os
import sys

if os.path.realpath(os.environ.get("SYLLABA_ENV", "/")) != os.path.realpath(sys.prefix):
    root = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
    enter = '. "$0" && exec python3 "$@"'
    os.execvp("bash", ["bash", "-c", enter, os.path.join(root, "path.sh"), *sys.argv])

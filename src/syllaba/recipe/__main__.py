"""For utils/parse_options.sh: `python3 -m syllaba.recipe RUN_SH ARGUMENT...`.

Prints each conf key and its value, NUL-terminated, and then derived values whose keys start with
an underscore. For --help it prints the key `_help` alone. It writes no file.
"""

import json
import os
import sys
from pathlib import Path

from syllaba.core.errors import ErrorCollector, SyllabaError
from syllaba.core.textfile import require_encoding
from syllaba.features import WIDEBAND_SAMPLE_RATE
from syllaba.parallel.queue_config import Launcher
from syllaba.recipe.conf import Conf, ConfResolver
from syllaba.recipe.input_protection import RunOutputs
from syllaba.recipe.run_state import STATE_FILE
from syllaba.recipe.usage import format_usage
from syllaba.recipe.workdir import WorkDir, list_decoded_sets

HELP_FLAGS = ("--help", "-h")


def _check_conf(conf: Conf, resolver: ConfResolver) -> None:
    """Check `conf`, which includes the defaults, against the file system."""
    outputs = RunOutputs(conf)
    with ErrorCollector() as errors:
        for key, path in conf.items():
            field = resolver.fields.get(key.rpartition(".")[2])
            is_local_encoder = key == "encoder" and os.path.isabs(path)
            if not (
                is_local_encoder or (field and field.default is None and key != "workdir" and path)
            ):
                continue
            if not os.path.exists(path):
                errors.messages.append(f"{key}: {path} does not exist")
            elif message := outputs.find_overlap(path):
                errors.messages.append(f"{key}: {message}")
        if int(conf["stage"]) > int(conf["stop_stage"]):
            errors.messages.append(f"stage {conf['stage']} is past stop_stage {conf['stop_stage']}")
        if conf["encoder"] and int(conf["sample_rate"]) != WIDEBAND_SAMPLE_RATE:
            errors.messages.append(f"an encoder needs sample_rate={WIDEBAND_SAMPLE_RATE}")
        for cmd in dict.fromkeys([conf["cmd"], conf["decode_cmd"]]):
            with errors.collect_errors():
                Launcher.parse(cmd, resolver.recipe_dir)
        with errors.collect_errors():
            require_encoding(conf["encoding"])


def _compute_shell_values(script: Path, arguments: list[str]) -> dict[str, str]:
    resolver = ConfResolver(script.parent)
    resolution = resolver.resolve_arguments([x for x in arguments if x not in HELP_FLAGS])
    conf = resolution.conf
    if any(flag in arguments for flag in HELP_FLAGS):
        return {"_help": "\n".join(format_usage(script, resolver, conf))}
    if resolution.remembered_keys:
        entries = ", ".join(f"{key}='{conf[key]}'" for key in resolution.remembered_keys)
        print(f"From earlier runs ({STATE_FILE}): {entries}", file=sys.stderr)
    for key, variable in (("decode_cmd", "decode_cmd"), ("cmd", "train_cmd")):
        conf[key] = conf.get("cmd") or os.environ.get(variable) or "run.pl"
    full_conf = resolver.add_defaults(conf)
    _check_conf(full_conf, resolver)
    if full_conf["encoder"] and int(full_conf["network_epochs"]):
        print("The encoder model replaces the MLP of network_epochs.", file=sys.stderr)
    return full_conf | {
        "_model_dir": str(WorkDir(Path(conf["workdir"])).get_model_dir(full_conf)),
        "_sets": " ".join(list_decoded_sets(full_conf)),
        "_has_sample_rate": str("sample_rate" in conf or bool(full_conf["encoder"])).lower(),
        "_run_state": resolution.run_state,
        "_json": json.dumps(conf),
    }


try:
    for entry in _compute_shell_values(Path(sys.argv[1]), sys.argv[2:]).items():
        print(*entry, sep="\0", end="\0")
except (SyllabaError, OSError) as error:
    sys.exit(f"run.sh: error: {error}")

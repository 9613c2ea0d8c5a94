"""The environment variables that a recipe's run.sh sets for the commands that it calls."""

import json
import os

# The recipe's conf, as JSON.
CONF_VARIABLE = "SYLLABA_CONF"
# While this names a system, the conf key SYSTEM.KEY overrides KEY.
SYSTEM_VARIABLE = "SYLLABA_SYSTEM"
# The process id of run.sh.
RUN_VARIABLE = "SYLLABA_RUN"
# The number and title of the running stage.
STAGE_VARIABLE = "SYLLABA_STAGE"
# The number of a stage below --stage, whose steps are only checked.
SKIPPED_STAGE_VARIABLE = "SYLLABA_SKIPPED_STAGE"
# Under --dry-run: a file that lists the outputs that would be rebuilt.
DRY_RUN_VARIABLE = "SYLLABA_DRY_RUN"


def get_recipe_conf() -> dict[str, str]:
    """Return the conf of the recipe that runs this command; empty outside a recipe."""
    conf: dict[str, str] = json.loads(os.environ.get(CONF_VARIABLE, "{}"))
    return conf | select_system_keys(conf, os.environ.get(SYSTEM_VARIABLE, ""))


def select_system_keys(conf: dict[str, str], system: str) -> dict[str, str]:
    """Return the SYSTEM.KEY entries of `system`, by KEY."""
    prefix = f"{system}."
    return {key.removeprefix(prefix): conf[key] for key in conf if key.startswith(prefix)}

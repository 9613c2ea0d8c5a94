"""What a work directory remembers between runs, in .recipe.json: its corpus, text and split."""

import json
from collections.abc import Mapping
from pathlib import Path

from syllaba.core.errors import SyllabaError
from syllaba.corpora import DownloadOptions, ImportOptions
from syllaba.pipeline.manifest import MANIFEST_NAME, StepManifest
from syllaba.pipeline.options import format_value, get_conf_fields

STATE_FILE = ".recipe.json"
FORMAT = 2
REMEMBERED_KEYS = (
    *("corpus", "text", "held_out_utterances"),
    *get_conf_fields(ImportOptions, DownloadOptions),
)


def read_remembered_keys(workdir: Path, recipe_conf: Mapping[str, str]) -> dict[str, str]:
    """Return the keys that earlier runs were given.

    `recipe_conf` holds each key's value without --config and the command line. A key whose value
    there has changed since is left out, because that edit is the user's later choice.
    """
    path = workdir / STATE_FILE
    if not path.exists():
        return {}
    try:
        state = json.loads(path.read_bytes())
        if "format" not in state:
            return _migrate_format_1(state, workdir, recipe_conf)
        if state["format"] > FORMAT:
            raise SyllabaError(f"{path} has format {state['format']}, from a newer Syllaba")
        return {
            key: str(entry["value"])
            for key, entry in state["keys"].items()
            if entry["recipe_value"] == recipe_conf[key]
        }
    except (ValueError, TypeError, KeyError, AttributeError):
        raise SyllabaError(
            f"{path} is damaged; delete it, and give --corpus and the keys of the split again"
        ) from None


def _migrate_format_1(
    state: dict[str, str], workdir: Path, recipe_conf: Mapping[str, str]
) -> dict[str, str]:
    """Format 1 held no split, so take that from the manifest of the import."""
    for name in ("imported", "corpus"):
        if manifest := StepManifest.read(workdir / "data" / name / MANIFEST_NAME):
            options = manifest.options
            split_keys = ("dev_groups", "test_groups")
            state |= {key: format_value(tuple(options[key])) for key in split_keys}
            break
    return {key: value for key, value in state.items() if value != recipe_conf[key]}


def format_run_state(user_conf: Mapping[str, str], recipe_conf: Mapping[str, str]) -> str:
    """Return the next content of STATE_FILE. utils/parse_options.sh writes it under the lock."""
    keys = {
        key: {"value": user_conf[key], "recipe_value": recipe_conf[key]}
        for key in REMEMBERED_KEYS
        if key in user_conf
    }
    return json.dumps({"format": FORMAT, "keys": keys})

"""What a step does in place of building: below a recipe's --stage, and under its --dry-run."""

import os
from pathlib import Path

from syllaba.core.environment import get_recipe_conf
from syllaba.core.errors import SyllabaError
from syllaba.pipeline.step import Step


def shorten_path(path: Path) -> Path:
    """Make `path` relative to the recipe's work directory, if it is inside it."""
    workdir = get_recipe_conf().get("workdir")
    return path.relative_to(workdir) if workdir and path.is_relative_to(workdir) else path


def check_skipped_step(step: Step, stage: str) -> None:
    """A step of a skipped stage must be up to date, unless the user supplied its output."""
    if step.is_user_made or not all(map(os.path.exists, step.input_paths)):
        return
    if reason := step.find_rebuild_reason():
        raise SyllabaError(
            f"--stage would skip {shorten_path(step.output)}, which needs building ({reason}). "
            f"Run with --stage {stage}, or with no --stage."
        )


def plan_step(step: Step, listing: Path) -> str:
    """Describe what a real run would do, and add an output that it would build to `listing`."""
    pending_outputs = tuple(f"{name}/" for name in listing.read_text().split("\0") if name)
    for path in step.input_paths:
        if f"{os.path.abspath(path)}/".startswith(pending_outputs):
            reason: str | None = f"depends on {shorten_path(Path(path))}"
            break
        if not os.path.exists(path):
            reason = f"needs {shorten_path(Path(path))}, which does not exist"
            break
    else:
        reason = step.find_rebuild_reason()
    if reason is None:
        return "is up to date"
    with listing.open("a") as stream:
        stream.write(f"{step.output}\0")
    return f"would be built: {reason}"

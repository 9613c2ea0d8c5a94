"""Make a recipe directory: a copy of a recipe's own files, with symlinks to the shared steps.

The recipe `generic` is for your own corpus, in any language. On a directory that it made before,
this command only repairs the symlinks, which break when the installation moves.
"""

import argparse
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from syllaba.cli import get_share_dir
from syllaba.core.errors import SyllabaError, format_unknown_name

LINKS = ("path.sh", "steps", "utils", "local")
# What a run leaves in a recipe's directory.
OUTPUT_NAMES = ("data", "exp", "model", "download", "RESULTS.md", "__pycache__")


def list_recipe_files(recipe: Path) -> Iterator[Path]:
    """Yield a recipe's own files. A nested work directory is recognised by its lock file."""
    for entry in sorted(recipe.glob("[!.]*")):
        if entry.name not in (*LINKS, *OUTPUT_NAMES) and not (entry / ".recipe.lock").exists():
            yield from filter(Path.is_file, sorted(entry.rglob("*")) or [entry])


def _create_links(directory: Path) -> None:
    for name in LINKS:
        link = directory / name
        # Keep a copy that the user has substituted for the symlink.
        if link.is_symlink() or not link.exists():
            link.unlink(missing_ok=True)
            link.symlink_to(get_share_dir() / name)


def make_recipe(recipe: Path, directory: Path) -> str:
    run_script = shlex.quote(os.path.join(directory if directory.parts else os.curdir, "run.sh"))
    if (directory / "path.sh").is_symlink() and (directory / "run.sh").is_file():
        if not (directory / "path.sh").exists():
            _create_links(directory)
            return f"Repaired the symlinks in {directory}; nothing else changed."
        raise SyllabaError(f"{directory} already holds a recipe; name a new directory")
    sources = {directory / path.relative_to(recipe): path for path in list_recipe_files(recipe)}
    for path in (*sources, *(directory / name for name in LINKS)):
        if os.path.lexists(path):
            raise SyllabaError(f"{path} already exists; name a new directory")
    for path, source in sources.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, path)
        if os.access(source, os.X_OK):
            path.chmod(path.stat().st_mode | 0o111)
    _create_links(directory)
    return f"Made {directory}. Its settings are in conf/; `{run_script} --help` lists its stages."


def main() -> None:
    recipes = {
        path.parent.name: path.parent for path in sorted(get_share_dir().glob("egs/*/run.sh"))
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", help=", ".join(recipes))
    parser.add_argument("directory", type=Path, help="where the recipe goes")
    args = parser.parse_args()
    if args.recipe not in recipes:
        parser.error(
            f"{format_unknown_name('recipe', args.recipe, recipes)} There are: {', '.join(recipes)}"
        )
    try:
        print(make_recipe(recipes[args.recipe], args.directory))
    except (SyllabaError, OSError) as error:
        sys.exit(f"{parser.prog}: error: {error}")

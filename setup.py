"""A wheel holds the recipes and their commands in syllaba/share. The metadata is in setup.cfg."""

import sys
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

sys.path.insert(0, "src")
from syllaba.cli.new import list_recipe_files


def shared_files() -> list[Path]:
    files = [Path("path.sh"), Path("environment.yml")]
    for directory in ("steps", "utils", "local", "conf", "tools"):
        files += (p for p in Path(directory).rglob("[!.]*") if p.is_file() and p.suffix != ".pyc")
    for script in Path("egs").glob("*/run.sh"):
        files += list_recipe_files(script.parent)
    return files


class BuildWithRecipes(build_py):
    def get_source_files(self) -> list[str]:
        """What a source archive holds."""
        return [*super().get_source_files(), *map(str, shared_files())]

    def run(self) -> None:
        super().run()
        for path in shared_files():
            copy = Path(self.build_lib, "syllaba/share", path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            self.copy_file(path, copy)


setup(cmdclass={"build_py": BuildWithRecipes})

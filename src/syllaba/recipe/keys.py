"""The conf keys: the fields of every option group that recipes use."""

import dataclasses
import importlib
import runpy
from pathlib import Path
from typing import Any

import syllaba
from syllaba.core.errors import SyllabaError
from syllaba.pipeline.options import Options, get_conf_fields

# Beside a run.sh: the option groups of that recipe's own steps.
RECIPE_OPTIONS_FILE = "options.py"


def find_option_groups(recipe_dir: Path) -> list[type[Options]]:
    """Return the library's groups, then those in the recipe's own options.py.

    A package at any depth declares its groups in its __init__.py or options.py.
    """
    root = Path(syllaba.__file__).resolve().parent
    declarations: list[Any] = []
    for path in _find_option_modules(root):
        parts = path.relative_to(root.parent).with_suffix("").parts
        module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
        declarations += vars(module).values()
    if (recipe_dir / RECIPE_OPTIONS_FILE).is_file():
        declarations += runpy.run_path(str(recipe_dir / RECIPE_OPTIONS_FILE)).values()
    classes = (item for item in declarations if isinstance(item, type))
    groups = (item for item in classes if issubclass(item, Options) and item is not Options)
    return [group for group in dict.fromkeys(groups) if group.in_recipes]


def _find_option_modules(package_dir: Path) -> list[Path]:
    """Read the sources rather than import them all: some packages import heavy libraries."""
    candidates = (package_dir / name for name in ("__init__.py", "options.py"))
    modules = [path for path in candidates if path.is_file() and b"Options)" in path.read_bytes()]
    for initialiser in sorted(package_dir.glob("*/__init__.py")):
        modules += _find_option_modules(initialiser.parent)
    return modules


def collect_conf_fields(groups: list[type[Options]]) -> dict[str, dataclasses.Field[Any]]:
    fields: dict[str, dataclasses.Field[Any]] = {}
    for group in groups:
        for key, field in get_conf_fields(group).items():
            if fields.setdefault(key, field) is not field:
                raise SyllabaError(f"{group.__name__} declares the conf key '{key}', which exists")
    return fields

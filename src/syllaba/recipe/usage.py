"""A recipe's --help: its stages, and the conf keys of the commands that its run.sh calls."""

import ast
import importlib.util
import re
import textwrap
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from syllaba.pipeline.options import Options, describe_option, get_conf_fields
from syllaba.recipe import RecipeOptions
from syllaba.recipe.conf import Conf, ConfResolver

SOURCE_LINE = re.compile(r"^(?:\.|source) ([\w./-]+\.sh)$", re.MULTILINE)
COMMENT_LINE = re.compile(r"^\s*#.*", re.MULTILINE)
FUNCTION = re.compile(r"^(\w+)\(\) \{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
STAGE = re.compile(r'^if stage (\d+) "([^"]+)"', re.MULTILINE)
COMMAND = re.compile(r"[\w./-]+\.py\b")
CONF_REFERENCE = re.compile(r"conf\[(\w+)\]")
INTRODUCTION = """
usage: run.sh [--config FILE] [--corpus DIR] [--text PATH] [--workdir DIR] [--stage N]
              [--stop-stage N] [--nj N] [--cmd CMD] [--dry-run] [--ANY-CONF-KEY VALUE]

--config can be repeated; a later file wins, and the command line wins over all.
--dry-run says what would be rebuilt, and why.
"""
KEY_WIDTH = 24


def format_usage(script: Path, resolver: ConfResolver, conf: Conf) -> Iterator[str]:
    lines = script.read_text(encoding="utf-8").splitlines()[1:]
    yield from (line[2:] for line in takewhile(lambda line: line.startswith("#"), lines))
    code = _drop_unused_functions(_expand_sources(script, resolver.recipe_dir))
    yield from (INTRODUCTION, "stages:")
    yield from (f"  {number:>2}  {title}" for number, title in STAGE.findall(code))
    yield "\nconf keys:"
    used_groups: list[type[Options]] = [RecipeOptions, *_find_command_groups(code, resolver)]
    shell_keys = set(CONF_REFERENCE.findall(code))
    for group in dict.fromkeys(used_groups + resolver.groups):
        keys = [key for key in get_conf_fields(group) if group in used_groups or key in shell_keys]
        if keys:
            yield f"\n[{_format_group_title(group)}]"
        for key in keys:
            current_value = f" [here: {conf[key]}]" if key in conf else ""
            yield textwrap.fill(
                describe_option(resolver.fields[key]) + current_value,
                100,
                initial_indent=f"  {key:<{KEY_WIDTH}} ",
                subsequent_indent=" " * (KEY_WIDTH + 3),
            )


def _format_group_title(group: type[Options]) -> str:
    """syllaba.acoustic.TreeOptions gives "acoustic: tree"."""
    title = " ".join(re.findall(r"[A-Z][a-z0-9]*", group.__name__.removesuffix("Options"))).lower()
    package = group.__module__.partition(".")[2].partition(".")[0]
    return title if title in package or not package else f"{package}: {title}"


def _expand_sources(script: Path, recipe_dir: Path) -> str:
    code = COMMENT_LINE.sub("", script.read_text(encoding="utf-8"))

    def read_source(match: re.Match[str]) -> str:
        path = recipe_dir / match[1]
        return _expand_sources(path, recipe_dir) if path.is_file() else ""

    return SOURCE_LINE.sub(read_source, code)


def _drop_unused_functions(code: str) -> str:
    bodies = dict(FUNCTION.findall(code))
    code = FUNCTION.sub("", code)
    while called := [x for x in bodies if re.search(rf"(?:^|[;&|]|then|do)\s*{x}\b", code, re.M)]:
        code += "".join(bodies.pop(name) for name in called)
    return code


def _find_command_groups(code: str, resolver: ConfResolver) -> list[type[Options]]:
    """Return the groups that the commands in `code` import, in the order of their first use."""
    groups = []
    for name in dict.fromkeys(COMMAND.findall(code)):
        for module, class_name in _list_imports(resolver.recipe_dir / name):
            groups += [
                group
                for group in resolver.groups
                if group.__name__ == class_name
                and (group.__module__ == module or not module.startswith("syllaba"))
            ]
    return groups


def _list_imports(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the top-level `from` imports, with those of a `command` module that adds options."""
    for node in ast.parse(path.read_bytes()).body if path.is_file() else ():
        if isinstance(node, ast.ImportFrom) and (module := node.module):
            yield from ((module, alias.name) for alias in node.names)
            if re.fullmatch(r"syllaba\.(?!pipeline\.).*\.command", module):
                specification = importlib.util.find_spec(module)
                if specification and specification.origin:
                    yield from _list_imports(Path(specification.origin))

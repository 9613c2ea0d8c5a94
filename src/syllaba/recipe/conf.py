"""Merging conf files and the command line into one validated conf. No value is ever evaluated."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from syllaba.core.errors import ErrorCollector, SyllabaError, format_unknown_name
from syllaba.core.textfile import read_lines, split_tokens
from syllaba.pipeline.options import format_value, parse_value
from syllaba.recipe.keys import collect_conf_fields, find_option_groups
from syllaba.recipe.run_state import STATE_FILE, format_run_state, read_remembered_keys

Conf = dict[str, str]
CONF_LINE = re.compile(
    r"""(?:export\s+|--)?(?P<key>[\w.-]+)\s*=\s*
    (?:"(?P<double>[^"]*)"|'(?P<single>[^']*)'|[“”](?P<curly>[^“”]*)[“”]|(?P<bare>(?!["'\#]).*?|))
    \s*(?:(?<=[\s=])\#.*)?""",
    re.VERBOSE,
)
SHELL_EXPANSION = re.compile(r"\$[({A-Za-z_]|`")
# System and set names become path components.
NAME = re.compile(r"\w[\w+-]*")


@dataclass(frozen=True)
class Setting:
    key: str
    value: str
    # FILE:LINE or the flag, for messages.
    source_location: str
    # The directory that a relative path is resolved against.
    base_dir: Path


Layers = list[list[Setting]]


@dataclass(frozen=True)
class Resolution:
    # Only the keys that were set, with `workdir` and `dry_run`.
    conf: Conf
    # The keys whose values come from earlier runs in the work directory.
    remembered_keys: list[str]
    run_state: str


def read_conf(path: Path, base_dir: Path, encoding: str) -> Iterator[Setting]:
    with ErrorCollector() as errors:
        for line_number, line in read_lines(path, encoding):
            if line.startswith("#"):
                continue
            if not (match := CONF_LINE.fullmatch(line)):
                errors.add_parse_error(
                    path, line_number, "expected KEY=VALUE, with any quotes closed"
                )
                continue
            value = match["double"] or match["single"] or match["curly"] or match["bare"] or ""
            yield Setting(match["key"], value, f"{path}:{line_number}", base_dir)


def read_arguments(arguments: Sequence[str]) -> Iterator[Setting]:
    remaining = list(arguments)
    while remaining:
        flag, equals, value = remaining.pop(0).partition("=")
        if not flag.startswith("--"):
            raise SyllabaError(f"expected an option such as --corpus, not '{flag}'")
        if not equals and flag != "--dry-run":
            if not remaining or (remaining[0].startswith("--") and " " not in remaining[0]):
                raise SyllabaError(f"{flag} needs a value")
            value = remaining.pop(0)
        yield Setting(flag[2:], value, flag, Path.cwd())


class ConfResolver:
    def __init__(self, recipe_dir: Path) -> None:
        self.recipe_dir = recipe_dir
        self.groups = find_option_groups(recipe_dir)
        self.fields = collect_conf_fields(self.groups)

    def resolve_arguments(self, arguments: Sequence[str]) -> Resolution:
        settings = list(read_arguments(arguments))
        switches = [setting for setting in settings if setting.key in ("dry-run", "dry_run")]
        user_layers = self._read_user_layers([x for x in settings if x not in switches])
        workdir = Path(self._merge_with_recipe(user_layers).get("workdir") or self.recipe_dir)
        recipe_conf = self.add_defaults(self._merge_with_recipe([]))
        remembered = self._recall_settings(workdir, recipe_conf, user_layers)
        layers = [remembered, *user_layers]
        conf = self._merge_with_recipe(layers)
        self._check_system_names(conf, layers)
        conf["workdir"] = str(workdir)
        conf["dry_run"] = format_value(any(switch.value.lower() != "false" for switch in switches))
        given_keys = self._merge_layers(user_layers)
        return Resolution(
            conf,
            [setting.key for setting in remembered if setting.key not in given_keys],
            format_run_state(self._merge_layers(layers), recipe_conf),
        )

    def add_defaults(self, conf: Conf) -> Conf:
        return {key: format_value(field.default) for key, field in self.fields.items()} | conf

    def _read_user_layers(self, settings: Sequence[Setting]) -> Layers:
        """Return the --config files and then the command line, validated."""
        encoding = {setting.key: setting.value for setting in settings}.get("encoding", "utf-8")
        layers: Layers = []
        with ErrorCollector() as errors:
            for name in (setting.value for setting in settings if setting.key == "config"):
                layers.append([])
                with errors.collect_errors():
                    layers[-1].extend(self._read_file(name, encoding))
            layers.append([setting for setting in settings if setting.key != "config"])
            for setting in chain(*layers):
                with errors.collect_errors():
                    self._validate_setting(setting)
        return layers

    def _read_recipe_layers(self, user_layers: Layers) -> Layers:
        """Return recipe.conf and, unless another layout is set, the default corpus's conf."""
        layers = [list(self._read_file(str(self.recipe_dir / "conf/recipe.conf")))]
        if name := self._merge_layers(layers + user_layers).get("default_corpus"):
            corpus_layers = [list(self._read_file(str(self.recipe_dir / f"conf/{name}.conf")))]
            layout = self._merge_layers(corpus_layers).get("layout")
            if self._merge_layers(corpus_layers + user_layers).get("layout") == layout:
                layers += corpus_layers
        return layers

    def _recall_settings(
        self, workdir: Path, recipe_conf: Conf, user_layers: Layers
    ) -> list[Setting]:
        settings = [
            Setting(key, value, str(workdir / STATE_FILE), workdir)
            for key, value in read_remembered_keys(workdir, recipe_conf).items()
        ]
        previous = self.add_defaults(self._merge_with_recipe([settings]))
        given = self._merge_layers(user_layers)
        if all(given.get(key, previous[key]) == previous[key] for key in ("corpus", "url")):
            return settings
        # The corpus may only have moved, so keep its split unless its layout differs too.
        if self.add_defaults(self._merge_with_recipe(user_layers))["layout"] != previous["layout"]:
            return []
        return [setting for setting in settings if setting.key not in ("corpus", "url")]

    def _merge_with_recipe(self, user_layers: Layers) -> Conf:
        return self._merge_layers(self._read_recipe_layers(user_layers) + user_layers)

    def _merge_layers(self, layers: Layers) -> Conf:
        """A later layer's KEY also replaces the SYSTEM.KEY of earlier ones."""
        conf: Conf = {}
        for layer in layers:
            values = dict(map(self._validate_setting, layer))
            conf = {key: conf[key] for key in conf if key.rpartition(".")[2] not in values} | values
        return conf

    def _read_file(self, name: str, encoding: str = "utf-8") -> Iterator[Setting]:
        path = Path(name) if os.path.exists(name) else self.recipe_dir / name
        if not path.is_file():
            raise SyllabaError(f"the conf file {name} does not exist")
        return read_conf(path, self.recipe_dir, encoding)

    def _validate_setting(self, setting: Setting) -> tuple[str, str]:
        """Return the key and value in canonical form."""
        system, dot, name = setting.key.rpartition(".")
        name, value, location = name.replace("-", "_"), setting.value, setting.source_location
        if name not in self.fields:
            if not location.startswith("--"):
                raise SyllabaError(
                    f"{location}: {format_unknown_name('key', setting.key, self.fields)}"
                )
            keys = (*self.fields, "config", "dry_run", "help")
            flags = [f"--{key.replace('_', '-')}" for key in keys]
            raise SyllabaError(format_unknown_name("option", f"--{setting.key}", flags))
        field = self.fields[name]
        try:
            if SHELL_EXPANSION.search(value) and not os.path.exists(setting.base_dir / value):
                raise ValueError(f"values are not evaluated; write out '{value}'")
            parsed = parse_value(
                field, value if field.default is None else " ".join(split_tokens(value))
            )
            if name == "systems" and not parsed:
                raise ValueError("expected at least one name")
            if name in ("systems", "test_sets") and not all(map(NAME.fullmatch, parsed)):
                raise ValueError("a name may hold only letters, digits, _, + and -")
        except ValueError as error:
            raise SyllabaError(f"{location}: {error}") from None
        # `encoder` is a directory if one of that name exists, and a Hugging Face name otherwise.
        if isinstance(parsed, Path) or (name == "encoder" and value):
            path = os.path.abspath(setting.base_dir / os.path.expanduser(value))
            parsed = path if isinstance(parsed, Path) or os.path.isdir(path) else parsed
        return system + dot + name, format_value(parsed)

    def _check_system_names(self, conf: Conf, user_layers: Layers) -> None:
        """Refuse a SYSTEM.KEY whose system neither the recipe nor `systems` names."""
        recipe_keys = self._merge_layers(self._read_recipe_layers(user_layers))
        systems = {*conf.get("systems", "main").split()}
        systems.update(key.rpartition(".")[0] for key in recipe_keys)
        for layer in user_layers:
            systems.update(self._merge_layers([layer]).get("systems", "").split())
            for setting in layer:
                if (system := setting.key.rpartition(".")[0]) and system not in systems:
                    message = format_unknown_name("system", system, systems)
                    raise SyllabaError(f"{setting.source_location}: {message}")

"""Parser of Kaldi-style --cmd strings and of their queue conf files."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from syllaba.core.errors import SyllabaError, format_unknown_name, make_parse_error
from syllaba.core.textfile import clean_text, read_lines

LOCAL = "local"
BACKENDS = {
    **dict.fromkeys(("run.pl", "run.py", "local"), LOCAL),
    **dict.fromkeys(("slurm.pl", "slurm"), "slurm"),
    **dict.fromkeys(("queue.pl", "sge"), "sge"),
    **dict.fromkeys(("pbs.pl", "pbs"), "pbs"),
}
CONF_NAMES = {"slurm": "slurm.conf", "sge": "queue.conf", "pbs": "pbs.conf"}
# Options that are not passed to the submit command.
INTERNAL_OPTIONS = ("config", "interface", "max_jobs_run")
MAX_JOBS_FLAGS = ("--max-jobs-run", "-tc")
# Value counts of the queue's native short options; the default is 1.
VALUE_COUNTS = {"-V": 0, "-cwd": 0, "-pe": 2}
SETTING_LINE = re.compile(r"(?:default\s+|export\s+|--)?([\w-]+)\s*=\s*(.*)")
MEMORY_SIZE = re.compile(r"(\d+) ?([kmgt])(?:i?b)?", re.IGNORECASE)
OPTION_LINE = re.compile(r"option\s+([\w-]+)\s*=\s*(\S+)\s*(.*)")


def pop_options(arguments: list[str]) -> list[list[str]]:
    """Remove the leading options from `arguments`, and return each with its values."""
    options = []
    while arguments and arguments[0].startswith("-"):
        if arguments[0].startswith("--"):
            arguments[:1] = arguments[0].split("=", 1)
        end = 1 + VALUE_COUNTS.get(arguments[0], 1)
        if len(arguments) < end or any(argument.startswith("--") for argument in arguments[1:end]):
            raise SyllabaError(f"{arguments[0]} needs a value")
        options.append(arguments[:end])
        del arguments[:end]
    return options


def _split_arguments(text: str) -> list[str]:
    try:
        return shlex.split(re.sub("[“”]", '"', text))
    except ValueError:
        raise SyllabaError(f"unclosed quote in: {text}") from None


@dataclass
class _QueueConfig:
    command: list[str] = field(default_factory=list)
    # Option name -> value -> arguments of the submit command. The value * is the fallback.
    rules: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)

    def read_file(self, path: Path) -> None:
        """Read a conf file in Kaldi's format. Its rules for an option replace earlier ones."""
        rules: dict[str, dict[str, list[str]]] = {}
        line_numbers = {}
        for line_number, raw_line in read_lines(path):
            line = " ".join(re.sub(r"(^|\s)#.*", "", clean_text(raw_line)).split())
            try:
                if line.startswith("command "):
                    self.command = _split_arguments(line)[1:]
                elif rule := OPTION_LINE.fullmatch(line):
                    rules.setdefault(_normalize_key(rule[1]), {})[rule[2]] = _split_arguments(
                        rule[3]
                    )
                elif setting := SETTING_LINE.fullmatch(line):
                    self.values[_normalize_key(setting[1])] = " ".join(_split_arguments(setting[2]))
                    line_numbers[_normalize_key(setting[1])] = line_number
                elif line:
                    raise SyllabaError(
                        "expected NAME=VALUE, `option NAME=VALUE ...` or `command ...`"
                    )
            except SyllabaError as error:
                raise make_parse_error(path, line_number, str(error)) from None
        self.rules |= rules
        for name, line_number in line_numbers.items():
            if name not in self.option_names:
                raise make_parse_error(
                    path, line_number, format_unknown_name("option", name, self.option_names)
                )

    @property
    def option_names(self) -> list[str]:
        return [*self.rules, *INTERNAL_OPTIONS]

    def expand_option(self, name: str, value: str) -> list[str]:
        rule = self.rules.get(name)
        if rule is None:
            raise SyllabaError(
                format_unknown_name(
                    "option", _format_flag(name), map(_format_flag, self.option_names)
                )
            )
        if value not in rule and "*" not in rule:
            raise SyllabaError(f"the conf file has no line `option {name}={value}`")
        return [argument.replace("$0", value) for argument in rule.get(value, rule.get("*", []))]


def _normalize_key(name: str) -> str:
    return name.lstrip("-").replace("-", "_")


def _format_flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def _parse_max_jobs(text: str) -> int:
    if not (text.isdecimal() and int(text)):
        raise SyllabaError(f"--max-jobs-run: expected a positive integer, not '{text}'")
    return int(text)


@dataclass(frozen=True)
class Launcher:
    backend: str = LOCAL
    # The command that submits one job, without the script argument.
    submit_command: tuple[str, ...] = ()
    interface: str = ""
    max_jobs: int | None = None

    @classmethod
    def parse(
        cls, text: str, recipe_dir: Path = Path(), extra_options: Sequence[list[str]] = ()
    ) -> Self:
        """Parse a --cmd string. `recipe_dir` contains conf/; `extra_options` are appended."""
        program, *arguments = _split_arguments(clean_text(text)) or [LOCAL]
        name, options = os.path.basename(program), [*pop_options(arguments), *extra_options]
        if name not in BACKENDS:
            valid_names = "run.pl, slurm.pl, queue.pl or pbs.pl"
            raise SyllabaError(
                f"cmd: {format_unknown_name('launcher', name, BACKENDS)} Use {valid_names}."
            )
        if arguments:
            raise SyllabaError(f"cmd: expected an option such as --mem, not '{arguments[0]}'")
        values = {
            _normalize_key(option[0]): option[1] for option in options if option[0].startswith("--")
        }
        if "cmd" in values:
            return cls.parse(
                values["cmd"], recipe_dir, [option for option in options if option[0] != "--cmd"]
            )
        limits = [_parse_max_jobs(option[1]) for option in options if option[0] in MAX_JOBS_FLAGS]
        if BACKENDS[name] == LOCAL:
            # As in Kaldi, other options are ignored, so that one script works on every backend.
            return cls(max_jobs=min(limits, default=None))
        conf = _read_conf(CONF_NAMES[BACKENDS[name]], recipe_dir, values.get("config"))
        values = {key: value for key, value in (conf.values | values).items() if value}
        if not limits and "max_jobs_run" in values:
            limits = [_parse_max_jobs(values["max_jobs_run"])]
        if size := MEMORY_SIZE.fullmatch(values.get("mem", "")):
            values["mem"] = size[1] + (
                f"{size[2].lower()}b" if BACKENDS[name] == "pbs" else size[2].upper()
            )
        submit_command = list(conf.command)
        for key, value in values.items():
            submit_command += [] if key in INTERNAL_OPTIONS else conf.expand_option(key, value)
        for option in options:
            submit_command += (
                [] if option[0].startswith("--") or option[0] in MAX_JOBS_FLAGS else option
            )
        interface = values.get("interface", "")
        return cls(BACKENDS[name], tuple(submit_command), interface, min(limits, default=None))


def _read_conf(name: str, recipe_dir: Path, config_path: str | None) -> _QueueConfig:
    conf = _QueueConfig()
    conf.read_file(Path(os.environ["SYLLABA_ROOT"], "conf", name))
    path = recipe_dir / os.path.expanduser(config_path or f"conf/{name}")
    if path.is_file():
        conf.read_file(path)
    elif config_path:
        raise SyllabaError(f"cmd: the conf file {path.absolute()} does not exist")
    return conf

"""The argument parser and step runner of every command in steps/, utils/ and local/."""

import argparse
import dataclasses
import gc
import io
import os
import shlex
import signal
import sys
from collections.abc import Container, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from syllaba.core import environment
from syllaba.core.environment import RUN_VARIABLE, get_recipe_conf, select_system_keys
from syllaba.core.errors import SyllabaError, format_unknown_name
from syllaba.pipeline.options import (
    JobOptions,
    Options,
    describe_option,
    format_value,
    get_conf_fields,
    parse_value,
)
from syllaba.pipeline.recipe_modes import check_skipped_step, plan_step, shorten_path
from syllaba.pipeline.step import Inputs, Invocation, Step

if TYPE_CHECKING:
    from syllaba.parallel.workers import Workers

Group = TypeVar("Group", bound=Options)
SKIPPED_STAGE_VARIABLE = environment.SKIPPED_STAGE_VARIABLE
DRY_RUN_VARIABLE = environment.DRY_RUN_VARIABLE
HELP_WIDTH = 80
METAVARS: dict[type, str] = {str: "TEXT", tuple: "WORDS"}


def _parse_flag_value(field: dataclasses.Field[Any], text: str) -> Any:
    try:
        return parse_value(field, text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


class Command(argparse.ArgumentParser):
    """Declare inputs, one output and options; call `parse`; do the work inside `step`.

    Raise `version` when the same inputs give another output, so that old outputs are rebuilt.
    """

    def __init__(self, description: str | None, *, version: int = 1) -> None:
        super().__init__(
            description=description,
            # Without a width, each argument would query the terminal for it.
            formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=HELP_WIDTH),
            allow_abbrev=False,
        )
        self._version = version
        self._input_names: list[str] = []
        self._output = ("", False, False)
        self._declared_defaults: dict[str, Any] = {}
        self._unrecorded_names = {field.name for field in dataclasses.fields(JobOptions)}
        self._system_keys: dict[str, str] = {}
        self._system_fields: dict[str, dataclasses.Field[Any]] = {}
        self._arguments = argparse.Namespace()
        self._scratch = Path()
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        sys.excepthook = self._report_exception
        signal.signal(signal.SIGTERM, signal.default_int_handler)

    def add_input(self, name: str, description: str, **settings: Any) -> None:
        """Add a file or directory whose content the output depends on. "" means none."""
        convert = (lambda text: Path(text) if text else None) if name.startswith("-") else Path
        action = self.add_argument(name, type=convert, help=description, **settings)
        self._input_names.append(action.dest)

    def add_output(
        self, name: str, description: str, *, is_directory: bool = True, is_portable: bool = False
    ) -> None:
        """Add the output. With `is_portable`, the step's log is kept outside it."""
        self._output = (
            self.add_argument(name, type=Path, help=description).dest,
            is_directory,
            is_portable,
        )

    def add_options(self, *groups: type[Options]) -> None:
        """Add a flag for each field of `groups`. In a recipe, its conf key gives the default."""
        conf = get_recipe_conf()
        for key, field in get_conf_fields(*groups).items():
            value_type: type = Path if field.default is None else type(field.default)
            if value_type is Path:
                self._input_names.append(field.name)
            self._declared_defaults[field.name] = field.default
            self.add_argument(
                f"--{field.name.replace('_', '-')}",
                type=partial(_parse_flag_value, field),
                default=parse_value(field, conf[key]) if key in conf else field.default,
                help=describe_option(field).replace("%", "%%"),
                metavar=METAVARS.get(value_type, value_type.__name__.upper()),
            )

    def add_system_keys(
        self, *groups: type[Options], systems: Container[str] | None = None
    ) -> None:
        """Add --system-keys, for a command that works on several systems at once.

        Its default is the recipe's SYSTEM.KEY entries for `groups`, limited to `systems` if given.
        It is not recorded: pass what the output depends on to `derive`.
        """
        self._system_fields = get_conf_fields(*groups)
        entries = []
        for scoped_key, value in get_recipe_conf().items():
            system, _, key = scoped_key.rpartition(".")
            if system and key in self._system_fields and (systems is None or system in systems):
                entries.append(f"{scoped_key}={value}")
        self._unrecorded_names.add("system_keys")
        self.add_argument(
            "--system-keys",
            default=shlex.join(entries),
            metavar="ENTRIES",
            help="SYSTEM.KEY=VALUE entries, separated by spaces and quoted as in the shell",
        )

    def parse(self) -> argparse.Namespace:
        # Checked first: argparse would take an unknown option's value for a positional argument.
        for word in sys.argv[1:]:
            if word == "--":
                break
            flag = word.partition("=")[0]
            if flag.startswith("--") and flag not in self._option_string_actions:
                self.error(format_unknown_name("option", flag, self._option_string_actions))
        self._arguments = self.parse_args()
        if self._system_fields:
            self._parse_system_keys()
        return self._arguments

    def _parse_system_keys(self) -> None:
        try:
            for entry in shlex.split(self._arguments.system_keys):
                scoped_key, equals, value = entry.partition("=")
                system, _, key = scoped_key.rpartition(".")
                if not (system and equals):
                    raise ValueError(f"expected SYSTEM.KEY=VALUE, not '{entry}'")
                if key not in self._system_fields:
                    raise ValueError(format_unknown_name("key", key, self._system_fields))
                parse_value(self._system_fields[key], value)
                self._system_keys[scoped_key] = value
        except ValueError as error:
            self.error(f"--system-keys: {error}")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}\nSee {self.prog} --help.\n")

    def record_values(self, **values: object) -> None:
        """Record values besides the arguments whose change makes the output stale."""
        vars(self._arguments).update(values)

    def options(self, group: type[Group]) -> Group:
        names = (field.name for field in dataclasses.fields(group))
        return group(**{name: getattr(self._arguments, name) for name in names})

    def get_system_names(self) -> list[str]:
        """Return the systems that --system-keys has entries for."""
        return list(dict.fromkeys(key.rpartition(".")[0] for key in self._system_keys))

    def get_system_options(self, group: type[Group], system: str) -> Group:
        """Return the options of `group`, overridden by the --system-keys entries of `system`."""
        entries = select_system_keys(self._system_keys, system)
        overrides = {
            field.name: parse_value(field, entries[key])
            for key, field in get_conf_fields(group).items()
            if key in entries
        }
        return dataclasses.replace(self.options(group), **overrides)

    def workers(self) -> "Workers":
        """Needs JobOptions. Enter it inside `step`, so that the workers write to the step's log."""
        from syllaba.parallel.queue_config import Launcher
        from syllaba.parallel.workers import Workers

        options = self.options(JobOptions)
        return Workers(options.nj, Launcher.parse(options.cmd), self._scratch)

    @contextmanager
    def step(self, more_inputs: Inputs | None = None) -> Iterator[Step]:
        """Run the body to build the output, or exit if there is nothing to do.

        Import heavy libraries inside the body. Every argument that is not an input or a job option
        is recorded as an option.
        """
        output_name, is_directory, is_portable = self._output
        output = getattr(self._arguments, output_name)
        step = Step(self._describe_invocation(more_inputs), output, is_directory, is_portable)
        label = f"{self.prog}: {shorten_path(output)}"
        if stage := os.environ.get(SKIPPED_STAGE_VARIABLE):
            check_skipped_step(step, stage)
            _exit_quickly()
        if listing := os.environ.get(DRY_RUN_VARIABLE):
            print(f"{label} {plan_step(step, Path(listing))}")
            _exit_quickly()
        reason = step.find_rebuild_reason()
        print(f"{label} ({reason or 'up to date'})", file=sys.stderr, flush=True)
        if reason is None:
            _clean_up(step)
            _exit_quickly()
        with self._build_step(step):
            yield step

    @contextmanager
    def write_output(
        self, output: Path, *, is_directory: bool = True, more_inputs: Inputs | None = None
    ) -> Iterator[Step]:
        """Like `step`, but always run the body: for the optional output of a printing command."""
        step = Step(self._describe_invocation(more_inputs), output, is_directory)
        step.new_manifest.options = {}
        with self._build_step(step):
            yield step

    @contextmanager
    def _build_step(self, step: Step) -> Iterator[None]:
        from syllaba.core.processes import exit_with_parent
        from syllaba.pipeline.atomic_output import build_atomically

        if os.environ.get(RUN_VARIABLE):
            exit_with_parent()
        self._scratch = step.scratch_dir
        with build_atomically(step):
            yield

    def _describe_invocation(self, more_inputs: Inputs | None) -> Invocation:
        excluded_names = {*self._unrecorded_names, self._output[0]}
        arguments = vars(self._arguments)
        options = {name: arguments[name] for name in arguments if name not in excluded_names}
        inputs = dict(more_inputs or {})
        for name in self._input_names:
            value = options.pop(name)
            inputs[name] = list(filter(None, value if isinstance(value, list) else [value]))
        defaults = {action.dest: action.default for action in self._actions}
        defaults |= self._declared_defaults
        command_line = self._format_command_line()
        return Invocation(self.prog, self._version, options, defaults, inputs, command_line)

    def _format_command_line(self) -> str:
        """Spell out every default, so that the command means the same with any recipe's conf."""
        given_flags = {word.partition("=")[0] for word in sys.argv[1:]}
        default_flags = [
            f"{action.option_strings[0]}={format_value(action.default)}"
            for action in self._actions
            if action.option_strings
            and action.nargs is None
            and not action.required
            and given_flags.isdisjoint(action.option_strings)
            and not isinstance(action.default, list)
            and (action.default is not None or action.dest in self._input_names)
        ]
        path_script = os.path.join(os.environ.get("SYLLABA_ROOT", os.curdir), "path.sh")
        commands = (
            ["cd", os.getcwd()],
            [".", path_script],
            ["python3", sys.argv[0], *default_flags, *sys.argv[1:]],
        )
        return " && ".join(map(shlex.join, commands))

    def _report_exception(
        self, error_type: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if isinstance(error, BrokenPipeError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        elif isinstance(error, OSError) and error.filename:
            print(f"{self.prog}: error: {error.filename}: {error.strerror}", file=sys.stderr)
        elif isinstance(error, SyllabaError | OSError):
            print(f"{self.prog}: error: {error}", file=sys.stderr)
        elif isinstance(error, KeyboardInterrupt):
            print(f"{self.prog}: interrupted", file=sys.stderr)
        else:
            sys.__excepthook__(error_type, error, trace)


def _exit_quickly() -> NoReturn:
    # Garbage collection at exit would take a tenth of the time of a step with nothing to do.
    gc.freeze()
    sys.exit(0)


def _clean_up(step: Step) -> None:
    step.digest_cache.save()
    if step.temporary_dir.exists() or step.checkpoint_root.exists():
        from syllaba.pipeline.atomic_output import remove_temporary_files

        remove_temporary_files(step)

"""Option groups. One declaration gives a command's flags, a recipe's conf keys and the help.

A group is a frozen dataclass in a module that imports nothing heavy, so that a step with no work
to do exits at once. The field `order` of a group with the prefix `lm_` is `--order` on its command
and `lm_order` in a conf file.
"""

import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from syllaba.core import environment
from syllaba.core.errors import format_unknown_name

T = TypeVar("T")
SYSTEM_VARIABLE = environment.SYSTEM_VARIABLE
RUN_VARIABLE = environment.RUN_VARIABLE
MAX_MAGNITUDE = 1e18


def option(
    default: T,
    description: str,
    *,
    choices: Sequence[str] = (),
    minimum: float = 0,
    maximum: float = math.inf,
) -> T:
    """Declare a bool, int, float, str, or a tuple of words that is written with spaces."""
    metadata = {"help": description, "choices": choices, "minimum": minimum, "maximum": maximum}
    return dataclasses.field(default=default, metadata=metadata)


def path_option(description: str) -> Path | None:
    """Declare an optional file or directory. A step depends on its content."""
    return option(None, description)


@dataclasses.dataclass(frozen=True)
class Options:
    prefix: ClassVar[str] = ""
    # False for a group that no recipe's steps read, so that its keys are refused in a conf file.
    in_recipes: ClassVar[bool] = True


def parse_value(field: dataclasses.Field[Any], text: str) -> Any:
    """Convert `text` to the type of `field`, or raise ValueError."""
    value_type: type = type(field.default)
    limits = field.metadata
    if field.default is None:
        return Path(text) if text else None
    if value_type is bool:
        if text.lower() not in ("true", "false"):
            raise ValueError(f"expected true or false, not '{text}'")
        return text.lower() == "true"
    if value_type in (int, float):
        try:
            number = int(text) if value_type is int else float(text)
        except ValueError:
            expected = "an integer" if value_type is int else "a number"
            raise ValueError(f"expected {expected}, not '{text}'") from None
        if not (abs(number) < MAX_MAGNITUDE and limits["minimum"] <= number <= limits["maximum"]):
            upper = "or more" if limits["maximum"] == math.inf else f"to {limits['maximum']}"
            raise ValueError(f"expected {limits['minimum']} {upper}, not {text}")
        _check_choice(str(number), limits["choices"])
        return number
    words = tuple(text.replace(",", " ").split()) if value_type is tuple else (text,)
    for word in words:
        _check_choice(word, limits["choices"])
    return words if value_type is tuple else text


def _check_choice(word: str, choices: Sequence[str]) -> None:
    if choices and word not in choices:
        raise ValueError(
            f"{format_unknown_name('value', word, choices)} The choices: {', '.join(choices)}"
        )


def format_value(value: object) -> str:
    if isinstance(value, tuple):
        return " ".join(value)
    if value is None:
        return ""
    return str(value).lower() if isinstance(value, bool) else str(value)


def describe_option(field: dataclasses.Field[Any]) -> str:
    choices = field.metadata["choices"]
    choice_list = f": {', '.join(choices)}" if choices else ""
    default = format_value(field.default)
    return f"{field.metadata['help']}{choice_list}" + (f" (default: {default})" if default else "")


def get_conf_fields(*groups: type[Options]) -> dict[str, dataclasses.Field[Any]]:
    """Return the fields of `groups` by conf key."""
    return {
        group.prefix + field.name: field for group in groups for field in dataclasses.fields(group)
    }


@dataclasses.dataclass(frozen=True)
class JobOptions(Options):
    """Where work runs. These never change a result."""

    nj: int = option(
        0, "maximum number of parallel jobs; 0 means every core, or 16 jobs on a cluster"
    )
    cmd: str = option("run.pl", "where jobs run: run.pl, slurm.pl, queue.pl or pbs.pl, and options")


@dataclasses.dataclass(frozen=True)
class EncodingOptions(Options):
    encoding: str = option("utf-8", "encoding of your text files, such as euc-kr or gb18030")

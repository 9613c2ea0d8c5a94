"""Strict conversion of stored JSON objects to dataclasses."""

import dataclasses
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from syllaba.core.errors import format_unknown_name

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Stored = TypeVar("Stored", bound="DataclassInstance")


def require_fields(values: Mapping[str, Any], expected: Collection[str]) -> None:
    """Raise ValueError unless `values` has exactly the `expected` keys."""
    if unknown := sorted(values.keys() - set(expected)):
        raise ValueError(format_unknown_name("field", unknown[0], expected))
    if missing := [name for name in expected if name not in values]:
        raise ValueError(f"missing field '{missing[0]}'")


def deserialize_dataclass(stored_class: type[Stored], values: Mapping[str, Any]) -> Stored:
    """No field takes its default, and each value must have the type of that default."""
    defaults = dataclasses.asdict(stored_class())
    require_fields(values, defaults)
    for name, default in defaults.items():
        allowed = (int, float) if isinstance(default, float) else (type(default),)
        if type(values[name]) not in allowed:
            raise ValueError(f"{name}: expected {type(default).__name__}, not {values[name]!r}")
    return stored_class(**values)

"""Large read-only objects that tasks refer to, and that are never serialised."""

import uuid
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

_instances: WeakValueDictionary[str, "WorkerResource"] = WeakValueDictionary()


class WorkerResource:
    """Pickled as its constructor's `arguments`, which must be hashable.

    A forked worker uses the instance that it inherited, and shares its memory. Any other worker
    constructs its own copy once.
    """

    def __init__(self, *arguments: object) -> None:
        self._instance_id, self._arguments = uuid.uuid4().hex, arguments
        _instances[self._instance_id] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return _resolve_resource, (type(self), self._instance_id, self._arguments)


def _resolve_resource(
    resource_class: Callable[..., WorkerResource], instance_id: str, arguments: tuple[object, ...]
) -> WorkerResource:
    return _instances.get(instance_id) or _construct_copy(resource_class, instance_id, arguments)


# Two entries cover the resources of one task, and release those of finished tasks.
@lru_cache(maxsize=2)
def _construct_copy(
    resource_class: Callable[..., WorkerResource], _instance_id: str, arguments: tuple[object, ...]
) -> WorkerResource:
    return resource_class(*arguments)

"""CPU time and peak memory of this process, its children and its workers on other machines."""

import resource
from collections import Counter

_remote_usage: Counter[str] = Counter()


def add_remote_usage(cpu_milliseconds: int, peak_kilobytes: int) -> None:
    """Account for a task that ran on another machine, which getrusage() does not see."""
    _remote_usage["cpu"] += cpu_milliseconds
    _remote_usage["peak"] = max(_remote_usage["peak"], peak_kilobytes)


def get_local_usage() -> tuple[int, int]:
    """Return CPU milliseconds and peak kilobytes of this process and its finished children."""
    usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    seconds = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    return round(1000 * seconds), max(usage.ru_maxrss for usage in usages)


def get_total_usage() -> tuple[int, int]:
    """Return the figures of `get_local_usage` with remote tasks included."""
    cpu_milliseconds, peak_kilobytes = get_local_usage()
    return cpu_milliseconds + _remote_usage["cpu"], max(peak_kilobytes, _remote_usage["peak"])

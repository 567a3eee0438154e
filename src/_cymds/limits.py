"""The CPU and memory limits of this process. Outside Linux, /proc and /sys read as empty."""

import math
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from _cymds.system import get_address_space_limits, get_system_memory

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")
_MEMINFO = Path("/proc/meminfo")
_STATUS = Path("/proc/self/status")


def get_default_n_threads() -> int:
    """Return the minimum of CPU affinity or PYTHON_CPU_COUNT, cgroup quota and OMP_NUM_THREADS."""
    count = os.process_cpu_count()
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    limits = [count or 1, _get_cpu_quota(), int(requested) if requested.isdecimal() else 0]
    return min(limit for limit in limits if limit > 0)


def get_available_memory() -> int:
    """Return the bytes that can be allocated without swapping or exceeding a limit."""
    candidates = [1024 * _read_field(_MEMINFO, "MemAvailable:") or get_system_memory()]
    for group in _iter_cgroups("memory"):
        for limit, usage, cached in (
            ("memory.max", "memory.current", ""),
            ("memory.high", "memory.current", ""),  # above it, the process is throttled
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
        ):
            if capacity := _read_integers(group / limit):
                # The page cache counts as used, but is reclaimable.
                reclaimable = sum(
                    _read_field(group / "memory.stat", f"{cached}{state}_file")
                    for state in ("active", "inactive")
                )
                candidates.append(capacity[0] - sum(_read_integers(group / usage)) + reclaimable)
    return int(max(min(*candidates, get_available_address_space()), 0))


def get_available_address_space() -> float:
    """Return the bytes that the resource limits allow to be mapped; infinity without limits."""
    limits = get_address_space_limits().items()
    return min(
        (limit - 1024 * _read_field(_STATUS, usage) for usage, limit in limits), default=math.inf
    )


def fits_in_memory(n_bytes: float) -> bool:
    """Whether an allocation leaves a tenth of the available memory for everything else."""
    # Querying the limits takes longer than a small fit.
    return n_bytes < 2**25 or n_bytes <= 0.9 * get_available_memory()


@cache
def _get_cpu_quota() -> int:
    """Whole CPUs that the cgroups allow, or 0 for no limit."""
    quotas = []
    for group in _iter_cgroups("cpu"):
        quota = _read_integers(group / "cpu.max") or (
            _read_integers(group / "cpu.cfs_quota_us") + _read_integers(group / "cpu.cfs_period_us")
        )
        if len(quota) == 2:
            quotas.append(math.ceil(quota[0] / quota[1]))
    return min(quotas, default=0)


def _iter_cgroups(controller: str) -> Iterator[Path]:
    """This process's cgroups and their ancestors, in version 1 and 2."""
    for line in _read_text(_MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group_path = Path(path.lstrip("/"))
            yield from (
                _CGROUPS / controllers / group for group in (group_path, *group_path.parents)
            )


def _read_integers(path: Path) -> list[int]:
    """The file's numbers; "max" and "-1", which mean no limit, are skipped."""
    return [int(word) for word in _read_text(path).split() if word.isdecimal()]


def _read_field(path: Path, name: str) -> int:
    words = _read_text(path).split()
    return int(words[words.index(name) + 1]) if name in words else 0


def _read_text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""

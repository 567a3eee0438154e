"""The calls that differ between POSIX and Windows. `runtime/system.pxi` has those made in C."""

import ctypes
import os
import sys
from collections.abc import Callable

if sys.platform == "win32":

    class _MemoryStatus(ctypes.Structure):
        """MEMORYSTATUSEX. The commit limit covers the page file and the limit of a job object."""

        _fields_ = (
            ("size", ctypes.c_uint32),
            ("load", ctypes.c_uint32),
            ("total_physical", ctypes.c_uint64),
            ("available_physical", ctypes.c_uint64),
            ("total_commit", ctypes.c_uint64),
            ("available_commit", ctypes.c_uint64),
            ("virtual", ctypes.c_uint64 * 3),
        )

    def get_system_memory() -> int:
        """Return the bytes that are free both in physical memory and under the commit limit."""
        status = _MemoryStatus(size=ctypes.sizeof(_MemoryStatus))
        if not ctypes.windll.kernel32.GlobalMemoryStatusEx(ctypes.byref(status)):
            raise ctypes.WinError()
        return int(min(status.available_physical, status.available_commit))

    def get_address_space_limits() -> dict[str, int]:
        return {}

    def register_at_fork(in_parent: Callable[[], None], in_child: Callable[[], None]) -> None:
        """Windows has no `fork`."""

else:
    import resource

    def get_system_memory() -> int:
        """Return the bytes of physical memory; POSIX has no call for the available part."""
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")

    def get_address_space_limits() -> dict[str, int]:
        """Return each finite limit in bytes, keyed by its usage field in /proc/self/status."""
        kinds = {"VmSize:": resource.RLIMIT_AS, "VmData:": resource.RLIMIT_DATA}
        return {
            field: limit
            for field, kind in kinds.items()
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY
        }

    def register_at_fork(in_parent: Callable[[], None], in_child: Callable[[], None]) -> None:
        """Call the two functions after each `fork`."""
        os.register_at_fork(after_in_parent=in_parent, after_in_child=in_child)

"""The BLAS thread count, which is process-wide, shared safely between overlapping calls.

Single-threaded callers run concurrently. A threaded caller runs exclusively, because concurrent
threaded GEMMs can return wrong numbers (OpenBLAS issue 5836). The last caller restores the count.

OpenBLAS maps a buffer for each concurrent call, keeps it, and exits the process if it cannot. So
one buffer is mapped at import, and near the address space limit calls run serially on one thread.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpotrf

from _cymds.limits import get_available_address_space
from _cymds.system import register_at_fork

# The size of a buffer in the builds of OpenBLAS that NumPy and SciPy bundle, and some slack.
_BUFFER_BYTES = 33 * 2**20
# The default size of a thread's stack, and some slack.
_STACK_BYTES = 9 * 2**20


def _map_blas_buffers() -> None:
    """Call NumPy's and SciPy's library once. Even a 1 × 1 factorization takes a buffer."""
    if get_available_address_space() < 2 * _BUFFER_BYTES:
        raise MemoryError(f"BLAS needs {2 * _BUFFER_BYTES / 1e6:.0f} MB of address space.")
    np.linalg.cholesky(np.eye(1))
    dpotrf(np.eye(1))


@cache
def _find_blas_libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _set_thread_count(library: Any, count: int) -> None:
    """For OpenBLAS, `set_num_threads` claims ownership, and is ignored if another thread has it.

    The ownership belongs to the user's `threadpool_limits`, so it is bypassed and left unchanged.
    """
    getattr(library, "_real_set_num_threads", library.set_num_threads)(count)


class _BlasLock:
    def __init__(self) -> None:
        self.saved_counts: list[tuple[Any, int]] = []
        self.reset()
        self.has_stopped_workers = False

    def reset(self) -> None:
        """Also run after fork, where the threads that held the lock are gone."""
        self.condition = threading.Condition()
        self.serial_lock = threading.RLock()
        self.holder_count = 0
        self.threaded = False
        self.restore()
        self.record_fork()

    def record_fork(self) -> None:
        """OpenBLAS stops its workers before a fork, and restarts them when it is next used."""
        self.has_stopped_workers = True

    def check_worker_memory(self) -> None:
        """Raise where OpenBLAS would send SIGINT because it cannot restart its workers."""
        worker_count = sum((library.num_threads or 1) - 1 for library in _find_blas_libraries())
        if get_available_address_space() < (n_bytes := worker_count * _STACK_BYTES):
            raise MemoryError(f"The BLAS threads need {n_bytes / 1e6:.0f} MB of address space.")

    def restore(self) -> None:
        while self.saved_counts:
            library, count = self.saved_counts.pop()
            _set_thread_count(library, count)

    def acquire(self, n_threads: int) -> None:
        with self.condition:
            self.condition.wait_for(
                lambda: not self.holder_count or not (self.threaded or n_threads > 1)
            )
            if not self.holder_count:
                if self.has_stopped_workers:
                    self.check_worker_memory()
                    self.has_stopped_workers = n_threads > 1  # a lower count restarts them
                self.threaded = n_threads > 1
                for library in _find_blas_libraries():
                    if (count := library.num_threads or 1) > n_threads:
                        self.saved_counts.append((library, count))
                        _set_thread_count(library, n_threads)
            self.holder_count += 1

    def release(self) -> None:
        with self.condition:
            self.holder_count -= 1
            if not self.holder_count:
                self.restore()
                self.condition.notify_all()


_map_blas_buffers()
_lock = _BlasLock()
register_at_fork(_lock.record_fork, _lock.reset)


@contextmanager
def limit_blas_threads(n_threads: int) -> Iterator[None]:
    """Let BLAS use at most `n_threads`. Only uses with one thread may be nested."""
    is_near_limit = _is_near_address_space_limit()
    with _lock.serial_lock if is_near_limit else nullcontext():
        _lock.acquire(1 if is_near_limit else n_threads)
        try:
            yield
        finally:
            _lock.release()


@contextmanager
def guard_blas_memory() -> Iterator[None]:
    """Decorates NumPy's matrix products, whose threaded GEMM exits if its `malloc` fails."""
    with limit_blas_threads(1) if _is_near_address_space_limit() else nullcontext():
        yield


def _is_near_address_space_limit() -> bool:
    space = get_available_address_space()
    return space < np.inf and space < 2 * _BUFFER_BYTES * (os.cpu_count() or 1)

"""Thread pools, progress bars and memory checks."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from _cymds import (
    ThreadPool,
    fits_in_memory,
    get_available_memory,
    get_default_n_threads,
    limit_blas_threads,
)
from mds._exceptions import InsufficientMemoryError, Message
from mds._utils.costs import THREAD_START_NS

# OpenBLAS starts no threads for this many values, and changing its thread count takes 50 µs.
_MAX_SERIAL_BLAS_SIZE = 8000


def get_effective_n_threads(n_threads: int | None, cost_ns: float) -> int:
    """Return the thread count, at most `n_threads`, for `cost_ns` of single-threaded work."""
    if cost_ns < 4 * THREAD_START_NS:
        return 1
    optimum = int((cost_ns / THREAD_START_NS) ** 0.5)  # minimizes cost / p + start·p
    return min(n_threads or get_default_n_threads(), optimum)


def open_pool(
    n_threads: int | None, cost_ns: float, progress: bool = False, unit: str = "items"
) -> AbstractContextManager[ThreadPool]:
    """Return a thread pool sized for `cost_ns`, with a progress bar if `progress`."""
    size = get_effective_n_threads(n_threads, cost_ns)
    return _open_pool_with_progress(size, unit) if progress else ThreadPool(size)


def avoid_blas_threads(value_count: int) -> AbstractContextManager[None]:
    """Keep BLAS on one thread for matrices of this size, as its idle workers would slow ours."""
    return limit_blas_threads(1) if value_count > _MAX_SERIAL_BLAS_SIZE else nullcontext()


def check_memory(n_bytes: float, purpose: Message, hint: Message) -> None:
    """Raise before an allocation that would exceed the available memory."""
    if not fits_in_memory(n_bytes):
        raise InsufficientMemoryError(
            t"{purpose} needs {n_bytes / 1e9:,.2f} GB, but only "
            t"{get_available_memory() / 1e9:,.2f} GB are available. {hint}",
            value=n_bytes,
        )


@contextmanager
def _open_pool_with_progress(size: int, unit: str) -> Iterator[ThreadPool]:
    from tqdm.auto import tqdm

    with tqdm(unit=f" {unit}", unit_scale=True) as bar:
        current_stage = 0

        def update_bar(stage: int, completed: int, total: int) -> None:
            nonlocal current_stage
            if stage != current_stage:
                current_stage = stage
                bar.set_description(f"pass {stage}" if stage > 1 else None, refresh=False)
                bar.reset(total)
            bar.update(completed - bar.n)

        with ThreadPool(size, update_bar) as pool:
            yield pool
        bar.update((bar.total or 0) - bar.n)  # a short last pass ends before it reports

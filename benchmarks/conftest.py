"""The `compare_timings` fixture, the summary table and shared input files."""

import time
import timeit
import tracemalloc
import warnings
from functools import cache

import numpy as np
import pytest
from threadpoolctl import threadpool_info
from workloads import make_distances, make_labels

from _cymds import INSTRUCTION_SET, get_default_n_threads

# Each call is repeated for about this long, and its minimum time is reported.
TARGET_SECONDS = 0.25
# BLAS worker threads busy-wait for up to 0.1 s after a call.
BLAS_IDLE_SECONDS = 0.15

summary_rows = []


def get_round_count(seconds):
    """Return the number of repeats for a call of `seconds`; 0 if it is too slow to repeat."""
    if seconds > 3:
        return 0
    min_rounds = 8 if seconds < 0.7 else 3
    return min(max(int(TARGET_SECONDS / seconds), min_rounds), 3000)


def time_once(call, setup):
    return timeit.timeit(call, setup or "pass", number=1)


def measure_best_time(call, setup):
    time.sleep(BLAS_IDLE_SECONDS)
    first_seconds = time_once(call, setup)
    if not get_round_count(first_seconds):
        return first_seconds
    return min(time_once(call, setup) for _ in range(get_round_count(time_once(call, setup)) or 1))


def measure_peak_bytes(call):
    """Return the result and peak allocation of `call`; tracemalloc misses small workspaces."""
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.fixture
def compare_timings(benchmark, request):
    """Return a function that times `call` and its baselines and adds a row to the summary.

    `baselines` is {name: (baseline, target speedup)}, where a baseline is a call, a list of calls
    (the fastest is used) or a time in seconds. `error(result)` gives the accuracy, `max_bytes` is
    the memory target, and `setup` runs untimed before each call. Timings are noisy, so a missed
    target is marked in the summary and does not fail the run.
    """

    def compare(call, baselines, *, error=None, max_bytes=None, setup=None):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            times = {
                name: calls
                if isinstance(calls, float)
                else min(measure_best_time(baseline, setup) for baseline in np.atleast_1d(calls))
                for name, (calls, _) in baselines.items()
            }
            time.sleep(BLAS_IDLE_SECONDS)
            if setup:
                setup()
            started = time.perf_counter()
            result, peak = measure_peak_bytes(call)
            is_slow = not get_round_count(time.perf_counter() - started)
            benchmark.pedantic(
                call,
                setup=setup,
                rounds=1 if is_slow else get_round_count(time_once(call, setup)) or 1,
            )
            seconds = benchmark.stats.stats.min
            row = {
                "case": request.node.name.removeprefix("test_"),
                "seconds": seconds,
                "error": None if error is None else float(error(result)),
                "passes": getattr(getattr(result, "report", None), "passes", None),
                "peak": peak,
                "max_bytes": max_bytes,
                "ratios": {name: (times[name] / seconds, baselines[name][1]) for name in times},
            }
        benchmark.extra_info.update(row)
        summary_rows.append(row)
        return result

    return compare


def format_row(row):
    columns = [f"{row['case']:48}{1e3 * row['seconds']:11.4g} ms"]
    columns.append(" " * 11 if row["error"] is None else f"error {row['error']:.0e}")
    columns.append(" " * 10 if row["passes"] is None else f"{row['passes']:3} passes")
    columns.append(f"{row['peak'] / 1e6:7.1f} MB")
    if row["max_bytes"] and row["peak"] > row["max_bytes"]:
        columns.append(f"(MISSED {row['max_bytes'] / 1e6:.0f})")
    for name, (ratio, target) in row["ratios"].items():
        missed = f" (MISSED {target:.3g})" if target and ratio < target else ""
        columns.append(f"{name} {ratio:,.2f}x{missed}")
    return "  ".join(columns)


def pytest_terminal_summary(terminalreporter):
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    terminalreporter.section(
        f"{INSTRUCTION_SET}, {get_default_n_threads()} threads, BLAS kernel {', '.join(kernels)}"
    )
    for row in summary_rows:
        terminalreporter.write_line(format_row(row))


@pytest.fixture(scope="module")
def write_matrix_file(tmp_path_factory):
    @cache
    def write(n, number_format):
        path = tmp_path_factory.mktemp("matrices") / "distances.csv"
        line = ",".join(["%s", *[number_format] * n]) + "\n"
        with open(path, "w") as file:
            file.write(",".join(["", *make_labels(n)]) + "\n")
            for name, row in zip(make_labels(n), make_distances("braycurtis", n), strict=True):
                file.write(line % (name, *row.tolist()))
        return path

    return write

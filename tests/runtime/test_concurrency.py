"""Concurrent calls on shared inputs and results. On free-threaded Python they run in parallel."""

import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.sparse import csr_array
from support import SOLVERS, make_counts, make_distances, run_python
from threadpoolctl import threadpool_info

import mds

THREAD_COUNT = 4
SMALL, LARGE, COUNTS = make_distances(30), make_distances(350), make_counts(200, 12)
GROUPS = list("abc" * 10)


def call_concurrently(function, repeat_count=3):
    """Return all results of calling `function` from threads that start together."""
    barrier = threading.Barrier(THREAD_COUNT)

    def call_repeatedly(_):
        barrier.wait()
        return [function() for _ in range(repeat_count)]

    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        results = pool.map(call_repeatedly, range(THREAD_COUNT))
        return [result for thread_results in results for result in thread_results]


CALLS = {
    **{
        solver: lambda solver=solver: mds.classical(LARGE, solver=solver).coordinates
        for solver in SOLVERS
    },
    "small": lambda: mds.classical(SMALL).coordinates,
    "landmarks": lambda: mds.classical(LARGE, landmarks=40).coordinates,
    "euclidean": lambda: mds.classical(COUNTS, metric="euclidean").coordinates,
    "braycurtis": lambda: mds.classical(COUNTS, metric="braycurtis").coordinates,
    "sparse": lambda: mds.classical(csr_array(COUNTS), metric="cityblock").coordinates,
    "batch": lambda: mds.classical_batch([SMALL] * 20).coordinates,
    "smacof": lambda: mds.smacof(SMALL, n_init=2).coordinates,
    "ordinal": lambda: mds.smacof(SMALL, ordinal=True, n_init=2).coordinates,
    "permanova": lambda: mds.run_permanova(SMALL, GROUPS).pvalue,
    "permdisp": lambda: mds.run_permdisp(SMALL, GROUPS).pvalue,
}


@pytest.mark.parametrize("name", CALLS)
def test_concurrent_calls_match_serial_call(name):
    expected, blas_state = CALLS[name](), threadpool_info()
    for result in call_concurrently(CALLS[name]):
        np.testing.assert_array_equal(result, expected)
    assert threadpool_info() == blas_state


def test_different_calls_overlap():
    """Callers with one BLAS thread and with several contend for the BLAS thread count."""
    calls = list(CALLS.values()) * 2
    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        results = list(pool.map(lambda call: call(), calls))
    for call, result in zip(calls, results, strict=True):
        np.testing.assert_array_equal(result, call())


@pytest.mark.parametrize(
    ("fit", "data", "metric"),
    [
        (mds.classical, LARGE, "precomputed"),
        (mds.classical, COUNTS, "euclidean"),
        (mds.classical, COUNTS, "braycurtis"),
        (mds.classical, COUNTS, "cosine"),
        (mds.classical, csr_array(COUNTS), "cityblock"),
        (mds.smacof, COUNTS[:30], "braycurtis"),
    ],
)
def test_shared_result_transforms_concurrently(fit, data, metric):
    """The first calls race to fill the result's caches."""
    shared, reference = (fit(data, metric=metric) for _ in range(2))
    queries = [data[start : start + 1 + start % 7] for start in range(20)]
    expected = [reference.transform(query) for query in queries]
    for results in call_concurrently(lambda: [shared.transform(query) for query in queries]):
        np.testing.assert_array_equal(np.vstack(results), np.vstack(expected))


def test_first_access_imports_concurrently():
    output = run_python("""
        import mds
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(8) as pool:
            print(all(pool.map(lambda name: callable(getattr(mds, name)), mds.__all__)))
    """)
    assert output == "True\n"


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this build has a GIL")
def test_import_leaves_gil_disabled():
    assert run_python("import sys; from mds import *; print(sys._is_gil_enabled())") == "False\n"

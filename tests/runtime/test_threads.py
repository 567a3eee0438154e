"""BLAS thread limits, fork and thread cleanup."""

import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from support import make_distances, run_python, wait_until
from threadpoolctl import threadpool_info, threadpool_limits

import mds
from _cymds import limit_blas_threads


def get_blas_thread_counts():
    return [info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"]


def test_blas_limit_applies_from_any_thread():
    def get_limited_thread_counts():
        with limit_blas_threads(1):
            return get_blas_thread_counts()

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        before = get_blas_thread_counts()
        assert set(pool.submit(get_limited_thread_counts).result()) <= {1}
        assert get_blas_thread_counts() == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork")
def test_fit_in_forked_process():
    output = run_python("""
        import multiprocessing, numpy as np, mds
        from scipy.spatial.distance import pdist
        matrix = pdist(np.random.default_rng(0).random((700, 9)), "cityblock")
        def embed(solver):
            return mds.classical(matrix, solver=solver).coordinates
        expected = [embed("syevr"), embed("lanczos")]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(np.allclose(pool.map(embed, ["syevr", "lanczos"]), expected))
    """)
    assert output == "True\n"


def test_calls_leak_no_threads_or_references():
    matrix = make_distances(600)
    invalid = matrix * np.nan
    mds.classical(matrix, n_threads=1)  # loads BLAS, which starts its own threads
    gc.collect()
    process = psutil.Process()
    thread_count = process.num_threads()
    reference_counts = (sys.getrefcount(matrix), sys.getrefcount(invalid))
    for _ in range(30):
        mds.classical(matrix, n_threads=3)
        with pytest.raises(ValueError, match="finite"):
            mds.classical(invalid, n_threads=3)
    wait_until(lambda: process.num_threads() <= thread_count, "worker threads did not exit")
    gc.collect()
    assert (sys.getrefcount(matrix), sys.getrefcount(invalid)) == reference_counts


def test_fit_keeps_ownership_of_threadpool_limits():
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        expected = get_blas_thread_counts()
        mds.classical(make_distances(50), solver="syevr", n_threads=1)
        pool.submit(threadpool_limits, 1, "blas").result()  # ignored while this thread is the owner
        assert get_blas_thread_counts() == expected

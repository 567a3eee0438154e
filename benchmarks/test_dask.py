"""Dask input against `dask.array` implementations, at sizes that differ tenfold in work."""

import os
from contextlib import contextmanager
from functools import cache, partial
from unittest.mock import patch

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster, wait
from scipy.spatial.distance import cdist
from workloads import make_counts, make_points

import mds
from _cymds import get_default_n_threads

TARGET_SPEEDUP = 3

pytestmark = pytest.mark.filterwarnings("ignore:Sending large graph")


@contextmanager
def use_scheduler(scheduler):
    if scheduler == "threads":
        with dask.config.set(scheduler="threads", num_workers=get_default_n_threads()):
            yield
        return
    with (
        patch.dict(os.environ),  # a cluster sets OMP_NUM_THREADS=1 in this process too
        LocalCluster(
            n_workers=get_default_n_threads(),
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        Client(cluster),
    ):
        yield


@pytest.fixture(scope="module", params=["threads", "cluster"])
def persist_array(request):
    def persist_and_wait(array):
        array = array.persist()
        if request.param == "cluster":
            wait(array)
        return array

    with use_scheduler(request.param):
        yield persist_and_wait


def make_bray_curtis_array(table):
    return da.blockwise(
        partial(cdist, metric="braycurtis"), "ij", table, "ik", table, "jk", concatenate=True,
        dtype=float,
    )  # fmt: skip


def compute_truncated_svd(matrix):
    return dask.compute(*da.linalg.svd_compressed(matrix, 2, n_power_iter=4, seed=0)[:2])


def compute_compressed_mds(matrix):
    squares = matrix**2
    means = squares.mean(axis=1)
    vectors, values = compute_truncated_svd(
        -0.5 * (squares - means[:, None] - means + means.mean())
    )
    return vectors * np.sqrt(values)


def compute_compressed_pca(table):
    vectors, values = compute_truncated_svd(table - table.mean(axis=0))
    return vectors * values


@cache
def compute_exact_eigenvalues(n):
    return mds.classical(make_counts(n), metric="braycurtis").eigenvalues


def make_error_function(eigenvalues):
    return lambda result: np.abs(result.eigenvalues - eigenvalues).max() / eigenvalues[0]


@pytest.mark.parametrize("n", [2846, 9000])
def test_dask_distances(compare_timings, persist_array, n):
    matrix = persist_array(make_bray_curtis_array(da.from_array(make_counts(n), (2000, -1))))
    baseline_calls = {"svd_compressed": (partial(compute_compressed_mds, matrix), TARGET_SPEEDUP)}
    compare_timings(
        partial(mds.classical, matrix),
        baseline_calls,
        error=make_error_function(compute_exact_eigenvalues(n)),
    )


@pytest.mark.parametrize("n", [2846, 9000])
def test_dask_bray_curtis(compare_timings, persist_array, n):
    table = persist_array(da.from_array(make_counts(n), (2000, -1)))
    baseline_calls = {
        "cdist, svd_compressed": (
            lambda: compute_compressed_mds(make_bray_curtis_array(table)),
            TARGET_SPEEDUP,
        )
    }
    compare_timings(
        partial(mds.classical, table, metric="braycurtis"),
        baseline_calls,
        error=make_error_function(compute_exact_eigenvalues(n)),
    )


@pytest.mark.parametrize("n", [40_000, 400_000])
def test_dask_euclidean(compare_timings, persist_array, n):
    values = make_points(n, 100)
    table = persist_array(da.from_array(values, (20_000, -1)))
    error = make_error_function(mds.classical(values, metric="euclidean").eigenvalues)
    baseline_calls = {"svd_compressed": (partial(compute_compressed_pca, table), TARGET_SPEEDUP)}
    compare_timings(partial(mds.classical, table, metric="euclidean"), baseline_calls, error=error)

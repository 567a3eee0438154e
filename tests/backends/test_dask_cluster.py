"""Dask arrays on a cluster of worker processes, on loopback."""

import os
import signal
import time
from contextlib import contextmanager
from unittest.mock import patch

import dask.array as da
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster, SchedulerPlugin
from scipy.spatial.distance import pdist, squareform
from support import assert_exact, make_distances, make_points, wait_until

import mds

N_SAMPLES = 150
DISTANCES = make_distances(N_SAMPLES)
FEATURES = np.abs(make_points(N_SAMPLES))


@pytest.fixture(scope="module")
def client():
    with (
        patch.dict(os.environ),  # a cluster sets OMP_NUM_THREADS=1 in this process too
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            memory_limit="2GB",
            silence_logs=50,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def wait_until_idle(client):
    tasks = client.cluster.scheduler.tasks
    wait_until(
        lambda: not any("mds-" in str(key) for key in list(tasks)),
        "tasks remain on the cluster",
        timeout=5,
    )


def test_distances_match_dense_reference(client, capsys):
    rounded = DISTANCES + 1e-4 * np.tri(N_SAMPLES, k=-1)
    result = mds.classical(da.from_array(rounded, ((40, 110), (70, 80))), progress=True)
    assert_exact(result, rounded)
    assert "100%" in capsys.readouterr().err
    wait_until_idle(client)


def test_features_match_dense_reference(client):
    table = da.from_array(FEATURES, (60, 5)).persist()
    assert_exact(mds.classical(table, metric="cosine"), squareform(pdist(FEATURES, "cosine")))
    weights = np.linspace(1, 2, N_SAMPLES)
    result = mds.classical(table, metric="euclidean", weights=weights)
    assert_exact(result, squareform(pdist(FEATURES)), weights)
    np.testing.assert_allclose(result.transform(table), result.coordinates, atol=1e-12)
    np.testing.assert_allclose(result.pairs(table).original, pdist(FEATURES))


def test_landmarks_match_numpy(client):
    options = {"metric": "cityblock", "landmarks": 40}
    lazy = mds.classical(da.from_array(FEATURES, (60, 8)), **options)
    np.testing.assert_allclose(lazy, mds.classical(FEATURES, **options), atol=1e-8)


def test_worker_errors_propagate(client):
    invalid = DISTANCES.copy()
    invalid[120, 7] = np.nan
    with pytest.raises(ValueError, match=r"entry \(120, 7\) is missing"):
        mds.classical(da.from_array(invalid, 80))
    truncated = da.from_array(DISTANCES, 80).map_blocks(lambda chunk: chunk[1:])
    with pytest.raises(ValueError, match="declares"):
        mds.classical(truncated, progress=True)


def test_lazy_chunks_are_computed_once_by_workers(client, tmp_path):
    def log_process_id(chunk):
        with open(tmp_path / "log", "a") as log:
            print(os.getpid(), file=log)
        return chunk

    mds.classical(da.from_array(DISTANCES, 50).map_blocks(log_process_id, meta=DISTANCES[:0, :0]))
    process_ids = list(map(int, (tmp_path / "log").read_text().split()))
    assert len(process_ids) == 9
    assert set(process_ids) <= set(client.run(os.getpid).values())


def test_large_array_is_not_persisted(client, monkeypatch):
    persisted = da.from_array(DISTANCES, 80).persist()
    monkeypatch.setattr("mds._backends.dask.graph._MAX_PERSISTED_PROPORTION", 0)
    monkeypatch.setattr("mds._backends.dask.graph._MAX_INLINE_BYTES", 0)
    monkeypatch.setattr(da.Array, "persist", None)
    assert_exact(mds.classical(persisted), DISTANCES)
    assert_exact(mds.classical(2 * persisted), 2 * DISTANCES)


@pytest.mark.filterwarnings("ignore:Increasing number of chunks")
def test_lazy_chunks_are_released(client, monkeypatch):
    monkeypatch.setattr("mds._backends.dask.graph._MAX_PERSISTED_PROPORTION", 0)
    monkeypatch.setattr("mds._backends.dask.graph._MAX_INLINE_BYTES", 0)
    scheduler, chunk_counts = client.cluster.scheduler, []

    def compute_differences(first, second):
        time.sleep(0.01)
        return np.abs(first[:, None] - second)

    class ChunkCounter(SchedulerPlugin):
        def transition(self, key, start, finish, *arguments, **options):
            tasks = scheduler.tasks.values()
            chunk_counts.append(
                sum(
                    task.state == "memory" and "compute_differences" in task.key[0]
                    for task in tasks
                )
            )

    positions = da.from_array(FEATURES[:, 0], 15)
    matrix = da.blockwise(compute_differences, "ij", positions, "i", positions, "j", dtype=float)
    scheduler.add_plugin(ChunkCounter(), name="counter")
    try:
        mds.classical(matrix, 1)
    finally:
        scheduler.remove_plugin("counter")
    assert 0 < max(chunk_counts) < matrix.npartitions / 2


@contextmanager
def call_after_products(client, product_count, action):
    """Call `action(worker)` when a worker has finished block product number `product_count`."""
    finished = []

    class ProductCounter(SchedulerPlugin):
        def transition(self, key, start, finish, *arguments, worker=None, **options):
            if finish == "memory" and key[0].startswith("multiply"):
                finished.append(key)
                if len(finished) == product_count:
                    action(worker)

    client.cluster.scheduler.add_plugin(ProductCounter(), name="watcher")
    try:
        yield finished
    finally:
        client.cluster.scheduler.remove_plugin("watcher")


@pytest.mark.parametrize("progress", [False, True])
def test_sigint_cancels_pending_tasks(client, progress):
    table = da.random.default_rng(0).random((60_000, 50), chunks=(4000, 50))  # 120 blocks
    with call_after_products(client, 4, lambda _: signal.raise_signal(signal.SIGINT)) as finished:
        with pytest.raises(KeyboardInterrupt):
            mds.classical(table, metric="braycurtis", progress=progress)
        wait_until_idle(client)
    assert len(finished) < 60  # half of the first pass


@pytest.mark.parametrize("progress", [False, True])
def test_fit_survives_killed_worker(client, progress):
    client.wait_for_workers(2)
    process_ids = client.run(os.getpid)
    with call_after_products(client, 15, lambda worker: psutil.Process(process_ids[worker]).kill()):
        assert_exact(mds.classical(da.from_array(DISTANCES, 50), progress=progress), DISTANCES)
    assert len(process_ids.keys() - client.nthreads().keys()) == 1

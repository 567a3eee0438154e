"""Memory-mapped input and memory limits."""

import os
import sys
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from support import assert_same_components, make_counts, make_distances, run_python

import mds
from _cymds import limits


def measure_peak_memory(call):
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", "i2"])
@pytest.mark.parametrize("condensed", [False, True])
@pytest.mark.parametrize(("solver", "copy_size"), [("lanczos", 0), ("auto", 0.25)])
def test_memory_mapped_input_is_read_in_place(tmp_path, dtype, condensed, solver, copy_size):
    matrix = np.round(50 * make_distances(2000))
    np.save(tmp_path / "matrix.npy", (squareform(matrix) if condensed else matrix).astype(dtype))
    mapped = np.load(tmp_path / "matrix.npy", mmap_mode="r")
    options = {"solver": solver, "overwrite": True, "n_threads": 2}
    expected = mds.classical(matrix, solver=solver)
    result, peak = measure_peak_memory(lambda: mds.classical(mapped, **options))
    assert peak < (0.1 + copy_size) * matrix.nbytes
    assert_same_components(result.coordinates, expected)


@pytest.mark.parametrize("correction", [None, "lingoes"])
def test_distances_are_recomputed_when_memory_is_low(monkeypatch, correction):
    table = make_counts(4000, 10)
    expected = mds.classical(pdist(table, "braycurtis"), correction=correction)
    monkeypatch.setattr(limits, "get_available_memory", lambda: 50_000_000)
    result, peak = measure_peak_memory(
        lambda: mds.classical(table, metric="braycurtis", correction=correction)
    )
    assert peak < 0.6 * 4 * 4000**2
    assert_same_components(result.coordinates, expected)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_DATA")
@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="ASan's shadow memory exceeds the limit")
def test_dense_operations_raise_under_memory_limit():
    output = run_python("""
        import resource, numpy as np, mds
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        matrix = np.broadcast_to(np.nan, (30_000, 30_000))  # MemoryError precedes validation
        for call in (
            lambda: mds.classical(matrix, solver="syevr"),
            lambda: mds.classical(matrix, total="positive"),
            lambda: mds.spectrum(matrix),
            lambda: mds.double_center(matrix),
        ):
            try:
                call()
            except MemoryError as error:
                print(error)
    """)
    assert output.count("For 30,000 samples") == output.count("needs 7.20 GB") == 4
    assert "solver='lanczos' needs no dense matrix" in output

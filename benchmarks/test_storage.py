"""`classical` on each dtype, memory layout and container."""

from functools import partial

import baselines
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import squareform
from workloads import make_distances

import mds


def add_asymmetric_noise(matrix):
    return matrix * np.random.default_rng(0).normal(1, 1e-5, matrix.shape)


def make_frame(matrix):
    labels = [f"site {row}" for row in range(len(matrix))]
    return pd.DataFrame(matrix, labels, labels)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda matrix: matrix.repeat(2, axis=1)[:, ::2],
    "big-endian": lambda matrix: matrix.astype(">f8"),
    "float16": lambda matrix: matrix.astype(np.float16),
    "uint8": lambda matrix: (matrix * 250).astype(np.uint8),
    "int64": lambda matrix: (matrix * 1e6).astype(np.int64),
    "frame": make_frame,
    "nearly symmetric": add_asymmetric_noise,
    "scale 1e-100": lambda matrix: matrix * 1e-100,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("n", [511, 4096])
def test_input_layout(compare_timings, n, layout):
    data = LAYOUTS[layout](make_distances("braycurtis", n, seed=1))

    def solve_with_scipy():
        return baselines.solve_scipy_arpack(np.asarray(data, float), 2)

    target = 1.5 if layout in ("strided", "big-endian", "nearly symmetric") else 1
    compare_timings(partial(mds.classical, data), {"tuned SciPy": (solve_with_scipy, target)})


@pytest.mark.parametrize("layout", ["float32", "condensed"])
@pytest.mark.parametrize("n", [1000, 10_007])
def test_compact_storage(compare_timings, n, layout):
    matrix = make_distances("braycurtis", n)
    stored = matrix.astype(np.float32) if layout == "float32" else squareform(matrix, checks=False)
    compare_timings(
        partial(mds.classical, stored), {"float64 square": (partial(mds.classical, matrix), 1)}
    )

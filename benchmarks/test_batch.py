"""`classical_batch` and `align`."""

from functools import partial

import baselines
import numpy as np
import pytest
from workloads import KINDS, make_distances

import mds

TARGETS = {8: 2, 16: 5, 23: 5, 32: 5, 64: 10, 100: 10, 200: 10}


def make_stack(n, m):
    return np.array([make_distances(KINDS[seed % 3], n, seed) for seed in range(60)] * (m // 60))


@pytest.mark.parametrize("n", TARGETS)
def test_batch(compare_timings, n):
    stack = make_stack(n, 4_000_000 // (n * n + 200) + 60)
    exact = baselines.solve_numpy_eigh(stack, 2)[0]
    baseline_calls = {
        "NumPy": (partial(baselines.solve_numpy_eigh, stack, 2), TARGETS[n]),
        "one thread": (partial(mds.classical_batch, stack, n_threads=1), 1.8),
    }
    compare_timings(
        partial(mds.classical_batch, stack),
        baseline_calls,
        error=lambda batch: (np.abs(batch.eigenvalues - exact) / exact[:, :1]).max(),
    )


@pytest.mark.parametrize("m", [6000, 60_000])
def test_batch_memory(compare_timings, m):
    output = m * (8 * 16 * 2 + 8 * 4 + 2)
    compare_timings(partial(mds.classical_batch, make_stack(16, m)), {}, max_bytes=output + 1e6)


@pytest.mark.parametrize(("n", "k"), [(10, 2), (100, 2), (100, 3)])
def test_align(compare_timings, n, k):
    embeddings = np.random.default_rng(0).standard_normal((10_000, n, k))
    reference = embeddings[0]

    def align_with_numpy():
        centered = embeddings - embeddings.mean(axis=1, keepdims=True)
        center = reference.mean(axis=0)
        left, _, right = np.linalg.svd(centered.swapaxes(1, 2) @ (reference - center))
        return centered @ (left @ right) + center

    compare_timings(
        partial(mds.align, embeddings, reference),
        {"NumPy": (align_with_numpy, 1)},
        error=lambda aligned: np.abs(aligned.coordinates - align_with_numpy()).max(),
    )

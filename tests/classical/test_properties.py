"""Seeded property tests: scaling, permutation, storage and thread count."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import squareform
from support import SOLVERS, assert_same_components, make_distances

import mds

seeded_settings = settings(derandomize=True, database=None, deadline=None, max_examples=30)
matrices = st.builds(make_distances, st.integers(8, 200), st.integers(0, 99))
solvers = st.sampled_from(SOLVERS)


@seeded_settings
@given(matrices, solvers, st.floats(-120, 120))
def test_embedding_is_scale_equivariant(matrix, solver, exponent):
    scaled = mds.classical(matrix * 10**exponent, solver=solver).coordinates
    assert_allclose(scaled / 10**exponent, mds.classical(matrix).coordinates, atol=1e-5)


@seeded_settings
@given(matrices, solvers, st.integers(0, 99))
def test_embedding_is_permutation_equivariant(matrix, solver, seed):
    order = np.random.default_rng(seed).permutation(len(matrix))
    shuffled = mds.classical(matrix[order][:, order], solver=solver, random_state=seed)
    assert_allclose(shuffled.coordinates, mds.classical(matrix).coordinates[order], atol=1e-5)


@seeded_settings
@given(matrices, solvers, st.sampled_from(["f4", "f8", ">f8", "i2", "u4"]), st.booleans())
def test_embedding_is_independent_of_storage(matrix, solver, dtype, condensed):
    matrix = np.round(100 * matrix)
    stored = (squareform(matrix) if condensed else matrix).astype(dtype)
    assert_same_components(mds.classical(stored, solver=solver).coordinates, mds.classical(matrix))


@settings(seeded_settings, max_examples=12)
@given(st.integers(500, 900), solvers, st.integers(2, 7), st.integers(1, 12))
def test_embedding_is_reproducible_for_each_thread_count(n, solver, n_threads, k):
    matrix = make_distances(n)
    first, second = (mds.classical(matrix, k, solver=solver, n_threads=n_threads) for _ in range(2))
    assert first.coordinates.tobytes() == second.coordinates.tobytes()
    assert_same_components(first.coordinates, mds.classical(matrix, k, n_threads=1), 1e-5)

"""`classical_batch` against individual calls, and its error handling."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from support import CITIES, make_counts, make_distances, make_points

import mds


def make_mixed_stack(n):
    """Return two copies each of generic, tied, rank-1, zero, rounded and rescaled matrices."""
    rounded = make_distances(n) * np.random.default_rng(0).uniform(0.999, 1.001, (n, n))
    collinear = squareform(pdist(make_points(n, 1)))
    matrices = [
        make_distances(n),
        1 - np.eye(n),
        collinear,
        np.zeros((n, n)),
        rounded,
        1e-99 * make_distances(n, 1),
    ]
    return np.array(matrices * 2)


def assert_batch_equals_single_calls(stack, k=2, **options):
    with warnings.catch_warnings(action="ignore", category=mds.MDSWarning):
        batch = mds.classical_batch(stack, k, **options)
        singles = [mds.classical(item, k, n_threads=1, **options) for item in stack]
    for name in ("coordinates", "eigenvalues", "explained"):
        expected = np.array([getattr(single, name) for single in singles])
        np.testing.assert_array_equal(getattr(batch, name).view("u8"), expected.view("u8"))
    assert not batch.failed.any()


@pytest.mark.parametrize("n", [2, 3, 8, 17, 64, 130, 340])
def test_distance_items_equal_single_calls(n):
    stack = make_mixed_stack(n)
    assert_batch_equals_single_calls(stack)
    assert_batch_equals_single_calls(stack, min(n, 50))
    assert_batch_equals_single_calls(stack**2, squared=True)
    assert_batch_equals_single_calls(stack.astype(np.float32).swapaxes(1, 2))
    assert_batch_equals_single_calls(stack[:, *np.triu_indices(n, 1)])
    assert_batch_equals_single_calls([stack[0].astype(int), stack[4].T, stack[4].tolist()])


@pytest.mark.parametrize("metric", ["euclidean", "braycurtis", "jaccard", "seuclidean"])
@pytest.mark.parametrize("shape", [(9, 4), (150, 12), (12, 40), (300, 310)])
def test_feature_items_equal_single_calls(metric, shape):
    stack = np.array(
        [
            make_counts(*shape, seed) + (metric == "seuclidean") * make_points(*shape)
            for seed in range(4)
        ]
    )
    stack[2] *= 1e80
    assert_batch_equals_single_calls(stack, metric=metric)
    assert_batch_equals_single_calls(list(stack), metric=metric)
    assert_batch_equals_single_calls([sparse.csr_array(stack[0])], metric=metric)


def test_long_memory_mapped_and_list_stacks(tmp_path):
    scales = np.arange(1, 70_001, dtype=np.float32)
    np.save(tmp_path / "stack.npy", scales[:, None] * np.float32([3, 4, 5]))
    stack = np.load(tmp_path / "stack.npy", mmap_mode="r")
    expected = scales[:, None].astype(float) ** 2 * mds.classical([3, 4, 5]).eigenvalues
    assert_allclose(mds.classical_batch(stack, n_threads=3).eigenvalues, expected)
    assert_allclose(mds.classical_batch(list(stack[:9000])).eigenvalues, expected[:9000])


def test_empty_stacks():
    assert mds.classical_batch(np.empty((0, 5, 5))).coordinates.shape == (0, 5, 2)
    assert mds.classical_batch(np.empty((0, 5, 3)), metric="cosine").explained.shape == (0, 2)
    assert "0 embeddings" in str(mds.classical_batch([]))
    assert mds.align(np.empty((0, 6, 2)), make_points(6, 2)).disparity.shape == (0,)


def test_invalid_distance_items_raise_or_give_nan():
    stack = np.array([CITIES] * 3000)
    stack[1700, 1, 4], stack[2500, 2, 2] = np.nan, 99
    with pytest.raises(ValueError, match=r"Item 1700: .* entry \(1, 4\)"):
        mds.classical_batch(stack)
    batch = mds.classical_batch(stack, on_error="nan")
    assert np.flatnonzero(batch.failed).tolist() == [1700, 2500]
    assert np.isnan(batch.coordinates[batch.failed]).all()
    assert np.isnan(batch.explained[batch.failed]).all()
    assert (batch.coordinates[~batch.failed] == mds.classical(CITIES).coordinates).all()
    aligned = mds.align(batch, make_points(6, 2))
    assert (np.isnan(aligned.disparity) == batch.failed).all()
    assert (np.isnan(aligned.coordinates).all(axis=(1, 2)) == batch.failed).all()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "minkowski"])
@pytest.mark.parametrize(
    ("item", "message"), [(np.nan, "finite"), (CITIES, "already contains distances")]
)
def test_invalid_feature_items_raise_or_give_nan(metric, item, message):
    stack = np.array([make_points(6, 6, seed) for seed in range(3)])
    stack[1] = item
    with pytest.raises(ValueError, match=f"Item 1: .*{message}"):
        mds.classical_batch(stack, metric=metric)
    assert mds.classical_batch(stack, metric=metric, on_error="nan").failed.tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("stack", "options", "message"),
    [
        ([CITIES, CITIES[:5, :5]], {}, "item 1 has"),
        (np.zeros(6), {}, "stack must be"),
        (np.zeros((2, 4, 3)), {}, "pass a metric"),
        ([CITIES], {"on_error": "skip"}, "on_error"),
        ([CITIES], {"n_components": 0.5}, "must be an integer"),
        ([make_points(5)], {"metric": "nearness", "on_error": "nan"}, "nearness"),
    ],
)
def test_invalid_stack_or_options_raise(stack, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mds.classical_batch(stack, **options)


def test_warnings_are_aggregated():
    with pytest.warns(mds.MDSWarning) as caught:
        mds.classical_batch(make_mixed_stack(8))
    assert len(caught) == 1
    assert "In 4 of 12 items, first in item 2: n_components exceeds" in str(caught[0].message)
    assert "In 2 of 12 items, first in item 1: The last retained eigenvalue is tied" in str(
        caught[0].message
    )


@pytest.mark.parametrize(
    ("stack", "metric", "message"),
    [
        (np.zeros((3, 4, 0)), "euclidean", "no features"),
        ([3, 4, 5], "precomputed", "single numbers"),
        (CITIES, "precomputed", "is one symmetric matrix"),
        (sparse.csr_array(np.ones((3, 6))), "precomputed", "single sparse matrix"),
    ],
)
def test_non_stack_input_raises(stack, metric, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mds.classical_batch(stack, metric=metric)

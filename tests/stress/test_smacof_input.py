"""Input to `smacof`: storage, missing values, weights, labels and validation."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from stress_oracle import compute_stress_1, to_condensed
from support import CITIES, make_distances, make_points

import mds

parametrize_ordinal = pytest.mark.parametrize("ordinal", [False, True], ids=["metric", "ordinal"])
INTEGER_DISTANCES = (make_distances(37) * 10).round()
STORAGE = {
    "condensed": squareform,
    "list": np.ndarray.tolist,
    "fortran": np.asfortranarray,
    "strided": lambda matrix: np.repeat(matrix, 2, axis=1)[:, ::2],
    "negative zero": lambda matrix: np.where(matrix == 0, -0.0, matrix),
    **{kind: lambda matrix, kind=kind: matrix.astype(kind) for kind in ("f4", "f2", ">f8", "u1")},
}


def replace_entries(matrix, value, *indices):
    matrix = np.array(matrix, float)
    for index in indices:
        matrix[index] = value
    return matrix


def add_missing_values(matrix, proportion):
    original = to_condensed(matrix)
    missing_mask = np.random.default_rng(0).random(len(original)) < proportion
    return squareform(np.where(missing_mask, np.nan, original), checks=False)


def make_frame(matrix, order=slice(None)):
    labels = [f"o{index}" for index in range(len(matrix))]
    return pd.DataFrame(matrix, labels, labels).iloc[order, order]


def assert_same_embedding(result, expected, tolerance=1e-7):
    np.testing.assert_allclose(result, expected, atol=tolerance * np.abs(expected).max())


@parametrize_ordinal
@pytest.mark.parametrize("storage", STORAGE)
def test_embedding_is_independent_of_storage(storage, ordinal):
    matrix = replace_entries(INTEGER_DISTANCES, 0, (1, 2), (2, 1))
    results = [mds.smacof(m, ordinal=ordinal, n_init=1) for m in (STORAGE[storage](matrix), matrix)]
    assert_same_embedding(*results)


@parametrize_ordinal
@pytest.mark.parametrize("proportion", [0, 0.2])
@pytest.mark.parametrize("scale", [1e-200, 1e-29, 1e27, 1e200])
def test_embedding_is_scale_equivariant(scale, proportion, ordinal):
    matrix = add_missing_values(INTEGER_DISTANCES, proportion)
    scaled, unscaled = (mds.smacof(matrix * c, ordinal=ordinal, n_init=1) for c in (scale, 1))
    assert_same_embedding(scaled.coordinates / scale, unscaled, 1e-6)


@parametrize_ordinal
def test_rounding_is_averaged_and_clipped(ordinal):
    matrix = make_distances(30) * (1 + 1e-3 * np.random.default_rng(0).random((30, 30)))
    exact = replace_entries(np.sqrt((matrix**2 + matrix.T**2) / 2), 0, (1, 2), (2, 1))
    noisy = replace_entries(matrix, -1e-5, (1, 2), (2, 1)) + 1e-3 * np.eye(30)
    for data in noisy, replace_entries(exact, -1e-5, (1, 2), (2, 1)):
        result = mds.smacof(data, ordinal=ordinal, n_init=1)
        assert result.stress == pytest.approx(compute_stress_1(result, exact, ordinal), abs=1e-12)


@parametrize_ordinal
def test_missing_value_equals_zero_weight(ordinal):
    matrix = add_missing_values(make_distances(30), 0.3)
    original, missing_mask = matrix.copy(), np.isnan(matrix)
    result = mds.smacof(matrix, ordinal=ordinal, n_init=1)
    np.testing.assert_array_equal(matrix, original)
    assert result.stress == pytest.approx(compute_stress_1(result, matrix, ordinal), abs=1e-12)
    for data, weights in [
        (np.where(missing_mask, 99, matrix), ~missing_mask),
        (make_distances(30), csr_array(~missing_mask)),
        (to_condensed(matrix), None),
        (np.ma.masked_array(make_distances(30), missing_mask), None),
        (matrix, matrix * 0 + 1e300),
    ]:
        assert_same_embedding(
            mds.smacof(data, ordinal=ordinal, pair_weights=weights, n_init=1), result
        )


@pytest.mark.parametrize("n", [60, 700])
def test_points_are_recovered_from_nearest_neighbors(n):
    original = pdist(np.random.default_rng(n).random((n, 2)))
    incomplete = np.where(original < 3.2 / np.sqrt(n), original, np.nan)
    result = mds.smacof(incomplete, n_init=1)
    np.testing.assert_allclose(pdist(result.coordinates), original, atol=1e-5)


@pytest.mark.parametrize("proportion", [0.3, 0.95])
def test_default_init_with_missing_values_matches_informed_init(proportion):
    original = pdist(make_points(400, 3))
    incomplete = add_missing_values(original, proportion)
    informed = mds.smacof(incomplete, init=mds.smacof(original))
    assert mds.smacof(incomplete).stress < 1.05 * informed.stress


@pytest.mark.parametrize("n", [9, 40])
def test_chain_with_zero_length_edge_is_unfolded(n):
    chain = np.where(np.abs(np.subtract.outer(*[np.arange(n)] * 2)) == 1, 2.0, np.nan)
    chain = replace_entries(chain, 0, (3, 4), (4, 3))
    assert np.ptp(mds.smacof(chain, 1).coordinates) == pytest.approx(2 * (n - 2))


def test_large_pair_weight_does_not_stall_convergence():
    table = make_points(40)
    table[1] = table[0] + 1e-6
    original = pdist(table)
    result = mds.smacof(original, pair_weights=original**-2, n_init=1)
    clipped = mds.smacof(original, pair_weights=np.minimum(original**-2, 1e3), n_init=1)
    assert (
        compute_stress_1(result, original, weights=np.minimum(original**-2, 1e3))
        < clipped.stress + 1e-5
    )


def test_sammon_weights_ignore_infinite_diagonal():
    with np.errstate(divide="ignore"):
        sammon = mds.smacof(CITIES, pair_weights=1 / CITIES)
    original = squareform(CITIES)
    error = np.sum((pdist(sammon.coordinates) - original) ** 2 / original) / original.sum()
    assert sammon.stress**2 == pytest.approx(error)
    assert_same_embedding(sammon, mds.smacof(CITIES, pair_weights=1 / original))


def test_pair_weights_and_init_are_aligned_by_label():
    matrix, weights, init = make_distances(12), make_distances(12, seed=1), make_points(12, 2)
    order, labels = np.random.default_rng(0).permutation(12), make_frame(matrix).index
    result = mds.smacof(
        make_frame(matrix),
        pair_weights=make_frame(weights, order),
        init=pd.DataFrame(init, labels).iloc[order],
    )
    assert result.labels == tuple(labels)
    assert_same_embedding(result, mds.smacof(matrix, pair_weights=weights, init=init))


BETWEEN_GROUPS = np.add.outer(*[np.array([0, 0, 1, 0, 1, 0])] * 2) == 1


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (
            replace_entries(CITIES, np.nan, BETWEEN_GROUPS),
            {},
            r"2 groups .* \{'C', 'E'\}, \{'A', 'B', 'D', 'F'\}",
        ),
        (CITIES, {"pair_weights": ~BETWEEN_GROUPS, "init": "random"}, "2 groups"),
        (CITIES, {"pair_weights": np.zeros(15)}, "6 groups"),
        (
            replace_entries(CITIES, np.nan, (3, 1)),
            {},
            r"\('D', 'B'\) is missing and entry .* is 203",
        ),
        (
            replace_entries(CITIES, np.nan, np.triu_indices(6, 1)),
            {},
            "upper triangle contains only",
        ),
        (
            replace_entries(CITIES, np.inf, (0, 1), (1, 0)),
            {},
            r"finite, but entry \('A', 'B'\) is inf",
        ),
        (
            replace_entries(add_missing_values(CITIES, 0.2), -9, (0, 1), (1, 0)),
            {},
            r"\('A', 'B'\) is -9",
        ),
        (replace_entries(add_missing_values(CITIES, 0.2), 9, (0, 1)), {}, "symmetric"),
        (500 - CITIES, {}, "similarities"),
        (CITIES, {"pair_weights": np.ones(6)}, "for 6 samples"),
        (CITIES, {"pair_weights": replace_entries(CITIES, -1, (4, 2))}, r"\('E', 'C'\); got -1"),
        (CITIES, {"pair_weights": replace_entries(CITIES, np.inf, (0, 1), (1, 0))}, "got inf"),
        (CITIES, {"pair_weights": replace_entries(CITIES, np.nan, (0, 1), (1, 0))}, "got nan"),
        (CITIES, {"pair_weights": np.triu(CITIES)}, "pair_weights must be symmetric"),
        (CITIES, {"init": "pca"}, "init must be one of"),
        (CITIES, {"init": np.ones((6, 3))}, "init has shape .6, 3.; expected .6, 2."),
        (CITIES, {"init": np.ones((6, 2))}, "identical rows"),
        (CITIES, {"init": csr_array((6, 2))}, "identical rows"),
        (CITIES, {"init": replace_entries(make_points(6, 2), np.nan, (2, 0))}, "row 'C'"),
        (CITIES, {"n_init": 0}, "n_init"),
        (CITIES, {"n_init": "many"}, "n_init"),
        (CITIES, {"max_iter": 0}, "max_iter"),
        (CITIES, {"tol": np.nan}, "tol"),
        (CITIES, {"n_components": 7}, "at most n_samples=6"),
    ],
)
def test_invalid_input_raises(data, options, message):
    with pytest.raises(ValueError, match=message):
        mds.smacof(data, labels="ABCDEF", **options)


@parametrize_ordinal
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev"])
def test_features_match_precomputed_distances(metric, ordinal):
    table = make_points(70)
    result = mds.smacof(table, metric=metric, ordinal=ordinal, n_init=1)
    expected = mds.smacof(pdist(table, metric), ordinal=ordinal, n_init=1)
    np.testing.assert_allclose(result, expected, atol=1e-7)
    np.testing.assert_allclose(result.pairs(table).original, pdist(table, metric))


def test_missing_feature_raises():
    with pytest.raises(ValueError, match="finite"):
        mds.smacof([[0, 1], [np.nan, 2], [3, 4]], metric="euclidean")

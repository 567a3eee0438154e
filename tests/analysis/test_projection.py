"""Projection of new samples with `transform`."""

import copy
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from support import CITIES, SOLVERS, compute_gram, make_counts, make_points

import mds

METRICS = ["euclidean", "braycurtis", "cosine", "jaccard", "seuclidean"]


@pytest.mark.parametrize("metric", ["euclidean", "braycurtis", "seuclidean"])
def test_transform_matches_gower_formula(metric):
    training, new = make_counts(90, 11), make_counts(33_000, 11)
    params = {"V": training.var(axis=0, ddof=1)} if metric == "seuclidean" else {}
    training_distances, query_distances = (
        cdist(training, training, metric, **params),
        cdist(new, training, metric, **params),
    )
    result = mds.classical(training, 3, metric=metric)
    expected = (
        (compute_gram(training_distances).diagonal() - query_distances**2)
        @ result.coordinates
        / 2
        / result.eigenvalues
    )
    for projected in (
        result.transform(new),
        result.transform(sparse.coo_array(new)),
        mds.classical(training_distances, 3).transform(query_distances),
        mds.classical(training_distances**2, 3, squared=True).transform(
            np.asfortranarray(query_distances**2)
        ),
    ):
        assert_allclose(projected, expected, atol=1e-6 * training_distances.max())


@pytest.mark.parametrize("metric", METRICS)
def test_transform_is_independent_of_batch(metric):
    result, new = mds.classical(make_counts(300, 13), metric=metric), make_counts(2000, 13)
    expected = result.transform(new)
    for rows in (slice(5, 6), slice(3, 40), slice(1990, None), slice(0, 0)):
        assert (result.transform(new[rows]) == expected[rows]).all()


@pytest.mark.parametrize("metric", METRICS)
def test_model_does_not_alias_input(metric):
    table = make_counts(40, 9)
    result = mds.classical(table, metric=metric)
    table += 5
    assert_allclose(result.transform(make_counts(40, 9)), result.coordinates, atol=1e-7)


@pytest.mark.filterwarnings("ignore:n_components.* exceeds")
def test_transform_returns_zero_for_null_components():
    training, new = make_points(20, 2), make_points(5, 2)
    assert not mds.classical(training, 3, metric="euclidean").transform(new)[:, 2].any()
    assert not mds.classical(pdist(training), 3).transform(cdist(new, training))[:, 2].any()


def test_transform_aligns_columns_by_label():
    frame = pd.DataFrame(make_counts(30, 4), columns=list("wxyz"))
    result = mds.classical(frame, metric="cityblock")
    assert_allclose(result.transform(frame[list("zxwy")]), result.coordinates, atol=1e-9)
    with pytest.raises(ValueError, match="no column labeled 'z'"):
        result.transform(frame.rename(columns={"z": "q"}))
    with pytest.raises(ValueError, match="unexpected column labeled 'q'"):
        result.transform(frame.assign(q=1))
    with pytest.raises(ValueError, match="3 features, but the fit had 4"):
        result.transform(np.ones((2, 3)))

    cities = pd.DataFrame(CITIES, list("ABCDEF"), list("ABCDEF"))
    result = mds.classical(cities)
    assert_allclose(result.transform(cities[list("FEDCBA")]), result.coordinates)


@pytest.mark.parametrize(
    ("metric", "value", "message"),
    [
        ("precomputed", np.nan, r"entry \(1, 0\) is missing"),
        ("precomputed", -1, r"negative, but entry \(1, 0\)"),
        ("precomputed", 1e200, "overflows float64"),
        ("euclidean", np.inf, r"entry \(1, 0\) is inf"),
        ("hamming", np.nan, r"entry \(1, 0\) is nan"),
        ("cosine", 0, "Drop row 1"),
    ],
)
def test_transform_rejects_invalid_values(metric, value, message):
    data = CITIES if metric == "precomputed" else make_counts(12, 6)
    new = data[:3].copy()
    new[1] = value
    with pytest.raises(ValueError, match=message):
        mds.classical(data, metric=metric).transform(new)


def test_transform_rejects_wrong_column_count():
    with pytest.raises(ValueError, match="distances to the 6 fitted samples"):
        mds.classical(CITIES).transform(CITIES[:, :2])


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_transform_aligns_integer_column_labels(metric):
    frame = pd.DataFrame(make_counts(30, 3))
    for fitted, new in [(frame, frame[[2, 0, 1]]), (frame[[2, 0, 1]], frame)]:
        result = mds.classical(fitted, metric=metric)
        assert_allclose(result.transform(new), result.coordinates, atol=1e-9)
        assert_allclose(result.transform(fitted.to_numpy()), result.coordinates, atol=1e-9)
    with pytest.raises(ValueError, match="no column labeled '0'"):
        mds.classical(frame, metric=metric).transform(frame.set_axis([1, 2, 3], axis=1))


def test_transform_rejects_ambiguous_integer_labels():
    frame, order = pd.DataFrame(CITIES), [3, 1, 0, 2, 5, 4]
    result = mds.classical(frame.loc[order, order])
    with pytest.raises(ValueError, match="same numbers as labels"):
        result.transform(frame)
    assert_allclose(result.transform(frame[list(result.labels)])[order], result.coordinates)


def test_concurrent_first_transforms():
    table = make_counts(100, 3000)
    result, interval = mds.classical(table, metric="cityblock"), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(6) as pool:
            for _ in range(30):
                for projected in pool.map(copy.deepcopy(result).transform, [table[:16]] * 6):
                    assert_allclose(projected, result.coordinates[:16], atol=1e-5)
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("to_storage", [np.asarray, np.int16, sparse.csr_array])
@pytest.mark.parametrize(
    "options", [{}, {"correction": "cailliez"}, {"landmarks": range(20)}], ids=str
)
def test_braycurtis_transform_matches_fit_for_zero_row(to_storage, options):
    table = make_counts(40, 6)
    table[3] = 0
    result = mds.classical(to_storage(table), metric="braycurtis", **options)
    expected = mds.classical(pdist(table, "braycurtis"), **options).coordinates
    for projected in (
        result.coordinates,
        result.transform(table),
        result.transform(to_storage(table)),
    ):
        assert_allclose(projected, expected, atol=1e-7)


@pytest.mark.filterwarnings("ignore:n_components.* exceeds")
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("weights", [None, np.r_[1e-9, np.ones(39)]])
def test_transform_matches_fit_for_small_eigenvalues(solver, weights):
    """A single gradient gives eigenvalues of every magnitude down to rounding error."""
    table = np.linspace(1, 30, 40)[:, None]
    result = mds.classical(table, 20, metric="braycurtis", weights=weights, solver=solver)
    assert result.eigenvalues[result.eigenvalues > 0][-1] < 1e-10 * result.eigenvalues[0]
    errors = np.abs(result.transform(table) - result.coordinates)
    assert errors[1:].max() < 1e-7
    assert errors[0].max() < (1e-7 if weights is None else 1e-4)  # weight 1e-9: extrapolated


@pytest.mark.parametrize("options", [{}, {"correction": "cailliez"}, {"landmarks": 10}])
@pytest.mark.parametrize("feature_weights", [None, np.array([4.0, 0.0, 1.0, 0.5])])
def test_weighted_euclidean_model_stores_no_rows(options, feature_weights, tmp_path):
    points, new = np.random.default_rng(0).random((2, 30, 4))
    scale = 1 if feature_weights is None else np.sqrt(feature_weights)
    options = {"metric": "euclidean", **options}
    mds.classical(points, metric_params={"w": feature_weights}, **options).save(tmp_path / "m.npz")
    with np.load(tmp_path / "m.npz") as archive:
        assert "rows" not in archive
    expected = mds.classical(points * scale, **options).transform(new * scale)
    np.testing.assert_allclose(mds.load(tmp_path / "m.npz").transform(new), expected, atol=1e-10)

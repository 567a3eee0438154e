"""Projection of new samples into stress embeddings."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted import compute_geodesics, make_distances, make_points
from scipy.optimize import minimize
from scipy.spatial.distance import cdist, squareform
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mds

VERSION_1_DIRECTORY = Path(__file__).parents[1] / "io" / "version1"
TABLE = (np.arange(1, 61).reshape(12, 5) ** 3 % 11 // 2).astype(float) * [1, 2, 3, 4, 5]
MATRIX = cdist(TABLE, TABLE, "cityblock")
parametrize_geometry = pytest.mark.parametrize("geometry", ["euclidean", "spherical", "hyperbolic"])


def compute_new_distances(result, projected):
    points = np.vstack([result.coordinates, projected])
    matrix = squareform(compute_geodesics(points, result.geometry, result.curvature))
    return matrix[len(result.coordinates) :, : len(result.coordinates)]


@parametrize_geometry
@pytest.mark.parametrize("scale", [1e-80, 1, 1e80])
@pytest.mark.parametrize("k", [2, 3])
def test_planted_samples_are_recovered(geometry, scale, k):
    matrix = scale * squareform(make_distances(geometry, 70, k))
    result = mds.smacof(matrix[:30, :30], k, geometry=geometry)
    new = np.where(np.random.default_rng(0).random((40, 30)) < 0.3, np.nan, matrix[30:, :30])
    actual = compute_new_distances(result, result.transform(new))
    np.testing.assert_allclose(actual / scale, matrix[30:, :30] / scale, atol=1e-5)


@parametrize_geometry
def test_ordinal_projection_inverts_monotone_distortion(geometry):
    matrix = squareform(make_distances(geometry, 100))
    result = mds.smacof(matrix[:80, :80] ** 1.5, geometry=geometry, ordinal=True, n_init=1)
    actual = compute_new_distances(result, result.transform(matrix[80:, :80] ** 1.5))
    assert np.corrcoef(actual.ravel(), matrix[80:, :80].ravel())[0, 1] > 0.9999


@parametrize_geometry
@pytest.mark.parametrize("ordinal", [False, True])
@pytest.mark.parametrize("decimals", [15, 0], ids=["no ties", "ties"])
def test_fitted_samples_keep_their_coordinates(geometry, ordinal, decimals):
    matrix = squareform(1 + (2 * make_distances(geometry, 40, noise=0.2)).round(decimals))
    curvature = -0.1 if ordinal and geometry == "hyperbolic" else None
    result = mds.smacof(
        matrix, geometry=geometry, curvature=curvature, ordinal=ordinal, n_init=1, tol=1e-12
    )
    np.testing.assert_allclose(result.transform(matrix), result, atol=1e-4)


def test_projection_reaches_the_minimum_of_scipy():
    table = make_points("euclidean", 60, 4)
    result = mds.smacof(table[:40], metric="euclidean")
    distances = cdist(table[40:], table[:40])
    for point, targets in zip(result.transform(table[40:]), distances, strict=True):

        def compute_stress(x, targets=targets):
            return ((np.hypot(*(result.coordinates - x).T) - targets) ** 2).sum()

        expected = min(minimize(compute_stress, start).fun for start in 3 * np.eye(2) - 1.5)
        assert compute_stress(point) <= expected * (1 + 1e-8)


def test_features_and_distances_give_equal_projections():
    frame = pd.DataFrame(make_points("euclidean", 400, 3), columns=list("abc"))
    train, new = frame[:30], frame[30:]
    from_features = mds.smacof(train, metric="cityblock").transform(new[["c", "a", "b"]])
    model = mds.smacof(cdist(train, train, "cityblock"))
    serial, parallel = (
        model.transform(cdist(new, train, "cityblock"), n_threads=count) for count in (1, 3)
    )
    np.testing.assert_allclose(from_features, serial, atol=1e-5)
    np.testing.assert_array_equal(parallel, serial)


def test_dask_array_is_projected():
    dask_array = pytest.importorskip("dask.array")
    result = mds.smacof(MATRIX, ordinal=True)
    actual = result.transform(dask_array.from_array(MATRIX, chunks=5))
    np.testing.assert_array_equal(actual, result.transform(MATRIX))


@pytest.mark.parametrize(
    ("values", "index"), [([np.nan, np.inf], (1, 1)), ([np.nan, -5], (1, 1)), ([np.nan] * 12, 1)]
)
def test_invalid_new_distances_raise(values, index):
    new = MATRIX[:3].copy()
    new[1, : len(values)] = values
    with pytest.raises(mds.InvalidDistancesError) as error:
        mds.smacof(MATRIX).transform(new)
    assert error.value.index == index


@pytest.mark.parametrize("ordinal", [False, True])
def test_zero_distances_project_to_origin(ordinal):
    result = mds.smacof(np.zeros((4, 4)), ordinal=ordinal)
    np.testing.assert_allclose(result.transform(np.zeros((2, 4))), 0, atol=1e-9)
    assert result.transform(np.zeros((0, 4))).shape == (0, 2)


def test_model_stores_rows_only_for_features(tmp_path):
    for data, metric in (MATRIX, "precomputed"), (TABLE, "euclidean"):
        mds.smacof(data, metric=metric).save(tmp_path / "model.npz")
        with np.load(tmp_path / "model.npz") as archive:
            assert ("rows" in archive) == (data is TABLE)


@pytest.mark.parametrize("name", ["metric", "ordinal", "metric_features"])
def test_version_1_model_loads(name, tmp_path):
    data, metric = (TABLE, "cityblock") if name == "metric_features" else (MATRIX, "precomputed")
    expected = mds.smacof(data, metric=metric, ordinal=name == "ordinal")
    mds.load(VERSION_1_DIRECTORY / f"stress_{name}.npz").save(tmp_path / "copy.npz")
    for path in VERSION_1_DIRECTORY / f"stress_{name}.npz", tmp_path / "copy.npz":
        model = mds.load(path)
        assert (model.geometry, model.curvature) == ("euclidean", 0)
        assert (model.object_stress, model.start_stresses) == (None, None)
        assert model.stress == pytest.approx(expected.stress, abs=1e-6)
        np.testing.assert_allclose(model.pairs(data).fitted, expected.pairs(data).fitted, atol=0.05)
        if name == "metric":
            np.testing.assert_allclose(model.transform(data), model, atol=0.05)
        else:
            with pytest.raises(mds.ParameterError, match="version 1"):
                model.transform(data)


@pytest.mark.parametrize("metric_mds", [True, False])
def test_estimator_transforms_in_pipeline(metric_mds):
    frame = pd.DataFrame(make_points("euclidean", 30, 3), [f"s{i}" for i in range(30)], list("abc"))
    pipeline = make_pipeline(StandardScaler(), mds.MDS(metric_mds=metric_mds, eps=1e-10))
    fitted = pipeline.set_output(transform="pandas").fit_transform(frame)
    assert list(fitted) == ["mds0", "mds1"]
    pd.testing.assert_frame_equal(pipeline.transform(frame[5:9]), fitted[5:9], atol=1e-3)


def test_ordinal_estimator_treats_new_zeros_as_missing():
    model = mds.MDS(metric="precomputed", metric_mds=False).fit(MATRIX + 1 - np.eye(12))
    new = MATRIX[:2] + 2
    np.testing.assert_array_equal(
        model.transform(np.where(new > 25, 0, new)),
        model.transform(np.where(new > 25, np.nan, new)),
    )


def test_explained_variance_ratio_matches_pca():
    from sklearn.decomposition import PCA

    actual, expected = (model(3).fit(TABLE) for model in (mds.ClassicalMDS, PCA))
    np.testing.assert_allclose(actual.explained_variance_ratio_, expected.explained_variance_ratio_)

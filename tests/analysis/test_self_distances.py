"""With a correction, `transform` recognizes the distance of a fitted sample to itself."""

import dask.array as da
import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, cosine, pdist, squareform

import mds

POINTS = np.random.default_rng(0).random((40, 5))
COSINE = cdist(POINTS, POINTS, "cosine")


@pytest.fixture(params=["lingoes", "cailliez", "sqrt"])
def correction(request):
    return request.param


def assert_reproduces_fit(result, data):
    atol = 1e-10 * np.abs(result.coordinates).max()
    np.testing.assert_allclose(result.transform(data), result.coordinates, rtol=0, atol=atol)


def add_diagonal_noise(matrix):
    return matrix + np.diag(np.random.default_rng(1).uniform(0, 1e-3, len(matrix)))


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("matrix", [COSINE, add_diagonal_noise(COSINE), COSINE - 1e-9 * np.eye(40)])
@pytest.mark.parametrize("scale", [1, 1e-100, 1e100])
def test_rounded_diagonal(correction, squared, matrix, scale, tmp_path):
    assert matrix.diagonal().any()
    data = scale * (matrix * abs(matrix) if squared else matrix)
    options = {"squared": squared, "solver": "syevr", "overwrite": True}
    result = mds.classical(data.copy(), correction=correction, **options)
    assert_reproduces_fit(result, data)
    result.save(tmp_path / "model.npz")
    assert (mds.load(tmp_path / "model.npz").transform(data) == result.transform(data)).all()


def test_condensed_fit_and_square_transform(correction):
    assert_reproduces_fit(mds.classical(pdist(POINTS, "cosine"), correction=correction), COSINE)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (POINTS, {"metric": "cosine", "metric_params": {"w": np.arange(1.0, 6)}}),
        (POINTS, {"metric": lambda u, v: cosine(u, v) + 1e-7}),
        (csr_array(POINTS * (POINTS > 0.2)), {"metric": "cosine"}),
        (csr_array(POINTS * (POINTS > 0.2)), {"metric": "euclidean"}),
    ],
)
def test_features(correction, data, options):
    assert_reproduces_fit(mds.classical(data, correction=correction, **options), data)


def test_dask(correction):
    data = da.from_array(add_diagonal_noise(COSINE), 25)
    assert_reproduces_fit(mds.classical(data, correction=correction), data)


def test_duplicates_closer_than_the_diagonal(correction):
    points = np.vstack([POINTS, POINTS[:3], POINTS[3:6] + 1e-3])
    matrix = cdist(points, points, "cosine")
    for data in (matrix, add_diagonal_noise(matrix)):
        assert_reproduces_fit(mds.classical(data, correction=correction), data)


def test_near_neighbor_is_corrected(correction):
    exact = squareform(pdist(POINTS, "cosine"))
    result = mds.classical(COSINE, correction=correction)
    c = result.correction_constant or 0

    def get_corrected_squares(d):
        return {"lingoes": d**2 + 2 * c, "cailliez": (d + c) ** 2, "sqrt": d}[correction]

    new = exact[:3] + 1e-9
    means = (get_corrected_squares(exact) * (1 - np.eye(40))).mean(axis=0)
    expected = (means - get_corrected_squares(new)) @ result.coordinates / result.eigenvalues / 2
    np.testing.assert_allclose(result.transform(new), expected, atol=1e-12)


def test_landmarks():
    data = add_diagonal_noise(COSINE)
    result = mds.classical(data, correction="sqrt", landmarks=40)
    assert_reproduces_fit(result, data)
    expected = mds.classical(COSINE, correction="sqrt", landmarks=40)
    np.testing.assert_allclose(result.coordinates, expected.coordinates, atol=1e-10)

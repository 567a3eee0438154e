"""Original and fitted pairwise distances from `pairs`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform
from support import CITIES, make_distances

import mds
from mds._analysis.pairs import compute_disparities


def test_pairs_contain_original_and_fitted_distances():
    result = mds.classical(CITIES**2, squared=True, labels="ABCDEF")
    pairs = result.pairs(CITIES**2)
    assert_allclose(pairs.original, squareform(CITIES))
    assert_allclose(pairs.fitted, pdist(result.coordinates))
    assert (CITIES[pairs.i, pairs.j] == pairs.original).all()
    assert pairs.relative_error == pytest.approx(0.018213, abs=1e-5)
    assert str(pairs).splitlines()[1].split() == ["A", "B", "411", "411.073"]
    assert not pairs.sampled


def test_pairs_aligns_labels_and_validates_input():
    frame = pd.DataFrame(CITIES, list("ABCDEF"), list("ABCDEF"))
    result = mds.classical(frame)
    assert_allclose(result.pairs(frame.iloc[::-1]).original, squareform(CITIES))
    with pytest.raises(ValueError, match="5 samples, but the embedding has 6"):
        result.pairs(CITIES[:5, :5])
    with pytest.raises(ValueError, match="symmetric"):
        result.pairs(CITIES + np.eye(6, k=1) * 50)


def test_pairs_reports_sampling():
    matrix = make_distances(100)
    pairs = mds.classical(matrix).pairs(squareform(matrix), max_pairs=500)
    assert pairs.sampled
    assert len({*zip(pairs.i, pairs.j, strict=True)}) == 500
    assert (pairs.i < pairs.j).all()
    assert (pairs.original == matrix[pairs.i, pairs.j]).all()
    assert "a random sample of 500 pairs" in str(pairs)


@pytest.mark.parametrize("method", [mds.classical, mds.smacof])
def test_pairs_accepts_unlabelled_frame_after_labelled_fit(method):
    frame = pd.DataFrame(CITIES)
    assert_allclose(method(frame, labels="ABCDEF").pairs(frame).original[:2], [411, 213])


@pytest.mark.parametrize("scale", [1e-170, 1, 1e150])
@pytest.mark.parametrize("metric", ["precomputed", "cityblock"])
def test_all_pairs_agree_with_sampled_pairs(metric, scale):
    data = scale * CITIES * (1 + 1e-9 * np.tri(6))  # the triangles differ by rounding
    data = data if metric == "precomputed" else data[:, :4]
    result = mds.smacof(data, metric=metric, n_init=1)
    complete, sample = result.pairs(data), result.pairs(data, max_pairs=14)
    is_sampled = np.isin(6 * complete.i + complete.j, 6 * sample.i + sample.j)
    assert_allclose(complete.original[is_sampled], sample.original, 1e-14)
    assert_allclose(complete.fitted[is_sampled], sample.fitted, 1e-14)


@pytest.mark.parametrize("level_count", [1, 5, 10**9])
def test_disparities_order_ties_by_fitted_distance(level_count):
    rng = np.random.default_rng(0)
    original, (fitted, weights) = rng.integers(level_count, size=300) / 7, rng.random((2, 300))
    order = np.lexsort((fitted, original))
    expected = isotonic_regression(fitted[order], weights=weights[order]).x
    assert_allclose(compute_disparities(original, fitted, weights)[order], expected)

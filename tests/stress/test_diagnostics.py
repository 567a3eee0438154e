"""Stress per sample, per start and per dimension, and the warnings of stress fits."""

import pickle
import warnings

import numpy as np
import pytest
from planted import make_distances, make_points
from scipy.spatial.distance import pdist, squareform

import mds

parametrize_ordinal = pytest.mark.parametrize("ordinal", [False, True], ids=["metric", "ordinal"])
parametrize_geometry = pytest.mark.parametrize("geometry", ["euclidean", "spherical", "hyperbolic"])


@parametrize_ordinal
@parametrize_geometry
@pytest.mark.parametrize("is_weighted", [False, True])
def test_object_stress_matches_pairs(geometry, ordinal, is_weighted):
    distances = make_distances(geometry, 75, noise=0.2).round(1)
    weights = (1.0 + np.arange(len(distances)) % 3) ** is_weighted
    options = {"pair_weights": weights if is_weighted else None}
    result = mds.smacof(distances, geometry=geometry, ordinal=ordinal, n_init=1, **options)
    pairs = result.pairs(distances, **options)
    residuals = weights * (pairs.fitted - (pairs.disparities if ordinal else distances)) ** 2
    expected = squareform(residuals).sum(axis=1) / (2 * residuals.sum())
    np.testing.assert_allclose(result.object_stress, expected, rtol=1e-7)


def test_object_stress_of_exact_fit_sums_to_one():
    for distances in np.zeros(6), [3, 4, 5]:
        assert mds.smacof(distances).object_stress.sum() == pytest.approx(1)


def test_start_stresses_list_each_start():
    distances = make_distances("euclidean", 15, 6)
    result = mds.smacof(distances, n_init=20)
    stresses = result.start_stresses
    assert stresses.shape == (20,)
    assert stresses[0] == mds.smacof(distances, n_init=1).stress
    assert stresses.min() == pytest.approx(result.stress, abs=1e-6)
    count = np.count_nonzero(stresses < result.stress + 2e-5)
    assert 0 < count < 20
    assert f"{count} of 20 starts reached the lowest stress" in repr(result)


@parametrize_ordinal
@parametrize_geometry
def test_stress_curve_is_below_separate_fits(geometry, ordinal):
    distances = make_distances(geometry, 25, 3, noise=0.05)
    distances[::11] = np.nan
    options = {"geometry": geometry, "ordinal": ordinal, "n_init": 2, "tol": 1e-5}
    if ordinal and geometry == "hyperbolic":
        options["curvature"] = -1
    curve = mds.compute_stress_curve(distances, 4, **options)
    separate = np.array([mds.smacof(distances, k, **options).stress for k in range(1, 5)])
    assert curve.n_components.tolist() == [1, 2, 3, 4]
    assert (np.diff(curve.stress) < 0).all()
    assert (curve.stress <= separate + 1e-4).all()
    assert curve.stress[2] == pytest.approx(separate[2], rel=0.02)


def test_stress_curve_ends_at_full_dimension():
    curve = pickle.loads(pickle.dumps(mds.compute_stress_curve(np.square([3, 4, 5]), squared=True)))
    assert curve.to_frame().index.tolist() == [1, 2]
    assert curve.stress[1] < 1e-9
    assert not curve.stress.flags.writeable
    assert repr(curve).splitlines()[-1].split() == ["2", "0.0000"]
    assert "<td>0.0000</td>" in curve._repr_html_()


def make_similarities(n):
    return np.exp(-pdist(make_points("euclidean", n)))


@pytest.mark.parametrize("n", [40, 150])
@pytest.mark.parametrize(
    "case", ["classical", "random", "array", "missing", "spherical", "curve", "indscal"]
)
def test_similarities_warn(case, n):
    values = make_similarities(n)
    if case == "missing":
        values[::10] = np.nan
    options = {
        "random": {"init": "random"},
        "array": {"init": make_points("euclidean", n)},
        "spherical": {"geometry": "spherical"},
    }.get(case, {})
    function = {"curve": mds.compute_stress_curve, "indscal": mds.fit_indscal}.get(case, mds.smacof)
    with pytest.warns(mds.MDSWarning, match="from_similarity") as records:
        function([values] * 2 if case == "indscal" else values, 2, n_init=1, tol=0.1, **options)
    assert len(records) == 1


@pytest.mark.parametrize("proportion", [0, 0.5, 0.9])
def test_distances_do_not_warn_of_similarities(proportion):
    distances = np.random.default_rng(0).random(200 * 199 // 2)
    distances[np.random.default_rng(1).random(len(distances)) < proportion] = np.nan
    with warnings.catch_warnings(record=True) as records:
        warnings.simplefilter("always")
        mds.smacof(distances, init="random", tol=0.1)
    assert records == []


@pytest.mark.parametrize(("n", "k", "missing_count"), [(5, 2, 0), (8, 3, 0), (9, 2, 10)])
def test_ordinal_fit_with_too_few_data_warns(n, k, missing_count):
    distances = make_distances("euclidean", n, 5)
    distances[: 3 * missing_count : 3] = np.nan
    with pytest.warns(mds.MDSWarning, match="too few data"):
        mds.smacof(distances, k, ordinal=True)


@pytest.mark.parametrize("init", ["classical", "random"])
@pytest.mark.parametrize(("n", "k"), [(12, 5), (40, 2), (40, 8), (200, 8)])
def test_ordinal_iterations_are_independent_of_scale(n, k, init):
    distances = make_distances("euclidean", n, k, noise=0.05)
    expected = mds.smacof(distances, ordinal=True, init=init)
    for scale in (1e-150, 1e-7, 0.3, 1000, 1e150):
        result = mds.smacof(scale * distances, ordinal=True, init=init)
        assert (result.n_iter, result.stress) == (expected.n_iter, expected.stress)
        np.testing.assert_allclose(result.coordinates / scale, expected, atol=1e-12)

"""`mds.run_permdisp` and the spatial median."""

import pickle

import dask.array as da
import numpy as np
import pytest
from design_support import assert_uniform, load_models, make_design
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from scipy.stats import f_oneway
from support import compute_gram, make_counts, make_distances, make_points, needs_data

import mds
from _cymds import compute_median_distances


@needs_data
@pytest.mark.parametrize("name", ["dune", "varespec"])
@pytest.mark.parametrize(("center", "tolerance"), [("centroid", 1e-11), ("median", 1e-4)])
def test_permdisp_matches_vegan(name, center, tolerance):
    distances, metadata, permutations, models = load_models(name)
    groups, expected = metadata[metadata.columns[0]], models[f"dispersion_{center}"]
    result = mds.run_permdisp(distances, groups, center=center, permutations=permutations)
    assert_allclose(result.distances, expected["distances"], rtol=0, atol=tolerance)
    assert result.statistic == pytest.approx(expected["f"], rel=10 * tolerance)
    assert result.pvalue == pytest.approx(expected["p"])


@pytest.mark.parametrize("center", ["centroid", "median"])
def test_permdisp_does_not_depend_on_storage_or_scale(center):
    points, groups = make_points(210, 3), make_design(210)["site"]
    matrix = squareform(pdist(points))
    expected = mds.run_permdisp(points, groups, center=center, metric="euclidean")
    samples = [expected.distances[groups == group] for group in expected.groups]
    assert expected.statistic == pytest.approx(f_oneway(*samples).statistic)
    inputs = [
        (matrix, 1, {"n_threads": 1}),
        (pdist(points) * 1e-150, 1e-150, {}),
        (points * 1e160, 1e160, {"metric": "euclidean"}),
        (csr_array(points), 1, {"metric": "euclidean"}),
        *[(da.from_array(matrix, 110), 1, {})] * (center == "centroid"),
    ]
    for data, scale, options in inputs:
        result = mds.run_permdisp(data, groups, center=center, **options)
        assert_allclose(result.distances / scale, expected.distances, atol=1e-8)
        assert result.pvalue == expected.pvalue


@pytest.mark.parametrize(
    ("points", "median"),
    [
        ([[0], [1], [5], [20]], [3]),
        ([[0, 0], [3, 4]], [1.5, 2]),
        ([[0, 0], [1, 1], [9, 9]], [1, 1]),
        ([[0, 0], [0, 0], [0, 0], [5, 1], [4, 3]], [0, 0]),
        ([[-1, 0], [1, 0], [0, 0.577]], [0, 0.577]),  # an angle just above 120°
        ([[-1, 0], [1, 0], [0, 0.578]], [0, 3**-0.5]),  # just below: the Fermat point
        ([[-10, 0], [30, 0], [-5, -0.5], [15, 1.5]], [0, 0]),  # the crossing of the diagonals
        ([[2, 2], [2, 2]], [2, 2]),
    ],
)
def test_spatial_median_of_known_configurations(points, median):
    points = np.array(points, float)
    rotation = np.linalg.qr(make_points(points.shape[1], points.shape[1]))[0]
    expected = np.linalg.norm(points - median, axis=1)
    assert_allclose(compute_median_distances(points @ rotation), expected, atol=1e-6)


@pytest.mark.parametrize("center", ["centroid", "median"])
def test_null_pvalues_are_approximately_uniform(center):
    rng, groups = np.random.default_rng(0), np.repeat([0, 1, 2], [20, 30, 50])
    pvalues = [
        mds.run_permdisp(
            rng.normal(size=(100, 2)) + 10 * groups[:, None],  # the locations differ
            groups,
            center=center,
            metric="euclidean",
            permutations=99,
            random_state=seed,
        ).pvalue
        for seed in range(300)
    ]
    assert_uniform(pvalues)


@pytest.mark.parametrize(
    ("groups", "options", "message"),
    [
        ("aaaaab", {}, "one sample"),
        ("aaaaaa", {}, "same value"),
        ("aabbcc", {}, "no variation"),
        ("aaabbb", {"strata": list("xxxyyy")}, "untestable"),
        ("aaabbb", {"center": "mean"}, "one of"),
    ],
)
def test_untestable_groups_raise(groups, options, message):
    with pytest.raises(mds.ParameterError, match=message):
        mds.run_permdisp(make_distances(6), list(groups), **options)


def test_median_of_dask_array_names_the_alternative():
    with pytest.raises(mds.ParameterError, match="center='centroid'"):
        mds.run_permdisp(da.from_array(make_distances(6)), list("aaabbb"))


def test_result_prints_and_converts():
    result = mds.run_permdisp(make_distances(30), make_design(30)["site"])
    result = pickle.loads(pickle.dumps(result))
    assert result.to_frame()["size"].to_dict() == {"a": 15, "b": 10, "c": 5}
    assert f"p = {result.pvalue:.4g}" in repr(result)
    assert "F(2, 27)" in result._repr_html_()


@pytest.mark.parametrize("metric", ["cityblock", "braycurtis", "sqeuclidean", "jaccard"])
def test_median_matches_full_eigendecomposition(metric):
    table = make_counts(80, 10)[np.arange(90) % 80]  # with duplicates
    matrix, groups = squareform(pdist(table, metric)), make_design(90)["site"]
    values, vectors = np.linalg.eigh(compute_gram(matrix))
    coordinates, result = vectors * np.sqrt(np.abs(values)), mds.run_permdisp(matrix, groups)
    for rows in groups == np.unique(groups)[:, None]:
        real, imaginary = (
            compute_median_distances(coordinates[rows][:, sign * values > 1e-12 * values[-1]])
            for sign in (1, -1)
        )
        expected = np.sqrt(np.maximum(real**2 - imaginary**2, 0))
        assert_allclose(result.distances[rows], expected, atol=1e-7 * matrix.max())

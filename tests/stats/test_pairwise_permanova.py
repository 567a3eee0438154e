"""`mds.run_pairwise_permanova`."""

import dask.array as da
import numpy as np
import pytest
from design_support import load_models, make_design
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform
from support import make_distances, make_points, needs_data

import mds
from mds._stats.pairwise import adjust_holm


@needs_data
@pytest.mark.parametrize("name", ["dune", "varespec"])
def test_pairwise_matches_vegan(name):
    distances, metadata, _, models = load_models(name)
    result = mds.run_pairwise_permanova(distances, metadata[metadata.columns[0]])
    expected = models["pairwise"]
    assert result.pairs == tuple(zip(expected["first"], expected["second"], strict=True))
    assert_allclose(result.statistic, expected["f"], rtol=1e-11)


@pytest.mark.parametrize("storage", ["square", "points", "dask"])
def test_each_pair_equals_permanova_of_its_samples(storage):
    points, design = make_points(250), make_design(250)
    matrix, groups, strata = squareform(pdist(points)), design["site"], design["batch"]
    data = {"square": matrix, "points": points, "dask": da.from_array(matrix, 130)}[storage]
    metric = "euclidean" if storage == "points" else "precomputed"
    result = mds.run_pairwise_permanova(data, groups, strata=strata, metric=metric)
    for index, pair in enumerate(result.pairs):
        rows = np.isin(groups, pair)
        expected = mds.run_permanova(matrix[np.ix_(rows, rows)], groups[rows], strata=strata[rows])
        assert result.r_squared[index] == pytest.approx(expected.r_squared[0])
        assert result.pvalue[index] == expected.pvalue[0]
    assert_array_equal(result.to_frame()["adjusted_pvalue"], adjust_holm(result.pvalue))


def test_given_permutations_are_restricted_within_strata():
    matrix, groups, strata = make_distances(12), list("abc" * 4), np.arange(12) % 2
    permutations = np.tile(np.arange(12), (4000, 1))
    for start in (0, 1):
        permutations[:, start::2] = np.random.default_rng(start).permuted(
            permutations[:, start::2], axis=1
        )
    result = mds.run_pairwise_permanova(matrix, groups, strata=strata, permutations=permutations)
    exact = mds.run_pairwise_permanova(matrix, groups, strata=strata)
    assert_array_equal(exact.permutations, 35)
    assert_allclose(result.pvalue, exact.pvalue, atol=0.03)


def test_progress_completes_with_enumerated_permutations(capsys):
    mds.run_pairwise_permanova(make_distances(12), list("abc" * 4), progress=True)
    assert "2997/2997" in capsys.readouterr().err


def test_holm_adjustment_is_monotone_and_at_most_one():
    adjusted = adjust_holm(np.array([0.04, 0.01, 0.011, 0.6, 0.7]))
    assert_allclose(adjusted, [0.12, 0.05, 0.05, 1, 1])


@pytest.mark.parametrize(
    ("groups", "strata", "pair"),
    [("aaaabc", None, ("b", "c")), ("abbbcc", list("xxxyyy"), ("a", "c"))],
)
def test_untestable_pair_raises(groups, strata, pair):
    with pytest.raises(mds.ParameterError) as error:
        mds.run_pairwise_permanova(make_distances(6), list(groups), strata=strata)
    assert error.value.value == pair

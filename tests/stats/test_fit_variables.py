"""`fit_variables`, and its centroids in a plot."""

import pickle

import numpy as np
import pytest
from design_support import (
    assert_uniform,
    compute_projector,
    load_models,
    make_design,
    make_permutations,
)
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from support import make_distances, needs_data

import mds


@needs_data
@pytest.mark.parametrize("name", ["dune", "varespec"])
def test_arrow_matches_vegan(name):
    distances, metadata, permutations, models = load_models(name)
    fit = mds.classical(distances).fit_variables(metadata, permutations=permutations)
    assert fit.r_squared[1] == pytest.approx(models["arrow"]["r_squared"], rel=1e-9)
    assert fit.pvalue[1] == pytest.approx(models["arrow"]["p"])
    assert fit.arrows.r_squared == pytest.approx([fit.r_squared[1]])


def test_factor_matches_dense_reference():
    result, design = mds.smacof(make_distances(30)), make_design(30)
    permutations = make_permutations(49, 30)
    fit = pickle.loads(pickle.dumps(result.fit_variables(design, permutations=permutations)))
    centered, site = result.coordinates - result.coordinates.mean(axis=0), design["site"]
    observed, *permuted = (
        ((compute_projector(site[order]) @ centered) ** 2).sum() / (centered**2).sum()
        for order in (np.arange(30), *permutations)
    )
    assert fit.to_frame().loc["site", "r_squared"] == pytest.approx(observed)
    assert fit.pvalue[0] == (1 + (permuted >= observed).sum()) / 50
    assert fit.centroids.labels[1] == ("site", "b")
    assert_allclose(fit.centroids.values[1], result.coordinates[site == "b"].mean(axis=0))
    assert not fit.centroids.values.flags.writeable


def test_integer_weights_equal_repeated_samples():
    matrix, design, weights = make_distances(18), make_design(18), np.arange(18) % 3 + 1
    rows = np.repeat(np.arange(18), weights)
    fit = mds.classical(matrix, weights=weights).fit_variables(design)
    repeated = {name: values[rows] for name, values in design.items()}
    expected = mds.classical(matrix[np.ix_(rows, rows)]).fit_variables(repeated)
    assert_allclose(fit.r_squared, expected.r_squared)
    assert_allclose(fit.centroids.values, expected.centroids.values)


@pytest.mark.parametrize("n", [7, 40])
def test_variable_does_not_depend_on_the_others(n):
    """With 7 samples, the permutations of the factors and of `level` are enumerated."""
    result = mds.classical(make_distances(n), weights=np.arange(n) % 3 + 1)
    design = make_design(n) | {"level": np.arange(n) % 2 * 1.0}
    fit = result.fit_variables(design)
    for index, column in enumerate(design.values()):
        expected = result.fit_variables(column)
        assert fit.r_squared[index] == pytest.approx(expected.r_squared[0], rel=1e-12)
        assert fit.pvalue[index] == expected.pvalue[0]


def test_null_pvalues_are_uniform():
    result = mds.classical(make_distances(24))
    fits = (
        result.fit_variables(make_design(24, seed), permutations=99, random_state=seed)
        for seed in range(300)
    )
    assert_uniform([fit.pvalue for fit in fits])


@pytest.mark.parametrize(
    ("column", "strata", "message"),
    [
        ([1.0, 2, 3, 4, 5, np.nan], None, "missing value"),
        (list("aaaaaa"), None, "same value"),
        (list("abcdef"), None, "no residual"),
        (list("aaabbb"), list("xxxyyy"), "untestable"),
    ],
)
def test_untestable_variable_raises(column, strata, message):
    with pytest.raises(mds.ParameterError, match=message):
        mds.classical(make_distances(6)).fit_variables({"x": column}, strata=strata)


@pytest.mark.parametrize("axes", [(3, 1), (2,)])
def test_plot_draws_labeled_centroids(axes):
    result = mds.classical(make_distances(30), 3)
    centroids = result.fit_variables(make_design(30)["site"]).centroids
    ax = result.plot(centroids=centroids, axes=axes, ax=Figure().add_subplot())
    assert [text.get_text() for text in ax.texts] == ["a", "b", "c"]
    assert_allclose([text.xy[0] for text in ax.texts], centroids.values[:, axes[0] - 1])
    with pytest.raises(mds.ParameterError) as error:
        mds.classical(make_distances(30)).plot(centroids=centroids, ax=ax)
    assert error.value.parameter == "centroids"

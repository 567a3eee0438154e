"""The statistics and p-values of `mds.run_permanova`."""

import itertools
import pickle
import tracemalloc

import dask.array as da
import numpy as np
import pytest
from design_support import (
    assert_uniform,
    compute_permanova,
    load_models,
    make_design,
    make_permutations,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from support import make_counts, make_distances, make_points, needs_data

import mds
from mds._metrics.metric import FittedMetric


@needs_data
@pytest.mark.parametrize("name", ["dune", "varespec"])
@pytest.mark.parametrize(
    ("key", "formula"),
    [
        ("one_way", "{0}"),
        ("terms", None),
        ("margin", "{0} + {1} + {2}"),
        ("interaction", "{0}*{1}"),
    ],
)
def test_permanova_matches_vegan(name, key, formula):
    distances, metadata, permutations, models = load_models(name)
    result = mds.run_permanova(
        distances,
        metadata,
        formula and formula.format(*metadata.columns),
        by="margin" if key == "margin" else "terms",
        permutations=permutations,
    )
    expected = models[key]
    assert list(result.terms) == expected["rows"][:-2]
    assert [*result.df, result.residual_df] == expected["df"][:-1]
    sums = [*result.sum_of_squares, result.residual_sum_of_squares]
    assert_allclose(sums, expected["sum_of_squares"][:-1], rtol=1e-11)
    assert_allclose(result.r_squared, expected["r_squared"][:-2], rtol=1e-11)
    assert_allclose(result.statistic, expected["f"][:-2], rtol=1e-11)
    assert_allclose(result.pvalue, expected["p"][:-2], rtol=1e-12)


@needs_data
@pytest.mark.parametrize("name", ["dune", "varespec"])
def test_strata_match_vegan(name):
    distances, metadata, _, models = load_models(name)
    first, _, third = metadata.columns
    result = mds.run_permanova(
        distances, metadata[first], strata=metadata[third], permutations=19_999
    )
    expected = models["strata_p"]
    assert abs(result.pvalue[0] - expected) < 4 * np.sqrt(2 * expected / 20_000)


@pytest.mark.parametrize(("n", "level_count"), [(63, 2), (64, 16), (129, 17), (300, 270)])
def test_one_factor_matches_dense_reference(n, level_count):
    matrix, permutations = make_distances(n), make_permutations(19, n)
    groups = np.random.default_rng(0).permutation(np.arange(n) % level_count).astype(str)
    result = mds.run_permanova(matrix, groups, permutations=permutations)
    statistic, pvalue = compute_permanova(matrix, [groups], permutations)
    assert_allclose(result.statistic, statistic, rtol=1e-10)
    assert_array_equal(result.pvalue, pvalue)


@pytest.mark.parametrize("names", [("site", "ph", "batch"), ("ph", "batch", "site")])
def test_terms_match_dense_reference(names):
    n = 451
    matrix, permutations, design = make_distances(n), make_permutations(19, n), make_design(n)
    design = {name: design[name] for name in names}
    result = mds.run_permanova(matrix, design, permutations=permutations)
    statistic, pvalue = compute_permanova(matrix, list(design.values()), permutations)
    assert_allclose(result.statistic, statistic, rtol=1e-10)
    assert_array_equal(result.pvalue, pvalue)


def test_marginal_term_equals_last_sequential_term():
    matrix, design = make_distances(40), make_design(40)
    result = mds.run_permanova(matrix, design, by="margin")
    for index, name in enumerate(design):
        formula = " + ".join([*(design.keys() - {name}), name])
        expected = mds.run_permanova(matrix, design, formula)
        assert result.statistic[index] == pytest.approx(expected.statistic[-1])
        assert result.pvalue[index] == expected.pvalue[-1]


def test_covariates_are_adjusted_for_but_not_tested():
    matrix, design = make_distances(40), make_design(40)
    result = mds.run_permanova(matrix, design, "site", covariates=design["batch"])
    assert result.terms == ("site",)
    expected = mds.run_permanova(matrix, design, "batch + site")
    assert result.statistic[0] == pytest.approx(expected.statistic[1])
    assert result.pvalue[0] == expected.pvalue[1]
    blocks = {"covariates": design["batch"], "strata": design["batch"]}
    assert mds.run_permanova(matrix, design, "site", **blocks).statistic == result.statistic


def test_margin_skips_terms_within_interactions():
    design = make_design(40)
    design["copy"] = design["site"]
    formula = "site + copy + batch + site:ph + copy:batch"
    result = mds.run_permanova(make_distances(40), design, formula, by="margin")
    expected = mds.run_permanova(make_distances(40), design, "site + batch + site:ph + site:batch")
    assert result.terms == ("site:ph", "copy:batch")
    assert result.statistic[-1] == pytest.approx(expected.statistic[-1])


@pytest.mark.parametrize("formula", ["site", "ph + site * batch"])
def test_pvalues_do_not_depend_on_storage_or_threads(formula, tmp_path):
    n = 230
    points = np.random.default_rng(0).integers(3, size=(n, 2)).astype(float)  # many ties
    squares, design = squareform(pdist(points, "sqeuclidean")), make_design(n)
    matrix = np.sqrt(squares)
    np.save(tmp_path / "distances.npy", matrix)
    inputs = [
        (matrix, {"n_threads": 2}),
        (squareform(matrix), {}),
        (np.asfortranarray(matrix), {}),
        (np.load(tmp_path / "distances.npy", mmap_mode="r"), {}),
        (squares.astype(np.float32), {"squared": True}),
        (squares.astype(np.uint8), {"squared": True}),
        (matrix * 1e-150, {}),
        (matrix * 1e140, {}),
        (da.from_array(matrix, 100), {}),
        (points + 1e6, {"metric": "euclidean"}),
        (points * 1e-120, {"metric": "euclidean"}),
        (csr_array(points), {"metric": "euclidean"}),
        (da.from_array(points, 100), {"metric": "euclidean"}),
    ]
    expected = mds.run_permanova(matrix, design, formula, permutations=199, n_threads=1)
    for data, options in inputs:
        result = mds.run_permanova(data, design, formula, permutations=199, **options)
        assert_array_equal(result.pvalue, expected.pvalue)
        assert_allclose(result.statistic, expected.statistic, rtol=1e-9)


def test_metric_equals_precomputed_distances():
    table, design = make_counts(90, 12), make_design(90)
    result = mds.run_permanova(table, design, metric="braycurtis", preprocess="relative")
    expected = mds.run_permanova(
        pdist(table / table.sum(axis=1, keepdims=True), "braycurtis"), design
    )
    assert_allclose(result.sum_of_squares, expected.sum_of_squares)
    assert_array_equal(result.pvalue, expected.pvalue)


def test_rounded_triangles_are_averaged():
    matrix, design = make_distances(70), make_design(70)
    matrix *= 1 + 1e-4 * np.random.default_rng(0).random(matrix.shape)
    expected = mds.run_permanova(np.sqrt((matrix**2 + matrix.T**2) / 2), design)
    assert_allclose(mds.run_permanova(matrix, design).statistic, expected.statistic, rtol=1e-11)


@pytest.mark.parametrize("scale", [1e-150, 1e-6, 1, 1e9, 1e140])
def test_equal_distances_tie_at_any_scale(scale):
    result = mds.run_permanova(np.full(30 * 29 // 2, 0.1 * scale), make_design(30))
    assert_array_equal(result.pvalue, 1)
    assert_allclose(result.sum_of_squares, result.df * (0.1 * scale) ** 2 / 2)


@pytest.mark.parametrize("noise", [0, 1e-6, 1e-3])
def test_separated_groups_tie_with_their_relabeling(noise):
    points = np.repeat([[0.1], [0.7]], 3, axis=0) + noise * make_points(6, 1)
    result = mds.run_permanova(pdist(points), list("aaabbb"))
    assert result.pvalue[0] == 2 / 20
    assert (result.statistic[0] == np.inf) == (noise == 0)


@pytest.mark.parametrize("strata", [None, [0, 1, 0, 1, 0, 1]])
@pytest.mark.parametrize("names", [["site"], ["site", "ph"]])
def test_few_permutations_are_enumerated(names, strata):
    matrix = make_distances(6)
    columns = {"site": np.array(list("abbacc")), "ph": np.array([1.0, 2, 2, 1, 3, 5])}
    design = {name: columns[name] for name in names}
    orders = np.array(list(itertools.permutations(range(6)))[1:])
    if strata:
        orders = orders[(orders % 2 == strata).all(axis=1)]
    result = mds.run_permanova(matrix, design, strata=strata)
    assert result.exhaustive
    assert_allclose(result.pvalue, compute_permanova(matrix, list(design.values()), orders)[1])


def test_enumeration_spans_batches_and_starts_at_the_requested_count():
    matrix, groups = make_distances(14), list("ab" * 7)
    exact = mds.run_permanova(matrix, groups, permutations=3431)
    assert (exact.exhaustive, exact.permutations) == (True, 3431)
    order = np.argsort(groups)
    reordered = mds.run_permanova(matrix[np.ix_(order, order)], sorted(groups), permutations=10**6)
    assert reordered.pvalue == exact.pvalue
    sampled = mds.run_permanova(matrix, groups, permutations=3430)
    assert not sampled.exhaustive
    assert sampled.pvalue == pytest.approx(exact.pvalue, abs=0.035)


@pytest.mark.parametrize("case", ["unbalanced", "ties", "strata", "terms", "margin"])
def test_null_pvalues_are_uniform(case):
    rng, n = np.random.default_rng(0), 24
    blocks = np.arange(n) // 8
    groups = list("aaaaaaab" + "aaaabbcc" + "abbbbbbc")  # confounded with the blocks
    design = make_design(n) if case in ("terms", "margin") else groups
    options = {"strata": {"strata": blocks}, "margin": {"by": "margin"}}.get(case, {})
    pvalues = []
    for seed in range(400):
        points = rng.integers(2, size=(n, 3)) if case == "ties" else rng.exponential(size=(n, 3))
        points = points + 5 * blocks[:, None] * (case == "strata")
        distances = pdist(points, "cityblock")
        result = mds.run_permanova(distances, design, permutations=99, random_state=seed, **options)
        pvalues.append(result.pvalue)
    assert_uniform(pvalues, has_ties=case == "ties")


def test_random_state_selects_the_permutations():
    matrix, design = make_distances(30), make_design(30)
    first, same, other = (mds.run_permanova(matrix, design, random_state=s) for s in (1, 1, 2))
    assert_array_equal(first.pvalue, same.pvalue)
    assert (first.pvalue != other.pvalue).any()


def test_zero_permutations_give_no_pvalue():
    result = mds.run_permanova(make_distances(30), make_design(30), permutations=0)
    assert np.isnan(result.pvalue).all()
    assert (result.statistic > 0).all()


def test_euclidean_memory_is_linear():
    n = 20_000
    points, design = make_points(n, 3), make_design(n)
    tracemalloc.start()
    mds.run_permanova(points, design, metric="euclidean", permutations=9)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * n


def test_euclidean_dask_array_forms_no_distances(monkeypatch):
    points, design = make_points(90), make_design(90)
    expected = mds.run_permanova(pdist(points), design, permutations=99)
    monkeypatch.delattr(FittedMetric, "make_source")
    result = mds.run_permanova(
        da.from_array(points, 40), design, metric="euclidean", permutations=99
    )
    assert_array_equal(result.pvalue, expected.pvalue)


@pytest.mark.parametrize("convert", [np.asarray, csr_array, da.from_array])
def test_invalid_feature_raises(convert):
    points = make_points(210)
    points[7, 2] = np.nan
    with pytest.raises(mds.InvalidFeaturesError) as error:
        mds.run_permanova(convert(points), make_design(210), metric="euclidean")
    assert error.value.index == (7, 2)


def test_progress_counts_permutations(capsys):
    mds.run_permanova(make_distances(30), make_design(30), permutations=2500, progress=True)
    assert "2500/2500" in capsys.readouterr().err


def test_result_is_frozen_and_prints_term_types():
    design = make_design(30)
    design["<b>"] = design.pop("batch")
    result = pickle.loads(pickle.dumps(mds.run_permanova(make_distances(30), design)))
    assert not result.pvalue.flags.writeable
    assert [line.split()[:3] for line in repr(result).splitlines()[2:5]] == [
        ["site", "factor", "2"],
        ["ph", "numeric", "1"],
        ["<b>", "factor", "2"],
    ]
    assert "&lt;b&gt;" in result._repr_html_()
    frame = result.to_frame()
    assert frame.loc["ph", "pvalue"] == result.pvalue[1]
    assert frame["r_squared"].sum() == pytest.approx(1)

"""`covariates` and `constraints` of `mds.classical`."""

import tracemalloc

import dask.array as da
import numpy as np
import pytest
from design_support import compute_projector, load_models, make_design
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from support import (
    SOLVERS,
    assert_same_components,
    compute_gram,
    make_counts,
    make_distances,
    make_points,
    needs_data,
)

import mds

CASES = [(["ph", "batch"], []), ([], ["site", "ph"]), (["ph"], ["site", "batch"])]


def select_variables(design, covariates, constraints):
    names = {"covariates": covariates, "constraints": constraints}
    return {key: {name: design[name] for name in names[key]} for key in names if names[key]}


def project_gram(gram, design, covariates, constraints):
    zero = np.zeros(len(gram))
    removed = compute_projector(zero, *map(design.get, covariates))
    kept = compute_projector(zero, *map(design.get, covariates + constraints))
    projector = (kept if constraints else np.eye(len(gram))) - removed
    return projector @ gram @ projector


def assert_leading_eigenpairs(result, matrix, scale=1):
    values, vectors = np.linalg.eigh(matrix)
    assert_allclose(result.eigenvalues / scale**2, values[:-3:-1], rtol=1e-9)
    expected = vectors[:, :-3:-1] * np.sqrt(values[:-3:-1])
    assert_same_components(result.coordinates / scale, expected)


@needs_data
@pytest.mark.parametrize("name", ["dune", "varespec"])
@pytest.mark.parametrize(
    ("key", "covariates", "constraints"),
    [
        ("covariates", [1, 2], []),
        ("constraints", [], [0, 1]),
        ("constraints_and_covariates", [1], [0]),
    ],
)
def test_constrained_fit_matches_vegan(name, key, covariates, constraints):
    distances, metadata, _, models = load_models(name)
    design = dict(enumerate(metadata[column] for column in metadata))
    result = mds.classical(distances, **select_variables(design, covariates, constraints))
    assert_allclose(result.eigenvalues, models[key]["eigenvalues"], rtol=1e-10)
    assert_allclose(result.explained, result.eigenvalues / models["trace"], rtol=1e-10)
    assert_same_components(result.coordinates, models[key]["points"])


@pytest.mark.parametrize("names", CASES)
@pytest.mark.parametrize("solver", SOLVERS)
def test_solvers_match_dense_reference(names, solver):
    matrix, design = make_distances(61), make_design(61)
    original = matrix.copy()
    options = select_variables(design, *names)
    result = mds.classical(matrix, solver=solver, overwrite=True, **options)
    assert_leading_eigenpairs(result, project_gram(compute_gram(original), design, *names))


@pytest.mark.parametrize("names", CASES)
def test_every_storage_matches_dense_reference(names):
    points, design = make_points(220), make_design(220)
    matrix = squareform(pdist(points))
    expected = project_gram(compute_gram(matrix), design, *names)
    for data, scale, metric in [
        (pdist(points) * 1e-120, 1e-120, "precomputed"),
        (da.from_array(matrix, 120), 1, "precomputed"),
        (points, 1, "euclidean"),
        (csr_array(points), 1, "euclidean"),
        (da.from_array(points, 120), 1, "euclidean"),
    ]:
        result = mds.classical(data, metric=metric, **select_variables(design, *names))
        assert_leading_eigenpairs(result, expected, scale)


@pytest.mark.parametrize("names", CASES)
@pytest.mark.parametrize("solver", ["syevr", "lanczos"])
def test_integer_weights_equal_repeated_samples(names, solver):
    matrix, design, weights = make_distances(30), make_design(30), np.arange(30) % 4 + 1
    rows = np.repeat(np.arange(30), weights)
    options = select_variables(design, *names)
    result = mds.classical(matrix, weights=weights, solver=solver, **options)
    options = select_variables({name: design[name][rows] for name in design}, *names)
    expected = mds.classical(matrix[np.ix_(rows, rows)], **options)
    assert_same_components(result.coordinates[rows], expected.coordinates)
    assert result.partition[:3] == pytest.approx(expected.partition[:3])


@pytest.mark.parametrize("names", CASES)
def test_corrections_totals_and_proportions(names):
    matrix, design = make_distances(40), make_design(40)
    options = select_variables(design, *names)
    result = mds.classical(matrix, correction="cailliez", **options)
    corrected = matrix + result.correction_constant * (1 - np.eye(40))
    assert_leading_eigenpairs(result, project_gram(compute_gram(corrected), design, *names))
    result = mds.classical(matrix, total="positive", **options)
    assert_allclose(result.explained, result.eigenvalues / mds.spectrum(matrix).clip(0).sum())
    proportion = result.explained[0] + result.explained[1] / 2
    selected = mds.classical(matrix, proportion, total="positive", **options)
    assert_allclose(selected.explained, result.explained)


def test_partition_equals_permanova():
    matrix, design = make_distances(40), make_design(40)
    result = mds.classical(matrix, covariates={"ph": design["ph"]}, constraints=design["site"])
    test = mds.run_permanova(matrix, design, "ph + site")
    assert result.partition[:3] == pytest.approx([*test.r_squared, test.residual_r_squared])
    assert result.partition.df == (1, 2, 36)
    assert f"Covariates: {100 * test.r_squared[0]:.2f} % of the trace, df 1, from ph" in repr(
        result
    )


def test_components_beyond_the_rank_are_zero():
    with pytest.warns(mds.MDSWarning, match="remaining columns are zero"):
        result = mds.classical(pdist(make_points(20)), 3, constraints=list("ab" * 10))
    assert result.coordinates.any(axis=0).tolist() == [True, False, False]


@pytest.mark.parametrize("solver", SOLVERS)
def test_covariates_that_explain_everything_leave_zeros(solver):
    points = make_points(40, 2)
    with pytest.warns(mds.MDSWarning, match="remaining columns are zero"):
        result = mds.classical(pdist(points), covariates=points, solver=solver)
    assert not result.coordinates.any()


@pytest.mark.parametrize("metric", ["braycurtis", "euclidean"])
def test_model_loads_and_transform_raises(metric, tmp_path):
    table, design = make_counts(30, 8), make_design(30)
    result = mds.classical(table, metric=metric, **select_variables(design, *CASES[2]))
    result.save(tmp_path / "model.npz")
    model = mds.load(tmp_path / "model.npz")
    assert_array_equal(model.coordinates, result.coordinates)
    assert (model.partition, repr(model)) == (result.partition, repr(result))
    assert_array_equal(model.pairs(table).fitted, result.pairs(table).fitted)
    with pytest.raises(mds.ParameterError, match="covariates"):
        model.transform(table)


@pytest.mark.parametrize(
    ("options", "parameter"),
    [
        ({"covariates": [*"aabbb", None]}, "covariates"),
        ({"covariates": list("abcdef")}, "covariates"),
        ({"constraints": list("aaaaaa")}, "constraints"),
        ({"covariates": list("aabbcc"), "constraints": list("xxyyyy")}, "constraints"),
        ({"covariates": list("aabbcc"), "landmarks": 4}, "landmarks"),
    ],
)
def test_invalid_variables_raise(options, parameter):
    with pytest.raises(mds.ParameterError) as error:
        mds.classical(make_distances(6), **options)
    assert error.value.parameter == parameter


@pytest.mark.parametrize("names", CASES)
def test_no_square_matrix_is_allocated(names):
    n = 1500
    condensed, options = (
        pdist(make_points(n), "cityblock"),
        select_variables(make_design(n), *names),
    )
    tracemalloc.start()
    mds.classical(condensed, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * n * n

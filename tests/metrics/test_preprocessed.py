"""Each metric with preprocessing agrees with its definition, through every entry point."""

import json
import pickle
from functools import partial

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, squareform
from sklearn.metrics.pairwise import haversine_distances, nan_euclidean_distances
from support import DATA, assert_exact, compute_gram, make_counts, make_points, needs_data

import mds

N, D = 75, 11
TAXA = [f"t{j}" for j in range(D)]
# A caterpillar tree: tip j has length j + 1, and the branch above tips 0 to j has length 0.5.
NEWICK = "(" * (D - 1) + "t0:1" + ":0.5".join(f",t{j}:{j + 1})" for j in range(1, D)) + ";"
INCIDENCE = np.hstack([np.eye(D), np.triu(np.ones((D, D)))[:, 1:-1]])
LENGTHS = np.r_[1 : D + 1, [0.5] * (D - 2)]


def to_proportions(table):
    return table / table.sum(axis=1, keepdims=True)


def add_missing(table):
    return np.where(np.random.default_rng(1).random(table.shape) < 0.15, np.nan, table)


def make_genotypes(n=N, d=150):
    rng = np.random.default_rng(0)
    frequencies = rng.random((n, 1)) * rng.random(d)
    return rng.binomial(2, frequencies).astype(float)


def after(transform, metric="euclidean"):
    """The reference for new rows `a` and fitted rows `b`, if `transform(rows, b)` precedes it."""
    return lambda a, b: cdist(transform(a, b), transform(b, b), metric)


def compute_mean_difference(a, b, ranges):
    return np.nanmean(abs(a[:, None] - b) / ranges, axis=2)


def compute_unweighted_unifrac(a, b):
    a, b = (a @ INCIDENCE > 0)[:, None], b @ INCIDENCE > 0
    return (a ^ b) @ LENGTHS / ((a | b) @ LENGTHS)


def standardize(rows, fitted):
    return (rows - np.nanmean(fitted, axis=0)) / np.nanstd(fitted, axis=0, ddof=1)


def to_branches(rows, fitted):
    return to_proportions(rows) @ INCIDENCE * LENGTHS


def center_rows(table):
    return table - table.mean(axis=1, keepdims=True)


COUNTS = make_counts(N, D)
# By name: the options, the table and the reference.
CASES = {
    "hellinger": ({}, COUNTS, after(lambda x, _: np.sqrt(to_proportions(x)))),
    "chord": ({}, COUNTS - 1, after(lambda x, _: x / np.linalg.norm(x, axis=1)[:, None])),
    "chisquare": ({}, COUNTS, after(lambda x, b: to_proportions(x) / np.sqrt(b.sum(0) / b.sum()))),
    "aitchison": (
        {"metric_params": {"pseudocount": 0.5}},
        COUNTS,
        after(lambda x, _: center_rows(np.log(x + 0.5))),
    ),
    "braycurtis-relative": (
        {"preprocess": "relative"},
        COUNTS,
        after(lambda x, _: to_proportions(x), "braycurtis"),
    ),
    "euclidean-standardize": ({"preprocess": "standardize"}, COUNTS, after(standardize)),
    "cosine-standardize": ({"preprocess": "standardize"}, COUNTS, after(standardize, "cosine")),
    "minkowski-standardize": ({"preprocess": "standardize"}, COUNTS, after(standardize)),
    "nan_euclidean-standardize": (
        {"preprocess": "standardize"},
        add_missing(COUNTS),
        lambda a, b: nan_euclidean_distances(standardize(a, b), standardize(b, b)),
    ),
    "nan_euclidean": ({}, add_missing(COUNTS), nan_euclidean_distances),
    "haversine": ({}, make_points(N, 2) / 3 * [1, 3], haversine_distances),
    "gower": (
        {},
        add_missing(COUNTS),
        lambda a, b: compute_mean_difference(a, b, np.nanmax(b, 0) - np.nanmin(b, 0)),
    ),
    "ibs": ({}, make_genotypes(), partial(compute_mean_difference, ranges=2)),
    "ibs-missing": ({}, add_missing(make_genotypes()), partial(compute_mean_difference, ranges=2)),
    "unweighted_unifrac": ({}, COUNTS, compute_unweighted_unifrac),
    "weighted_unifrac": ({}, COUNTS, after(to_branches, "cityblock")),
    "weighted_unifrac-normalized": (
        {"metric_params": {"normalized": True}},
        COUNTS,
        after(to_branches, "braycurtis"),
    ),
}
STORAGES = {
    "dense": np.array,
    "sparse": sparse.csr_array,
    "dask": lambda table: da.from_array(table, chunks=(40, -1)),
}
parametrize_storage = pytest.mark.parametrize("to_storage", STORAGES.values(), ids=STORAGES)


@pytest.fixture(params=CASES)
def case(request, tmp_path):
    """The options, the fitted rows, new rows, and the distances of both to the fitted rows."""
    options, table, reference = CASES[request.param]
    options = options | {"metric": request.param.split("-")[0]}
    if "unifrac" in request.param:
        (path := tmp_path / "tree.nwk").write_text(NEWICK)
        options["metric_params"] = options.get("metric_params", {}) | {"tree": path, "taxa": TAXA}
    fitted, new = table[:-5], table[-5:]
    matrix = squareform(squareform(reference(fitted, fitted), checks=False))
    return options, fitted, new, matrix, reference(new, fitted)


@parametrize_storage
def test_fit_and_pairs_match_definition(case, to_storage):
    options, table, _, matrix, _ = case
    result = mds.classical(to_storage(table), 3, **options)
    assert_exact(result, matrix)
    for max_pairs in 20, None:
        pairs = result.pairs(to_storage(table), max_pairs=max_pairs)
        assert_allclose(pairs.original, matrix[pairs.i, pairs.j], atol=1e-11)


@parametrize_storage
@pytest.mark.parametrize("to_fitted_storage", [np.array, sparse.csr_array])
def test_transform_uses_fitted_state(case, to_storage, to_fitted_storage):
    options, table, new, matrix, new_distances = case
    actual = mds.classical(to_fitted_storage(table), **options).transform(to_storage(new))
    assert_allclose(actual, mds.classical(matrix).transform(new_distances), atol=1e-7)


@pytest.mark.parametrize("to_storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("extra", [{}, {"landmarks": 30}, {"correction": "sqrt"}])
def test_saved_and_pickled_models_project_identically(case, to_storage, extra, tmp_path):
    options, table, new, *_ = case
    result = mds.classical(to_storage(table), **options, **extra)
    result.save(tmp_path / "model.npz")
    (tmp_path / "tree.nwk").unlink(missing_ok=True)
    for model in mds.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(result)):
        assert_array_equal(model.transform(new), result.transform(new))


@parametrize_storage
def test_landmarks_match_precomputed(case, to_storage):
    options, table, _, matrix, _ = case
    landmarks = np.arange(0, len(table), 2)
    result = mds.classical(to_storage(table), landmarks=landmarks, **options)
    expected = mds.classical(matrix, landmarks=landmarks)
    assert_allclose(result.coordinates, expected.coordinates, atol=1e-7)
    assert_allclose(result.transform(table), result.coordinates, atol=1e-7)


def test_other_entry_points_match_precomputed(case):
    options, table, new, matrix, _ = case
    spectrum = np.linalg.eigvalsh(compute_gram(matrix))[::-1]
    assert_allclose(mds.spectrum(table, **options), spectrum, atol=1e-10 * spectrum[0])
    stress = mds.smacof(matrix, n_init=1).stress
    assert mds.smacof(table, n_init=1, **options).stress == pytest.approx(stress, rel=1e-4)
    for stack in [table, table[::-1]], np.stack([table, table[::-1]]):
        assert_allclose(mds.classical_batch(stack, **options).eigenvalues, [spectrum[:2]] * 2)
    estimator = mds.ClassicalMDS(**options).fit(table)
    assert_allclose(estimator.dissimilarity_matrix_, matrix, atol=1e-11)
    assert_array_equal(estimator.transform(new), mds.classical(table, **options).transform(new))


@pytest.mark.parametrize("metric", ["gower", "nan_euclidean", "ibs"])
def test_missing_values_at_tile_boundaries(metric):
    for n, d in [(3, 31), (9, 32), (10, 65), (203, 64), (11, 1100)]:
        table = add_missing(make_genotypes(n, d))
        table[0], table[1] = 0, 2  # each range is 2
        matrix = compute_mean_difference(table, table, 2)
        if metric == "nan_euclidean":
            matrix = nan_euclidean_distances(table)
        assert_allclose(mds.double_center(table, metric=metric), compute_gram(matrix), atol=1e-9)


@pytest.mark.parametrize("metric", ["hellinger", "chord", "chisquare", "aitchison"])
def test_euclidean_transformations_store_no_rows(metric, tmp_path):
    mds.classical(COUNTS + 1, metric=metric).save(tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as archive:
        assert "rows" not in archive
        assert archive["loadings"].shape == (D, 2)


@parametrize_storage
@pytest.mark.parametrize(
    ("options", "value", "index"),
    [
        ({"metric": "hellinger"}, -1, (4, 0)),
        ({"metric": "hellinger"}, 0, 4),
        ({"metric": "chisquare"}, 0, 4),
        ({"metric": "chord"}, 0, 4),
        ({"metric": "chord"}, np.nan, (4, 0)),
        ({"metric": "aitchison"}, 0, (4, 0)),
        ({"metric": "aitchison", "metric_params": {"pseudocount": 2}}, -1, (4, 0)),
        ({"metric": "cityblock", "preprocess": "relative"}, -1, (4, 0)),
        ({"metric": "cityblock", "preprocess": "relative"}, 0, 4),
        ({"metric": "gower", "preprocess": "relative"}, np.nan, (4, 0)),
        ({"metric": "gower"}, np.inf, (4, 0)),
        ({"metric": "gower"}, np.nan, (0, 4)),
        ({"metric": "nan_euclidean"}, np.nan, (0, 4)),
        ({"metric": "ibs"}, np.nan, (0, 4)),
        ({"metric": "ibs"}, -1, (4, 0)),
        ({"metric": "ibs"}, 0.5, (4, 0)),
        ({"metric": "ibs"}, 3, (4, 0)),
    ],
)
def test_invalid_row_raises_in_fit_and_transform(to_storage, options, value, index):
    valid = 1.0 + (make_counts(9, 6) > 3)
    invalid = valid.copy()
    invalid[4] = value
    with pytest.raises(mds.InvalidFeaturesError) as error:
        mds.classical(to_storage(invalid), **options)
    assert error.value.index == index
    with pytest.raises(mds.InvalidFeaturesError):
        mds.classical(valid, **options).transform(to_storage(invalid))
    batch = mds.classical_batch([valid, invalid], on_error="nan", **options)
    assert batch.failed.tolist() == [False, True]


def test_haversine_rejects_degrees_and_other_widths():
    with pytest.raises(mds.InvalidFeaturesError, match="radians") as error:
        mds.classical([[0, 0], [48.9, 2.4], [1, 1]], metric="haversine")
    assert error.value.index == (1, 0)
    with pytest.raises(mds.InvalidFeaturesError, match="2 features"):
        mds.classical(COUNTS, metric="haversine")


def test_chisquare_ignores_all_zero_column():
    result = mds.classical(np.c_[COUNTS, np.zeros(N)], metric="chisquare")
    assert_allclose(result.eigenvalues, mds.classical(COUNTS, metric="chisquare").eigenvalues)


@pytest.mark.parametrize(
    ("options", "parameter"),
    [
        ({"metric": "euclidean", "preprocess": "log"}, "preprocess"),
        ({"preprocess": "relative"}, "preprocess"),
        ({"metric": "hellinger", "metric_params": {"p": 1}}, "metric_params"),
        ({"metric": "aitchison", "metric_params": {"pseudocount": -1}}, "metric_params"),
        ({"metric": "aitchison", "metric_params": {"pseudocount": "1"}}, "metric_params"),
        ({"metric": "weighted_unifrac"}, "metric"),
        ({"metric": "minkowski", "metric_params": {"q": 1}}, "metric"),
    ],
)
def test_invalid_option_raises(options, parameter):
    for fit in mds.classical, lambda x, **kw: mds.classical_batch([x], on_error="nan", **kw):
        with pytest.raises(mds.ParameterError) as error:
            fit(COUNTS, **options)
        assert error.value.parameter == parameter


def test_load_validates_preprocessor_arrays(case, tmp_path):
    options, table, *_ = case
    mds.classical(table, **options).save(path := tmp_path / "model.npz")
    with np.load(path) as archive:
        arrays = dict(archive)
    assert mds.load(path).coordinates.shape == (len(table), 2)
    for name in [name for name in arrays if name.startswith("preprocessor")]:
        np.savez(path, **arrays | {name: np.append(arrays[name], arrays[name].dtype.type(1))})
        with pytest.raises(mds.CorruptArchiveError):
            mds.load(path)


@needs_data
@pytest.mark.parametrize("name", ["dune", "varespec"])
def test_metrics_match_vegan(name):
    features = pd.read_csv(DATA / "reference" / name / "features.csv", index_col=0)
    metadata_path = DATA / "models" / name / "metadata.csv"
    metrics = json.loads((DATA / "models" / name / "models.json").read_bytes())["metrics"]
    fits = [(key, features, {"metric": key}) for key in ("hellinger", "chord", "chisquare")] + [
        ("aitchison", features, {"metric": "aitchison", "metric_params": {"pseudocount": 1}}),
        ("braycurtis_relative", features, {"metric": "braycurtis", "preprocess": "relative"}),
        ("gower_of_metadata", pd.read_csv(metadata_path, index_col=0), {"metric": "gower"}),
        ("gower_of_metadata", mds.read_metadata(metadata_path), {"metric": "gower"}),
        ("gower_of_metadata", mds.read(metadata_path, layout="table"), {"metric": "gower"}),
    ]
    assert {key for key, *_ in fits} == metrics.keys()
    for key, data, options in fits:
        result = mds.classical(data, 3, **options)
        assert_allclose(result.eigenvalues, metrics[key]["eigenvalues"], rtol=1e-11)
        total = result.pairs(data, max_pairs=None).original.sum()
        assert total == pytest.approx(metrics[key]["upper_triangle_sum"], rel=1e-12)

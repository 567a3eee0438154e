"""Invalid Dask arrays raise the same errors as NumPy arrays and are never materialized."""

import dask
import dask.array as da
import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform
from support import make_distances, make_points

import mds

N_SAMPLES = 60
DISTANCES = make_distances(N_SAMPLES)
FEATURES = np.abs(make_points(N_SAMPLES))
LABELS = [f"s{i}" for i in range(N_SAMPLES)]


@pytest.fixture(autouse=True)
def use_synchronous_scheduler():
    with dask.config.set(scheduler="synchronous"):
        yield


def replace_entries(values, *indices, value):
    values = values.copy()
    for index in indices:
        values[index] = value
    return values


def assert_same_error(call, values, chunks):
    with pytest.raises((ValueError, TypeError)) as expected:
        call(values)
    with pytest.raises(expected.type) as actual:
        call(da.from_array(values, chunks, asarray=False))
    assert str(actual.value) == str(expected.value)


INVALID_DISTANCES = {
    "first of several NaN": replace_entries(DISTANCES, (5, 2), (3, 50), (40, 1), value=np.nan),
    "infinity in lower triangle": replace_entries(DISTANCES, (50, 3), value=np.inf),
    "NaN on the diagonal": replace_entries(DISTANCES, (44, 44), value=np.nan),
    "masked": np.ma.masked_equal(replace_entries(DISTANCES, (7, 41), value=-1), -1),
    "negative": replace_entries(DISTANCES, (30, 50), (50, 30), value=-1),
    "diagonal": replace_entries(DISTANCES, (31, 31), (59, 59), value=3),
    "asymmetric": replace_entries(DISTANCES, (47, 12), value=99),
    "upper triangle": np.triu(DISTANCES),
    "lower triangle": np.where(np.tri(N_SAMPLES), DISTANCES, np.nan),
    "condensed NaN": replace_entries(squareform(DISTANCES), 1500, 900, value=np.nan),
    "condensed negative": replace_entries(squareform(DISTANCES), -1, value=-2),
    "condensed length": squareform(DISTANCES)[1:],
    "not square": FEATURES,
    "stack": np.stack([DISTANCES, DISTANCES]),
    "complex": DISTANCES + 0j,
}


@pytest.mark.parametrize("values", INVALID_DISTANCES.values(), ids=INVALID_DISTANCES)
def test_invalid_distances_raise_same_error(values):
    chunks = (25, 35) if values.ndim == 2 else 500
    assert_same_error(lambda data: mds.classical(data, labels=LABELS), values, chunks)


def test_error_with_many_chunks_emits_no_warning():
    assert_same_error(mds.classical, np.triu(DISTANCES), 5)
    assert_same_error(lambda data: mds.classical(data, metric="cosine"), DISTANCES, 5)


INVALID_FEATURES = {
    "NaN": ("cityblock", replace_entries(FEATURES, (31, 7), (32, 0), value=np.nan)),
    "NaN under euclidean": ("euclidean", replace_entries(FEATURES, (41, 2), value=np.nan)),
    "infinity for SciPy": ("minkowski", replace_entries(FEATURES, (41, 2), value=np.inf)),
    "zero rows in different chunks": ("braycurtis", replace_entries(FEATURES, 2, 55, value=0)),
    "zero row": ("cosine", replace_entries(FEATURES, 55, value=0)),
    "constant row": ("correlation", replace_entries(FEATURES, 33, value=2)),
    "constant column": ("seuclidean", replace_entries(FEATURES, np.s_[:, 6], value=2)),
    "singular": ("mahalanobis", np.hstack([FEATURES, FEATURES])),
    "undefined pair": ("jensenshannon", replace_entries(FEATURES, 50, value=0)),
    "negative function": (lambda u, v: u[0] - v[0], FEATURES[:30]),
    "distance matrix as features": ("euclidean", DISTANCES),
    "unknown metric": ("unknown", FEATURES),
    "no rows": ("cosine", FEATURES[:0]),
    "vector": ("cosine", FEATURES[0]),
}


@pytest.mark.parametrize(("metric", "values"), INVALID_FEATURES.values(), ids=INVALID_FEATURES)
def test_invalid_features_raise_same_error(metric, values):
    chunks = (25, 5)[: values.ndim]
    assert_same_error(lambda data: mds.classical(data, metric=metric), values, chunks)


def test_result_methods_raise_same_error():
    distance_model, feature_model = (
        mds.classical(DISTANCES),
        mds.classical(FEATURES, metric="cosine"),
    )
    for values in (
        replace_entries(DISTANCES, (47, 12), value=np.nan),
        replace_entries(DISTANCES, (47, 12), value=-9),
        FEATURES,
    ):
        assert_same_error(distance_model.transform, values, 25)
        assert_same_error(distance_model.pairs, values, 25)
    for values in (
        replace_entries(FEATURES, (47, 1), value=np.nan),
        replace_entries(FEATURES, 47, value=0),
        FEATURES[:, 1:],
    ):
        assert_same_error(feature_model.transform, values, 25)
        assert_same_error(feature_model.pairs, values, 25)


def make_uncomputable_array(*shape):
    def raise_on_compute(chunk):
        raise AssertionError("a chunk was computed")

    return da.zeros(shape, chunks=100_000).map_blocks(
        raise_on_compute, meta=np.empty((0,) * len(shape))
    )


MATRIX, TABLE = make_uncomputable_array(10**6, 10**6), make_uncomputable_array(10**6, 5)
UNSUPPORTED_CALLS = {
    "syevr": lambda: mds.classical(MATRIX, solver="syevr"),
    "syevr on features": lambda: mds.classical(TABLE, metric="euclidean", solver="syevr"),
    "positive total": lambda: mds.classical(MATRIX, total="positive", overwrite=True),
    "absolute total": lambda: mds.classical(TABLE, metric="cosine", total="absolute"),
    "spectrum": lambda: mds.spectrum(MATRIX),
    "double_center": lambda: mds.double_center(MATRIX, overwrite=True),
    "double_center of features": lambda: mds.double_center(TABLE, metric="euclidean"),
    "smacof": lambda: mds.smacof(MATRIX),
    "smacof on features": lambda: mds.smacof(TABLE, metric="euclidean"),
    "batch": lambda: mds.classical_batch(make_uncomputable_array(3, 9, 9)),
    "batch as a list": lambda: mds.classical_batch([make_uncomputable_array(9, 9)]),
    "arrows": lambda: mds.classical(DISTANCES).arrows(make_uncomputable_array(N_SAMPLES, 3)),
    "from_similarity": lambda: mds.from_similarity(MATRIX, "gower"),
    "align": lambda: mds.align(make_uncomputable_array(N_SAMPLES, 2), FEATURES[:, :2]),
    "weights": lambda: mds.classical(DISTANCES, weights=make_uncomputable_array(N_SAMPLES)),
    "labels": lambda: mds.classical(DISTANCES, labels=make_uncomputable_array(N_SAMPLES)),
    "landmark rows": lambda: mds.classical(DISTANCES, landmarks=make_uncomputable_array(9)),
    "init": lambda: mds.smacof(DISTANCES, init=make_uncomputable_array(N_SAMPLES, 2)),
    "pair_weights": lambda: mds.smacof(
        DISTANCES, pair_weights=make_uncomputable_array(N_SAMPLES, N_SAMPLES)
    ),
    "list of rows": lambda: mds.classical(list(make_uncomputable_array(3, 3))),
    "inside a Table": lambda: mds.classical(mds.Table(MATRIX)),
    "condensed landmarks": lambda: mds.classical(da.ones(45), landmarks=5),
    "all landmarks": lambda: mds.classical(da.from_array(DISTANCES), landmarks=N_SAMPLES),
    "all rows landmarks": lambda: mds.classical(
        da.from_array(FEATURES), metric="cosine", landmarks=99
    ),
    "transform without rows": lambda: mds.classical(
        da.from_array(FEATURES), metric="cosine"
    ).transform(FEATURES),
}


@pytest.mark.parametrize("call", UNSUPPORTED_CALLS.values(), ids=UNSUPPORTED_CALLS)
def test_dask_unsupported_operation_raises(call):
    with pytest.raises(ValueError, match=r"is a Dask .* would have to load into memory\. \w+"):
        call()


def test_unsupported_operation_error_reports_size():
    with pytest.raises(ValueError, match=r"syevr. \(8,000.00 GB\).*lanczos"):
        mds.classical(MATRIX, solver="syevr")


def test_unknown_chunk_sizes_raise():
    table = da.from_array(FEATURES, 25)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        mds.classical(table[table[:, 0] > 0.1], metric="cosine")


@pytest.mark.parametrize("metric", ["precomputed", "cosine", "euclidean"])
def test_malformed_chunks_raise(metric):
    array = da.from_array(DISTANCES if metric == "precomputed" else FEATURES, (25, -1))
    with pytest.raises(ValueError, match="declares"):
        mds.classical(array.map_blocks(lambda chunk: chunk[1:]), metric=metric)
    with pytest.raises(TypeError, match="dense chunks"):
        mds.classical(array.map_blocks(csr_array, meta=DISTANCES[:0, :0]), metric=metric)

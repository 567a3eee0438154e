"""Rows with categories, missing values or arbitrary objects: gower and callable metrics."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from support import assert_exact, make_counts

import mds

pl = pytest.importorskip("polars")

COLUMNS = {
    "soil": ["peat", "clay", None, "peat", "sand", "clay"],
    "ph": [4.0, 6.0, 8.0, None, 5.0, 7.5],
    "grazed": [True, False, True, True, None, False],
    "cover": ["1", "2", "3", "1", "3", "3"],
}
LABELS = tuple("abcdef")
FRAME = pd.DataFrame(COLUMNS, LABELS)
WORDS = ["kitten", "sitting", "mitten", "fitting", "bit", "smitten"]


def compute_gower(u, v):
    terms = [
        abs(a - b) / 4 if isinstance(a, float) else a != b
        for a, b in zip(u, v, strict=True)
        if a is not None and b is not None
    ]
    return np.mean(terms)


def count_unshared(u, v):
    return len(set(u) ^ set(v))


def compute_matrix(function, rows, columns=None):
    return np.array([[function(u, v) for v in columns or rows] for u in rows], float)


ROWS = list(zip(*COLUMNS.values(), strict=True))
GOWER = compute_matrix(compute_gower, ROWS)


@pytest.mark.parametrize(
    ("data", "labels"),
    [
        (FRAME, LABELS),
        (FRAME.convert_dtypes(), LABELS),
        (FRAME.assign(cover=pd.Categorical([1, 2, 3, 1, 3, 3])), LABELS),
        (pl.DataFrame(COLUMNS), None),
        (pl.DataFrame({"id": LABELS} | COLUMNS), LABELS),
        (pl.DataFrame(COLUMNS).with_columns(pl.col("soil").cast(pl.Categorical)), None),
        (ROWS, None),
        (np.array(ROWS, object), None),
    ],
)
def test_gower_of_mixed_columns(data, labels, tmp_path):
    result = mds.classical(data, metric="gower")
    assert_exact(result, GOWER)
    assert result.labels == labels
    result.save(tmp_path / "model.npz")
    assert_allclose(mds.load(tmp_path / "model.npz").transform(data[3:4]), result.coordinates[3:4])
    assert_allclose(mds.ClassicalMDS(metric="gower").fit(data).transform(data), result.coordinates)
    assert_allclose(mds.MDS(metric="gower").fit(data).dissimilarity_matrix_, GOWER)
    assert_allclose(mds.classical_batch([data], metric="gower").coordinates[0], result.coordinates)


def test_gower_uses_text_columns_of_a_file(tmp_path):
    FRAME.assign(cover="p" + FRAME["cover"]).to_csv(path := tmp_path / "sites.csv")
    for data in mds.read(path, layout="table", missing="nan"), mds.read_metadata(path):
        assert_exact(mds.classical(data, metric="gower"), GOWER)


def test_gower_transform_aligns_columns_and_accepts_new_categories():
    row = ("loam", 10.0, None, "2")
    new = pd.DataFrame([row], ["g"], list(COLUMNS)).assign(cover=2).iloc[:, ::-1]
    expected = mds.classical(GOWER).transform(compute_matrix(compute_gower, [row], ROWS))
    assert_allclose(mds.classical(FRAME, metric="gower").transform(new), expected)


def test_gower_of_only_categories():
    rows = [(soil or "peat", plot) for soil, _, _, plot in ROWS]
    assert_exact(mds.classical(rows, metric="gower"), compute_matrix(compute_gower, rows))


def test_gower_rejects_unsupported_columns():
    for values in [1, 2, 3, 4, 5, "<1"], pd.date_range("2020-01-01", periods=6):
        with pytest.raises(mds.ParameterTypeError, match="column 'x'"):
            mds.classical(FRAME.assign(x=values), metric="gower")
    with pytest.raises(mds.InvalidFeaturesError) as error:
        mds.classical(FRAME, metric="gower").transform(FRAME.assign(ph="acid"))
    assert error.value.index == (0, 1)
    with pytest.raises(mds.ParameterError) as error:
        mds.classical(FRAME, metric="gower", preprocess="standardize")
    assert error.value.parameter == "preprocess"


@pytest.mark.parametrize("to_storage", [np.array, sparse.csr_array])
def test_callable_receives_nan(to_storage):
    table = make_counts(20, 5)
    table[3, 1] = np.nan

    def compute_distance(u, v):
        return np.nansum(abs(u - v))

    result = mds.classical(to_storage(table), metric=compute_distance)
    assert_exact(result, compute_matrix(compute_distance, list(table)))
    assert_allclose(result.transform(table), result.coordinates, atol=1e-9)


@pytest.mark.parametrize(
    "data",
    [WORDS, np.array(WORDS), pd.Series(WORDS), [*map(set, WORDS)], [*map(list, WORDS)]],
    ids=["list", "array", "series", "sets", "ragged"],
)
def test_callable_receives_items(data):
    matrix = compute_matrix(count_unshared, WORDS)
    result = mds.classical(data, metric=count_unshared)
    assert_exact(result, matrix)
    assert_allclose(result.transform(data[1:2]), result.coordinates[1:2])
    pairs = result.pairs(data)
    assert_allclose(pairs.original, matrix[pairs.i, pairs.j])
    estimator = mds.ClassicalMDS(metric=count_unshared).fit(data)
    assert_allclose(estimator.transform(data[1:2]), result.coordinates[1:2])
    assert mds.smacof(data, metric=count_unshared).stress == pytest.approx(
        mds.smacof(matrix).stress
    )


@pytest.mark.parametrize(
    ("data", "function", "matrix"),
    [
        (WORDS, count_unshared, compute_matrix(count_unshared, WORDS)),
        (ROWS, compute_gower, GOWER),
    ],
)
def test_callable_model_saves_text_rows(data, function, matrix, tmp_path):
    result = mds.classical(data, metric=function)
    assert_exact(result, matrix)
    result.save(tmp_path / "model.npz")
    model = mds.load(tmp_path / "model.npz", metric=function)
    assert_allclose(model.transform(data[:2]), result.coordinates[:2])


def test_save_rejects_rows_of_other_objects(tmp_path):
    with pytest.raises(mds.ParameterTypeError, match="a set is neither"):
        mds.classical([*map(set, WORDS)], metric=count_unshared).save(tmp_path / "model.npz")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("n", [2, 9, 200])
def test_asymmetric_callable_raises(n):
    table = make_counts(n, 5) + 1
    for fit in mds.classical, mds.smacof:
        with pytest.raises(mds.InvalidFeaturesError, match="not symmetric") as error:
            fit(table, 1, metric=lambda u, v: (u * np.log(u / v) - u + v).sum())
        assert error.value.parameter == "metric"

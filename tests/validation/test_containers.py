"""Data frames and scikit-bio matrices supply labels to every entry point."""

import numpy as np
import pandas as pd
import pytest
from support import CITIES, make_points, make_skbio_matrix

import mds

pl = pytest.importorskip("polars")

LABELS = list("ABCDEF")
PERMUTATION = [3, 0, 5, 1, 4, 2]

MATRIX_FACTORIES = {
    "pandas": lambda matrix, labels: pd.DataFrame(matrix, labels, labels),
    "pandas, shuffled columns": lambda matrix, labels: pd.DataFrame(matrix, labels, labels).iloc[
        :, PERMUTATION
    ],
    "pandas, label column": lambda matrix, labels: pd.DataFrame(
        matrix, labels, labels
    ).reset_index(),
    "pandas, header only": lambda matrix, labels: pd.DataFrame(matrix, columns=labels),
    "pandas, nullable": lambda matrix, labels: pd.DataFrame(
        matrix, labels, labels
    ).convert_dtypes(),
    "polars": lambda matrix, labels: pl.DataFrame(matrix, labels, orient="row"),
    "polars, label column": lambda matrix, labels: pl.DataFrame(
        {"": labels} | dict(zip(labels, matrix.T, strict=True))
    ),
    "polars, categorical labels": lambda matrix, labels: pl.DataFrame(
        {"id": pl.Series(labels, dtype=pl.Categorical)} | dict(zip(labels, matrix.T, strict=True))
    ),
    "polars, decimals": lambda matrix, labels: pl.DataFrame(matrix, labels, orient="row").cast(
        pl.Decimal(9, 2)
    ),
    "scikit-bio": make_skbio_matrix,
    "scikit-bio, condensed": lambda matrix, labels: make_skbio_matrix(
        matrix, labels, condensed=True
    ),
}
TABLE_FACTORIES = {
    "pandas": lambda values, labels: pd.DataFrame(values, labels, list("xyz")),
    "polars": lambda values, labels: pl.DataFrame(
        {"id": labels} | dict(zip("xyz", values.T, strict=True))
    ),
}


@pytest.fixture(params=MATRIX_FACTORIES)
def make_matrix(request):
    return MATRIX_FACTORIES[request.param]


@pytest.fixture(params=TABLE_FACTORIES)
def make_table(request):
    return TABLE_FACTORIES[request.param]


def test_fit_preserves_labels(make_matrix, cities):
    data = make_matrix(CITIES, LABELS)
    result = mds.classical(data)
    assert result.labels == tuple(LABELS)
    np.testing.assert_allclose(result.coordinates, cities.coordinates)
    np.testing.assert_allclose(mds.spectrum(data), mds.spectrum(CITIES))
    np.testing.assert_allclose(mds.double_center(data), mds.double_center(CITIES))


def test_permuted_input_is_aligned_by_label(make_matrix, cities):
    shuffled = make_matrix(
        CITIES[np.ix_(PERMUTATION, PERMUTATION)], [LABELS[i] for i in PERMUTATION]
    )
    np.testing.assert_array_equal(cities.pairs(shuffled).original, cities.pairs(CITIES).original)
    np.testing.assert_allclose(cities.transform(shuffled), cities.coordinates[PERMUTATION])


@pytest.mark.parametrize("kind", [kind for kind in MATRIX_FACTORIES if "scikit-bio" not in kind])
def test_similarities_and_errors_preserve_labels(kind):
    similarities = MATRIX_FACTORIES[kind](500 - CITIES, LABELS)
    assert mds.classical(mds.from_similarity(similarities, "linear")).labels == tuple(LABELS)
    with pytest.raises(ValueError, match=r"entry \('A', 'A'\) is 500"):
        mds.classical(similarities)


def test_missing_value_error_names_labels():
    incomplete = np.where(CITIES == 73, np.nan, CITIES)
    frames = (
        MATRIX_FACTORIES["pandas, nullable"](incomplete, LABELS),
        MATRIX_FACTORIES["polars"](incomplete, LABELS).fill_nan(None),
    )
    for frame in frames:
        with pytest.raises(ValueError, match=r"\('C', 'D'\) is missing"):
            mds.classical(frame)


def test_arrows_aligns_rows_and_preserves_feature_names(make_table, cities):
    values = make_points(6, 3)
    arrows = cities.arrows(make_table(values[PERMUTATION], [LABELS[i] for i in PERMUTATION]))
    assert arrows.labels == ("x", "y", "z")
    np.testing.assert_allclose(arrows.values, cities.arrows(values).values)


def test_feature_table_preserves_labels_and_aligns_columns(make_table):
    values = make_points(6, 3)
    result = mds.classical(make_table(values, LABELS), metric="cityblock")
    assert result.labels == tuple(LABELS)
    reordered = pd.DataFrame(values[:, ::-1], columns=list("zyx"))
    for new in make_table(values, LABELS), reordered, pl.DataFrame(reordered.to_dict("list")):
        np.testing.assert_allclose(result.transform(new), result.coordinates)


def test_lazy_frame_raises():
    with pytest.raises(TypeError, match="LazyFrame"):
        mds.classical(MATRIX_FACTORIES["polars"](CITIES, LABELS).lazy())

"""Biplot arrows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from support import CITIES, make_counts

import mds


def test_arrows_equal_regression_direction_times_correlation():
    table = np.column_stack([make_counts(50, 6), np.full(50, 0.1)])
    frame = pd.DataFrame(table, [f"site {row}" for row in range(50)], list("abcdefg"))
    result = mds.classical(frame, metric="braycurtis")
    arrows = result.arrows(frame.sample(frac=1, random_state=0))
    assert arrows.labels == tuple("abcdefg")
    for column, arrow in zip(table.T[:6], arrows.values, strict=False):
        slopes = np.linalg.lstsq(result.coordinates, column - column.mean(), rcond=None)[0]
        correlation = np.corrcoef(result.coordinates @ slopes, column)[0, 1]
        assert_allclose(arrow, slopes / np.linalg.norm(slopes) * correlation)
    assert not arrows.values[6].any()
    assert_allclose(result.arrows(sparse.csr_array(table)).values, arrows.values, atol=1e-12)
    with pytest.raises(ValueError, match="no row labeled 'site 0'"):
        result.arrows(frame[1:])
    with pytest.raises(ValueError, match="infinite value"):
        result.arrows(frame.assign(c=np.inf))


@pytest.mark.parametrize("to_storage", [np.asarray, sparse.csr_matrix])
def test_arrows_are_invariant_to_column_scale_and_offset(to_storage):
    result, column = mds.classical(CITIES), CITIES[0]
    arrows = result.arrows(
        to_storage(np.c_[column, 1e-200 * column, 1e200 * column, 1e12 + column])
    )
    assert_allclose(arrows.values, result.arrows(column[:, None]).values.repeat(4, axis=0))


@pytest.mark.parametrize("to_storage", [np.asarray, sparse.csr_array])
def test_column_with_missing_values_is_fitted_to_its_other_rows(to_storage):
    table, weights = make_counts(30, 4).astype(float), np.arange(1.0, 31)
    result = mds.classical(table, metric="braycurtis", weights=weights)
    table[:5, 1] = table[3:, 2] = table[:, 3] = np.nan
    arrows = result.arrows(to_storage(table))
    for column, rows in (0, slice(None)), (1, slice(5, None)):
        roots = np.sqrt(weights[rows])
        design = np.column_stack([roots, result.coordinates[rows] * roots[:, None]])
        response = table[rows, column] * roots
        (_, *slopes), (residual,), *_ = np.linalg.lstsq(design, response)
        r_squared = 1 - residual / np.linalg.lstsq(design[:, :1], response)[1][0]
        assert arrows.r_squared[column] == pytest.approx(r_squared)
        assert_allclose(arrows.values[column], slopes / np.linalg.norm(slopes) * r_squared**0.5)
    assert np.isnan(arrows.values[2:]).all()


@pytest.mark.parametrize("dtype", ["float64", "Int64", "boolean"])
def test_series_is_aligned_and_named(cities, dtype):
    values = [1, 0, None, 1, 0, 0]
    series = pd.Series([*values, 1], list("ABCDEFG"), dtype, name="depth")[::-1]
    arrows = cities.arrows(series)
    assert arrows.labels == ("depth",)
    assert_allclose(arrows.values, cities.arrows(np.array(values, float)).values)


def test_arrows_print_as_table_and_convert_to_frame(cities):
    x, y = cities.coordinates.T
    arrows = cities.arrows(pd.DataFrame({"<x>": x, "down": -y}))
    assert [line.split() for line in repr(arrows).splitlines()] == [
        ["variable", "MDS1", "MDS2", "R²"],
        ["<x>", "1.000", "0.000", "1.000"],
        ["down", "0.000", "-1.000", "1.000"],
    ]
    assert "&lt;x&gt;" in arrows._repr_html_()
    expected = pd.DataFrame(arrows.values, ["<x>", "down"], ["MDS1", "MDS2"])
    pd.testing.assert_frame_equal(arrows.to_frame(), expected)

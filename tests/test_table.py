import pickle
from copy import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array

import mds
from mds._validation.containers import get_series_labels, to_labeled_values, to_table

LABELS = ("a", "<b>", "c")


@pytest.fixture
def metadata():
    data = {"site": np.array(["x", None, "<y>"], object), "ph": np.array([7, np.nan, 5.5])}
    return mds.Metadata(data, LABELS, "id")


def test_metadata_column_has_labels_and_is_read_only(metadata):
    column = metadata["site"]
    assert to_labeled_values(column, "color")[:3] == (["x", None, "<y>"], LABELS, "site")
    assert list(metadata["id"]) == list(LABELS)
    with pytest.raises(ValueError, match="read-only"):
        column[0] = "z"


def test_metadata_column_keeps_labels_only_where_the_order_is_kept(metadata):
    column = metadata["ph"]
    for derived in 2 * column, np.log(column), column > 6, pickle.loads(pickle.dumps(column)):
        assert get_series_labels(derived) == LABELS
    for derived in column[::-1], np.sort(column), np.cumsum(column):
        assert get_series_labels(derived) is None
    assert type(np.nansum(column)) is np.float64


def test_metadata_selection(metadata):
    subset = metadata[["ph"]]
    assert (subset.columns, subset.labels) == (("ph",), LABELS)
    with pytest.raises(KeyError, match="'site', 'ph'"):
        metadata["depth"]


def test_metadata_to_frame(metadata):
    frame = metadata.to_frame()
    assert (frame.index.name, tuple(frame.index)) == ("id", LABELS)
    assert list(map(str, frame.dtypes)) == ["category", "float64"]
    assert frame.isna().to_numpy().tolist() == [[False, False], [True, True], [False, False]]


def test_to_table_takes_the_numeric_columns_of_metadata(metadata):
    table = to_table(metadata)
    assert (table.columns, table.labels, table.kind) == (("ph",), LABELS, "features")
    assert (to_table(table).kind, to_table(table).metadata) == ("features", metadata)


@pytest.mark.parametrize("convert", [np.asarray, csr_array])
def test_table_to_frame(convert):
    table = mds.Table(convert(1 - np.eye(3)), LABELS)
    frame = table.to_frame()
    assert tuple(frame.index) == tuple(frame.columns) == LABELS
    assert_array_equal(frame, table)
    assert tuple(replace(table, kind="features").to_frame()) == (0, 1, 2)


@pytest.mark.parametrize("convert", [np.asarray, csr_array])
def test_table_repr_is_short(convert):
    text = repr(mds.Table(convert(np.eye(500)), kind="features"))
    assert text.startswith("Table of features: 500 × 500\n")
    assert len(text) < 500


def test_html_is_escaped(metadata):
    table = mds.Table(np.ones((3, 1)), LABELS, ("<i>",), metadata=metadata)
    html = table._repr_html_() + metadata._repr_html_()
    for tag in "b", "i", "y":
        assert f"<{tag}>" not in html
        assert f"&lt;{tag}&gt;" in html

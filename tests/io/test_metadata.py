"""Sample metadata. " / " ends a line."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mds


@pytest.mark.parametrize(
    "text",
    [
        "#SampleID\tsite\tday / #q2:types\tcategorical\tnumeric / 007\tleft, palm\t1 / #3\t\t2.5",
        "#SampleID\tsite\tday / #a comment / 007\tleft, palm\t1 / #3\tNA\t2.5",
        "id\tday\tsite / 007\t1\tleft, palm / #3\t2.5",
        "id\tday\tsite / #q2:missing\t\tINSDC:missing / 007\t1\tleft, palm / #3\t2.5\tnot provided",
        '\ufeffSamples by site\r / id,day,site\r / 007,1,"left, palm"\r / ,,\r / #3,2.5,\r / ',
        "id;site;day; / 007;left, palm;1; / #3;;2,5;",
        '"site" "day" / "007" "left, palm" 1 / "#3" NA 2.5',
        ',sample_id,site,day / 0,007,"left, palm",1 / 1,#3,,2.5',
    ],
)
def test_metadata(write_file, text):
    metadata = mds.read_metadata(write_file(text))
    assert (metadata.labels, sorted(metadata.columns)) == (("007", "#3"), ["day", "site"])
    assert metadata["site"].tolist() == ["left, palm", None]
    assert metadata["day"].tolist() == [1, 2.5]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "NA", "-"], [1, np.nan, np.nan]),
        (["01", "02", "10"], ["01", "02", "10"]),
        (["None", "-", "NA"], ["None", "-", None]),
        (["1", "2", "X"], ["1", "2", "X"]),
        (["9007199254740993", "1", "2"], ["9007199254740993", "1", "2"]),
    ],
)
def test_column_type(write_file, cells, expected):
    text = "id,x" + "".join(f" / s{index},{cell}" for index, cell in enumerate(cells))
    column = mds.read_metadata(write_file(text))["x"]
    assert column.dtype == (object if isinstance(expected[0], str) else np.float64)
    assert_array_equal(np.asarray(column), np.array(expected, column.dtype))


def test_q2_types_override_the_cells(write_file):
    text = "id\tplate\tday / #q2:types\tCategorical\tnumeric / a\t1\t01 / b\t2\t"
    metadata = mds.read_metadata(write_file(text))
    assert metadata["plate"].tolist() == ["1", "2"]
    assert_array_equal(metadata["day"], [1, np.nan])


def test_label_column(write_file):
    metadata = mds.read_metadata(write_file("site,tube / x,a / x,b"), label_column="tube")
    assert (metadata.labels, metadata.columns) == (("a", "b"), ("site",))


def test_repeated_column_names_are_distinguished(write_file):
    assert mds.read_metadata(write_file("id,x,x / a,1,2")).columns == ("x_1", "x_2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no data"),
        ("id,site", "no rows"),
        ("id,site / a,x / a,y", "line 3: duplicate label"),
        ("id,site / a,x / b,y,z / c,x", "line 3: expected 2 fields, got 3"),
        ("id\tday / #q2:types\tnumeric / a\tMonday", "line 3: 'Monday' is not a number"),
        ("id\tday / #q2:types\tdate / a\t1", "unknown type 'date'"),
    ],
)
def test_malformed_metadata_raises(write_file, text, message):
    with pytest.raises(mds.ParseError, match=message):
        mds.read_metadata(write_file(text))


@pytest.mark.parametrize("text", ["soil,id / sand,a / sand,b", "ph,sample / 4.5,a / 7,b"])
def test_identifier_column_gives_labels_if_the_first_is_a_variable(write_file, text):
    assert mds.read_metadata(write_file(text)).labels == ("a", "b")

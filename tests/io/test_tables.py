"""Delimited feature tables. " / " ends a line."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import mds

VALUES = [[1.5, 2], [3, 4], [5, 0]]
ABC, XY, IDS = ("a", "b", "c"), ("x", "y"), ("7", "8", "9")


@pytest.fixture
def read_table(read_text):
    return lambda text, **options: read_text(text, layout="table", **options)


@pytest.mark.parametrize(
    ("text", "labels", "columns", "metadata"),
    [
        ("1.5,2 / 3,4 / 5,0", None, None, ()),
        ("x,y / 1.5,2 / 3,4 / 5,0", None, XY, ()),
        ("a,1.5,2 / b,3,4 / c,5,0", ABC, None, ()),
        ("Title /  / ;x;y; / a;1,5;2; / b;3;4; / c;5;0;", ABC, XY, ()),
        ("Survey,2024 / town,x,y / a,1.5,2 / b,3,4 / c,5,0", ABC, XY, ()),
        ("My two columns / x y / 1.5 2 / 3 4 / 5 0", None, XY, ()),
        ('"x" "y" / "7" 1.5 2 / "8" 3 4 / "9" 5 0', IDS, XY, ()),
        (",0,1 / 0,1.5,2 / 1,3,4 / 2,5,0", ("0", "1", "2"), ("0", "1"), ()),
        ("sample_id,x,y / 7,1.5,2 / 8,3,4 / 9,5,0", IDS, XY, ()),
        ("station,x,y / 7,1.5,2 / 8,3,4 / 9,5,0", IDS, XY, ()),
        ("x,SampleID,y / 1.5,7,2 / 3,8,4 / 5,9,0", IDS, XY, ()),
        (",sample_id,x,y / 0,7,1.5,2 / 1,8,3,4 / 2,9,5,0", IDS, XY, ()),
        (",sample_id,x,y / 4,7,1.5,2 / 1,8,3,4 / 2,9,5,0", IDS, XY, ()),
        ('"","town","x","y" / "1","a",1.5,2 / "2","b",3,4 / "3","c",5,0', ABC, XY, ()),
        ("vial,x,y / 01,1.5,2 / 07,3,4 / 10,5,0", ("01", "07", "10"), XY, ()),
        ("patient,x,y / 7,1.5,2 / 7,3,4 / 9,5,0", None, XY, ("patient",)),
        ("x,y,species / 1.5,2,p / 3,4,p / 5,0,q", None, XY, ("species",)),
        ("1.5,2,p / 3,4,p / 5,0,q", None, None, ("column_2",)),
        ("g,x,h,y,k / p,1.5,u,2, / p,3,u,4,z / q,5,,0,z", None, XY, ("g", "h", "k")),
        ("id;day;x;y / a;01.02.2024;1,5;2 / b;02.02.2024;3;4 / c;;5;0", ABC, XY, ("day",)),
        ("id,x,,y / a,1.5,,2 / b,3,,4 / c,5,,0", ABC, XY, ()),
        ('id,x,y / "# 1",1.5,2 / # a note / b,3,4 / "# 3",5,0', ("# 1", "b", "# 3"), XY, ()),
        (",x,y,All / a,1.5,2,3.5 / b,3,4,7 / c,5,0,5 / All,9.5,6,15.5", ABC, XY, ()),
        ("id,x,n,y / #q2:types,,categorical, / a,1.5,1,2 / b,3,1,4 / c,5,2,0", ABC, XY, ("n",)),
    ],
)
def test_table(read_table, text, labels, columns, metadata):
    table = read_table(text)
    assert (table.labels, table.columns, table.kind) == (labels, columns, "features")
    assert (table.metadata.labels, table.metadata.columns) == (labels, metadata)
    assert_array_equal(table.values, VALUES)


@pytest.mark.parametrize(
    ("text", "line", "parameter"),
    [
        ("town,2001,2002 / a,1.5,2 / b,3,4", 1, "header"),
        ("spectrum,4000,3982,3964 / s1,.1,.2,.3 / s2,.3,.2,.4", 1, "header"),
        ("spectrum,3999.6,4100.2,3964.1 / oak,.1,.2,.3 / ash,.3,.2,.4", 1, "header"),
        ("mz,445.1,203.8,310.5 / s1,100.5,900.2,5.5 / s2,30.1,20.5,700.1", 1, "header"),
        ("4000,3982,4100 / .1,.2,.3 / .3,.2,.4", 1, "header"),
        ("0,1,2 / 1.5,2,3 / 3,4,5", 1, "header"),
        ("a,1.5,2x / b,3,4 / c,5,0", 1, "header"),
        ("2001,2002,2003 / 900.5,2.5,3.5 / 2.5,1.5,3", 1, "header"),
        ("400.5,410,430 / .5,.2,.3 / .1,.2,.3", 1, "header"),
        ("x,y / 1,1.5 / 2,4 / 3,0", 2, "row_labels"),
        ("mouse,x,y / 17,1.5,2.2 / 17,3.1,4 / 8,1,2.5", 2, "row_labels"),
        ("trap,x,y / 11,3,0 / 33,1,70 / 20,2,2", 2, "row_labels"),
        ("x,y / 1.5,2,9 / 3.5,4,8 / 5.5,6,7", 2, "row_labels"),
        (",x,y / a,1,2 / b,3,4 / Total,4,6", 4, "row_labels"),
        (",x,y / Total,4,6 / a,1,2 / b,3,4", 2, "row_labels"),
        (",x,y,All / a,1,3,2 / b,3,5,4 / All,2,4,3", 4, "row_labels"),
        ("id,x,y / a,1,2 / # 3,3,4 / c,5,0", 3, "row_labels"),
        (",x,y,Total / a,1,2,3 / b,3,4,7", 1, "exclude"),
        (",Total,x,y / a,3,1,2 / b,9,3,4", 1, "exclude"),
        (",mouse,x" + "".join(f" / {i},{i + 50},.5" for i in range(6)), 2, "exclude"),
        ("id,x,y / a,1,<LOD / b,3.5,4 / c,5,6", 2, "exclude"),
        ("id,x,y / a,1,5% / b,3.5,4% / c,5,6%", 2, "exclude"),
        (
            "id,x,y" + "".join(f" / s{i},.5,{'ND' if i < 50 else 3}" for i in range(60)),
            2,
            "exclude",
        ),
        (",x,y / a,1,2 / b,3, / c,5,0", 3, "missing"),
        (",x,y / a,1,2 / b,3 / c,5,0", 3, None),
        (",x,y / a,1,2 / b,3,4,5 / c,5,0", 3, None),
        (",x,y,z / a,1,2 / b,3,4", 2, None),
        ("id,x,y / a,1,2 / b,3,4 / a,5,0", 4, None),
        ("town,x,y / a,1,2 / b,3,4 / ,5,0", 4, None),
        ("id,x / \xe9,1 / e\u0301,2", 3, None),
        ("n,x,y / a,big,red / b,3,4 / c,5,0", 2, None),
        ("id,x / a,<LOD / b,3.5 / c,5", 2, None),
        ("id x y / a yes no / b 3.5 4 / c 5 6", 2, None),
        ("n,x,y,z / a,lost / b,3.5,4,1 / c,5,6,1", 2, None),
    ],
)
def test_error_has_line_and_parameter(read_table, text, line, parameter):
    with pytest.raises(mds.ParseError) as error:
        read_table(text)
    assert (error.value.line, error.value.parameter) == (line, parameter)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("x,y / 0,0 / 3,4 / 9,12", {}),
        ("x,total / 0,0 / 3,4 / 9,12", {}),
        ("x,total / 0,0 / 3,3 / 9,9", {"header": True}),
        ("x,total / 0,0 / 3,3 / 9,9", {"columns": ["x", "total"]}),
        ("id,y / 0,0 / 3,4 / 9,12", {"row_labels": False}),
        ("id,x / # 1,0 / # 2,3 / # 3,9", {"row_labels": True}),
        (",x / a,0 / b,3 / Total,9", {"row_labels": True}),
    ],
)
def test_first_feature_is_kept(read_table, text, options):
    assert_array_equal(read_table(text, **options).values[:, 0], [0, 3, 9])


def test_header_option_does_not_admit_a_total_among_numeric_names(read_table):
    with pytest.raises(mds.ParseError, match="Total"):
        read_table("town,2001,2002,Total / a,1,2,3 / b,3,4,7", header=True)


def test_header_and_row_labels(read_table):
    text = "0,1,2 / 1,2, / 2,4,5"
    plain = read_table(text, header=False, row_labels=False, missing="nan")
    assert_array_equal(plain, [[0, 1, 2], [1, 2, np.nan], [2, 4, 5]])
    named = read_table(text, header=True, row_labels=True, missing="nan")
    assert (named.labels, named.columns) == (("1", "2"), ("1", "2"))


@pytest.mark.parametrize(
    "options",
    [{"columns": ["x", "y"]}, {"columns": [4, 1, 2], "exclude": [4]}, {"exclude": ["depth", 4]}],
)
def test_column_selection(read_table, options):
    text = "depth,x,y,town,note / 9,1.5,2,a,1 / 8,3,4,b,lost / NA,5,0,c,2"
    table = read_table(text, label_column="town", **options)
    assert (table.labels, table.columns, table.metadata.label_column) == (ABC, XY, "town")
    assert_array_equal(table, VALUES)
    assert_array_equal(table.metadata["depth"], [9, 8, np.nan])


def test_columns_sets_the_order(read_table):
    table = read_table("id,x,y,z / a,1,2,3 / b,4,5,6", columns=["z", "x", "y"])
    assert_array_equal(table, [[3, 1, 2], [6, 4, 5]])


def test_transpose(read_table):
    text = "gene,length,a,b,c,note / x,90,1.5,3,5,p / y,70,2,4,0,q / z,80,1,NA,1,q"
    table = read_table(text, transpose=True, exclude=["length", "z"])
    assert (table.labels, table.columns, table.metadata.columns) == (ABC, XY, ())
    assert_array_equal(table, VALUES)


def test_unknown_column_lists_at_most_ten_names(read_table):
    text = pd.DataFrame(np.full((2, 30), 0.5)).add_prefix("f").to_csv()
    with pytest.raises(mds.ParameterError, match="'f8' and 21 more") as error:
        read_table(text, columns=["g"])
    assert (error.value.parameter, error.value.value) == ("columns", "g")


@pytest.mark.parametrize(("delimiter", "decimal"), [",.", ";,", "\t."])
def test_many_batches(read_table, delimiter, decimal):
    values = np.random.default_rng(0).random((3000, 6))
    values[2500, 3] = np.nan
    frame = pd.DataFrame(values, [f"s.{i}" for i in range(3000)], list("uvwxyz"))
    frame.insert(2, "note", ["a, b.", 'say "c"\r\nd', "e"][1:2] * 10 + ["a, b."] * 2990)
    table = read_table(frame.to_csv(sep=delimiter, decimal=decimal), missing="nan")
    assert table.labels == tuple(frame.index)
    assert table.metadata["note"].tolist() == frame["note"].tolist()
    assert_array_equal(table, values)


@pytest.mark.parametrize("options", [{"symmetrize": True}, {"cutoff": 0}])
def test_pairwise_option_raises(read_table, options):
    with pytest.raises(mds.ParameterError) as error:
        read_table("x,y / 1.5,2 / 3,4", **options)
    assert error.value.parameter in options


def test_fit_rejects_large_integers_that_parsing_has_rounded(tmp_path):
    path = tmp_path / "table.csv"
    rows = [f"s{row},{row % 3}.5,{2**61 + 100 * row**2}" for row in range(7)]
    path.write_text("\n".join(["sample,x,time", *rows]))
    with pytest.raises(mds.InvalidFeaturesError, match=r"'time' has values near 2\.31e\+18"):
        mds.classical(mds.read(path, layout="table"), metric="euclidean")
    kept = mds.read(path, layout="table", exclude=["time"])
    assert mds.classical(kept, 1, metric="euclidean").explained[0] == pytest.approx(1)

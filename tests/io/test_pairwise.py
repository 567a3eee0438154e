"""Distances as people save or type them. A `/` with a space on each side ends a line."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import squareform

import mds

DISTANCES = np.array([[0, 1.5, 2], [1.5, 0, 3], [2, 3, 0]])
ABC = ("A", "B", "C")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff,A,B,C\r / A,0,1.5,2\r / B,1.5,0,3\r / C,2,3,0\r",
        ";A;B;C; / A;0;1,5;2; / B;1,5;0;3; / C;2;3;0;",
        'id,A,B,C / A,0,"1,5",2 / B,"1,5",0,3 / C,2,3,0',
        '"A" "B" "C" / "A" 0 1.5 2 / "B" 1.5 0 3 / "C" 2 3 0',
        "|A|B|C / A|0|1.5|2 / B|1.5|0|3 / C|2|3|0",
        " , A, B, C / A , 0, 1.5, 2 / B , 1.5, 0, 3 / C , 2, 3, 0",
        "Towns, by road / # n = 3 /  / ,A,B,C / ,,, / A,0,1.5,2 / # x / B,1.5,0,3 / C,2,3,0",
        "Table 1 / ,A,B,C / A,0,1.5,2 / B,1.5,0,3 / C,2,3,0",
        "Towns,,,, / ,,A,B,C / ,A,0,1.5,2 / ,B,1.5,0,3 / ,C,2,3,0",
        ",A,B,C / A,0,1.5,2 / B,1.5,0,3 / C,2,3,0 / Source: an atlas,,,",
        ",c,a,b / A,2,0,1.5 / B,3,1.5,0 / C,0,2,3",
        "a,b,d / A,B, / A,C,2 / C,A, / B,C,3 / B,A,1.5",
        ",C,A,B / A,2,0,1.5 / B,3,1.5,0 / C,0,2,3",
        ",A,B,C / A,,1.5,2 / B,1.5,,3 / C,2,3,",
        ",A,B,C / A,–,1.5,2 / B,1.5,–,3 / C,2,3,–",
        ",A,B,C / A,,1.5,2 / B,,,3 / C,,,",
        ",A,B,C / A,0,NA,NA / B,1.5,0,NA / C,2,3,0",
        ",A,B,C / A,0,1.5,2 / B,0,0,3 / C,0,0,0",
        ",A,B,C / A / B,1.5 / C,2,3",
        ",A,B / B,1.5, / C,2,3",
        ",B,C / A,1.5,2 / B,,3",
        ",0,1,2 / A,0,1.5,2 / B,1.5,0,3 / C,2,3,0",
        ",A,B,C / 1,0,1.5,2 / 2,1.5,0,3 / 3,2,3,0",
        "A,B,C / 0,1.5,2 / 1.5,0,3 / 2,3,0",
        "A,B,C / 1.5 / 2,3",
        "Title / A,0 / B,1.5,0 / C,2,3,0",
        "Title / A / B,1.5 / C,2,3",
        "A,0,1.5,2 / B,0,3 / C,0",
        "A,1.5,2 / B,3 / C",
        "3 / A 0 1.5 2 / B 1.5 0 3 / C 2 3 0",
        "3 / A 0 / B 1.5 0 / C 2 3 0",
        "3 / A 1.5 2 / B 3 / C",
        "3 / A         0 1.5 /   2 / B         0 3 / C         0",
        "A B 1.5 / A C 2 / B C 3",
        "A;B;1,5 / B;A;1,5 / A;A;0 / A;C;2 / C;B;3",
        "a,b,similarity,dist / A,B,9,1.5 / A,C,9,2 / B,C,9,3",
        ",a,b,value / 0,A,B,1.5 / 1,A,C,2 / 2,B,C,3",
        "A,B,NA / A,C,2 / B,C,3 / B,A,1.5",
    ],
)
def test_labeled_distances(read_text, text):
    table = read_text(text)
    assert (table.labels, table.columns) == (ABC, None)
    assert_array_equal(table.values, DISTANCES)


@pytest.mark.parametrize(
    "text",
    [
        "0,1.5,2 / 1.5,0,3 / 2,3,0",
        "# saved by NumPy / 0 1.5e0 2 / 1.5 0 3 / 2 3 0",
        "-,1.5,2 / 1.5,-,3 / 2,3,-",
        ",1.5,2 / 1.5,,3 / 2,3,",
        "0 / 1.5 0 / 2 3 0",
        "- / 1.5 - / 2 3 -",
        "1.5 / 2 3",
        "0 1.5 2 / 0 3 / 0",
        "1.5 2 / 3",
        "0,1.5,2 / ,0,3 / ,,0",
        ",1.5,2 / ,,3 / ,,",
        ",, / 1.5,, / 2,3,",
    ],
)
def test_unlabeled_distances(read_text, text):
    table = read_text(text)
    assert table.labels is None
    assert_array_equal(table.values, DISTANCES)


@pytest.mark.parametrize(
    "labels",
    [
        ("007", "NA", "#3"),
        ("#1", "#2", "#3"),
        ("# 1", "# 2", "# 3"),
        ("10317.01", "10317.02", "10317.03"),
        ("3", "1", "2"),
        ("0", "1", "2"),
        ("1.10", "1.1", "1e3"),
        ("Zürich", "=1+1", "Site 1"),
        ("k__A;1", "gi|12|x", "5 in"),
    ],
)
@pytest.mark.parametrize("corner", ["", "id"])
@pytest.mark.parametrize("delimiter", ",\t")
def test_labels_are_verbatim(read_text, labels, corner, delimiter):
    rows = [
        [corner, *labels],
        *([a, *map(str, row)] for a, row in zip(labels, DISTANCES, strict=True)),
    ]
    table = read_text("\n".join(map(delimiter.join, rows)))
    assert table.labels == labels
    assert_array_equal(table.values, DISTANCES)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ('"a, ""b""",0,1.5,2 / "c / d",1.5,0,3 / e",2,3,0', ('a, "b"', "c\nd", 'e"')),
        (",X1,a.b,c / 1,0,1.5,2 / a b,1.5,0,3 / c,2,3,0", ("1", "a b", "c")),
        ("7,0,1.5,2 / 8,1.5,0,3 / 9,2,3,0", ("7", "8", "9")),
        ("0,1,2 / 0,1.5,2 / 1.5,0,3 / 2,3,0", ("0", "1", "2")),
        ("7 8 1.5 / 7 9 2 / 8 9 3", ("7", "8", "9")),
        ("3 / 7 / 8 1.5 / 9 2 3", ("7", "8", "9")),
        ("3 / Hu 1       / Mo 2      1.5 / Ra 3      2 3", ("Hu 1", "Mo 2", "Ra 3")),
        (
            "3 / Sample 001 / Sample 0021.5 / Sample 0032 3",
            ("Sample 001", "Sample 002", "Sample 003"),
        ),
        ("3 / a long name 1 / b c\t1.5 / d e\t2\t3", ("a long name 1", "b c", "d e")),
    ],
)
def test_labels_with_special_syntax(read_text, text, labels):
    table = read_text(text)
    assert table.labels == labels
    assert_array_equal(table.values, DISTANCES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no data"),
        ("some words", "no row of numbers"),
        (",A,B,C / A,0,1,2 / B,1,0 / C,2,3,0", "line 3: expected 3 values, got 2"),
        (",A,B,C / A,0,1,2 / B,1,0,3,4 / C,2,3,0", "line 3: expected 3 values, got 4"),
        (",A,B,C / A,0,1,2 / B,1,0,3 / C,2", "line 4: expected . (values|fields)"),
        ("0.1 / 0.2 0.3 / 0.4 0.5 / 0.6 0.7 0.8 0.9", "line 3: expected . (values|fields)"),
        ("A,0,1,2 / B,1,0,3 / A,2,3,0", "line 3: duplicate label 'A', first on line 1"),
        (",A,A,C / A,0,1,2 / B,1,0,3 / C,2,3,0", "line 1: duplicate label"),
        (",A,B,D / A,0,1,2 / B,1,0,3 / C,2,3,0", "line 1: column 'D' has no row"),
        (",A,B,C / A,0,1,2 / B,1,0,3", "line 1: the header has 3 labels, but the rows hold 2"),
        ("A,B,C / 0 / 1.5,0", "line 1: the header has 3 labels, but the rows hold 2"),
        (",A,B,C / A,0,1,2 / B,1,0,3 km / C,2,3,0", "line 3: '3 km' is not a number"),
        (",A,B,C / A,0,1,2 / B,1,0,1_0 / C,2,3,0", "line 3: '1_0' is not a number"),
        (",A,B,C / A,0,1,2 / B,1,0,NA / C,2,NA,0", "line 3: .* 'B' and 'C' is missing"),
        (",A,B,C / A / B,1 / C,,3", "line 4: .* 'A' and 'C' is missing"),
        ('"A,0,1 / B,1,0', "line 1: a quotation mark is never closed"),
        ("A;0;1,5;2.5 / B;1,5;0;3 / C;2.5;3;0", "line 1: '2.5' is not a number if"),
        ("0 1 2 / 1 0 3", "not a square matrix"),
        ("1.5,2.5 / 3.5,4.5 / 5.5,6.5", "layout='table'"),
        ("1 / .5 1 / .2 .3 1", "line 1: .* may or may not include its diagonal"),
        ("0 / 1.5 0.001 / 2 3 0", "may or may not include its diagonal"),
        ("Title / A,1 / B,.5,1 / C,.2,.3,1", "may or may not include its diagonal"),
        ("2 0 / 9 40 0 / 4 50 30 0", "row_labels=True or row_labels=False"),
        ("1 / 2 5 / 3 6 7", "row_labels=True or row_labels=False"),
        ("411,, / 2l3,204, / 219,203,73", "row_labels=True or row_labels=False"),
        (",1,2 / 1,,3 / 2,3,", "may be a header or distances"),
        ("411 0 / 213 204 0 / 219 203 73 0", "line 1: .*row_labels=True or row_labels=False"),
        ("411 0 204 203 / 213 204 0 73 / 219 203 73 0", "row_labels=True or row_labels=False"),
        ("0 411 213 / 0 411 213 / 411 0 204 / 213 204 0", "line 1: .*header=True or header=False"),
        ("999999999999 / A / B 1", "line 1: the count is 999999999999, but 2 rows"),
        ("108,171x,101 / 164,157 / 122", "line 1: .*header=True or header=False"),
        ("108x / 171,164 / 101,157,122", "row_labels=True or row_labels=False"),
        ("2024 / A,0 / B,1,0 / C,2,3,0", "line 1: the rows below this one end in zeros"),
        ("A,0x,1,2,3 / B,0,4,5 / C,0,6 / D,0", "line 1: the header has"),
        ("3 / s0 0.00x / s1 13.50 0.00 / s2 21.38 20.50 0.00", "line 2: '0.00x' is not a number"),
        (",1.5,2,2.5 / 1.5,0,3,2 / 2,3,0,1 / 2.5,2,1,0", "line 1: .*put 0 in the corner"),
        (",A,B,C / A,oops / B,1,0 / C,2,3,0", "line 2: 'oops' is not a number"),
        ("2 / A / B 1 / C 2 3", "count is 2, but 3 rows"),
        ("3 / A 0 1 2 / B 1 0 / C 2 3 0", "line 3: expected . (values|fields)"),
        ("3 / A / B 1 / B 2 3", "line 4: duplicate label"),
        ("A B 1 / A C NA / B C 3", "line 2: .* 'A' and 'C' is missing"),
        ("a,b,d / A,B,l / A,C,2 / B,C,3", "line 2: 'l' is not a number"),
        ("A B 1 / A C 2", "for 'B' and 'C' is missing"),
        ("A B 1 / A C 2 / B C 3 / B A 4", "line 4: conflicting .* 4 here, 1 on line 1"),
        ("A B 1 / A C 2 / B C 3 / A B 4", "line 4: conflicting .* 4 here, 1 on line 1"),
        ("A,B,1 / A,C,2,5 / B,C,3", "line 2: expected . (values|fields)"),
        ("A,B,1,5 / A,C,2,5 / B,C,3,5", "pass column"),
    ],
)
def test_error_has_line_and_cause(read_text, text, message):
    with pytest.raises(mds.ParseError, match=rf"input\.txt: .*{message}"):
        read_text(text)


@pytest.mark.parametrize(
    ("text", "options", "upper"),
    [
        ("1 / 2 5 / 3 6 7", {"row_labels": True}, [5, 6, 7]),
        ("1 / 2 5 / 3 6 7", {"row_labels": False}, [1, 2, 3, 5, 6, 7]),
        ("1 / .5 1", {"diagonal": True}, [0.5]),
        ("1 / .5 1", {"diagonal": False}, [1, 0.5, 1]),
        (",1,2 / 1,,3 / 2,3,", {"header": True}, [3]),
        (",1,2 / 1,,3 / 2,3,", {"header": False}, [1, 2, 3]),
        (",Ath,Bar / Athens,0,5 / Barcelona,5,0", {"header": False}, [5]),
        ("A,B,1,5", {"column": 3}, [5]),
        ("a,b,x,y / A,B,1,5", {"column": "y"}, [5]),
        ("A:0:5 / B:5:0", {"delimiter": ":"}, [5]),
        ("A B 1 / A C 2", {"missing": "nan"}, [1, 2, np.nan]),
        ("A,0,1,2 / B,1,0, / C,2,,0", {"missing": "nan"}, [1, 2, np.nan]),
        ("A;0;1.234,5;2.345 / B;;0;0,5 / C;;;0", {}, [1234.5, 2345, 0.5]),
        ('A,0,"1,234.5" / B,"1,234.5",0', {}, [1234.5]),
        ("A;0;1\xa0234 / B;1 234;0", {}, [1234]),
        ("A,0,1.234 / B,1.234,0", {}, [1.234]),
    ],
)
def test_options_and_number_formats(read_text, text, options, upper):
    values = read_text(text, **options).values
    assert_array_equal(values[np.triu_indices(len(values), 1)], upper)
    assert_array_equal(values, values.T)


@pytest.mark.parametrize(("delimiter", "mark"), [";,", ";.", "\t,", "\t."])
def test_ambiguous_decimal_mark_raises(read_text, delimiter, mark):
    text = f"A / B;1{mark}234 / C;987;500".replace(";", delimiter)
    with pytest.raises(mds.ParseError, match=r"line 2: .*decimals or thousands"):
        read_text(text)
    assert read_text(text, decimal=mark).values[0, 1] == 1.234
    assert read_text(text, decimal=",.".replace(mark, "")).values[0, 1] == 1234


@pytest.mark.parametrize("labels", ["1 2 3", "101 102 103", "05 09 07"])
def test_numbering_labels_integer_distances(read_text, labels):
    table = read_text("{} 0 / {} 40 0 / {} 50 30 0".format(*labels.split()))
    assert table.labels == tuple(labels.split())
    assert_array_equal(table, [[0, 40, 50], [40, 0, 30], [50, 30, 0]])


def test_numbered_header_equal_to_first_row(read_text):
    assert read_text("0,1,2 / 0,1,2 / 1,0,1 / 2,1,0").labels == ("0", "1", "2")


def test_equal_distances_are_not_a_pair_list(read_text):
    assert_array_equal(read_text("0 5 5 / 5 0 5 / 5 5 0"), 5 - 5 * np.eye(3))


def test_read_does_not_validate_distances(read_text):
    assert_array_equal(read_text("A,1,−2 / B,3,1"), [[1, -2], [3, 1]])


@pytest.mark.parametrize("padding", [" ", " " * 9])
def test_phylip_nonzero_diagonal_is_not_part_of_labels(read_text, padding):
    table = read_text(f"2 / A{padding}1.000000 / B{padding}0.500000 1.000000")
    assert table.labels == ("A", "B")
    assert_array_equal(table, [[1, 0.5], [0.5, 1]])


def test_short_pair_list_does_not_allocate_large_matrix(read_text):
    text = "".join(f"a{i} b{i} 1\n" for i in range(20_000))
    with pytest.raises(mds.ParseError, match="is missing"):
        read_text(text)
    with pytest.raises(mds.ParseError, match="too few"):
        read_text(text, missing="nan")


@pytest.mark.parametrize("blank", ["", "-", "NA", "n/a"])
@pytest.mark.parametrize(("delimiter", "end"), [(",", ""), (";", ";"), ("\t", "")])
def test_long_rows_in_many_batches(read_text, blank, delimiter, end):
    upper = np.triu(np.random.default_rng(0).random((200, 200)), 1)
    rows = [[f"s{i}", *map(repr, row)] for i, row in enumerate((upper + upper.T).tolist())]
    for blanks in [(120, 120)], zip(*np.tril_indices(200), strict=True):
        for i, j in blanks:
            rows[i][1 + j] = blank
        text = "".join(f"{delimiter.join(row)}{end}\n" for row in rows)
        table = read_text(text.replace(".", ",") if delimiter == ";" else text)
        assert_array_equal(table.values, upper + upper.T)
        assert table.values.flags.c_contiguous


@pytest.mark.parametrize(
    "option",
    [
        {"layout": "csv"},
        {"missing": "skip"},
        {"decimal": ";"},
        {"delimiter": ""},
        {"header": 0},
        {"kind": "table"},
        {"cutoff": np.nan},
        {"encoding": "hex"},
        {"columns": [1.5]},
        {"exclude": [0]},
    ],
)
def test_invalid_option_raises(read_text, option):
    with pytest.raises((mds.ParameterError, mds.ParameterTypeError)) as error:
        read_text("0 1\n1 0\n", **option)
    assert error.value.parameter in option


@pytest.mark.parametrize(
    "text",
    [",A,B,C / A,0,1,2 / B,2,0,NA / C,2,3,0", "A B 1 / B A 2 / A C 2 / C A 2 / C B 3"],
)
def test_symmetrize(read_text, text):
    assert_array_equal(read_text(text, symmetrize=True), DISTANCES)


def test_symmetrize_does_not_halve_a_single_triangle(read_text):
    assert_array_equal(read_text("0,0,0 / 1.5,0,0 / 2,3,0", symmetrize=True), DISTANCES)


@pytest.mark.parametrize("text", ["A B 1.5 / A C 2", "3 / A / B 1.5 / C 2 NA"])
def test_cutoff_replaces_missing_pairs(read_text, text):
    assert_array_equal(read_text(text, cutoff=3), DISTANCES)


@pytest.mark.parametrize("text", ["3 / A / B\t98.5 / C\t98\t97", "A B 98.5 / A C 98 / B C 97"])
def test_percent_identities_require_kind(read_text, text):
    with pytest.raises(mds.ParseError) as error:
        read_text(text)
    assert error.value.parameter == "kind"
    assert read_text(text, kind="distances").values[0].tolist() == [0, 98.5, 98]
    table = read_text(text, kind="similarities")
    assert_array_equal(mds.from_similarity(table, "linear", maximum=100), DISTANCES)


def test_column_name_marks_similarities(read_text):
    table = read_text("a,b,similarity / A,B,0.5")
    assert table.kind == "similarities"
    assert_array_equal(table, [[np.nan, 0.5], [0.5, np.nan]])


@pytest.mark.parametrize(
    "text", ["\xe9 B 1.5 / e\u0301 C 2 / B C 3", ",e\u0301,B,C / \xe9 / B,1.5 / C,2,3"]
)
def test_labels_match_after_normalization(read_text, text):
    table = read_text(text)
    assert table.labels == ("\xe9", "B", "C")
    assert_array_equal(table, DISTANCES)


@pytest.mark.parametrize("line", ["{}\t{}\t{!r}", '"{}","{}",{!r},\r', " {}  {} {!r}"])
def test_pairs_in_many_batches(read_text, line):
    expected = squareform(np.random.default_rng(0).random(160 * 159 // 2))
    pairs = zip(*np.triu_indices(160, 1), strict=True)
    rows = [line.format(f"s{i}", f"s{j}", expected[i, j].item()) for i, j in pairs]
    rows.insert(5000, "# a comment")
    table = read_text("\n".join(rows))
    assert table.labels == tuple(f"s{i}" for i in range(160))
    assert_array_equal(table, expected)
    with pytest.raises(mds.ParseError) as error:
        read_text("\n".join([*rows, line.format("s9", "s2", 7)]))
    assert (error.value.line, error.value.parameter) == (len(rows) + 1, "symmetrize")


@pytest.mark.parametrize("decimal", ".,")
def test_pair_values_are_correctly_rounded(read_text, decimal):
    rng = np.random.default_rng(0)
    formats = ["{:.0f}", "{:.3f}", "{:.9f}", "{:.14f}", "{:.17g}", "{:.5e}", "{:+.25f}"]
    cells = [rng.choice(formats).format(x) for x in 10 ** rng.uniform(-5, 8, 80 * 79 // 2)]
    rows = zip(*np.triu_indices(80, 1), cells, strict=True)
    text = "\n".join(f"s{i};s{j};{cell.replace('.', decimal)}" for i, j, cell in rows)
    assert squareform(read_text(text).values).tolist() == list(map(float, cells))


@pytest.mark.parametrize("cell", ["1.2.3", "1e", "--1", "1-2", "e5", "0x10", "1" * 70 + "x"])
def test_invalid_pair_value_raises(read_text, cell):
    with pytest.raises(mds.ParseError, match="not a number") as error:
        read_text(f"A B 1.5 / A C 2 / B C {cell}", decimal=".")
    assert error.value.line == 3

"""Generated valid input: the tokenizer agrees with Python, and matrices round-trip."""

import csv
import io
import math
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import mds
from mds._io.dialect import Dialect

seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)
TRIANGLES = {"square": lambda i, j: True, "lower": int.__ge__, "upper": int.__le__}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "input.txt"


def make_number_cells(rng, count):
    """Return numbers in common formats, and next to the midpoints of adjacent floats."""
    numbers = (10 ** rng.uniform(-9, 20, count) * rng.choice([-1, 1], count)).tolist()
    formats = ["%r", "%.0f", "%+.3f", "%.17g", "%.18e", "%.5E", "%.25f"]
    cells = [number_format % number for number_format in formats for number in numbers]
    powers_of_two = 2.0 ** rng.integers(-12, 63, count)
    for number in [*numbers, *powers_of_two, *np.nextafter(powers_of_two, 0)]:
        midpoint = (Decimal(number) + Decimal(math.nextafter(number, math.inf))) / 2
        cells += [f"{midpoint:.{digit_count}e}" for digit_count in (16, 17, 18)]
    return [
        *cells,
        "-0",
        ".5",
        "5.",
        "0e999",
        "1e-999",
        "1e999",
        "0" * 40 + "1",
        "9" * 19,
        "9" * 20,
    ]


@pytest.mark.parametrize("decimal", ".,")
def test_numbers_are_correctly_rounded(decimal):
    cells = make_number_cells(np.random.default_rng(0), 2000)
    dialect = Dialect(decimal=decimal)
    values = dialect.parse_plain_cells([cell.replace(".", decimal) for cell in cells])
    assert values.tobytes() == np.array(list(map(float, cells))).tobytes()


@seeded
@given(
    st.lists(st.text('a1é𝑥",;\t |\n').map(lambda cell: cell.strip(" \t")), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_split_inverts_csv_writer(cells, delimiter, quoting):
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow(cells)
    assert Dialect(delimiter).split(text.getvalue().removesuffix("\r\n")) == cells


@st.composite
def draw_matrix_files(draw):
    """Return the text of a matrix, with its distances and labels."""
    n = draw(st.integers(3, 7))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    upper = np.triu(rng.integers(1, 300, (n, n)) / draw(st.sampled_from([1, 4])), 1)
    distances = upper + upper.T
    names = [f"{draw(st.sampled_from(['s', '', '00', '#']))}{k + 11}" for k in rng.permutation(n)]
    is_written = TRIANGLES[draw(st.sampled_from(sorted(TRIANGLES)))]
    diagonal = draw(st.sampled_from(["0", "-", ""]))
    filler = draw(st.sampled_from(["0", "NA", ""]))
    rows = [
        [
            diagonal if i == j else f"{d:g}" if is_written(i, j) else filler
            for j, d in enumerate(row)
        ]
        for i, row in enumerate(distances)
    ]
    row_labels, header = draw(st.booleans()), draw(st.booleans())
    if row_labels:
        rows = [[name, *row] for name, row in zip(names, rows, strict=True)]
    if header:
        rows.insert(0, [draw(st.sampled_from(["", "id"]))] * row_labels + names)
    delimiter, end = draw(st.sampled_from(",;\t")), draw(st.booleans())
    text = "".join(delimiter.join(row + [""] * end) + "\n" for row in rows)
    if delimiter == ";":
        text = text.replace(".", ",")
    return text, distances, tuple(names) if header or row_labels else None, header, row_labels


@seeded
@given(draw_matrix_files())
def test_matrix_round_trips_or_error_names_option(path, file):
    text, distances, labels, header, row_labels = file
    path.write_text(text, encoding="utf-8")
    try:
        table = mds.read(path)
    except mds.ParseError as error:
        if not error.parameter:
            raise
        diagonal = False if error.parameter == "diagonal" else None
        table = mds.read(
            path, layout="matrix", header=header, row_labels=row_labels, diagonal=diagonal
        )
    assert table.labels == labels
    assert_array_equal(table.values, distances)

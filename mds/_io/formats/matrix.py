"""A delimited square or triangle, with or without a header and row labels."""

from typing import NamedTuple

import numpy as np

from mds._exceptions import ApiName, ParseError
from mds._io.dialect import is_numeric
from mds._io.errors import TABLE_HINT, make_ambiguity_error
from mds._io.formulas import unescape_labels
from mds._io.labels import Names, check_unique_labels, is_fraction, match_columns_to_rows
from mds._io.options import ReadOptions
from mds._io.rows import Rows, parse_rows
from mds._io.sample import FileLayout, Row, TextSample
from mds._io.triangles import (
    Shape,
    build_pairwise_table,
    expand_rows,
    find_shape,
    get_diagonal_candidates,
    includes_diagonal,
)
from mds._table import Table


class _LabeledRows(NamedTuple):
    rows: Rows
    shape: Shape
    n_samples: int
    labels: Names | None
    column_order: list[int] | None = None


def parse_matrix(
    sample: TextSample,
    layout: FileLayout,
    options: ReadOptions,
    known_labels: Names | None = None,
    self_similarity: float = np.nan,
) -> Table:
    """`known_labels` come from another file."""
    rows = parse_rows(sample.iter_batches(layout.start), layout.dialect, bool(layout.label_columns))
    if not layout.label_columns:
        labeled = _label_from_header(rows, layout, options, known_labels)
    elif layout.header:
        labeled = _label_from_both(rows, layout, layout.header, options)
    else:
        previous = sample.get_row(layout.start - 1) if layout.start else None
        labeled = _label_from_rows(rows, previous, options)
    rows, shape, n_samples, labels, column_order = labeled
    matrix = expand_rows(rows, shape, n_samples)
    if column_order:
        for row in matrix:
            row[:] = row[column_order]
    omitted_count = n_samples - len(rows)
    lines = np.pad(
        rows.lines, (omitted_count, 0) if shape == "lower" else (0, omitted_count), "edge"
    )
    return build_pairwise_table(
        matrix, unescape_labels(labels), options, lines=lines, self_similarity=self_similarity
    )


def _label_from_header(
    rows: Rows, layout: FileLayout, options: ReadOptions, known_labels: Names | None
) -> _LabeledRows:
    if rows.lengths[0] == len(rows) + 1 and np.isnan(rows.buffer[rows.starts]).all():
        rows = rows.drop_first_column()  # An upper triangle, whose last row is empty.
    shape, header = find_shape(rows), layout.header
    labels = check_unique_labels(header.cells, header.line) if header else known_labels
    if header and not options.header and shape != "square" and any(map(is_numeric, header.cells)):
        problem = "this line may be a header, or the first row with a typo"
        raise make_ambiguity_error(problem, header.line, "header")
    if shape == "square":
        n_samples = len(rows)
    elif labels and options.diagonal is None and get_diagonal_candidates(rows, shape).any():
        n_samples = len(rows) + (len(labels) > len(rows))
    else:
        n_samples = len(rows) + (not includes_diagonal(rows, shape, options.diagonal))
    if labels and len(labels) != n_samples:
        raise _make_count_error(len(labels), n_samples, header)
    return _LabeledRows(rows, shape, n_samples, labels)


def _label_from_rows(rows: Rows, previous: Row | None, options: ReadOptions) -> _LabeledRows:
    shape = find_shape(rows)
    labels = check_unique_labels(rows.labels, rows.lines)
    # Without a diagonal, the first row of a lower triangle is a label alone, like a title.
    is_after_label = shape == "lower" and previous is not None and len(previous.cells) == 1
    if previous and is_after_label and not includes_diagonal(rows, shape, options.diagonal):
        labels = check_unique_labels([*previous.cells, *labels], [previous.line, *rows.lines])
    starts_with_label = shape == "lower" and not rows.lengths[0] and len(rows) > 1
    if (
        starts_with_label
        and options.diagonal is not False
        and not get_diagonal_candidates(rows[1:], shape).any()
    ):
        raise ParseError(
            t"the rows below this one end in zeros, as a diagonal does. "
            t"Remove this line, or pass {ApiName('diagonal', False)}",
            parameter="diagonal",
            line=int(rows.lines[0]),
        )
    return _LabeledRows(rows, shape, len(labels), labels)


def _label_from_both(
    rows: Rows, layout: FileLayout, header: Row, options: ReadOptions
) -> _LabeledRows:
    rows = _remove_footnotes(rows, header)
    labels = check_unique_labels(rows.labels, rows.lines)
    has_corner = not header.cells[0] or len(header.cells) > len(rows)
    names = check_unique_labels(header.cells[has_corner:], header.line)
    if len(names) > len(rows):
        raise _make_count_error(len(names), len(rows), header)
    shape = find_shape(rows)
    if len(names) < len(rows):
        raise _make_count_error(len(names), len(rows), header)
    if not options.header and names == labels and not header.cells[0]:
        _check_labels_are_not_distances(rows, layout, header)
    # R prints a `dist` without a diagonal, so one sample has no row and another has no column.
    leading, trailing = (names, labels) if shape == "lower" else (labels, names)
    is_offset = shape != "square" and leading[1:] == trailing[:-1] and leading[0] != trailing[-1]
    if is_offset and get_diagonal_candidates(rows, shape).any() and not options.diagonal:
        return _LabeledRows(rows, shape, len(rows) + 1, (leading[0], *trailing))
    return _LabeledRows(rows, shape, len(rows), *match_columns_to_rows(labels, names, header.line))


def _check_labels_are_not_distances(rows: Rows, layout: FileLayout, header: Row) -> None:
    """Fractions under a blank corner may be the first row of a matrix that lost its zero."""
    cells = rows.labels
    if not all(map(is_numeric, cells)) or not any(map(is_fraction, cells)):
        return
    try:
        numbers = layout.dialect.parse_cells(cells, header.line)
    except ParseError:
        return
    if max(np.median(numbers), np.ptp(numbers) / 2) <= np.fmax.reduce(rows.buffer):
        raise ParseError(
            t"the first row and column may be labels, or distances without their zero. "
            t"Pass {ApiName('header', True)}, or put 0 in the corner",
            parameter="header",
            line=header.line,
        )


def _remove_footnotes(rows: Rows, header: Row) -> Rows:
    """Remove lines without values that follow the rows of all samples in the header."""
    for names in header.cells[1:], header.cells:
        count = len(names)
        if count and set(rows.labels[:count]) == set(names) and not rows.lengths[count:].any():
            return rows[:count]
    return rows


def _make_count_error(label_count: int, n_samples: int, header: Row | None) -> ParseError:
    problem = f"has {label_count} labels, but the rows hold {n_samples} samples"
    if not header:
        return ParseError(f"the .id file {problem}")
    return ParseError(
        t"the header {problem}. If this line is a title, pass {ApiName('header', False)}. "
        t"{TABLE_HINT}",
        parameter="header",
        line=header.line,
    )

"""Assembly of a feature table from its parsed columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mds._exceptions import ApiName, ParseError
from mds._io.errors import format_cell
from mds._io.formulas import unescape_labels
from mds._io.labels import check_unique_labels
from mds._io.metadata import build_metadata, select_label_column
from mds._io.options import ReadOptions
from mds._io.sample import FileLayout
from mds._io.selection import select_features
from mds._io.totals import check_no_total_column, check_no_total_row, has_margins
from mds._table import Metadata, Table
from mds._typing import Float64Array


class ParsedColumns(NamedTuple):
    """The feature columns, the cells of each text column by position, and each row's line."""

    values: Float64Array
    texts: dict[int, list[str]]
    lines: Sequence[int]

    def select_rows(self, rows: Sequence[int]) -> ParsedColumns:
        texts = {index: [cells[row] for row in rows] for index, cells in self.texts.items()}
        return ParsedColumns(self.values[rows, :], texts, [self.lines[row] for row in rows])


def build_table(
    columns: ParsedColumns,
    layout: FileLayout,
    options: ReadOptions,
    categorical_columns: Sequence[int] = (),
) -> Table:
    """Select the labels, validate the values, and orient the table with samples as rows."""
    names = tuple(layout.names[index] for index in layout.value_columns) if layout.header else None
    if names and 0 in columns.texts and has_margins(columns.values, columns.texts[0], names):
        columns, names = columns.select_rows(range(len(columns.values) - 1)), names[:-1]
        columns = columns._replace(values=np.ascontiguousarray(columns.values[:, :-1]))
    label_index = select_label_column(columns.texts, layout, options)
    labels = None
    if label_index is not None:
        labels = check_unique_labels(columns.texts[label_index], columns.lines)
    if options.transpose:
        excluded = tuple(name for name in options.exclude or () if name not in layout.names)
        selection = replace(options, exclude=excluded)
        if rows := select_features(labels or [""] * len(columns.values), selection):
            columns, labels = columns.select_rows(rows), labels and tuple(labels[i] for i in rows)
    if options.missing == "error":
        _check_no_missing(columns, layout)
    for index, cells in columns.texts.items():
        if index in (0, label_index):
            check_no_total_row(cells, columns.lines, options)
    if names and layout.header:
        check_no_total_column(columns.values, names, layout.header, options)
    kind = options.kind or "features"
    labels, names = unescape_labels(labels), unescape_labels(names)
    if options.transpose:
        header_line = layout.header.line if layout.header else None
        labels, names = names and check_unique_labels(names, header_line), labels
        return Table(columns.values.T, labels, names, kind=kind, metadata=Metadata({}, labels))
    metadata = build_metadata(columns.texts, layout, label_index, options, categorical_columns)
    return Table(columns.values, labels, names, kind=kind, metadata=metadata)


def _check_no_missing(columns: ParsedColumns, layout: FileLayout) -> None:
    if not np.isnan(columns.values.min()):
        return
    i, j = divmod(int(np.isnan(columns.values).argmax()), columns.values.shape[1])
    name = layout.names[position := layout.value_columns[j]]
    raise ParseError(
        t"the value in column {format_cell(name) if name else position} is missing. "
        t"Pass {ApiName('missing', 'nan')} to keep missing values, "
        t"or {ApiName('exclude')} to drop the feature",
        parameter="missing",
        index=(i, j),
        line=columns.lines[i] or None,
    )

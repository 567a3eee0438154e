"""Checks that the parsed values of a table do not contradict its detected layout.

A table has no diagonal or shape that would expose a wrong layout. These checks only raise errors
that name an option; they never change a reading.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np

from mds._exceptions import ApiName, ParseError
from mds._io.columns import ParsedColumns
from mds._io.dialect import is_value
from mds._io.errors import format_cell
from mds._io.labels import can_be_labels, is_numbering
from mds._io.options import ReadOptions, Selector
from mds._io.sample import SAMPLE_SIZE, FileLayout
from mds._io.selection import find_columns
from mds._io.sniffing.columns import is_identifier_name
from mds._io.sniffing.table import is_measurement, make_first_column_error, make_header_error

#: This many numbers are unlikely to be monotonic, distinct or consecutive by chance.
_MIN_PATTERN_LENGTH = 6


def check_first_row(columns: ParsedColumns, layout: FileLayout, cells: Sequence[str]) -> None:
    """Raise if the first row of a table without a header may be names, such as wavelengths."""
    first, others = columns.values[0], columns.values[1:]
    if len(np.unique(first)) < len(first) or np.isnan(first).any() or not others.size:
        return
    names = [cells[index] for index in layout.value_columns]
    labels = columns.texts.get(0, [])[:SAMPLE_SIZE]
    directions = np.sign(np.diff(first))
    low, high = np.fmin.reduce(others, axis=None), np.fmax.reduce(others, axis=None)
    has_digit = [bool(re.search(r"\d", label)) for label in labels]
    if (
        is_numbering(names)
        or (can_be_labels(names) and (labels or (len(names) > 2 and (others % 1 > 0).all())))
        or (len(first) >= _MIN_PATTERN_LENGTH and abs(directions.sum()) == len(directions))
        or (len(first) > 1 and not 2 * low - high <= np.median(first) <= 2 * high - low)
        or (labels and not has_digit[0] and all(has_digit[1:]))
    ):
        raise make_header_error(columns.lines[0])


def check_first_feature(
    columns: ParsedColumns, layout: FileLayout, options: ReadOptions, is_integer: bool
) -> None:
    """Raise if the first feature may be an identifier with an unknown name."""
    position, values = layout.value_columns[0], columns.values
    first, line = values[:, 0], columns.lines[0] or None
    if not is_integer:
        return
    is_long, is_consecutive = len(first) >= _MIN_PATTERN_LENGTH, (np.diff(first) == 1).all()
    if position == 0 and options.row_labels is None and options.label_column is None:
        is_distinct = len(np.unique(first)) == len(first) > 1
        # In a few rows, a zero shows counts.
        is_key = is_distinct and (first.all() or is_long or (is_consecutive and len(first) > 2))
        is_only_integer = values.shape[1] > 2 and (values[:1000, 1:] % 1 > 0).any(axis=0).all()
        if is_key or is_only_integer:
            raise make_first_column_error(line)
    elif position and is_long and is_consecutive:
        name = layout.names[position] or position
        raise ParseError(
            t"column {name!r} numbers the rows. Pass {ApiName('exclude', [name])}, "
            t"or list it in {ApiName('columns')} if it is a feature",
            parameter="exclude",
            value=name,
            line=line,
        )


def check_text_columns(
    columns: ParsedColumns,
    layout: FileLayout,
    options: ReadOptions,
    is_identifier: Callable[[str], bool] = is_identifier_name,
) -> None:
    """Raise for a column that is text in the sample but has numbers further down."""
    names = [
        name for name in options.exclude or () if not options.transpose or name in layout.names
    ]
    exempt = {0, *layout.label_columns, *find_columns("exclude", names, layout.names)}
    for index, cells in columns.texts.items():
        name = layout.names[index]
        if index not in exempt and not is_identifier(name) and any(map(is_measurement, set(cells))):
            row = next((row for row, cell in enumerate(cells) if not is_value(cell)), 0)
            raise make_mixed_column_error(cells[row], name or index, columns.lines[row])


def make_mixed_column_error(cell: str, column: Selector, line: int) -> ParseError:
    name = format_cell(column) if isinstance(column, str) else column
    return ParseError(
        t"{format_cell(cell)} is not a number, but column {name} has numbers. "
        t"If it is not a feature, pass {ApiName('exclude', [column])}",
        parameter="exclude",
        value=cell,
        line=line,
    )

"""Conversion of text columns to `Metadata`, and selection of the label column."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from mds._exceptions import ParseError
from mds._io.dialect import MISSING_TEXT, Dialect, is_value, sniff_decimal
from mds._io.formulas import unescape_formula, unescape_labels
from mds._io.labels import count_distinct, is_numbering
from mds._io.options import ReadOptions
from mds._io.sample import FileLayout
from mds._io.sniffing.columns import INDEX_NAME, KEY_NAME
from mds._table import Metadata
from mds._typing import Array

# A code with leading zeros, or an integer that float64 would round, such as a barcode.
_CODE = re.compile(r"0\d+|\d{16,}")


def select_label_column(
    texts: Mapping[int, list[str]], layout: FileLayout, options: ReadOptions
) -> int | None:
    """Return the first candidate without empty or repeated cells.

    Failing that, return a column that is evidently meant as labels, so that its error is raised.
    """
    candidates = list(layout.label_columns)
    if options.row_labels or options.label_column is not None:
        return candidates[0]
    if 0 in candidates and not _is_row_number(texts[0]):  # As in a filtered data frame.
        candidates.sort(
            key=lambda index: index != 0 and not KEY_NAME.fullmatch(layout.names[index])
        )
    if candidates[:1] == [0] and KEY_NAME.fullmatch(layout.names[0]):
        return 0
    counts = {index: count_distinct(filter(None, texts[index])) for index in candidates}
    for index in candidates:
        if counts[index] == len(texts[index]):
            return index
    for index in candidates[:1]:
        name, filled_count = layout.names[index], sum(map(bool, texts[index]))
        is_index = layout.header and INDEX_NAME.fullmatch(name)
        if index == 0 and (is_index or counts[index] > 0.9 * filled_count):
            return index
    return None


def build_metadata(
    texts: Mapping[int, list[str]],
    layout: FileLayout,
    label_index: int | None,
    options: ReadOptions,
    categorical_columns: Sequence[int] = (),
) -> Metadata:
    """Convert all columns except the labels and unnamed row numbers."""
    name_counts = Counter(layout.names[index] for index in texts)
    data, variables = {}, []
    for index, cells in texts.items():
        name = layout.names[index]
        if index == label_index or (layout.header and index == 0 and not name):
            continue
        if not name or name_counts[name] > 1:
            name = f"{name or 'column'}_{index}"
        if layout.categorical_features is None or index in layout.categorical_features:
            variables.append(name)
        if index in categorical_columns:
            data[name] = to_categorical(cells)
        else:
            data[name] = convert_column(cells, layout.dialect, options)
    if label_index is None:
        return Metadata(data, variables=variables)
    labels = unescape_labels(tuple(texts[label_index]))
    return Metadata(data, labels, layout.names[label_index], variables=variables)


def convert_column(cells: list[str], dialect: Dialect, options: ReadOptions) -> Array:
    """Return float64 if each cell is a number or missing, and otherwise a categorical column."""
    if not is_value(cells[0]):
        return to_categorical(cells)
    if (values := dialect.parse_plain_cells(cells)) is None:
        if not all(map(is_value, distinct := dict.fromkeys(cells))):
            return to_categorical(cells)
        if not options.decimal:  # If the column is ambiguous, the file's dialect applies.
            dialect = sniff_decimal(distinct, dialect.delimiter) or dialect
        try:
            values = dialect.parse_cells(cells, 0)
        except ParseError:  # Such as the lists "1,2,3" or the versions "1.2.3".
            return to_categorical(cells)
    integers = map(cells.__getitem__, np.flatnonzero(values == np.rint(values)).tolist())
    is_text = np.isnan(values).all() and not MISSING_TEXT.issuperset(cells)
    return to_categorical(cells) if is_text or any(map(_CODE.fullmatch, set(integers))) else values


def to_categorical(cells: Sequence[str]) -> Array:
    levels = {cell: None if cell in MISSING_TEXT else unescape_formula(cell) for cell in set(cells)}
    return np.fromiter(map(levels.__getitem__, cells), object, len(cells))


def _is_row_number(cells: Sequence[str]) -> bool:
    return cells[0] in ("0", "1") and (len(cells) < 3 or is_numbering(cells))

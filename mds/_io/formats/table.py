"""A delimited feature table, with text and identifier columns in any position."""

import re
from array import array
from collections.abc import Iterable
from dataclasses import replace
from statistics import median_low

import numpy as np

from mds._exceptions import ParseError
from mds._io.columns import ParsedColumns, build_table
from mds._io.dialect import NUMBER, SKIPPED, TEXT, ParsedBatch
from mds._io.lines import Batch
from mds._io.options import ReadOptions
from mds._io.sample import FileLayout, TextSample
from mds._io.sniffing.table import sniff_table_layout
from mds._io.table_checks import (
    check_first_feature,
    check_first_row,
    check_text_columns,
    make_mixed_column_error,
)
from mds._table import Table


def parse_table(sample: TextSample, layout: FileLayout, options: ReadOptions) -> Table:
    columns = parse_columns(sample, layout)
    first_cells = sample.get_row(layout.start).cells
    if options.header is None and not layout.header:
        check_first_row(columns, layout, first_cells)
    if options.columns is None or options.transpose:
        check_text_columns(columns, layout, options)
        first = layout.value_columns[0]
        cells = [row[first] for row in sample.prefixes[layout.start :] if first < len(row)]
        check_first_feature(columns, layout, options, all(map(str.isdecimal, filter(None, cells))))
    return build_table(columns, layout, options)


def parse_columns(
    sample: TextSample, layout: FileLayout, batches: Iterable[Batch] | None = None
) -> ParsedColumns:
    """Parse `batches`, which default to all data rows."""
    # Trailing delimiters count, as a row that lost a field may still end in one.
    first_rows = map(sample.split, sample.texts[layout.start : layout.start + 3])
    min_width = max(len(layout.names), median_low(map(len, first_rows)))
    roles = [SKIPPED if name or not layout.header else TEXT for name in layout.names]
    for role, indices in (TEXT, layout.text_columns), (NUMBER, layout.value_columns):
        for index in indices:
            roles[index] = role
    role_codes, order = b"".join(roles), np.argsort(np.argsort(layout.value_columns))
    is_sorted = (np.diff(order) > 0).all()
    buffer, lines = array("d"), array("q")  # They grow in place, so values are not held twice.
    texts: dict[int, list[str]] = {i: [] for i, role in enumerate(roles) if role == TEXT}
    for batch in sample.iter_batches(layout.start) if batches is None else batches:
        parsed = _parse_batch(batch, layout, role_codes, min_width)
        values = parsed.values if is_sorted else parsed.values.reshape(-1, len(order))[:, order]
        buffer.frombytes(values.tobytes())
        lines.extend(batch.numbers)
        for offset, cells in enumerate(texts.values()):
            cells += parsed.cells[offset :: len(texts)]
    for index in sorted(texts.keys() - layout.text_columns):  # Unnamed, and empty in the sample.
        for line, cell in zip(lines, texts.pop(index), strict=True):
            if cell:
                raise ParseError(f"column {index} has a value but no name", line=line)
    return ParsedColumns(np.frombuffer(buffer).reshape(-1, len(order)), texts, lines)


def sniff_annotated_table(
    sample: TextSample, options: ReadOptions, marker: re.Pattern[str], annotation_count: int
) -> tuple[FileLayout, ReadOptions]:
    """For a format that starts with annotation columns, of which the second holds the labels."""
    header = sample.find_row(marker)
    if options.label_column is None:
        options = replace(options, label_column=1, row_labels=None)
    is_annotation = header.cells[:annotation_count].__contains__
    return sniff_table_layout(sample, options, header, is_annotation), options


def _parse_batch(batch: Batch, layout: FileLayout, roles: bytes, min_width: int) -> ParsedBatch:
    try:
        return layout.dialect.parse_batch(batch, roles, min_width)
    except ParseError as error:
        if error.parameter or not error.value or not error.line:
            raise
        cells = layout.dialect.split(batch.texts[batch.numbers.index(error.line)])
        index = next(i for i in layout.value_columns if cells[i] == error.value)
        column = layout.names[index] or index
        raise make_mixed_column_error(cells[index], column, error.line) from None

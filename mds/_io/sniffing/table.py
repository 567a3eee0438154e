"""Detection of the header and the column types of a feature table."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest
from statistics import median_low

from mds._exceptions import ApiName, ParseError
from mds._io.dialect import MISSING, WHITESPACE, is_numeric, is_value
from mds._io.errors import make_ambiguity_error
from mds._io.labels import has_leading_zero, is_fraction, is_mostly_text
from mds._io.options import ReadOptions
from mds._io.sample import FileLayout, Row, TextSample
from mds._io.sniffing.columns import INDEX_NAME, assign_column_roles, is_identifier_name

# A measurement with a unit or a bound, which must not turn a feature into a text column.
_MEASUREMENT = re.compile(
    r"(?i)[-+]?inf|[-+(]?[<>≤≥$€£] ?[\d.,]+\)?|[-+]?[\d.,]+ ?[%$€£]|\([\d.,]+\)"
    r"|[-+]?\d+[.,]\d+ ?[a-zµ°/]{1,5}"
)
_MAX_SAMPLED_CELL_COUNT = 50_000


def sniff_table_layout(
    sample: TextSample,
    options: ReadOptions,
    header: Row | None = None,
    is_identifier: Callable[[str], bool] = is_identifier_name,
) -> FileLayout:
    """`header` and `is_identifier` are given by a format that defines them."""
    if header:
        start = header.position + 1
    else:
        header, start = _find_header(sample, options)
    sample.check_has_rows(start)
    row_count = max(3, _MAX_SAMPLED_CELL_COUNT // len(sample.get_row(start).cells))
    rows = [sample.get_row(index).cells for index in range(start, len(sample))[:row_count]]
    width = median_low(map(len, rows))
    names = header.cells if header else [""] * max(map(len, rows))
    if header and width == len(names) + 1:
        # R writes no corner cell. Above fractions, a missing name is more likely.
        if options.row_labels is None and any(is_fraction(row[0]) for row in rows):
            raise make_first_column_error(sample.numbers[start])
        names = ["", *names]
    if header and min(map(len, rows)) > len(names):
        raise ParseError(
            t"the header has {len(names)} fields, but the rows have {width}. "
            t"If this line is a title, pass {ApiName('header', False)}",
            parameter="header",
            line=header.line,
        )
    columns = zip_longest(*(row[: len(names)] for row in rows), names, fillvalue="")
    is_text = [_is_text(cells) if name or any(cells) else None for *cells, name in columns]
    first_cells = [row[0] for row in rows]
    is_text[0] = is_mostly_text(first_cells) or any(map(has_leading_zero, first_cells))
    if options.transpose:  # The features are rows, so only `exclude` can name a column.
        excluded = tuple(name for name in options.exclude or () if name in names)
        options = replace(options, columns=None, exclude=excluded)
    roles = assign_column_roles(
        names, is_text, options, has_header=header is not None, is_identifier=is_identifier
    )
    dialect = sample.sniff_dialect(start)
    return FileLayout(
        name="table", dialect=dialect, start=start, header=header, names=names, **roles._asdict()
    )


def is_measurement(cell: str) -> bool:
    return is_numeric(cell) or _MEASUREMENT.fullmatch(cell) is not None


def make_header_error(line: int) -> ParseError:
    return make_ambiguity_error("this line may be a header or a row of values", line, "header")


def make_first_column_error(line: int | None) -> ParseError:
    return make_ambiguity_error("the first column may hold labels or a feature", line, "row_labels")


def _is_text(cells: Sequence[str]) -> bool:
    """Return whether a column has text and no number."""
    return not any(map(is_measurement, cells)) and not MISSING.issuperset(cells)


def _find_header(sample: TextSample, options: ReadOptions) -> tuple[Row | None, int]:
    """Return the header, if any, and the position of the first data row."""
    start = sample.find_data_start(_has_values)
    # A title may contain a number, but is narrower than the table.
    width = median_low(len(row) for row in sample.prefixes[start:] if _has_values(row))
    full_start = sample.find_data_start(lambda row: _has_values(row) and len(row) >= width)
    text_rows = [row for row in sample.find_text_rows(full_start) if not _has_values(row.cells)]
    if text_rows and text_rows[-1].position > start:
        start = full_start
    first = sample.get_row(start)
    if options.header is False:
        return None, text_rows[-1].position + 1 if text_rows else start
    if text_rows and options.header is None:
        _check_single_header(text_rows, first, sample.delimiter)
    if text_rows and not _is_title(text_rows[-1], first):
        return text_rows[-1], text_rows[-1].position + 1
    if options.header or _is_first_row_header(sample, first, options):
        return first, start + 1
    return None, start


def _has_values(cells: list[str]) -> bool:
    return any(map(is_measurement, cells)) or (len(cells) > 1 and MISSING.issuperset(cells[1:]))


def _is_title(row: Row, first: Row) -> bool:
    if row.cells[0].startswith("#") and len(row.cells) > len(first.cells):
        return True
    return bool(row.cells[0]) and len(row.cells) < len(first.cells) - 1


def _is_corner_name(name: str) -> bool:
    return is_identifier_name(name) or INDEX_NAME.fullmatch(name) is not None


def _check_single_header(text_rows: list[Row], first: Row, delimiter: str) -> None:
    """Raise if an earlier line is as wide as the table, and so is not a title."""
    *earlier, last = text_rows
    for row in earlier:
        is_wide = len(row.cells) > 2 and delimiter != WHITESPACE
        has_table_width = len(row.cells) in (len(last.cells), len(first.cells))
        if has_table_width and (is_wide or _is_corner_name(row.cells[0])):
            raise ParseError("this is a second header, or a row of text", line=last.line)
    if is_identifier_name(first.cells[0]) and len(last.cells) == len(first.cells) - 1:
        raise ParseError("this is a second header, or the line above is a title", line=first.line)


def _is_first_row_header(sample: TextSample, first: Row, options: ReadOptions) -> bool:
    """Return whether the first line with numbers holds names."""
    corner, *others = first.cells
    rows_below = sample.prefixes[first.position + 1 :]
    if others and _is_corner_name(corner) and (corner or len(set(others)) == len(others)):
        if not corner and options.missing == "nan" and any(is_fraction(r[0]) for r in rows_below):
            raise make_header_error(first.line)  # The blank corner may be a missing value.
        return True
    columns = zip_longest(*rows_below, fillvalue="")
    above_numbers = [
        cell
        for index, (cell, cells) in enumerate(zip(first.cells, columns, strict=False))
        if not (_is_text(cells) if index else is_mostly_text(cells))
    ]
    text_count = sum(not is_value(cell) for cell in above_numbers)
    if 0 < 2 * text_count <= len(above_numbers):
        raise make_header_error(first.line)
    return text_count > 0

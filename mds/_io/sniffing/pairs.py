"""Detection of a pair list, and of its header and columns."""

import re
from collections import Counter

from mds._exceptions import ApiName, ParameterError, ParseError
from mds._io.dialect import is_value
from mds._io.errors import TABLE_HINT, format_names
from mds._io.labels import is_fraction, is_mostly_text
from mds._io.options import ReadOptions, Selector
from mds._io.sample import FileLayout, Row, TextSample
from mds._io.selection import find_columns
from mds._utils.text import format_list

DISTANCE_NAME = re.compile(r"(?i)dist(ance)?s?|dissimilarity")
SIMILARITY_NAME = re.compile(r"(?i)similarity|(percent[ _]?)?identity|pident|ani|correlation")


def starts_with_pair(cells: list[str]) -> bool:
    """Return whether a row starts with two labels and a value, after an optional row number."""
    rows = (cells, cells[1:]) if cells[0].isdecimal() else (cells,)
    return any(len(row) >= 3 and all(row[:3]) and is_value(row[2]) for row in rows)


def is_pair_list(rows: list[list[str]]) -> bool:
    """Return whether the second column holds labels too."""
    if 2 * sum(len(cells) >= 3 for cells in rows) <= len(rows) or len(rows[0]) < 3:
        return False
    rows = [cells for cells in rows if len(cells) >= 3]
    if is_mostly_text([cells[1] for cells in rows[-10:]]):
        return True
    labels = [cell for cells in rows for cell in cells[:2]]
    if max(map(len, rows)) > 3 or not all(labels) or any(map(is_fraction, labels)):
        return False
    # Three columns of numbers are a matrix only in four rows or fewer, and no symmetric matrix
    # with a zero diagonal lists the three pairs of three samples.
    counts = Counter(cell for cells in rows for cell in set(cells[:2]))
    return len(rows) > 4 or (len(rows) == 3 and list(counts.values()) == [2, 2, 2])


def sniff_pairs_layout(sample: TextSample, data_start: int, options: ReadOptions) -> FileLayout:
    header, start = _find_header(sample, data_start, options.header)
    sample.check_has_rows(start)
    first = sample.get_row(max(start, data_start))
    if (width := len(first.cells)) < 3:
        raise ParseError("a pair needs two labels and a value", line=first.line)
    names = header.cells if header and width - 1 <= len(header.cells) <= width else []
    # R and pandas number the rows, in a column whose name is blank or absent.
    has_index = width > 3 and first.cells[0].isdecimal() and bool(names)
    has_index = has_index and (len(names) < width or not names[0])
    padding = [""] * (width - len(names))
    names = padding + names if has_index else names + padding
    return FileLayout(
        name="pairs",
        dialect=sample.sniff_dialect(start),
        start=start,
        header=header,
        names=names,
        label_columns=(1, 2) if has_index else (0, 1),
        value_columns=[_find_value_column(names, first, 2 + has_index, options.column)],
    )


def _find_header(sample: TextSample, start: int, has_header: bool | None) -> tuple[Row | None, int]:
    """Return the header, if any, and the position of the first pair."""
    labels = {cell for row in sample.prefixes[start:] for cell in row[:2]} - {""}
    # A first pair whose value is blank or mistyped looks like a header, but names samples.
    while start and len(cells := sample.prefixes[start - 1]) > 1 and labels & {*cells[:2]}:
        start -= 1
    if has_header is not False and (rows := sample.find_text_rows(start)):
        return rows[-1], rows[-1].position + 1
    return (sample.get_row(start), start + 1) if has_header else (None, start)


def _find_value_column(names: list[str], first: Row, start: int, column: Selector | None) -> int:
    candidates = range(start, len(names))
    if column is not None:
        found = find_columns("column", [column], names)
        if len(found) > 1 or found[0] < start:
            raise ParameterError("column", "must select one column after the labels", column)
    elif len(names) == 5 and not any(names) and re.fullmatch(r"\d+/\d+", first.cells[4]):
        found = [2]  # Mash writes a distance, a p-value and the shared hashes.
    else:
        found = [index for index in candidates if DISTANCE_NAME.fullmatch(names[index])]
        found = found or [index for index in candidates if is_value(first.cells[index])]
    if len(found) != 1:
        choices = (
            format_names(names[start:]) if any(names) else format_list([*map(str, candidates)])
        )
        raise ParseError(
            t"pass {ApiName('column')} to select the values of the pairs among columns {choices}. "
            t"{TABLE_HINT}",
            parameter="column",
            line=first.line,
        )
    return found[0]

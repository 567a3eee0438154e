"""Detection of the header and the row labels of a square or triangular matrix."""

import re
from collections.abc import Sequence

from mds._exceptions import ParseError
from mds._io.dialect import MISSING, is_numeric, is_value
from mds._io.errors import make_ambiguity_error
from mds._io.labels import can_be_labels, is_fraction, is_mostly_text, is_numbering
from mds._io.options import ReadOptions
from mds._io.sample import FileLayout, Row, TextSample

_ZERO = re.compile(r"[-+]?0*[.,]?0+\.?(?:[eE][-+]?\d+)?")


def sniff_matrix_layout(
    sample: TextSample, start: int, options: ReadOptions, has_id_file: bool
) -> FileLayout:
    header = None if options.header is False else _find_text_header(sample, start)
    if header:
        start = header.position + 1
        if not options.header and _is_title(header, sample):
            header = None
    elif options.header or (
        options.header is None and not has_id_file and _is_first_row_header(sample, start)
    ):
        header, start = sample.get_row(start), start + 1
    sample.check_has_rows(start)
    has_labels = options.row_labels
    if has_labels is None:
        has_labels = _has_row_labels(sample, start, header, has_id_file)
    return FileLayout(
        name="matrix",
        dialect=sample.sniff_dialect(start),
        start=start,
        header=header,
        label_columns=[0] * has_labels,
    )


def _find_text_header(sample: TextSample, start: int) -> Row | None:
    rows = sample.find_text_rows(start)
    if len(rows) > 1 and rows[-2].cells[:2] == ["", rows[-1].cells[0]]:
        rows.pop()  # The first row of the matrix, with text in place of its few numbers.
    return rows[-1] if rows else None


def _is_title(header: Row, sample: TextSample) -> bool:
    """Return whether a line of text matches neither the size nor the labels of the matrix."""
    cells, start = header.cells, header.position + 1
    labels = [row[0] for row in sample.prefixes[start:]]
    if 2 * sum(map(is_numeric, cells)) >= len(cells) or not set(cells).isdisjoint(labels):
        return False
    width = len(sample.get_row(start).cells)
    size = len(labels) if sample.is_complete else max(len(labels), width - 1)
    is_too_long = len(cells) > size + 1 and (sample.is_complete or width > len(labels))
    if len(cells) >= size - 1 and not is_too_long:
        return False
    return cells[0].startswith("#") or is_mostly_text(labels)


def _is_first_row_header(sample: TextSample, start: int) -> bool:
    """Return whether the first line with numbers holds labels."""
    first, rows = sample.get_row(start), sample.prefixes[start:]
    (corner, *others), rows_below = first.cells, rows[1:]
    labels_below = [row[0] for row in rows_below]
    if not all(map(is_value, others)):
        return not corner or "0" not in first.cells[:2]  # After a diagonal, text is a typo.
    if not others or not rows_below:
        return False
    if not is_numeric(corner):
        if corner and _has_zero_diagonal(rows, 1):
            return False
        if corner not in MISSING:
            is_numbered = can_be_labels(others) and _has_zero_diagonal(rows_below, 1)
            return is_numbered or set(labels_below) <= set(others)
        # The corner is blank: that of a header, or the start of a blank diagonal.
        if is_mostly_text(labels_below) or not MISSING.issuperset(rows_below[0][1:2]):
            return True
        if can_be_labels(others) and set(labels_below) <= set(others):
            raise _make_header_error(first.line)
        return False
    length, next_length = len(first.cells), len(sample.get_row(start + 1).cells)
    is_distinct = len(set(first.cells)) == length
    has_labels = labels_below == first.cells[: len(rows_below)] or is_mostly_text(labels_below)
    if is_distinct and has_labels and next_length == length + 1 and len(rows_below) > 1:
        return True  # R writes no corner cell.
    if not can_be_labels(first.cells) or _has_zero_diagonal(rows, 0) or _has_zero_diagonal(rows, 1):
        return False
    if next_length == length and _has_zero_diagonal(rows_below, 0, allow_packed=False):
        if rows[0] == rows[1] and not is_numbering(first.cells):  # The first row, repeated.
            raise _make_header_error(first.line)
        return True
    if next_length < length:  # A triangle fits with and without this line.
        raise _make_header_error(first.line)
    return False


def _has_row_labels(sample: TextSample, start: int, header: Row | None, has_id_file: bool) -> bool:
    rows = sample.prefixes[start:]
    cells = [row[0] for row in rows]
    if is_mostly_text(cells) or (header and not header.cells[0]):
        return True
    if has_id_file or _has_zero_diagonal(rows, 0):
        return False
    if header:
        has_same_labels = len(set(cells)) == len(cells) and set(cells) <= set(header.cells)
        return has_same_labels or _has_zero_diagonal(rows, 1)
    if not can_be_labels(cells) or len(rows) == 1:
        return False
    if _has_zero_diagonal(rows, 1):
        # Integers next to integers may also be a matrix that lost its first row.
        if is_numbering(cells) or any(is_fraction(cell) for row in rows for cell in row):
            return True
    elif len(sample.get_row(start).cells) == len(sample.get_row(start + 1).cells):
        return False
    problem = "the first column may hold labels or distances"
    raise make_ambiguity_error(problem, sample.numbers[start], "row_labels")


def _has_zero_diagonal(rows: Sequence[list[str]], offset: int, allow_packed: bool = True) -> bool:
    """Return whether a zero or blank diagonal starts in column `offset`."""
    diagonal = [row[i + offset] for i, row in enumerate(rows) if i + offset < len(row)]
    if diagonal and all(map(_is_zero_or_missing, diagonal)):
        return True
    column = [row[offset] for row in rows if offset < len(row)]
    return allow_packed and len(column) == len(rows) and all(map(_is_zero_or_missing, column))


def _is_zero_or_missing(cell: str) -> bool:
    return cell in MISSING or _ZERO.fullmatch(cell) is not None


def _make_header_error(line: int) -> ParseError:
    return make_ambiguity_error("this line may be a header or distances", line, "header")

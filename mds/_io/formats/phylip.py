"""PHYLIP matrices, which mothur, Mash and FastANI write too: a count, then a label and values.

A label ends at the first whitespace ("relaxed") or after ten characters ("strict"). The head of
each row is kept as text until the lengths of all rows have shown which of the two applies.
"""

import re
from array import array
from collections.abc import Callable, Iterable
from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np

from mds._exceptions import ApiName, ParseError
from mds._io.dialect import NUMBER, WHITESPACE, Dialect, is_numeric
from mds._io.errors import check_lengths
from mds._io.labels import Names, check_unique_labels
from mds._io.lines import Batch
from mds._io.options import ReadOptions
from mds._io.sample import FileLayout, TextSample
from mds._io.triangles import (
    Shape,
    build_pairwise_table,
    check_not_percent_identity,
    get_row_spans,
    is_percent_identity,
)
from mds._table import Table
from mds._typing import Float64Array, IndexArray

_STRICT_WIDTH = 10
# All that may belong to a label: up to a tab, or to the end of the word in the tenth column.
_TAB_HEAD = re.compile(r"\s*[^\t]*")
_WORD_HEAD = re.compile(rf".{{0,{_STRICT_WIDTH - 1}}}\s*\S*")
_SHAPES: tuple[tuple[Shape, bool], ...] = (
    ("square", True),
    ("lower", False),
    ("lower", True),
    ("upper", False),
    ("upper", True),
)


class _Row(NamedTuple):
    """The text that may hold a label, and the span of the following values in the buffer."""

    line: int
    head: str
    start: int
    length: int


class _SplitHeads(NamedTuple):
    labels: Names
    leading_values: list[Float64Array]
    start_columns: IndexArray
    has_nonzero_diagonal: bool


def parse_phylip(sample: TextSample, layout: FileLayout, options: ReadOptions) -> Table:
    """Parse a square, lower or upper matrix, whose rows may wrap."""
    count_line, count = sample.numbers[layout.start], sample.texts[layout.start].strip()
    if not re.fullmatch(r"[1-9][0-9]{0,17}", count):
        raise ParseError("a PHYLIP file starts with the number of samples", line=count_line)
    rows, buffer = _parse_rows(sample.iter_batches(layout.start + 1), layout.dialect)
    if len(rows) != (n_samples := int(count)):
        raise ParseError(
            t"the count is {n_samples}, but {len(rows)} rows follow. "
            t"If this line is not a count, pass {ApiName('layout', 'matrix')}",
            parameter="layout",
            line=count_line,
        )
    heads = _split_heads(rows, buffer, layout.dialect)
    # The buffer becomes the matrix. Rows only move forward in it, so the last one moves first.
    buffer.frombytes(bytes(buffer.itemsize * (n_samples**2 - len(buffer))))
    flat = np.frombuffer(buffer)
    matrix = flat.reshape(n_samples, n_samples)
    for index, row in reversed(list(enumerate(rows))):
        tail = flat[row.start : row.start + row.length]
        values = np.concatenate([heads.leading_values[index], tail])
        start = heads.start_columns[index]
        matrix[index, start : start + len(values)] = values
        matrix[index, :start] = matrix[index, start + len(values) :] = np.nan
    self_similarity = np.nan
    if np.isnan(matrix[0, 0]):  # FastANI omits the diagonal.
        check_not_percent_identity(matrix, options)
        if options.kind == "similarities" and is_percent_identity(matrix):
            self_similarity = 100.0
    row_lines = [row.line for row in rows]
    return build_pairwise_table(
        matrix, heads.labels, options, lines=row_lines, self_similarity=self_similarity
    )


def _parse_rows(batches: Iterable[Batch], dialect: Dialect) -> tuple[list[_Row], array[float]]:
    """Return the rows, and the concatenated values that follow their heads."""
    buffer, tail_dialect = array("d"), replace(dialect, delimiter=WHITESPACE)
    lines, heads, starts, row_indent = [], [], [], inf
    for batch in batches:
        tails, first_positions = [], []
        for position, (line, text) in enumerate(batch):
            head, indent = "", len(text) - len(text.lstrip())
            # The continuation of a wrapped row is indented further and starts with a number.
            if indent <= row_indent or not is_numeric(text.split(maxsplit=1)[0]):
                head, row_indent = _get_head(text, dialect), indent
                lines.append(line)
                heads.append(head)
                first_positions.append(position)
            tails.append(text[len(head) :])
        values, _, widths, _ = tail_dialect.parse_batch(Batch(batch.numbers, tails), NUMBER)
        starts += (len(buffer) + np.cumsum(widths) - widths)[first_positions].tolist()
        buffer.frombytes(values.tobytes())
    lengths = np.diff([*starts, len(buffer)]).tolist()
    return list(map(_Row, lines, heads, starts, lengths, strict=True)), buffer


def _get_head(text: str, dialect: Dialect) -> str:
    has_tabs = dialect.delimiter == "\t" or "\t" in text.strip()
    match = (_TAB_HEAD if has_tabs else _WORD_HEAD).match(text)
    return match[0] if match else ""


def _split_heads(rows: list[_Row], buffer: array[float], dialect: Dialect) -> _SplitHeads:
    """Split with relaxed labels if they fit, and otherwise at the tab or the strict width."""
    results, errors = [], []
    for find_end in _find_word_end, len if dialect.delimiter == "\t" else lambda _: _STRICT_WIDTH:
        try:
            results.append(_split_heads_at(rows, buffer, find_end, dialect))
        except ParseError as error:
            errors.append(error)
        else:
            # A wrong split that fits, as of "Site 1", shifts distances onto the diagonal.
            if not results[-1].has_nonzero_diagonal:
                return results[-1]
    if not results:
        raise max(errors, key=lambda error: error.line or 0)
    return results[0]


def _find_word_end(head: str) -> int:
    return len(head) - len(head.lstrip().partition(" ")[2])


def _split_heads_at(
    rows: list[_Row], buffer: array[float], find_end: Callable[[str], int], dialect: Dialect
) -> _SplitHeads:
    labels, leading, lines = [], [], [row.line for row in rows]
    for row in rows:
        end = find_end(row.head)
        labels.append(row.head[:end].strip())
        leading.append(dialect.parse_cells(row.head[end:].split(), row.line))
    lengths = np.array([len(values) for values in leading]) + [row.length for row in rows]
    spans = (get_row_spans(len(rows), *shape) for shape in _SHAPES)
    starts, stops = max(spans, key=lambda span: np.sum(span[1] - span[0] == lengths))
    check_lengths(lengths == stops - starts, lengths, stops - starts, lines)
    diagonal = (
        values[offset] if offset < len(values) else buffer[row.start + offset - len(values)]
        for values, row, offset in zip(leading, rows, np.arange(len(rows)) - starts, strict=True)
        if 0 <= offset < len(values) + row.length
    )
    has_nonzero_diagonal = any(abs(value) > 0 for value in diagonal)
    merged_count = sum(bool(re.search(r"\s\d*\.\d", label)) for label in labels)
    if dialect.delimiter == WHITESPACE and 2 * merged_count > len(rows):
        raise ParseError("the labels overlap the distances")
    return _SplitHeads(check_unique_labels(labels, lines), leading, starts, has_nonzero_diagonal)

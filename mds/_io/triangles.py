"""Expansion of a square or a triangle of pairwise values to the full matrix."""

from collections.abc import Sequence
from itertools import product
from typing import Literal

import numpy as np

from mds._exceptions import ApiName, ParseError
from mds._io.errors import TABLE_HINT, check_lengths, format_cell, make_ambiguity_error
from mds._io.labels import Names
from mds._io.options import ReadOptions
from mds._io.rows import Rows
from mds._table import Kind, Table
from mds._typing import Array, Float64Array, IndexArray

#: "packed" is an upper triangle whose rows are not padded on the left.
type Shape = Literal["square", "lower", "upper", "packed"]


def find_shape(rows: Rows) -> Shape:
    """Return the shape that the lengths of the rows form. Raises for a row that deviates."""
    row_count, lengths = len(rows), rows.lengths
    index = np.arange(row_count)
    is_corner_blank = np.isnan(rows.get_values(0)[:1]).all()
    is_shrinking = lengths[0] in (row_count, row_count - 1) and lengths[-1] <= 1
    if is_shrinking and row_count > 1 + is_corner_blank:
        expected = lengths[0] - index
        if 2 * np.sum(lengths[1:] == expected[1:]) >= row_count:
            check_lengths(lengths == expected, lengths, expected, rows.lines)
            return "packed"
    is_growing = lengths[0] <= 1 and 2 * np.sum(lengths <= index + 1) > row_count
    if is_growing and lengths.max() >= row_count - 1:
        expected = index + (2 * np.sum(lengths > index) > row_count)
        is_valid = (lengths <= expected) & (expected <= rows.widths)
        if 2 * is_valid.sum() > row_count:
            check_lengths(is_valid, lengths, expected, rows.lines)
            return "lower"
    width = row_count if row_count in lengths else int(np.bincount(lengths).argmax())
    rows.check_width(width)
    if width != row_count:
        raise ParseError(
            t"{row_count} rows of {width} values are not a square matrix. For numeric labels, "
            t"pass {ApiName('header', True)} or {ApiName('row_labels', True)}. {TABLE_HINT}",
            parameter="layout",
            line=int(rows.lines[-1]),
        )
    is_lower_blank = all(np.isnan(rows.get_values(i)[:i]).all() for i in range(row_count))
    return "upper" if is_lower_blank else "square"


def get_diagonal_candidates(rows: Rows, shape: Shape) -> Float64Array:
    """Return the entries where the diagonal would be, with zero for blank and omitted ones."""
    row_count = len(rows)
    if shape == "packed":
        positions, is_present = rows.starts, np.full(row_count, rows.lengths[0] == row_count)
    else:
        positions = rows.starts + np.arange(row_count)
        is_present = rows.lengths > np.arange(row_count)
    values = np.zeros(row_count)
    values[is_present] = rows.buffer[positions[is_present]]
    return np.where(np.isnan(values), 0.0, values)


def includes_diagonal(rows: Rows, shape: Shape, diagonal: bool | None) -> bool:
    """Return whether a triangle includes its diagonal, which zeros or blanks mark."""
    if diagonal is not None:
        return diagonal
    if not (edge := np.abs(get_diagonal_candidates(rows, shape))).any():
        return True
    longest_row = np.abs(rows.get_values(int(rows.lengths.argmax())))
    scale = np.median(longest_row[longest_row > 0]) if (longest_row > 0).any() else np.inf
    # Small entries may be a rounded diagonal, and equal ones the diagonal of similarities.
    if np.median(edge) <= 0.05 * scale or (edge == edge[0]).all():
        problem = "the triangle that starts here may or may not include its diagonal"
        raise make_ambiguity_error(problem, rows.lines[0], "diagonal")
    return False


def expand_rows(rows: Rows, shape: Shape, n_samples: int) -> Float64Array:
    """Return the rows in a square of NaN, which has one more row if they omit the diagonal."""
    if n_samples == len(rows) and shape != "packed" and rows.widths.min() >= n_samples:
        return rows.compact(n_samples)
    matrix = np.full((n_samples, n_samples), np.nan)
    offset = n_samples - len(rows)
    for index, length in enumerate(rows.lengths):
        start = n_samples - length if shape == "packed" else offset * (shape == "upper")
        matrix[index + offset * (shape == "lower"), start : start + length] = rows.get_values(index)
    return matrix


def get_row_spans(n_samples: int, shape: Shape, diagonal: bool) -> tuple[IndexArray, IndexArray]:
    """Return the start and stop column of each row of a square or a triangle."""
    index = np.arange(n_samples)
    starts = index + (not diagonal) if shape in ("upper", "packed") else np.zeros_like(index)
    return starts, index + diagonal if shape == "lower" else np.full(n_samples, n_samples)


def expand_values(values: Array, starts: IndexArray, stops: IndexArray) -> Float64Array:
    """Return consecutive `values` in the given spans of a square of NaN."""
    matrix = np.full((len(starts), len(starts)), np.nan)
    ends = np.cumsum(stops - starts)
    for row, start, stop, end in zip(matrix, starts, stops, ends, strict=True):
        row[start:stop] = values[end - (stop - start) : end]
    return matrix


def build_pairwise_table(
    matrix: Float64Array,
    labels: Names | None,
    options: ReadOptions,
    *,
    lines: IndexArray | Sequence[int] | None = None,
    kind: Kind = "distances",
    self_similarity: float = np.nan,
    is_mirrored: bool = False,
) -> Table:
    """Complete `matrix` in place, where NaN marks what the file omits.

    `lines` has the line of each row. `self_similarity` replaces an omitted diagonal of
    similarities. Unless `is_mirrored`, a blank or zero triangle is replaced by the other one.
    """
    kind = options.kind or kind
    # A blank triangle is tested first, as the other one may hold true zeros.
    halves = product(() if is_mirrored else (np.nan, 0.0), (matrix, matrix.T))
    empty = next((half for filler, half in halves if _is_upper_filled_with(half, filler)), None)
    if empty is not None:
        for index in range(len(matrix)):
            empty[index, index + 1 :] = empty[index + 1 :, index]
    elif options.symmetrize:
        symmetrize(matrix)
    diagonal = matrix.diagonal().copy()
    np.fill_diagonal(matrix, 0.0)
    if options.cutoff is not None:
        matrix[np.isnan(matrix)] = options.cutoff
    elif options.missing == "error" and np.isnan(matrix.min()):
        i, j = divmod(int(np.isnan(matrix).argmax()), len(matrix))
        line = None if lines is None else int(lines[j if empty is matrix else i])
        raise make_missing_pair_error(i, j, labels, line)
    diagonal[np.isnan(diagonal)] = self_similarity if kind == "similarities" else 0.0
    np.fill_diagonal(matrix, diagonal)
    return Table(matrix, labels, kind=kind)


def symmetrize(matrix: Float64Array) -> None:
    """Average the two directions of each pair in place. If one is missing, the other is used."""
    for index in range(len(matrix)):
        upper, lower = matrix[index, index + 1 :], matrix[index + 1 :, index]
        upper[:] = lower[:] = np.fmin(upper, lower) / 2 + np.fmax(upper, lower) / 2


def is_percent_identity(values: Float64Array) -> bool:
    """Return whether `values` have the range of average nucleotide identities; 0 is unreported."""
    if not 70 <= np.fmax.reduce(values, axis=None) <= 100:
        return False
    return not ((values > 0) & (values < 70)).any() and bool((values % 1 > 0).any())


def check_not_percent_identity(values: Float64Array, options: ReadOptions) -> None:
    """Without a diagonal, nothing else would stop a fit of identities as distances."""
    if options.kind is None and is_percent_identity(values):
        problem = "all values are between 70 and 100, as percent identities are"
        raise make_ambiguity_error(problem, None, "kind", "similarities", "distances")


def make_missing_pair_error(i: int, j: int, labels: Names | None, line: int | None) -> ParseError:
    first, second = (format_cell(labels[k]) if labels else f"sample {k}" for k in (i, j))
    return ParseError(
        t"the value for {first} and {second} is missing. Pass {ApiName('missing', 'nan')} to keep "
        t"missing values, or {ApiName('cutoff')} to replace them",
        parameter="missing",
        index=(i, j),
        line=line,
    )


def _is_upper_filled_with(matrix: Float64Array, filler: float) -> bool:
    """Return whether each entry above the diagonal is `filler` or NaN."""
    rows = (row[index + 1 :] for index, row in enumerate(matrix))
    return all(((row == filler) | np.isnan(row)).all() for row in rows)

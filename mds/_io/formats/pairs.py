"""Pair lists, also called the long format: two labels and a value on each line."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from _cymds import ASYMMETRY_RTOL, LabelIndex
from mds._exceptions import ApiName, ParseError
from mds._io.dialect import LABEL, LABEL_PREFIX, NUMBER, SKIPPED
from mds._io.errors import format_cell
from mds._io.formulas import unescape_labels
from mds._io.labels import Names, normalize_label
from mds._io.lines import Batch
from mds._io.options import ReadOptions
from mds._io.sample import FileLayout, TextSample
from mds._io.sniffing.pairs import DISTANCE_NAME, SIMILARITY_NAME
from mds._io.triangles import (
    build_pairwise_table,
    check_not_percent_identity,
    make_missing_pair_error,
)
from mds._table import Kind, Table
from mds._typing import Array, Float64Array

#: Beyond this many samples (0.8 GB), a list must hold at least 1 % of all pairs.
_MAX_SPARSE_SAMPLE_COUNT = 10_000
_MIRROR_ROW_COUNT = 64  # Bounds the temporary copy of the transpose.


class PairList(NamedTuple):
    """Pair k is between samples ``i[k]`` and ``j[k]``."""

    labels: Names
    i: Array
    j: Array
    values: Float64Array
    batch_lines: list[Sequence[int]]

    def get_line(self, index: int) -> int:
        return next(islice(chain.from_iterable(self.batch_lines), index, None))


def parse_pairs(sample: TextSample, layout: FileLayout, options: ReadOptions) -> Table:
    pairs = parse_pair_list(sample.iter_batches(layout.start), layout)
    name = layout.names[layout.value_columns[0]]
    if SIMILARITY_NAME.fullmatch(name):
        return build_pair_table(pairs, options, "similarities")
    if not DISTANCE_NAME.fullmatch(name) and (pairs.i != pairs.j).all():
        check_not_percent_identity(pairs.values, options)
    return build_pair_table(pairs, options, "distances")


def parse_pair_list(batches: Iterable[Batch], layout: FileLayout) -> PairList:
    """With four label columns, a label consists of two cells, which are joined by a space."""
    label_roles = LABEL * 2 if len(layout.label_columns) == 2 else (LABEL_PREFIX + LABEL) * 2
    roles = (SKIPPED * layout.label_columns[0] + label_roles).ljust(
        layout.value_columns[0], SKIPPED
    )
    roles = (roles + NUMBER).ljust(len(layout.names), SKIPPED)
    spellings, ends, values, batch_lines = LabelIndex(), array("i"), array("d"), []
    for batch in batches:
        parsed = layout.dialect.parse_batch(batch, roles, layout.value_columns[0] + 1, spellings)
        rows = parsed.values.reshape(-1, 3)
        ends.frombytes(rows[:, :2].astype(np.intc).tobytes())
        values.frombytes(rows[:, 2].tobytes())
        batch_lines.append(batch.numbers)
    # Spellings that differ only in Unicode normalization are one sample, labeled by the first.
    first_spellings: dict[str, str] = {}
    labels = [first_spellings.setdefault(normalize_label(text), text) for text in spellings.labels]
    indices = {label: index for index, label in enumerate(first_spellings.values())}
    i, j = np.array([indices[label] for label in labels], np.intc)[ends].reshape(-1, 2).T
    pairs = PairList(tuple(indices), i, j, np.asarray(values), batch_lines)
    for label, index in indices.items():
        if not label or label != label.strip(" "):  # A part of a joined label may be empty too.
            row = int(((i == index) | (j == index)).argmax())
            raise ParseError("a label is empty", line=pairs.get_line(row))
    return pairs


def build_pair_table(
    pairs: PairList, options: ReadOptions, kind: Kind, self_similarity: float = np.nan
) -> Table:
    """Samples are in order of first appearance; for similarities, in the first column first."""
    if (options.kind or kind) == "similarities":
        pairs = _order_by_first_column(pairs)
    n_samples, is_missing = len(pairs.labels), np.isnan(pairs.values)
    listed: slice | Array = np.flatnonzero(~is_missing) if is_missing.any() else slice(None)
    i, j, values = pairs.i[listed], pairs.j[listed], pairs.values[listed]
    must_be_complete = options.missing == "error" and options.cutoff is None
    # A short list must not allocate a huge matrix.
    if must_be_complete and 2 * len(values) < n_samples * (n_samples - 1):
        _check_complete(pairs, i, j)
    if n_samples > _MAX_SPARSE_SAMPLE_COUNT and 200 * len(values) < n_samples**2:
        raise ParseError(f"{len(values):,} pairs are too few for a matrix of {n_samples:,} samples")
    matrix = np.full((n_samples, n_samples), np.nan)
    matrix[i, j] = values
    is_listed = matrix == matrix
    if np.count_nonzero(is_listed) < len(values):
        _check_repeats(pairs, matrix[pairs.i, pairs.j])
    np.fill_diagonal(is_listed, False)
    two_way_count = np.count_nonzero(is_listed & is_listed.T)
    if two_way_count and not options.symmetrize and not np.array_equal(matrix, matrix.T, True):
        _check_repeats(pairs, matrix[pairs.j, pairs.i])
    entry_count = 2 * np.count_nonzero(is_listed) - two_way_count
    if must_be_complete and entry_count < n_samples * (n_samples - 1):
        _check_complete(pairs, i, j)
    for start in range(0, n_samples, _MIRROR_ROW_COUNT):
        rows = slice(start, start + _MIRROR_ROW_COUNT)
        np.copyto(matrix[rows], matrix[:, rows].T, where=~is_listed[rows])
    return build_pairwise_table(
        matrix,
        unescape_labels(pairs.labels),
        options,
        kind=kind,
        self_similarity=self_similarity,
        is_mirrored=True,
    )


def _order_by_first_column(pairs: PairList) -> PairList:
    """Search tools sort the hits of each query by score, so only the queries are in order."""
    first_rows = np.full(len(pairs.labels), len(pairs.i))
    np.minimum.at(first_rows, pairs.i, np.arange(len(pairs.i)))
    order = np.argsort(first_rows, kind="stable")
    ranks, labels = np.argsort(order), tuple(pairs.labels[index] for index in order)
    return pairs._replace(labels=labels, i=ranks[pairs.i], j=ranks[pairs.j])


def _check_complete(pairs: PairList, i: Array, j: Array) -> None:
    """Raise for a pair that is not among `i` and `j`, without an n × n matrix."""
    n_samples = len(pairs.labels)
    keys = np.unique((np.minimum(i, j).astype(np.int64) * n_samples + np.maximum(i, j))[i != j])
    pair_counts = np.bincount(np.concatenate(np.divmod(keys, n_samples)), minlength=n_samples)
    first = int(pair_counts.argmin())  # A misspelled label has the fewest.
    if absent := set(range(n_samples)) - {first, *j[i == first].tolist(), *i[j == first].tolist()}:
        pair = first, min(absent)
        rows = np.flatnonzero(
            np.isin(pairs.i, pair) & np.isin(pairs.j, pair) & (pairs.i != pairs.j)
        )
        line = pairs.get_line(int(rows[0])) if rows.size else None
        raise make_missing_pair_error(*pair, pairs.labels, line)


def _check_repeats(pairs: PairList, stored: Float64Array) -> None:
    """Raise if a listed value differs from the one `stored` for its pair by more than rounding."""
    is_conflict = np.abs(stored - pairs.values) > ASYMMETRY_RTOL * np.abs(pairs.values)
    if not is_conflict.any():
        return
    row = int(is_conflict.argmax())
    i, j = pairs.i[row], pairs.j[row]
    is_same_pair = ((pairs.i == i) & (pairs.j == j)) | ((pairs.i == j) & (pairs.j == i))
    earlier, later = sorted([row, int((is_same_pair & (pairs.values == stored[row])).argmax())])
    first, second = format_cell(pairs.labels[i]), format_cell(pairs.labels[j])
    is_reversed = pairs.i[earlier] != pairs.i[later]
    hint = t". To average the two directions, pass {ApiName('symmetrize', True)}"
    raise ParseError(
        t"conflicting values for {first} and {second}: "
        t"{pairs.values[later]:g} here, {pairs.values[earlier]:g} on line {pairs.get_line(earlier)}"
        t"{hint if is_reversed else ''}",
        parameter="symmetrize" if is_reversed else None,
        line=pairs.get_line(later),
    )

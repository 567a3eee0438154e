"""Total rows and columns, which are not data."""

import re
from collections.abc import Sequence

import numpy as np

from mds._exceptions import ApiName, ParseError
from mds._io.dialect import is_numeric
from mds._io.labels import is_mostly_text
from mds._io.options import ReadOptions
from mds._io.sample import SAMPLE_SIZE, Row
from mds._typing import Float64Array

# In capitals, "ALL" is more often a sample or a diagnosis.
_SUMMARY_NAME = re.compile(
    r"\(?[Aa]ll\)?|(?i:((grand|sub|row|column)[ _.-]?)?(totals?|sums?):?|mean|average|total[ _]\w+)"
)
_INTERIOR_LABELS = frozenset({"Total", "TOTAL", "Subtotal"})
_RTOL = 0.01  # Totals may be rounded.


def has_margins(values: Float64Array, labels: Sequence[str], names: Sequence[str]) -> bool:
    """Return whether the table is a crosstab, whose last row and column are named as totals."""
    if min(values.shape) < 2 or labels[-1] != names[-1] or not _SUMMARY_NAME.fullmatch(names[-1]):
        return False
    return all(
        np.allclose(np.nansum(table[:, :-1], axis=1), table[:, -1], rtol=_RTOL, atol=0)
        for table in (values, values.T)
    )


def check_no_total_row(labels: Sequence[str], lines: Sequence[int], options: ReadOptions) -> None:
    # For numeric labels, row_labels=True is needed anyway and so confirms nothing.
    if options.row_labels and is_mostly_text(labels[:SAMPLE_SIZE]):
        return
    if options.transpose and options.columns is not None:
        return
    rows = [index for index in (len(labels) - 1, 0) if _SUMMARY_NAME.fullmatch(labels[index])]
    rows += [labels.index(label) for label in sorted(_INTERIOR_LABELS.intersection(labels))]
    if rows:
        raise ParseError(
            t"the row {labels[rows[0]]!r} is named like a summary of the others. "
            t"Remove it, or pass {ApiName('row_labels', True)} if it is a sample",
            parameter="row_labels",
            value=labels[rows[0]],
            line=lines[rows[0]] or None,
        )


def check_no_total_column(
    values: Float64Array, names: Sequence[str], header: Row, options: ReadOptions
) -> None:
    if options.columns is not None and not options.transpose:
        return
    if options.header and not any(map(is_numeric, header.cells)):
        return
    is_summary = np.array([_SUMMARY_NAME.fullmatch(name) is not None for name in names])
    if not is_summary.any() or is_summary.all():
        return
    others = values[:, ~is_summary]
    sums = np.nansum(others, axis=1)
    for index in np.flatnonzero(is_summary).tolist():
        column, name = values[:, index], names[index]
        matches = (np.allclose(column, x, _RTOL, 0) for x in (sums, sums / others.shape[1]))
        # A total may include columns that were filtered out.
        is_bound = others.shape[1] > 1 and (others >= 0).all() and (column >= sums).all()
        if is_bound or any(matches):
            raise ParseError(
                t"the column {name!r} summarizes the others. Pass {ApiName('exclude', [name])}, "
                t"or list it in {ApiName('columns')} if it is a feature",
                parameter="exclude",
                value=name,
                line=header.line or None,
            )

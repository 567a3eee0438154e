"""The base of results that are a table of statistics."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial
from math import isnan
from typing import TYPE_CHECKING

from mds._results.base import Column, Frozen, Summary, SummaryMixin
from mds._typing import Array
from mds._utils.optional import import_optional
from mds._utils.text import pluralize

if TYPE_CHECKING:
    import pandas

#: By their names in a data frame. A value is NaN where its column does not apply.
type Columns = dict[str, Sequence[Hashable] | Array]

# The printed header and the format of a column. Any other is printed as text under its name.
_DISPLAYS = {
    "sum_of_squares": ("sum of squares", ".6g"),
    "r_squared": ("R²", ".4f"),
    "statistic": ("F", ".5g"),
    "pvalue": ("p", ".4g"),
    "adjusted_pvalue": ("p (Holm)", ".4g"),
}


class TabularResult(Frozen, SummaryMixin):
    #: The number of leading columns that identify a row.
    _index_column_count = 1

    def to_frame(self) -> pandas.DataFrame:
        """Return the printed table as a pandas frame. Requires the ``pandas`` extra."""
        frame = import_optional("pandas", "pandas").DataFrame(columns := self._get_columns())
        return frame.set_index(list(columns)[: self._index_column_count])

    def _get_columns(self) -> Columns:
        raise NotImplementedError

    def _make_summary(self, title: str, *notes: str, **displays: tuple[str, str]) -> Summary:
        columns = []
        for name, values in self._get_columns().items():
            header, format_spec = (_DISPLAYS | displays).get(name, (name, ""))
            columns.append(Column(header, values, partial(_format_value, format_spec)))
        return Summary(title, columns, notes)


def describe_permutations(count: int, exhaustive: bool = False, stratified: bool = False) -> str:
    text = f"all {count + 1:,} permutations" if exhaustive else pluralize(count, "permutation")
    return text + " within strata" * stratified


def _format_value(format_spec: str, value: Hashable) -> str:
    return "" if isinstance(value, float) and isnan(value) else format(value, format_spec)

"""The biplot arrows of an embedding."""

import numpy as np

from mds._results.base import Column, Summary, SummaryMixin
from mds._table import Table
from mds._typing import Float64Array


class Arrows(SummaryMixin, Table):
    """One biplot arrow per variable. Prints as a table, and `to_frame` converts `values`.

    Attributes
    ----------
    values : ndarray of shape (p, k)
        The direction of steepest increase, times the multiple correlation.
    labels : tuple or None
        The names of the variables.
    columns : tuple of str
        The names of the components.
    r_squared : ndarray of shape (p,)
        The coefficient of determination, which is the squared length of the arrow.
    """

    @property
    def r_squared(self) -> Float64Array:
        return np.asarray((self.values**2).sum(axis=1))

    def _summarize(self) -> Summary:
        numbers = *zip(self.columns or (), self.values.T, strict=False), ("R²", self.r_squared)
        columns = [Column(str(name), values, "{:z.3f}".format) for name, values in numbers]
        return Summary("", [Column("variable", self.labels or range(len(self.values))), *columns])

"""Input distances and embedded distances, pair by pair."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from mds._analysis.pairs import compute_relative_error
from mds._results.base import Column, Frozen, Summary, SummaryMixin
from mds._typing import FilePath, Float64Array, IndexArray, Labels
from mds._utils.optional import import_optional
from mds._utils.text import pluralize

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Pairs(Frozen, SummaryMixin):
    """One entry per pair of samples, in SciPy's condensed order. Prints as a table.

    Attributes
    ----------
    i, j : ndarray of int
        Row indices of the embedding, with i < j.
    original, fitted : ndarray
        The distance in the input, before any correction, and in the embedding.
    labels : tuple or None
        Those of the embedding.
    sampled : bool
        Whether these are a random sample of all pairs.
    disparities : ndarray or None
        For an ordinal fit, the values closest to `fitted` that are in the order of `original`.
    stress : float or None
        For an ordinal fit, the stress-1 of these pairs, with their weights.
    """

    i: IndexArray
    j: IndexArray
    original: Float64Array
    fitted: Float64Array
    labels: Labels
    sampled: bool
    disparities: Float64Array | None = None
    stress: float | None = None

    @property
    def relative_error(self) -> float:
        """√(Σ(original − fitted)² / Σ original²)."""
        return compute_relative_error(self.original, self.fitted)

    def to_frame(self) -> pandas.DataFrame:
        """Return a pandas frame with a row per pair. Needs the ``pandas`` extra.

        Examples
        --------
        >>> import mds
        >>> list(mds.classical([3, 4, 5]).pairs([3, 4, 5]).to_frame())
        ['from', 'to', 'original', 'fitted']
        """
        pandas = import_optional("pandas", "pandas")
        names = None if self.labels is None else pandas.Series(self.labels).array
        return pandas.DataFrame(self._get_columns(names), copy=True)

    def write(self, path: FilePath, *, format: str | None = None) -> None:
        """Write the columns of `to_frame` as CSV or TSV, by the rules of `Embedding.write`."""
        from mds._io.writers import write_columns

        names = None if self.labels is None else np.fromiter(self.labels, object)
        write_columns(path, self._get_columns(names), format=format)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Plot the Shepard diagram. Needs the ``plot`` extra.

        More than 5,000 pairs are drawn as a two-dimensional histogram.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, those of a new pyplot figure.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> import mds
        >>> from matplotlib.figure import Figure
        >>> pairs = mds.classical([3, 4, 5], 1).pairs([3, 4, 5])
        >>> pairs.plot(ax=Figure().add_subplot()).get_title()
        'Relative error 0.226'
        """
        from mds._plotting.shepard import draw_shepard

        title = self._format_error(3)
        if self.sampled:
            title += f"\nin a sample of {len(self.original):,} pairs"
        return draw_shepard(self.original, self.fitted, self.disparities, title, ax)

    def format_summary(self) -> str:
        """Return the stress or the relative error, and the number of pairs, as one line."""
        extent = ("a random sample of " if self.sampled else "") + pluralize(len(self), "pair")
        return f"{self._format_error(4)} over {extent}"

    def _format_error(self, digit_count: int) -> str:
        # An ordinal fit does not approximate `original`, so its relative error is uninformative.
        if self.stress is not None:
            return f"Stress-1 {self.stress:.{digit_count}g}"
        return f"Relative error {self.relative_error:.{digit_count}g}"

    def _get_columns(self, names: Any) -> dict[str, Any]:
        first, second = (self.i, self.j) if names is None else (names[self.i], names[self.j])
        return {"from": first, "to": second, **self._get_distance_columns()}

    def _get_distance_columns(self) -> dict[str, Float64Array]:
        columns = {"original": self.original, "fitted": self.fitted}
        return columns if self.disparities is None else columns | {"disparity": self.disparities}

    def __len__(self) -> int:
        return len(self.i)

    def _summarize(self) -> Summary:
        def format_sample(index: int) -> str:
            return str(index if self.labels is None else self.labels[index])

        columns = [Column("from", self.i, format_sample), Column("to", self.j, format_sample)]
        columns += (Column(*item, "{:.7g}".format) for item in self._get_distance_columns().items())
        return Summary("", columns, [self.format_summary()])

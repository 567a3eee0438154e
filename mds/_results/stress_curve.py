"""The stress for each number of components."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from mds._results.base import Column, Frozen, Summary, SummaryMixin
from mds._typing import Float64Array, IndexArray
from mds._utils.optional import import_optional

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StressCurve(Frozen, SummaryMixin):
    """The result of `mds.compute_stress_curve`.

    Attributes
    ----------
    n_components : ndarray of int
        1, 2, …
    stress : ndarray
        The lowest stress-1 that was found for each. It never increases.
    ordinal : bool
    geometry : {"euclidean", "spherical", "hyperbolic"}
    """

    n_components: IndexArray
    stress: Float64Array
    ordinal: bool
    geometry: str

    def to_frame(self) -> pandas.DataFrame:
        """Return a pandas frame of the stress by `n_components`. Needs the ``pandas`` extra.

        Examples
        --------
        >>> import mds
        >>> mds.compute_stress_curve([3, 4, 5]).to_frame().round(3).to_dict()
        {'stress': {1: 0.163, 2: 0.0}}
        """
        pandas = import_optional("pandas", "pandas")
        index = pandas.Index(self.n_components, name="n_components")
        return pandas.DataFrame({"stress": self.stress}, index, copy=True)

    def plot(self, *, ax: Axes | None = None) -> Axes:
        """Plot the stress against the number of components. Needs the ``plot`` extra.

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
        >>> mds.compute_stress_curve([3, 4, 5]).plot(ax=Figure().add_subplot()).get_ylabel()
        'Stress-1'
        """
        from mds._plotting.stress import draw_stress_curve

        return draw_stress_curve(self.n_components, self.stress, ax)

    def _summarize(self) -> Summary:
        space = "" if self.geometry == "euclidean" else f", in {self.geometry} geometry"
        title = f"Stress of {'ordinal' if self.ordinal else 'metric'} MDS by dimension{space}"
        stress = Column("stress-1", self.stress, "{:.4f}".format)
        return Summary(title, [Column("components", self.n_components), stress])

"""The methods that need only coordinates. Plots and tests import their modules on call."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mds._analysis.biplot import compute_arrows
from mds._analysis.spaces import Space
from mds._exceptions import ParameterError
from mds._results.arrows import Arrows
from mds._results.base import Coordinates
from mds._table import Table
from mds._typing import FilePath, Float64Array, RandomState
from mds._utils.text import get_component_names
from mds._validation.variables import check_variables, get_row_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

    from mds._plotting.records import EmbeddingData
    from mds._results.variables import VariableFit


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PlainEmbedding(Coordinates):
    """The coordinates of n samples, which can be plotted and written, without a model."""

    _weights: Float64Array | None = None

    def write(self, path: FilePath, *, format: str | None = None) -> None:
        """Write the labels and coordinates as UTF-8 text. An existing file is replaced atomically.

        In CSV and TSV, a label that a spreadsheet would evaluate is prefixed with an apostrophe,
        which `mds.read` removes.

        Parameters
        ----------
        path : str or path-like
        format : {"csv", "tsv", "ordination"}, default=None
            ``"ordination"`` is the format of QIIME and scikit-bio. By default the file name
            decides: ``*.csv``, ``*.tsv`` or ``*ordination.txt``.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> import mds
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     path = pathlib.Path(directory, "coordinates.csv")
        ...     mds.classical([3, 4, 5], labels="ABC").write(path)
        ...     mds.read(path, layout="table").labels
        ('A', 'B', 'C')
        """
        from mds._io.writers import write_coordinates

        spectrum = self._get_spectrum()
        write_coordinates(path, self.coordinates, self.labels, **spectrum, format=format)

    def fit_variables(
        self,
        table: object,
        *,
        permutations: object = 999,
        strata: object = None,
        random_state: RandomState = 0,
    ) -> VariableFit:
        """Test how well the components fit each variable on its own, as vegan's ``envfit`` does.

        The p-values are valid only for variables that played no part in the fit: not for its
        features, covariates or constraints.

        Parameters
        ----------
        table : vector, mapping, Series, data frame or Metadata
            The variables, aligned by label. Text, boolean and categorical columns are factors.
        permutations : int or array_like of shape (m, n_samples), default=999
            As in `mds.run_permanova`. A permutation p replaces a variable y with ``y[p]``.
        strata, random_state
            As in `mds.run_permanova`.

        Returns
        -------
        VariableFit

        Raises
        ------
        ParameterError
            If a value or a sample is missing, or a variable is constant, is constant within
            `strata` or leaves no residual degrees of freedom.

        References
        ----------
        Oksanen et al., vegan: Community Ecology Package, function ``envfit``.

        Examples
        --------
        >>> import mds
        >>> line = mds.classical([[0], [1], [2], [7], [8], [9]], 1, metric="euclidean")
        >>> line.fit_variables({"site": list("aaabbb"), "depth": [1, 2, 3, 4, 5, 6]})
        Variables fitted to 1 component, 999 permutations
        variable     type      R²         p
            site   factor  0.9484       0.1
           depth  numeric  0.9292  0.002778
        """
        from mds._results.variables import fit_variables

        self._get_space().check_euclidean("fit_variables")
        return fit_variables(
            self.coordinates, self.labels, self._weights, table, permutations, strata, random_state
        )

    def arrows(self, table: object) -> Arrows:
        """Fit a biplot arrow to each variable, as vegan's ``envfit`` does.

        An arrow is the gradient of the linear regression of its variable on the components, scaled
        to the multiple correlation. A variable with missing values is fitted to its other samples;
        its arrow is NaN if at most k + 1 remain. The arrow of a constant variable is zero.

        Parameters
        ----------
        table : array_like of shape (n, p) or (n,), data frame, Series or Table
            One row per sample. If both sides have labels, rows are aligned by label and additional
            rows are ignored.

        Returns
        -------
        Arrows
            ``values`` of shape (p, k), ``r_squared``, and the column names as ``labels``.

        Raises
        ------
        ParameterError
            If `table` lacks a sample or has an infinite value.

        References
        ----------
        Oksanen et al., vegan: Community Ecology Package, function ``envfit``.

        Examples
        --------
        >>> import mds
        >>> mds.classical([1, 3, 2], 1).arrows([[0, 6], [1, 4], [3, 0]])
        variable    MDS1     R²
               0   1.000  1.000
               1  -1.000  1.000
        """
        self._get_space().check_euclidean("arrows")
        n_samples, n_components = self.coordinates.shape
        variables = check_variables(table, "table", n_samples, self.labels)
        values = compute_arrows(variables.values, self.coordinates, self._weights)
        return Arrows(values, variables.columns, tuple(get_component_names(n_components)))

    def plot(
        self,
        *,
        axes: Sequence[int] | None = None,
        color: object = None,
        color_title: str | None = None,
        palette: object = None,
        markers: object = None,
        marker_title: str | None = None,
        size_by_stress: bool = False,
        ellipses: float | None = None,
        labels: bool | Iterable[Hashable] | None = None,
        arrows: object = None,
        max_arrows: int = 10,
        centroids: Table | None = None,
        new: object = None,
        legend: bool = True,
        title: str | None = None,
        ax: Axes | None = None,
        **style: Any,
    ) -> Axes:
        """Plot the embedding, with equal units on all axes. Needs the ``plot`` extra.

        A hyperbolic embedding is drawn in the Poincaré disk, and a spherical one in an equal-area
        projection. Neither can have `arrows` or `ellipses`.

        Parameters
        ----------
        axes : sequence of int, default (1, 2)
            One to three component numbers, counted from 1.
        color : color, array_like of shape (n,), Series or mapping, optional
            One color, or a group or a number per sample. A Series or a mapping is aligned by
            label. Up to nine distinct integers are groups.
        color_title, marker_title : str, optional
            Titles for the legend or the color bar. By default the name of the Series.
        palette : str, Colormap, sequence of colors or mapping, optional
            The colors for `color`. A mapping assigns a color to each group.
        markers : array_like of shape (n,), Series or mapping, optional
            A group per sample, drawn as one of ten marker shapes.
        size_by_stress : bool, default False
            Whether the area of each marker is proportional to its ``object_stress``.
        ellipses : float, optional
            Draw the ellipse that holds this proportion of a normal distribution fitted to each
            color group. True means 0.95.
        labels : bool or sequence, optional
            Whether to label the samples, or which ones. By default, if there are at most 50.
        arrows : array_like of shape (n, p) or (n,), data frame, Series or Table, optional
            Variables to draw as biplot arrows, fitted to the plotted components.
        max_arrows : int, default 10
            The number of best-fitting variables to draw.
        centroids : Table, optional
            The ``centroids`` from `fit_variables`, to draw as labeled crosses.
        new : array_like, optional
            New samples as ``transform`` takes them, to project and overlay.
        legend : bool, default True
            Whether to draw the legend and the color bar.
        title : str, optional
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, those of a new pyplot figure.
        **style
            Keywords of ``Axes.scatter``, such as ``s`` or ``alpha``.

        Returns
        -------
        matplotlib.axes.Axes

        Raises
        ------
        ParameterError
            If an argument is invalid or cannot be aligned with the samples.
        ParameterTypeError
            If a keyword is unknown.

        Examples
        --------
        >>> import mds
        >>> from matplotlib.figure import Figure
        >>> result = mds.classical([3, 4, 5], labels="ABC")
        >>> result.plot(color=["x", "x", "y"], ax=Figure().add_subplot()).get_xlabel()
        'MDS1 (77.8 %)'
        """
        arguments = locals()
        from mds._plotting.embedding import draw_embedding
        from mds._plotting.records import PlotOptions

        options = PlotOptions(*(arguments[name] for name in PlotOptions._fields))
        return draw_embedding(self._get_plot_data(new), options, ax)

    def plot_axis_grid(
        self,
        *,
        axes: Sequence[int] | None = None,
        new: object = None,
        figure: FigureBase | None = None,
        **options: Any,
    ) -> FigureBase:
        """Plot each pair of components, with shared limits and one legend.

        Needs the ``plot`` extra.

        Parameters
        ----------
        axes : sequence of int, optional
            Two to ten component numbers, counted from 1. By default, up to the first four.
        new : array_like, optional
            As in `plot`.
        figure : matplotlib.figure.Figure or SubFigure, optional
            An empty figure to draw on. By default a new pyplot figure, 170 mm square.
        **options
            The other arguments of `plot`, except ``ax``. By default, samples are labeled if there
            are at most 10.

        Returns
        -------
        matplotlib.figure.Figure or SubFigure

        Raises
        ------
        ParameterError, ParameterTypeError
            As in `plot`, and if the embedding has only one component.

        Examples
        --------
        >>> import mds
        >>> from matplotlib.figure import Figure
        >>> result = mds.classical([3, 4, 5, 5, 6, 6], 3)
        >>> len(result.plot_axis_grid(color=list("xxyy"), figure=Figure()).axes)
        3
        """
        from mds._plotting.embedding import draw_axis_grid
        from mds._plotting.records import PlotOptions

        plot_options = PlotOptions.from_keywords(axes=axes, **options)
        return draw_axis_grid(self._get_plot_data(new), plot_options, figure)

    def _get_spectrum(self) -> dict[str, Float64Array]:
        """Return the ``eigenvalues`` and their ``proportions``, if the method has them."""
        return {}

    def _get_space(self) -> Space:
        return Space()

    def _project_new(self, new: object) -> Float64Array:
        raise ParameterError("new", "requires transform, which this result lacks")

    def _get_plot_data(self, new: object) -> EmbeddingData:
        from mds._plotting.curved import project_to_ball
        from mds._plotting.records import EmbeddingData

        space = self._get_space()
        new_coordinates = self.coordinates[:0] if new is None else self._project_new(new)
        return EmbeddingData(
            coordinates=project_to_ball(self.coordinates, space),
            labels=self.labels,
            weights=self._weights,
            space=space,
            new_coordinates=project_to_ball(new_coordinates, space),
            new_labels=None if new is None else get_row_labels(new),
            proportions=self._get_spectrum().get("proportions"),
        )

"""The result of classical scaling."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from types import NoneType
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from mds._analysis.projection import Projection
from mds._exceptions import ApiName, ParameterError
from mds._results.base import Column, Summary, format_percent
from mds._results.embedding import Embedding
from mds._results.partition import VariancePartition
from mds._typing import Float64Array, IndexArray
from mds._utils.resources import open_pool
from mds._utils.text import pluralize
from mds._validation.input import check_query
from mds._validation.parameters import check_n_threads

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from mds._io.archive import ModelState

_TOTAL_NAMES = {
    "trace": "trace",
    "positive": "positive eigenvalues",
    "absolute": "absolute eigenvalues",
}


class Report(NamedTuple):
    """Diagnostics of the solver.

    Attributes
    ----------
    solver : {"lanczos", "syevr", "bisection"}
        The eigensolver that produced the result.
    passes : int
        Passes over the data. A pass over one triangle of a matrix counts as one.
    residuals : tuple of float
        ‖Bv − λv‖ for each component; 0 for a dense solver. Empty with landmarks, where `solver`
        and `passes` describe the fit of the landmarks.
    relative_error : float or None
        With landmarks, `Pairs.relative_error` for a random sample of pairs.
    """

    solver: str
    passes: int
    residuals: tuple[float, ...]
    relative_error: float | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClassicalEmbedding(Embedding):
    """An embedding by classical scaling. ``np.asarray`` returns its coordinates.

    Attributes
    ----------
    coordinates : ndarray of shape (n_samples, n_components)
    labels : tuple or None
    eigenvalues : ndarray of shape (n_components,)
        The largest eigenvalues; 0 for a component without a positive one.
    explained : ndarray of shape (n_components,)
        Each eigenvalue as a proportion of the `total`.
    total : {"trace", "positive", "absolute"}
    min_eigenvalue : float or None
        The lowest eigenvalue, at most 0. None if the fit did not determine it: see
        `compute_min_eigenvalue` in `mds.classical`.
    min_eigenvalue_bound : float
        An upper bound of the lowest eigenvalue, at most 0. A negative value shows that the
        distances are not Euclidean; 0 does not show that they are.
    correction : {"lingoes", "cailliez", "sqrt"} or None
    correction_constant : float or None
    report : Report
    landmarks : ndarray of int, or None
        The row indices of the landmarks.
    approximate : bool
        Whether the fit used landmarks.
    partition : VariancePartition or None
        With covariates or constraints, their proportions of the trace. The eigenvalues are then
        those of the projected Gram matrix, and `total` remains that of the whole one.
    """

    eigenvalues: Float64Array
    explained: Float64Array
    total: str
    min_eigenvalue: float | None
    min_eigenvalue_bound: float
    correction: str | None
    correction_constant: float | None
    report: Report
    landmarks: IndexArray | None = None
    partition: VariancePartition | None = None
    #: None if and only if there is a `partition`.
    _projection: Projection | None
    #: All eigenvalues, if the fit computed them. Only the scree plot uses them; they are not saved.
    _spectrum: Float64Array | None = None

    @property
    def approximate(self) -> bool:
        return self.landmarks is not None

    def transform(
        self, new: object, *, n_threads: int | None = None, progress: bool = False
    ) -> Float64Array:
        """Project new samples into the embedding, which does not change.

        Parameters
        ----------
        new : array_like
            For a fit of distances, the m × n distances from the new samples to the fitted ones,
            squared if those were; with landmarks, the distances to the landmarks suffice.
            Otherwise m rows of features. The columns of a data frame are aligned by label.
        n_threads, progress
            As in `mds.classical`.

        Returns
        -------
        ndarray of shape (m, n_components)

        Raises
        ------
        ValueError
            If `new` has the wrong shape or labels, or contains invalid values, or if the fit had
            covariates or constraints.

        References
        ----------
        Gower, J. C. (1968). Adding a point to vector diagrams in multivariate analysis.
        Biometrika 55, 582–585.

        Examples
        --------
        >>> import mds
        >>> line = mds.classical([1, 3, 2], 1)  # samples at 0, 1 and 3
        >>> (line.transform([[2, 1, 1]]) - line.coordinates[0]).round(6)
        array([[2.]])
        """
        if self._projection is None:
            raise ParameterError(
                "new",
                t"cannot be projected: with {ApiName('covariates')} or {ApiName('constraints')}, "
                t"coordinates depend on those variables, and not on distances alone",
                hint="Fit all samples together.",
            )
        query = check_query(new, self._schema)
        cost_ns = query.n_samples * query.sample_cost_ns
        with open_pool(check_n_threads(n_threads), cost_ns, progress) as pool:
            return query.apply(self._projection.project_samples, pool)

    def plot_scree(self, spectrum: object = None, *, ax: Axes | None = None) -> Axes:
        """Plot the proportion of each component and its running sum. Needs the ``plot`` extra.

        Parameters
        ----------
        spectrum : array_like of shape (n,), optional
            All eigenvalues, from `mds.spectrum`. By default, the eigenvalues that the fit computed.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, those of a new pyplot figure.

        Returns
        -------
        matplotlib.axes.Axes
            Its data coordinates are component numbers and eigenvalues.

        Raises
        ------
        ParameterError
            If `spectrum` is not n values in descending order.

        Examples
        --------
        >>> import mds
        >>> from matplotlib.figure import Figure
        >>> result = mds.classical([1, 1, 3], 1)
        >>> ax = result.plot_scree(mds.spectrum([1, 1, 3]), ax=Figure().add_subplot())
        >>> [round(float(bar.get_height()), 2) for bar in ax.patches]
        [4.5, -0.83]
        """
        from mds._plotting.scree import ScreeData, draw_scree

        n, is_exact = len(self.coordinates), self.min_eigenvalue is not None
        data = ScreeData(n, self.eigenvalues, self.explained, self.min_eigenvalue_bound, is_exact)
        return draw_scree(data, self._spectrum if spectrum is None else spectrum, ax)

    def to_state(self) -> ModelState:
        from mds._results.state import write_projection

        state = super().to_state()
        state.header.update(
            method="classical",
            total=self.total,
            correction=self.correction,
            solver=self.report.solver,
            passes=self.report.passes,
            min_eigenvalue_is_exact=self.min_eigenvalue is not None,
        )
        state.arrays.update(
            eigenvalues=self.eigenvalues,
            explained=self.explained,
            min_eigenvalue=float(self.min_eigenvalue_bound),  # as in version 1
            correction_constant=self.correction_constant,
            residuals=np.array(self.report.residuals, np.float64),
            relative_error=self.report.relative_error,
            landmarks=self.landmarks,
        )
        if self._projection is not None:
            write_projection(self._projection, state)
        if self.partition is not None:
            self.partition.write_state(state)
        return state

    @classmethod
    def from_state(cls, state: ModelState, metric: Callable[..., float] | None = None) -> Self:
        """Restore a result from `read_archive`. `metric` is as in `mds.load`."""
        from mds._results.state import read_projection

        fields, landmarks = cls._read_common_state(state, metric)
        n, k = fields["coordinates"].shape
        row_count = n if landmarks is None else len(landmarks)
        partition = VariancePartition.read_state(state)
        bound = state.get_scalar("min_eigenvalue", finite=False)
        is_exact = state.get_field("min_eigenvalue_is_exact", bool, NoneType)
        return cls(
            **fields,
            eigenvalues=state.get_floats("eigenvalues", k, finite=False),
            explained=state.get_floats("explained", k),
            total=state.get_choice("total", *_TOTAL_NAMES),
            min_eigenvalue=bound if is_exact else None,
            min_eigenvalue_bound=bound,
            correction=state.get_choice("correction", None, "lingoes", "cailliez", "sqrt"),
            correction_constant=state.get_optional_scalar("correction_constant"),
            report=Report(
                state.get_field("solver", str),
                state.get_field("passes", int),
                tuple(state.get_floats("residuals", None, finite=False).tolist()),
                None if landmarks is None else state.get_scalar("relative_error"),
            ),
            landmarks=landmarks,
            partition=partition,
            _projection=None
            if partition
            else read_projection(state, fields["_schema"], row_count, k),
        )

    def _get_spectrum(self) -> dict[str, Float64Array]:
        return {"eigenvalues": self.eigenvalues, "proportions": self.explained}

    def _summarize(self) -> Summary:
        n, k = self.coordinates.shape
        cumulative = list(accumulate(explained := self.explained.tolist()))
        columns = [
            Column("component", range(1, k + 1)),
            Column("eigenvalue", self.eigenvalues.tolist(), "{:.6g}".format),
            Column(f"proportion of {_TOTAL_NAMES[self.total]}", explained, format_percent),
            Column("cumulative", cumulative, format_percent),
        ]
        kind = "exact"
        if self.landmarks is not None:
            kind = f"approximate, with {pluralize(len(self.landmarks), 'landmark')}"
        title = f"Classical MDS ({kind}) of {pluralize(n, 'sample')}, from {self._description}"
        lines = self.partition.format_lines() if self.partition else []
        # With landmarks, the trace is an estimate, which can be too low for Euclidean input too.
        if round(cumulative[-1], 4) > 1 and not self.approximate:
            lines.append(
                "The proportions exceed 100 % because negative eigenvalues reduce the trace; "
                'total="positive" excludes them'
            )
        if self.approximate:
            lines.append(f"Relative error of sampled distances: {self.report.relative_error:.3g}")
        if self.correction:
            constant = self.correction_constant
            suffix = "" if constant is None else f", with constant {constant:.6g}"
            lines.append(f"Correction: {self.correction}{suffix}")
        if (bound := self.min_eigenvalue_bound) < 0:
            percent = -100 * bound / float(self.eigenvalues[0] or -bound)
            number_format = ".2g" if percent < 10 else ",.0f"
            qualifier = "at most " if self.min_eigenvalue is None else ""
            lines.append(
                f"Not Euclidean: the lowest eigenvalue is {qualifier}{bound:.4g} "
                f"({percent:{number_format}} % of the largest in magnitude)"
            )
        elif self.partition is None:  # a subspace says little about the whole matrix
            lines.append("No negative eigenvalue was found")
        return Summary(title, columns, lines, max_rows=10)

"""The result of INDSCAL."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mds._exceptions import ParameterError
from mds._results.base import Column, Summary
from mds._results.embedding import Model
from mds._results.stress import format_convergence, format_starts
from mds._table import make_index
from mds._typing import FilePath, Float64Array, Labels
from mds._utils.optional import import_optional
from mds._utils.text import get_component_names, pluralize

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

    from mds._io.archive import ModelState
    from mds._plotting.records import EmbeddingData


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class IndscalEmbedding(Model):
    """The common embedding of m subjects. ``np.asarray`` returns its coordinates.

    Its components are determined by the weights, and must not be rotated.

    Attributes
    ----------
    coordinates : ndarray of shape (n_samples, n_components)
        Centered, with the components in order of variance.
    labels : tuple or None
    subject_weights : ndarray of shape (m, n_components)
        Non-negative, with a mean of 1 in each column. Subject s has the distances of
        ``coordinates * sqrt(subject_weights[s])``.
    subject_labels : tuple or None
        The keys of the input, if it was a mapping.
    stress : float
        The root mean square of `subject_stress`.
    subject_stress : ndarray of shape (m,)
        The stress-1 of each subject.
    start_stresses, n_iter, converged, ordinal
        As in `mds.StressEmbedding`.
    """

    subject_weights: Float64Array
    subject_labels: Labels
    stress: float
    subject_stress: Float64Array
    start_stresses: Float64Array
    n_iter: int
    converged: bool
    ordinal: bool

    def to_subject_frame(self) -> pandas.DataFrame:
        """Return the weights and the stress of each subject. Needs the ``pandas`` extra.

        Examples
        --------
        >>> import mds
        >>> result = mds.fit_indscal({"a": [1, 3, 2], "b": [2, 6, 4]}, 1)
        >>> result.to_subject_frame().round(3).to_dict()
        {'MDS1': {'a': 0.4, 'b': 1.6}, 'stress': {'a': 0.0, 'b': 0.0}}
        """
        pandas = import_optional("pandas", "pandas")
        index = make_index(self._get_subject_names(), "subject")
        return pandas.DataFrame(self._get_subject_columns(), index, copy=True)

    def write_subject_weights(self, path: FilePath, *, format: str | None = None) -> None:
        """Write the subject labels and weights as CSV or TSV, by the rules of `write`."""
        from mds._io.writers import write_columns

        names = np.fromiter(self._get_subject_names(), object)
        write_columns(path, {"subject": names, **self._get_subject_columns()}, format=format)

    def plot(
        self, *, ax: Axes | None = None, weights_ax: Axes | None = None, **options: Any
    ) -> Axes:
        """Plot the embedding and, beside it, the weights. Needs the ``plot`` extra.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes of the embedding. By default, those of a new pyplot figure.
        weights_ax : matplotlib.axes.Axes, optional
            The axes of the weights. By default they take a part of the space of `ax`.
        **options
            As in `mds.ClassicalEmbedding.plot`. The weights are those of the first two `axes`.

        Returns
        -------
        matplotlib.axes.Axes
            The axes of the embedding.

        Raises
        ------
        ParameterError, ParameterTypeError
            If an argument is invalid.

        Examples
        --------
        >>> import mds
        >>> from matplotlib.figure import Figure
        >>> ax = mds.fit_indscal([[3, 4, 5], [4, 3, 5]]).plot(ax=Figure().add_subplot())
        >>> ax.figure.axes[1].get_xlabel()
        'Weight of MDS1'
        """
        from mds._plotting.records import PlotOptions
        from mds._plotting.subjects import draw_indscal

        data = self._get_plot_data(options.pop("new", None))
        subjects = data._replace(
            coordinates=self.subject_weights, labels=self.subject_labels, stress=None
        )
        return draw_indscal(data, subjects, PlotOptions.from_keywords(**options), ax, weights_ax)

    def to_state(self) -> ModelState:
        state = super().to_state()
        state.header.update(method="indscal", subject_labels=self.subject_labels)
        state.header.update(n_iter=self.n_iter, converged=self.converged, ordinal=self.ordinal)
        names = "subject_weights", "stress", "subject_stress", "start_stresses"
        state.arrays.update({name: getattr(self, name) for name in names})
        return state

    @classmethod
    def from_state(cls, state: ModelState, metric: Callable[..., float] | None = None) -> Self:
        """Restore a result from `read_archive`."""
        if metric is not None:
            raise ParameterError("metric", "must be None, because an INDSCAL model has no metric")
        fields = cls._read_coordinates(state)
        weights = state.get_floats("subject_weights", None, fields["coordinates"].shape[1])
        return cls(
            **fields,
            subject_weights=weights,
            subject_labels=state.get_labels("subject_labels", len(weights)),
            stress=state.get_scalar("stress"),
            subject_stress=state.get_floats("subject_stress", len(weights)),
            start_stresses=state.get_floats("start_stresses", None),
            n_iter=state.get_field("n_iter", int),
            converged=state.get_field("converged", bool),
            ordinal=state.get_field("ordinal", bool),
        )

    def _get_subject_names(self) -> Sequence[Hashable]:
        return self.subject_labels or range(len(self.subject_weights))

    def _get_subject_columns(self) -> dict[str, Float64Array]:
        names = *get_component_names(self.coordinates.shape[1]), "stress"
        return dict(zip(names, (*self.subject_weights.T, self.subject_stress), strict=True))

    def _get_plot_data(self, new: object) -> EmbeddingData:
        return super()._get_plot_data(new)._replace(stress=self.stress)

    def _summarize(self) -> Summary:
        (m, k), n = self.subject_weights.shape, len(self.coordinates)
        columns = [
            Column("stress-1" if name == "stress" else f"{name} weight", values, "{:.4g}".format)
            for name, values in self._get_subject_columns().items()
        ]
        convergence = format_convergence(self.stress, False, self.converged, self.n_iter)
        return Summary(
            f"{'Ordinal' if self.ordinal else 'Metric'} INDSCAL of {pluralize(n, 'sample')} and "
            f"{pluralize(m, 'subject')} with {pluralize(k, 'component')}",
            [Column("subject", self._get_subject_names()), *columns],
            [convergence, *format_starts(self.start_stresses)],
        )

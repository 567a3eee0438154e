"""Results that hold several embeddings."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, overload

import numpy as np

from mds._analysis.procrustes import find_consensus, solve_procrustes
from mds._exceptions import ParameterError
from mds._results.base import Column, Coordinates, Summary, format_percent
from mds._results.plain_embedding import PlainEmbedding
from mds._typing import Array, BoolArray, Float64Array, Labels
from mds._utils.text import pluralize
from mds._validation.labels import align_by_label
from mds._validation.subjects import set_error_item

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from mds._plotting.records import EmbeddingData


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BatchItem(PlainEmbedding):
    """One item of a `BatchEmbedding`, with `plot`, `arrows`, `to_frame` and `write`.

    Attributes
    ----------
    coordinates : ndarray of shape (n_samples, n_components)
    labels : tuple or None
    eigenvalues, explained : ndarray of shape (n_components,)
    failed : bool
        If so, the arrays are NaN.
    """

    eigenvalues: Float64Array
    explained: Float64Array
    failed: bool

    def _get_spectrum(self) -> dict[str, Float64Array]:
        return {"eigenvalues": self.eigenvalues, "proportions": self.explained}

    def _get_plot_data(self, new: object) -> EmbeddingData:
        if self.failed:
            raise ParameterError("stack", "has no embedding to plot for this item, which failed")
        return super()._get_plot_data(new)

    def _summarize(self) -> Summary:
        n, k = self.coordinates.shape
        name = "Failed item" if self.failed else "Item"
        columns = [
            Column("component", range(1, k + 1)),
            Column("eigenvalue", self.eigenvalues, "{:.6g}".format),
            Column("proportion of trace", self.explained, format_percent),
        ]
        return Summary(f"{name} of a batch: classical MDS of {pluralize(n, 'sample')}", columns)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Consensus(PlainEmbedding):
    """What the plot of a stack shows."""

    replicates: Float64Array

    def _get_plot_data(self, new: object) -> EmbeddingData:
        return super()._get_plot_data(new)._replace(replicates=self.replicates)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BatchEmbedding(Coordinates):
    """The classical embeddings of m items. ``np.asarray`` returns their coordinates.

    ``batch[i]`` is a `BatchItem`. A slice, a sequence of indices or a boolean mask gives a batch.

    Attributes
    ----------
    coordinates : ndarray of shape (m, n_samples, n_components)
    labels : tuple or None
        The labels of the samples, if all items have the same ones in the same order.
    item_labels : tuple or None
        Otherwise, the labels of each item.
    eigenvalues, explained : ndarray of shape (m, n_components)
        The proportions are of the trace.
    failed : ndarray of bool, of shape (m,)
        With ``on_error="nan"``, the invalid items, whose rows are NaN.
    """

    eigenvalues: Float64Array
    explained: Float64Array
    failed: BoolArray
    item_labels: tuple[Labels, ...] | None

    def __len__(self) -> int:
        return len(self.coordinates)

    @overload
    def __getitem__(self, key: int) -> BatchItem: ...
    @overload
    def __getitem__(self, key: slice | Sequence[int] | Array) -> Self: ...
    def __getitem__(self, key: Any) -> BatchItem | Self:
        if not np.ndim(key) and isinstance(key, SupportsIndex):
            index = operator.index(key)
            return BatchItem(
                coordinates=self.coordinates[index],
                labels=self.item_labels[index] if self.item_labels else self.labels,
                eigenvalues=self.eigenvalues[index],
                explained=self.explained[index],
                failed=bool(self.failed[index]),
            )
        if isinstance(key, tuple) or (indices := np.arange(len(self))[key]).ndim != 1:
            raise IndexError("A batch has one index, for its items. Index its coordinates instead.")
        return replace(
            self,
            coordinates=self.coordinates[indices],
            eigenvalues=self.eigenvalues[indices],
            explained=self.explained[indices],
            failed=self.failed[indices],
            item_labels=self.item_labels and tuple(self.item_labels[index] for index in indices),
        )

    def plot(self, **options: Any) -> Axes:
        """Plot all items, aligned to their Procrustes consensus. Needs the ``plot`` extra.

        Parameters
        ----------
        **options
            As in `mds.ClassicalEmbedding.plot`, except ``new``. They apply to the consensus.

        Returns
        -------
        matplotlib.axes.Axes

        Raises
        ------
        ParameterError
            If the items have different samples, or all have failed.

        Examples
        --------
        >>> import mds
        >>> from matplotlib.figure import Figure
        >>> batch = mds.classical_batch([[3, 4, 5], [3, 4, 6]])
        >>> batch.plot(ax=Figure().add_subplot()).get_xlabel()
        'MDS1'
        """
        stack, labels = self.coordinates, self.labels
        if self.item_labels:
            stack, labels = stack_by_label(list(zip(stack, self.item_labels, strict=True)), "stack")
        consensus = find_consensus(stack, False, "stack")
        aligned = solve_procrustes(stack[~self.failed], consensus, scale=False)[0]
        return _Consensus(coordinates=consensus, labels=labels, replicates=aligned).plot(**options)

    def _get_item_labels(self) -> Sequence[Labels]:
        return self.item_labels or [self.labels]

    def _summarize(self) -> Summary:
        m, n, k = self.coordinates.shape
        title = (
            f"Classical MDS (exact): {pluralize(m, 'embedding')} of {pluralize(n, 'sample')} with "
            f"{pluralize(k, 'component')}, of which {self.failed.sum():,} failed"
        )
        percentages = 100 * self.explained[~self.failed].sum(axis=1)
        if not percentages.size:
            return Summary(title)
        low, high = percentages.min(), percentages.max()
        notes = [f"They explain {low:.1f} % to {high:.1f} % of the trace"]
        if round(high, 1) > 100:
            notes.append("Proportions exceed 100 % where negative eigenvalues reduce the trace")
        return Summary(title, notes=notes)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Alignment(Coordinates):
    """Embeddings aligned to a reference. ``np.asarray`` returns their coordinates.

    Attributes
    ----------
    coordinates : ndarray of shape (n_samples, k) or (m, n_samples, k)
        Rows are in the order of the embedding, or of the first embedding.
    labels : tuple or None
    disparity : float or ndarray of shape (m,)
        As in `scipy.spatial.procrustes`: the residual sum of squares after scaling both embeddings
        to unit norm and fitting the best scale. It ranges from 0, for equal shapes, to 1.
    consensus : ndarray of shape (n_samples, k)
        The reference, in the row order of `coordinates`. If none was given, the generalized
        Procrustes consensus, which is the mean of the aligned embeddings.
    """

    disparity: float | Float64Array
    consensus: Float64Array

    def plot(self, **options: Any) -> Axes:
        """Plot the `consensus`, with the aligned embeddings behind it. Needs the ``plot`` extra.

        Parameters
        ----------
        **options
            As in `mds.ClassicalEmbedding.plot`, except ``new``. They apply to the consensus.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> import mds
        >>> from matplotlib.figure import Figure
        >>> aligned = mds.align(mds.classical_batch([[3, 4, 5], [3, 4, 6]]))
        >>> aligned.plot(ax=Figure().add_subplot()).get_xlabel()
        'MDS1'
        """
        stack = self.coordinates.reshape(-1, *self.consensus.shape)
        consensus = _Consensus(coordinates=self.consensus, labels=self.labels, replicates=stack)
        return consensus.plot(**options)

    def _summarize(self) -> Summary:
        *item_count, n, k = self.coordinates.shape
        title = (
            f"Procrustes alignment of {pluralize(item_count[0] if item_count else 1, 'embedding')} "
            f"of {pluralize(n, 'sample')} with {pluralize(k, 'component')}"
        )
        values = np.atleast_1d(self.disparity)
        if not (values := values[~np.isnan(values)]).size:
            return Summary(title)
        spread = f" (median), from {values.min():.4g} to {values.max():.4g}" if item_count else ""
        return Summary(title, notes=[f"Disparity {np.median(values):.4g}{spread}"])


def stack_by_label(
    items: list[tuple[Float64Array, Labels]], parameter: str
) -> tuple[Float64Array, Labels]:
    """Stack embeddings with their labels, in the row order of the first that has any."""
    if len({values.shape for values, _ in items}) > 1:
        raise ParameterError(parameter, "has items that differ in shape")
    labels = next((item_labels for _, item_labels in items if item_labels is not None), None)
    aligned = []
    for index, (values, item_labels) in enumerate(items):
        with set_error_item(index):
            indexer = align_by_label(item_labels, labels, parameter)
        aligned.append(values if indexer is None else values[indexer])
    return np.array(aligned), labels

"""`mds.align`."""

import numpy as np

from mds._analysis.procrustes import find_consensus, solve_procrustes
from mds._analysis.spaces import make_space
from mds._exceptions import ParameterError
from mds._results.base import Coordinates
from mds._results.batch import Alignment, BatchEmbedding, stack_by_label
from mds._results.stress import StressEmbedding
from mds._typing import Float64Array, Labels
from mds._utils.sparse import to_dense
from mds._validation.containers import to_table
from mds._validation.labels import align_by_label


def align(maps: object, reference: object = None, *, scale: bool = False) -> Alignment:
    """Rotate, reflect and translate one embedding, or each of a stack, onto a reference.

    Parameters
    ----------
    maps : result or array_like, of shape (n_samples, k) or (m, n_samples, k)
        The embeddings, or a list of results. An embedding that is all NaN, such as a failed item
        of a batch, stays NaN.
    reference : result or array_like, of shape (n_samples, k), default=None
        Rows are aligned by label if both sides have labels. By default, the generalized Procrustes
        consensus of a stack: the mean of the aligned embeddings, on its principal axes.
    scale : bool, default=False
        Whether each embedding may also be scaled.

    Returns
    -------
    Alignment

    Raises
    ------
    ParameterError
        If the shapes or labels differ, a coordinate is not finite, or an embedding is curved.

    References
    ----------
    Schönemann, P. H. (1966). A generalized solution of the orthogonal Procrustes problem.
    Psychometrika 31, 1–10.

    Gower, J. C. (1975). Generalized Procrustes analysis. Psychometrika 40, 33–51.

    Examples
    --------
    >>> import mds
    >>> reflected = mds.align([[5, 5], [3, 5], [5, 6]], [[1, 1], [3, 1], [1, 2]])
    >>> reflected.coordinates.round(6)
    array([[1., 1.],
           [3., 1.],
           [1., 2.]])
    """
    stack, labels = _get_coordinates(maps, "maps")
    if reference is None:
        return _align_to_consensus(stack, labels, scale)
    target, target_labels = _get_coordinates(reference, "reference")
    indexer = align_by_label(target_labels, labels, "reference")
    if indexer is not None and target.ndim == 2:
        target = target[indexer]
    if target.ndim != 2 or stack.ndim > 3 or stack.shape[-2:] != target.shape or not target.size:
        raise ParameterError(
            "reference",
            "must be n × k for embeddings that are n × k or m × n × k, but the shapes are "
            f"{target.shape} and {stack.shape}",
        )
    if not np.isfinite(target).all():
        raise ParameterError("reference", "contains NaN or infinity")
    if (target == target[0]).all():
        raise ParameterError("reference", "has only identical rows")
    aligned, disparity = solve_procrustes(stack.reshape(-1, *target.shape), target, scale)
    labels = labels or target_labels
    if stack.ndim == 2:
        return Alignment(
            coordinates=aligned[0],
            labels=labels,
            disparity=float(disparity[0]),
            consensus=target.copy(),
        )
    return Alignment(
        coordinates=aligned, labels=labels, disparity=disparity, consensus=target.copy()
    )


def _align_to_consensus(stack: Float64Array, labels: Labels, scale: bool) -> Alignment:
    if stack.ndim != 3 or not stack.size:
        problem = f"is required unless maps is an m × n × k stack, but maps has shape {stack.shape}"
        raise ParameterError("reference", problem)
    target = find_consensus(stack, scale, "maps")
    aligned, disparity = solve_procrustes(stack, target, scale)
    is_finite = ~np.isnan(disparity)
    if scale:  # least squares shrinks each embedding, so restore their total sum of squares
        aligned /= np.sqrt(1 - disparity[is_finite].mean())
    consensus = aligned[is_finite].mean(axis=0)
    return Alignment(coordinates=aligned, labels=labels, disparity=disparity, consensus=consensus)


def _get_coordinates(embeddings: object, parameter: str) -> tuple[Float64Array, Labels]:
    """Return coordinates and labels. Labeled items are put in the row order of the first."""
    if isinstance(embeddings, StressEmbedding):
        make_space(embeddings.geometry, embeddings.curvature).check_euclidean(parameter)
    if isinstance(embeddings, BatchEmbedding) and embeddings.item_labels:
        items = list(zip(embeddings.coordinates, embeddings.item_labels, strict=True))
    elif isinstance(embeddings, list | tuple) and embeddings and np.ndim(embeddings[0]) == 2:
        items = [_get_coordinates(item, parameter) for item in embeddings]
    elif isinstance(embeddings, Coordinates):
        return embeddings.coordinates, embeddings.labels
    else:
        table = to_table(embeddings, parameter)
        return np.asarray(to_dense(table.values), np.float64), table.labels
    return stack_by_label(items, parameter)

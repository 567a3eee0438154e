"""Validation of the input of several subjects, which have the same samples."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from mds._backends.base import DistanceMatrix
from mds._exceptions import MDSError, ParameterError
from mds._typing import IndexArray, Labels, Metric
from mds._validation.labels import align_by_label
from mds._validation.stack import Stack


def check_subjects(
    stack: object,
    metric: Metric,
    metric_params: Mapping[str, object] | None,
    preprocess: str | None,
    squared: bool,
) -> tuple[list[DistanceMatrix], Labels]:
    """Return the input of each subject and, for a mapping, the labels of the subjects."""
    subject_labels = None
    if isinstance(stack, Mapping):
        stack, subject_labels = list(stack.values()), tuple(stack)
    items, matrices = Stack(stack, metric, squared, metric_params, preprocess, "mds.smacof"), []
    for index in range(len(items)):
        with set_error_item(index):
            matrices.append(items.check_item(index))
    if not matrices:
        raise ParameterError("stack", "has no items")
    return matrices, subject_labels


def align_subjects(matrices: list[DistanceMatrix]) -> tuple[list[IndexArray | None], Labels]:
    """Return the indexer that puts each subject in the order of the first labels, and those."""
    labels = next((each.labels for each in matrices if each.labels is not None), None)
    indexers, n = [], matrices[0].n_samples
    for index, distances in enumerate(matrices):
        with set_error_item(index):
            indexers.append(align_by_label(distances.labels, labels, "stack"))
            if distances.n_samples != n:
                problem = f"has {n} samples in item 0, but {distances.n_samples} in this item"
                raise ParameterError("stack", problem)
    return indexers, labels


@contextmanager
def set_error_item(index: int) -> Iterator[None]:
    try:
        yield
    except MDSError as error:
        error.item = index
        raise

"""Validation of labels, and alignment of two sequences of labels."""

from collections import Counter
from collections.abc import Hashable, Iterable
from unicodedata import normalize

import numpy as np

from mds._exceptions import LabelError, ParameterError, ParameterTypeError
from mds._table import MultiLevelLabels, get_index_labels
from mds._typing import IndexArray, Labels
from mds._utils.text import format_list
from mds._validation.containers import (
    check_not_lazy,
    is_default_index,
    is_instance_of,
    to_labeled_values,
)


def check_labels(labels: Iterable[Hashable], n_samples: int) -> tuple[Hashable, ...]:
    if type(labels) is tuple or isinstance(labels, MultiLevelLabels):
        checked = labels
    elif isinstance(labels, dict):
        checked = tuple(labels)
    elif not isinstance(labels, Iterable):
        check_not_lazy(labels, "labels")
        raise ParameterTypeError("labels", "must be a 1-D ordered sequence", labels)
    elif is_instance_of(labels, "pandas", "MultiIndex"):
        checked = get_index_labels(labels)
    else:
        checked = tuple(to_labeled_values(labels, "labels").values)
    if len(checked) != n_samples:
        raise ParameterError("labels", f"has length {len(checked)}; expected n_samples={n_samples}")
    return checked


def align_by_label(
    labels: Labels,
    reference: Labels,
    parameter: str,
    *,
    axis: str = "row",
    allow_extra: bool = False,
) -> IndexArray | None:
    """Return the index in `labels` of each label in `reference`, or None to keep the order.

    The order is kept if either side has no labels, or if `labels` is a default index (0, 1, …) that
    does not match `reference`. Labels are compared as NFC-normalized text, because the header of
    a file is text where a data frame has numbers.

    Parameters
    ----------
    labels, reference : tuple or None
    parameter, axis : str
        The parameter that `labels` belongs to, and "row" or "column", for error messages.
    allow_extra : bool
        Whether `labels` may contain labels that `reference` does not.
    """
    if labels is None or reference is None or labels == reference:
        return None
    keys, reference_keys = make_label_keys(labels), make_label_keys(reference)
    if keys == reference_keys:
        return None
    indices = {key: index for index, key in enumerate(keys)}
    missing = [key for key in reference_keys if key not in indices]
    extra = [] if allow_extra else sorted(indices.keys() - reference_keys)
    if (missing or extra) and is_default_index(labels):
        return None
    if missing:
        problem = f"has no {axis} labeled {_format_keys(missing)}"
        raise LabelError(parameter, problem, hint=f"Its labels are {_format_keys(keys)}.")
    if extra:
        raise LabelError(parameter, f"has an unexpected {axis} labeled {_format_keys(extra)}")
    counts = Counter(keys) if allow_extra else Counter(keys) | Counter(reference_keys)
    if duplicates := [key for key in dict.fromkeys(reference_keys) if counts[key] > 1]:
        problem = f"cannot be aligned, because the label {_format_keys(duplicates)} is not unique"
        raise LabelError(parameter, problem)
    return np.array([indices[key] for key in reference_keys], np.intp)


def make_label_keys(labels: Iterable[Hashable]) -> list[str]:
    return [normalize("NFC", str(label)) for label in labels]


def _format_keys(keys: list[str]) -> str:
    return format_list(list(map(repr, keys)))

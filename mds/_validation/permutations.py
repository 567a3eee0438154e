"""Validation of the `permutations` and `strata` of a test."""

from typing import NamedTuple

import numpy as np

from mds._exceptions import ApiName, ParameterError, ParameterTypeError
from mds._typing import CodeArray, IndexArray, Labels, RandomState
from mds._utils.text import format_label
from mds._validation.containers import to_numeric
from mds._validation.design import check_factor
from mds._validation.parameters import check_integer, check_random_state


class PermutationOptions(NamedTuple):
    count: int  # type: ignore[assignment]
    #: The caller's permutations, one per row; None to generate them.
    indices: IndexArray | None
    strata: CodeArray | None
    seed: int


def check_permutations(
    permutations: object, strata: object, random_state: RandomState, n_samples: int, labels: Labels
) -> PermutationOptions:
    seed = check_random_state(random_state)
    codes = None if strata is None else check_factor(strata, "strata", n_samples, labels).codes
    if permutations is None or np.isscalar(permutations):
        return PermutationOptions(check_integer("permutations", permutations, 0), None, codes, seed)
    indices = np.asarray(to_numeric(permutations, "permutations"))
    if indices.ndim != 2 or indices.shape[1] != n_samples:
        problem = f"has shape {indices.shape}; expected one row of {n_samples} indices each"
        raise ParameterError("permutations", problem)
    if indices.dtype.kind == "b":
        raise ParameterTypeError("permutations", "must contain indices, not booleans")
    if (is_invalid := np.sort(indices) != np.arange(n_samples)).any():
        row = int(is_invalid.argmax()) // n_samples
        problem = f"must have each index from 0 to {n_samples - 1} once in row {row}"
        raise ParameterError("permutations", problem, index=row)
    indices = indices.astype(np.intp, copy=False)
    if codes is not None and (is_moved := codes[indices] != codes).any():
        row, sample = divmod(int(is_moved.argmax()), n_samples)
        name = format_label(sample, labels)
        conflict = t"moves sample {name} between {ApiName('strata')} in row {row}"
        raise ParameterError("permutations", conflict, index=row)
    return PermutationOptions(len(indices), indices, codes, seed)

"""Transformations of a table that precede a kernel, and the two that ``preprocess`` selects."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from mds._metrics import domains, fitting
from mds._typing import Array, DenseOrSparse, Float64Array
from mds._utils.bands import Bands
from mds._utils.resources import check_memory
from mds._utils.sparse import is_sparse, subtract_row, to_dense


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Transforms each row independently of the others, given the state that `fit` froze.

    The fields of a subclass are that state. They are numeric arrays, which a model file stores.
    """

    #: The keys of ``metric_params`` that are accepted.
    parameters: ClassVar[tuple[str, ...]] = ()
    #: The fields that hold indices. All others are float64.
    index_fields: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def fit(cls, table: Bands, params: Mapping[str, Any]) -> Self:
        return cls()

    def check_domain(self, table: Bands, subject: str) -> None:
        """Raise if `apply` is undefined for a row. `subject` names the metric or the option."""

    def apply(self, values: DenseOrSparse) -> DenseOrSparse:
        """Return the transformed rows. `values` is not modified."""
        return to_dense_float64(values)

    def get_width(self, n_features: int) -> int:
        """Return the number of columns that `apply` returns."""
        return n_features

    def is_consistent(self, n_features: int) -> bool:
        """Return whether a loaded state is valid for rows of `n_features`."""
        return all(array.shape == (n_features,) for array in vars(self).values())


class RelativeAbundance(Preprocessor):
    """x / Σx."""

    def check_domain(self, table: Bands, subject: str) -> None:
        domains.check_compositions(table, subject)

    def apply(self, values: DenseOrSparse) -> DenseOrSparse:
        return divide_rows(values, values.sum(axis=1, dtype=np.float64))


@dataclass(frozen=True, eq=False)
class Standardization(Preprocessor):
    """(x − mean) / standard deviation, with n − 1 degrees of freedom and without missing values."""

    means: Float64Array
    factors: Float64Array

    @classmethod
    def fit(cls, table: Bands, params: Mapping[str, Any]) -> Self:
        if is_sparse(table.values) and np.isnan(table.values.data).any():
            table = table.map_rows(to_dense_float64)
        domains.check_power_range(table, 2, per_column=True)
        values, n = table.values, table.values.shape[0]
        factors = 1 / np.sqrt(fitting.estimate_variances(table))
        if not is_sparse(values):
            return cls(np.asarray(np.nanmean(values, axis=0, dtype=np.float64)), factors)
        means = np.ravel(values.sum(axis=0)) / n
        if params["is_shift_invariant"]:  # the table then stays sparse
            means[np.bincount(values.indices, minlength=len(means)) < n] = 0
        return cls(means, factors)

    def apply(self, values: DenseOrSparse) -> DenseOrSparse:
        if is_sparse(values) and 2 * np.count_nonzero(self.means) <= len(self.means):
            return multiply_columns(subtract_row(values, self.means), self.factors)
        centered = to_dense_float64(values) - self.means
        centered *= self.factors
        return centered


PREPROCESSORS: dict[str, type[Preprocessor]] = {
    "relative": RelativeAbundance,
    "standardize": Standardization,
}


def to_dense_float64(values: DenseOrSparse) -> Float64Array:
    if is_sparse(values):
        purpose = "The dense form of the sparse table, which this metric or preprocessing uses,"
        check_memory(16 * values.shape[0] * values.shape[1], purpose, "Drop rare features.")
    return to_dense(values).astype(np.float64, copy=False)


def divide_rows(values: DenseOrSparse, divisors: Array) -> DenseOrSparse:
    if not is_sparse(values):
        return np.divide(values, divisors[:, None], dtype=np.float64)
    quotients = values.copy()
    quotients.data /= np.repeat(divisors, np.diff(values.indptr))
    return quotients


def multiply_columns(values: DenseOrSparse, factors: Float64Array) -> DenseOrSparse:
    if not is_sparse(values):
        return values * factors
    products = values.copy()
    products.data *= factors[values.indices]
    products.eliminate_zeros()
    return products

"""Gower's distance between rows of numeric and categorical values."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Self
from unicodedata import normalize

import numpy as np

from mds._exceptions import InvalidFeaturesError
from mds._metrics import domains
from mds._metrics.preprocessing import Preprocessor, to_dense_float64
from mds._typing import Array, DenseOrSparse, Float64Array, IndexArray
from mds._utils.bands import Bands
from mds._utils.text import format_entry


@dataclass(frozen=True, eq=False)
class GowerScaling(Preprocessor):
    """Returns the numeric columns divided by their ranges, then a code per categorical column.

    A table with categories has dtype object, and holds strings and floats with NaN for missing.
    """

    index_fields = ("categorical_columns",)
    categorical_columns: IndexArray
    #: For each numeric column. The factor of a constant column is 0.
    minima: Float64Array
    factors: Float64Array

    @classmethod
    def fit(cls, table: Bands, params: Mapping[str, Any]) -> Self:
        is_categorical = np.zeros(table.values.shape[1], bool)
        if table.values.dtype == object:
            is_categorical = _is_text(table.values).any(axis=0)
            table = Bands(table.values[:, ~is_categorical].astype(np.float64))
        minima, maxima = domains.compute_column_ranges(table)
        ranges = maxima - minima
        factors = np.where(ranges > 0, 1 / ranges, 0)
        if np.isinf(ranges[ranges > 0]).any() or np.isinf(factors).any():
            raise domains.make_range_error()
        return cls(np.flatnonzero(is_categorical), np.where(ranges >= 0, minima, 0), factors)

    def check_domain(self, table: Bands, subject: str) -> None:
        if table.values.dtype != object:
            return
        is_invalid = _is_text(table.values) | (table.values == np.inf) | (table.values == -np.inf)
        is_invalid[:, self.categorical_columns] = False
        if is_invalid.any():
            i, j = map(int, np.argwhere(is_invalid)[0])
            raise InvalidFeaturesError(
                f"A numeric column needs finite numbers or missing values, but "
                f"{format_entry(i, j, table.labels, table.columns)} is {table.values[i, j]!r}.",
                value=table.values[i, j],
                index=(i, j),
            )

    def apply(self, values: DenseOrSparse) -> DenseOrSparse:
        table = values if values.dtype == object else to_dense_float64(values)
        numbers = np.delete(table, self.categorical_columns, axis=1).astype(np.float64, copy=False)
        encode = np.frompyfunc(cache(_encode_category), 1, 1)
        codes = encode(table[:, self.categorical_columns]).astype(np.float64)
        return np.hstack([(numbers - self.minima) * self.factors, codes])

    def is_consistent(self, n_features: int) -> bool:
        columns = self.categorical_columns
        return (
            columns.ndim == 1
            and bool((np.diff(columns, prepend=-1, append=n_features) > 0).all())
            and self.minima.shape == self.factors.shape == (n_features - len(columns),)
        )


def _is_text(values: Array) -> Array:
    is_text: Array = np.frompyfunc(lambda value: isinstance(value, str), 1, 1)(values).astype(bool)
    return is_text


def _encode_category(category: str | float) -> float:
    """Return a 53-bit hash, so that new samples need no list of the categories of the fit."""
    from hashlib import blake2b

    if not isinstance(category, str):
        if math.isnan(category):
            return math.nan
        category = repr(float(category)).removesuffix(".0")
    text = normalize("NFC", category).encode(errors="surrogatepass")
    return int.from_bytes(blake2b(text, digest_size=7).digest()) >> 3

"""Distances between abundances that are Euclidean after a transformation of the rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from mds._exceptions import ApiName, InvalidFeaturesError, ParameterError
from mds._metrics import domains
from mds._metrics.preprocessing import (
    Preprocessor,
    RelativeAbundance,
    divide_rows,
    multiply_columns,
    to_dense_float64,
)
from mds._typing import DenseOrSparse, Float64Array
from mds._utils.bands import Bands
from mds._utils.sparse import is_sparse, to_dense
from mds._utils.text import format_entry


class Hellinger(RelativeAbundance):
    """√(x / Σx)."""

    def apply(self, values: DenseOrSparse) -> DenseOrSparse:
        proportions = super().apply(values)
        stored = proportions.data if is_sparse(proportions) else proportions
        np.sqrt(stored, out=stored)
        return proportions


class Chord(Preprocessor):
    """x / ‖x‖."""

    def check_domain(self, table: Bands, subject: str) -> None:
        domains.check_nonzero_rows(table, subject, False)

    def apply(self, values: DenseOrSparse) -> DenseOrSparse:
        # The first division keeps the squares from overflowing or underflowing.
        maxima = to_dense(abs(values.astype(np.float64, copy=False)).max(axis=1)).ravel()
        scaled = divide_rows(values, maxima)
        return divide_rows(scaled, np.sqrt((scaled * scaled).sum(axis=1)))


@dataclass(frozen=True, eq=False)
class ChiSquare(RelativeAbundance):
    """(x / Σx) / √(column sum / grand total). A column that was all zero in the fit is ignored."""

    factors: Float64Array

    @classmethod
    def fit(cls, table: Bands, params: Mapping[str, Any]) -> Self:
        sums = np.asarray(table.values.sum(axis=0, dtype=np.float64))
        return cls(np.where(sums > 0, np.sqrt(sums.sum()) / np.sqrt(sums), 0))

    def apply(self, values: DenseOrSparse) -> DenseOrSparse:
        return multiply_columns(super().apply(values), self.factors)


@dataclass(frozen=True, eq=False)
class CenteredLogRatio(Preprocessor):
    """log(x + pseudocount) minus its row mean."""

    parameters = ("pseudocount",)
    pseudocount: Float64Array

    @classmethod
    def fit(cls, table: Bands, params: Mapping[str, Any]) -> Self:
        pseudocount = params.get("pseudocount", 0)
        if not isinstance(pseudocount, Real) or not 0 <= float(pseudocount) < math.inf:
            problem = "must have a finite, non-negative number as 'pseudocount'"
            raise ParameterError("metric_params", problem, pseudocount)
        return cls(np.array(pseudocount, np.float64))

    def check_domain(self, table: Bands, subject: str) -> None:
        domains.check_non_negative(table, subject)
        if not self.pseudocount and table.values.min() == 0:
            i, j, _ = table.find_minimum()
            raise InvalidFeaturesError(
                t"The aitchison distance takes logarithms, but "
                t"{format_entry(i, j, table.labels, table.columns)} is 0. Pass a pseudocount, such "
                t"as {ApiName('metric_params', {'pseudocount': 1})}.",
                value=0.0,
                index=(i, j),
            )

    def apply(self, values: DenseOrSparse) -> DenseOrSparse:
        logarithms: Float64Array = to_dense_float64(values) + self.pseudocount
        np.log(logarithms, out=logarithms)
        logarithms -= logarithms.mean(axis=1, keepdims=True)
        return logarithms

    def is_consistent(self, n_features: int) -> bool:
        return self.pseudocount.shape == () and bool(self.pseudocount >= 0)

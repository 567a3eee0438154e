"""Input validation by scikit-learn's conventions."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from mds._backends.schema import InputSchema
from mds._metrics.metric import FittedMetric
from mds._table import Metadata, Table
from mds._typing import Metric
from mds._validation.containers import (
    check_not_lazy,
    find_converter,
    is_dask_array,
    is_default_index,
    to_table,
)
from mds._validation.features import convert_features
from mds._validation.tables import check_distance_shape


def check_estimator_input(
    estimator: BaseEstimator, X: Any, metric: Metric, schema: InputSchema | None
) -> Table | None:
    """Record or compare the features of `X`, and convert it. Returns None for a Dask array.

    The values are checked later, in the fit's own pass. `schema` is None during a fit.
    """
    precomputed, reset = metric == "precomputed", schema is None
    unfitted = None if precomputed else FittedMetric(metric)
    # scikit-learn would reject the rows that some metrics accept.
    has_objects = (
        unfitted
        and unfitted.spec.input_type in ("mixed", "objects")
        and not (hasattr(X, "columns") and not isinstance(X, Metadata))
        and getattr(getattr(X, "dtype", None), "kind", "O") in "OU"
    )

    def convert_input() -> Table:
        return convert_features(X, unfitted, "X", schema) if unfitted else to_table(X, "X")

    is_dask = is_dask_array(X)
    if is_dask or has_objects or isinstance(X, Table) or find_converter(X):
        table = None if is_dask else convert_input()
        if reset:
            shape = X.shape if table is None else table.values.shape
            vars(estimator).pop("feature_names_in_", None)
            estimator.n_features_in_ = (
                check_distance_shape(shape, "X") if precomputed else shape[-1]
            )
        return table
    check_not_lazy(X, "X")
    if not hasattr(X, "columns"):
        sparse = not precomputed and "csr"
        # A matrix of the wrong shape never reaches the fit, and scikit-learn reports NaN first.
        is_wrong_shape = False
        if precomputed and isinstance(X, np.ndarray) and X.ndim == 2:
            is_wrong_shape = X.shape[1] != (len(X) if reset else estimator.n_features_in_)
        return Table(
            validate_data(
                estimator, X, reset=reset, accept_sparse=sparse, ensure_all_finite=is_wrong_shape
            )
        )
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    table = convert_input()
    # scikit-learn ignores the index, so one that shares no label with the columns is no error.
    has_names = reset and precomputed and not is_default_index(table.columns)
    if has_names and set(map(str, table.labels or ())).isdisjoint(map(str, table.columns or ())):
        return Table(table.values, table.columns)
    return table

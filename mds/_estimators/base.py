"""The input handling and fitted attributes that both estimators share."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from _cymds import to_array
from mds._backends.features import make_local_distances
from mds._backends.schema import InputSchema
from mds._metrics.registry import METRICS
from mds._results.embedding import Embedding
from mds._table import Table
from mds._typing import Array, DenseOrSparse, Metric
from mds._utils.bands import Bands
from mds._utils.condensed import to_square
from mds._utils.resources import open_pool
from mds._validation.estimators import check_estimator_input
from mds._validation.tables import to_pairwise

# Beyond this, `dissimilarity_matrix_` would take over 20 GB, so the rows are not copied for it.
_MAX_STORED_ROWS = 50_000


class EmbeddingEstimator(ClassNamePrefixFeaturesOutMixin, BaseEstimator):  # type: ignore[misc]
    metric: Metric
    metric_params: dict[str, Any] | None
    result_: Embedding

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        tags.input_tags.positive_only = self.metric in ("precomputed", "braycurtis")
        tags.input_tags.sparse = self.metric != "precomputed"
        spec = METRICS.get(self.metric) if isinstance(self.metric, str) else None
        tags.input_tags.allow_nan = bool(spec and spec.allows_missing)
        return tags

    def __dir__(self) -> list[str]:
        # scikit-learn's `__dir__` and HTML display evaluate each name, which would compute n × n.
        names = {*object.__dir__(self)} - {"dissimilarity_matrix_"} | vars(self).keys()
        return [name for name in names if hasattr(self, name)]

    @cached_property
    def dissimilarity_matrix_(self) -> Array:
        """The n × n distances of the last fit, computed on first access."""
        check_is_fitted(self, "embedding_")
        if (values := self._fitted_values) is None:
            raise AttributeError(
                f"dissimilarity_matrix_ needs at most {_MAX_STORED_ROWS:,} rows, held in memory."
            )
        if metric := self.result_._schema.metric:
            distances = make_local_distances(Bands(values), metric)
            with open_pool(None, distances.estimate_cost_ns()) as pool:
                source = distances.open(pool).source
                assert source is not None
                values = to_array(source, pool)
        return to_square(values)

    def _fit[T: Embedding](self, X: object, method: Callable[..., T], **options: object) -> T:
        """Call `method` with this estimator's metric, and set the common attributes."""
        if options["random_state"] is None:  # by scikit-learn's convention, NumPy's global state
            options["random_state"] = check_random_state(None)
        precomputed = self.metric == "precomputed"
        table = self._check_input(X, None)
        data = X if table is None else table
        result = method(data, metric=self.metric, metric_params=self.metric_params, **options)

        n, self._n_features_out = result.coordinates.shape
        self.result_, self.embedding_ = result, result.coordinates.copy()
        self.__dict__.pop("dissimilarity_matrix_", None)
        self._fitted_values: DenseOrSparse | None = None
        if table is not None and precomputed:
            self._fitted_values = to_pairwise(table)[0]
        elif table is not None and n <= _MAX_STORED_ROWS:
            # Share the model's copy of the rows, unless that has only the landmarks.
            rows = result._schema.rows if options.get("landmarks") is None else None
            self._fitted_values = rows.values if rows else _copy_rows(table.values)
        return result

    def _check_new_samples(self, X: object) -> object:
        check_is_fitted(self, "embedding_")
        table = self._check_input(X, self.result_._schema)
        return X if table is None else table

    def _check_input(self, X: object, schema: InputSchema | None) -> Table | None:
        # scikit-learn's validation takes longer than a small fit, and accepts such an array as is.
        if type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind == "f" and X.size:
            if schema is None:
                is_valid = self.metric != "precomputed" or len(X) == X.shape[1]
            else:
                has_feature_names = "feature_names_in_" in vars(self)
                is_valid = X.shape[1] == self.n_features_in_ and not has_feature_names
            X = Table(X) if is_valid else X
        return check_estimator_input(self, X, self.metric, schema)


def _copy_rows(values: DenseOrSparse) -> DenseOrSparse:
    """Keep the order of a data frame's columns in memory, as a transposition is slower."""
    return values.copy("K") if isinstance(values, np.ndarray) else values.copy()

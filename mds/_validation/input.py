"""Validate `data` and select its backend. No later code tests the storage type."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial

import numpy as np

from mds._backends.base import DistanceMatrix, Query, QueryDistances
from mds._backends.features import FeatureQuery, make_local_distances
from mds._backends.precomputed import PrecomputedDistances, PrecomputedQuery
from mds._backends.schema import InputSchema
from mds._exceptions import ApiName, LabelError, ParameterError
from mds._metrics.metric import FittedMetric
from mds._table import Table
from mds._typing import IndexArray, Labels, Metric
from mds._utils.bands import Bands
from mds._utils.condensed import to_square
from mds._utils.genotypes import PackedGenotypes
from mds._utils.sparse import is_sparse, to_csr
from mds._validation.containers import is_dask_array, is_default_index
from mds._validation.features import check_integer_precision, convert_features, is_int64
from mds._validation.labels import align_by_label, check_labels
from mds._validation.metrics import check_metric, fit_metric
from mds._validation.tables import (
    check_distance_shape,
    check_feature_shape,
    is_distance_matrix,
    to_dense_table,
    to_pairwise,
)


def check_input(
    data: object,
    metric: Metric = "precomputed",
    metric_params: Mapping[str, object] | None = None,
    squared: bool = False,
    labels: Iterable[Hashable] | None = None,
    preprocess: str | None = None,
) -> DistanceMatrix:
    """Return the input of a fit. The distances themselves are checked by `validate_distances`."""
    # The command passes one `DistanceMatrix` to a fit and to its permutation tests.
    if type(data) is not np.ndarray and isinstance(data, DistanceMatrix):
        return data
    unfitted = check_metric(metric, metric_params, preprocess, squared)
    return check_data(data, unfitted, squared, labels)


def check_data(
    data: object,
    metric: FittedMetric | None,
    squared: bool,
    labels: Iterable[Hashable] | None = None,
) -> DistanceMatrix:
    """As `check_input`, for the result of `check_metric`."""
    if metric is None:
        return _check_distances(data, squared, labels)
    table, make_backend = _check_features(data, metric, labels)
    if table.values.shape[0] == 0:
        raise ParameterError("data", "has no rows")
    if is_distance_matrix(table):
        raise ParameterError(
            "data",
            "is symmetric with a zero diagonal, so it already contains distances",
            hint=t"Use {ApiName('metric', 'precomputed')}. If its rows are features, change the "
            t"order of its columns.",
        )
    return make_backend(table, fit_metric(metric, table))


def check_fitted_input(data: object, schema: InputSchema) -> DistanceMatrix:
    """Return the input of an earlier fit, interpreted as it was then."""
    if schema.metric is None:
        return _check_distances(data, schema.squared, None)
    table, make_backend = _check_features(data, schema.metric, None, schema)
    table = _align_features(table, schema, "data")
    if schema.metric.spec.check_domain or not schema.metric.uses_dense_kernel(table.values):
        schema.metric.check_domain(table, is_query=True)
    return make_backend(table, schema.metric)


def check_query(new: object, schema: InputSchema) -> Query:
    """Return new samples for `transform`, with their columns aligned to those of the fit."""
    if is_dask_array(new):
        from mds._backends.dask.arrays import LazyBands, check_dask_array
        from mds._backends.dask.query import DaskQuery

        array = check_dask_array(new, "new")
        if schema.metric and is_int64(array.dtype):
            check_integer_precision(LazyBands(array), schema.metric, True)
        placeholder = Table(np.broadcast_to(np.uint8(0), array.shape))
        return DaskQuery(array, _select_query(placeholder, schema)[1])
    if schema.metric:
        table = convert_features(new, schema.metric, "new", schema)
    else:
        table = to_dense_table(new, "new")
    table, make_query = _select_query(table, schema)
    return make_query(table)


def _check_distances(
    data: object, squared: bool, labels: Iterable[Hashable] | None
) -> DistanceMatrix:
    backend: Callable[..., DistanceMatrix] = PrecomputedDistances
    if type(data) is not np.ndarray and is_dask_array(data):
        from mds._backends.dask.arrays import check_dask_array
        from mds._backends.dask.precomputed import DaskDistances

        values, backend = check_dask_array(data, "data"), DaskDistances
    else:
        values, data_labels = to_pairwise(data)
        labels = data_labels if labels is None else labels
    n = check_distance_shape(values.shape)
    return backend(values, n, None if labels is None else check_labels(labels, n), squared)


def _check_features(
    data: object,
    metric: FittedMetric,
    labels: Iterable[Hashable] | None,
    schema: InputSchema | None = None,
) -> tuple[Bands, Callable[[Bands, FittedMetric], DistanceMatrix]]:
    make_backend: Callable[[Bands, FittedMetric], DistanceMatrix]
    if is_dask_array(data):
        from mds._backends.dask.arrays import LazyBands, check_dask_array, rechunk_to_bands
        from mds._backends.dask.features import DaskMetricDistances

        array = check_dask_array(data, "data")
        check_feature_shape(array.shape)
        bands: Bands = LazyBands(rechunk_to_bands(array))
        if is_int64(array.dtype):
            check_integer_precision(bands, metric, schema is not None)
        make_backend = partial(DaskMetricDistances, array)
    else:
        table = convert_features(data, metric, "data", schema)
        bands = Bands(table.values, table.labels, table.columns)
        make_backend = make_local_distances
    if labels is not None:
        bands.labels = check_labels(labels, bands.values.shape[0])
    return bands, make_backend


def _select_query(
    table: Table, schema: InputSchema
) -> tuple[Table, Callable[[Table], QueryDistances]]:
    if schema.metric is not None:
        check_feature_shape(table.values.shape, "new")
        bands = _align_features(Bands(table.values, table.labels, table.columns), schema, "new")
        table = Table(bands.values, bands.labels, bands.columns)
        return table, partial(FeatureQuery, schema, schema.metric)
    if table.values.ndim == 1 and table.columns is not None:  # a labeled condensed matrix
        table = Table(to_square(table.values), table.labels, table.columns)
    landmarks, shape = schema.landmarks, table.values.shape
    if landmarks is not None and shape[1:] == landmarks.shape != (schema.n_columns,):
        columns = schema.columns and tuple(schema.columns[index] for index in landmarks)
        schema = InputSchema(len(landmarks), columns, squared=schema.squared)
    if len(shape) != 2 or shape[1] != schema.n_columns:
        raise ParameterError(
            "new",
            f"must have one row per new sample, with its distances to the {schema.n_columns} "
            f"fitted samples, but its shape is {shape}",
        )
    return table, partial(PrecomputedQuery, schema, _align_distance_columns(table.columns, schema))


def _align_distance_columns(columns: Labels, schema: InputSchema) -> IndexArray | None:
    indexer = align_by_label(columns, schema.columns, "new", axis="column")
    if indexer is not None and is_default_index(columns):
        raise LabelError(
            "new",
            "has the default column index, and the fitted samples have the same numbers as labels "
            "in another order",
            hint="If the numbers are labels, pass new[list(result.labels)]; if the columns are "
            "already in the order of the fit, pass new.to_numpy().",
        )
    if schema.landmarks is None:
        return indexer
    return schema.landmarks if indexer is None else indexer[schema.landmarks]


def _align_features(table: Bands, schema: InputSchema, parameter: str) -> Bands:
    indexer = align_by_label(table.columns, schema.columns, parameter, axis="column")
    if (n_features := table.values.shape[1]) != schema.n_columns:
        problem = f"has {n_features} features, but the fit had {schema.n_columns}"
        raise ParameterError(parameter, problem)
    if indexer is None:
        return table
    if isinstance(table.values, PackedGenotypes):
        return Bands(table.values.take_variants(indexer), table.labels, schema.columns)
    values = table.values[:, indexer]
    return Bands(to_csr(values) if is_sparse(values) else values, table.labels, schema.columns)

"""A metric with its parameters and preprocessing, and the selection of the source for it."""

import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, Self

import numpy as np

from _cymds import (
    CallbackSource,
    DenseMetricSource,
    GenotypeSource,
    IncompleteMetricSource,
    Source,
    SparseMetricSource,
    estimate_sparse_distance_ns,
    fits_in_memory,
    limit_blas_threads,
)
from mds._exceptions import ParameterError
from mds._metrics import callables
from mds._metrics.domains import check_finite, check_power_range
from mds._metrics.gower import GowerScaling
from mds._metrics.preprocessing import PREPROCESSORS, Preprocessor
from mds._metrics.registry import METRICS, SCIPY_PREFIX, TWO_NORM, MetricSpec, get_canonical_name
from mds._typing import DenseOrSparse, Float64Array, Metric
from mds._utils import costs
from mds._utils.bands import Bands
from mds._utils.sparse import compute_densities, is_sparse, shift_full_columns, to_csr, to_dense

# Up to this many entries, the overhead of `scipy.sparse` exceeds the time of a dense fit.
_MAX_SMALL_TABLE_SIZE = 2**15
_DEFAULT_SPEC = MetricSpec()
_CALLABLE_SPEC = MetricSpec(allows_missing=True, input_type="objects")


class FittedMetric:
    """A metric name or function with its parameters. `fit` adds the state estimated from data.

    Input rows pass through `prepare`. The sources and `kernel` read only prepared rows.
    """

    def __init__(
        self,
        metric: Metric,
        params: Mapping[str, Any] | None = None,
        preprocess: str | None = None,
        preprocessors: tuple[Preprocessor, ...] = (),
    ) -> None:
        self.metric: Metric = get_canonical_name(metric) if isinstance(metric, str) else metric
        self.params = dict(params or {})
        self.is_callable = callable(metric)
        self.name = str(getattr(self.metric, "__name__", self.metric))
        self.spec = _CALLABLE_SPEC if self.is_callable else METRICS.get(self.name, _DEFAULT_SPEC)
        self.kernel = self.spec.kernel
        if self.params and self.spec.select_kernel:
            self.kernel = self.spec.select_kernel(self.params)
        elif self.params and not self.spec.preprocessor:
            self.kernel = None
        #: The matrix W, or its diagonal, if the parameters make the distance ‖(u − v)·W‖.
        self.whitening = _compute_whitening(self.spec, self.params) if self.params else None
        self.is_euclidean = self.spec.is_euclidean and self.kernel is not None
        #: That of `preprocess`, then that of the metric. Empty before `fit`.
        self.preprocessors, self.preprocess = preprocessors, preprocess
        self.has_preprocessing = bool(preprocess or self.spec.preprocessor)

    def __reduce__(self) -> tuple[object, ...]:
        return FittedMetric, (self.metric, self.params, self.preprocess, self.preprocessors)

    @property
    def preprocessor_types(self) -> list[type[Preprocessor]]:
        types = PREPROCESSORS.get(self.preprocess or ""), self.spec.preprocessor
        return [each for each in types if each]

    def fit(self, table: Bands) -> Self:
        """Return this metric with all state fixed. Validates `table`, unless the kernel does."""
        if self.uses_dense_kernel(table.values):
            return self
        preprocessors = []
        self._check_entries(table)
        with np.errstate(all="ignore"):
            if self.preprocess:
                options = {"is_shift_invariant": self.spec.is_shift_invariant}
                preprocessors.append(PREPROCESSORS[self.preprocess].fit(table, options))
                table = self._apply_preprocess(preprocessors[0], table)
            if self.spec.preprocessor:
                preprocessors.append(self.spec.preprocessor.fit(table, self.params))
            self._check_rows(table, preprocessors, False)
        if self.is_callable:
            callables.check_symmetry(self._bind_function(), self.name, table)
        elif not self.kernel and not self.spec.is_boolean:
            check_power_range(table, self._get_power(), per_column=bool(self.spec.fitted_params))
        params = self._fit_params(table)
        fitted = type(self)(self.metric, params, self.preprocess, tuple(preprocessors))
        if self.params:
            fitted.check_params(table.values)
        return fitted

    def check_params(self, values: DenseOrSparse) -> None:
        """Raise if SciPy computes this metric and rejects its parameters."""
        if self.kernel or self.is_callable:
            return
        try:
            # `cdist` checks neither of these, and would read beyond the array VI.
            if not self.params.get("p", 1) > 0:
                raise ValueError("p must be positive.")
            if "VI" in self.params and np.shape(self.params["VI"]) != values.shape[1:] * 2:
                raise ValueError(f"VI must have the shape {values.shape[1:] * 2}.")
            self._call_cdist(values[:1], values[:1])
        except (TypeError, ValueError) as error:
            problem = f"cannot be computed by SciPy with the parameters {list(self.params)}"
            hint = str(error).splitlines()[0]
            raise ParameterError("metric", problem, self.metric, hint=hint) from None

    def check_domain(self, table: Bands, is_query: bool = False) -> None:
        """Raise if an input row is not finite, or if the metric is undefined for it."""
        if not table.values.shape[0]:
            return
        self._check_entries(table)
        with np.errstate(all="ignore"):
            if self.preprocess:
                table = self._apply_preprocess(self.preprocessors[0], table)
            self._check_rows(table, self.preprocessors, is_query)

    def prepare(self, values: DenseOrSparse) -> DenseOrSparse:
        """Return the rows that the kernel reads, for input rows within the domain."""
        if not self.preprocessors:
            return values
        with np.errstate(all="ignore"):
            for preprocessor in self.preprocessors:
                values = preprocessor.apply(values)
        return values

    def select_storage(self, values: DenseOrSparse) -> DenseOrSparse:
        """Convert prepared sparse rows to an array, if their distances are then faster."""
        if not is_sparse(values) or not values.nnz:
            return values
        n, d = values.shape
        if self.is_euclidean:  # for a larger table, products with the sparse rows are as fast
            is_faster = not costs.prefers_factored(n) and n * d <= _MAX_SMALL_TABLE_SIZE
        elif self.kernel and self.kernel.is_additive:
            sparse_ns = estimate_sparse_distance_ns(compute_densities(values))
            is_faster = sparse_ns > self.estimate_distance_ns(d)
        else:  # `cdist` would read dense tiles. The array is not much larger than the distances.
            is_faster = bool(self.kernel or self.whitening is not None) and d <= 2 * n
        if is_faster and fits_in_memory((2 if self.spec.is_boolean else 32) * n * d):
            return to_dense(values != 0 if self.spec.is_boolean else values)
        return values

    def get_prepared_width(self, n_features: int) -> int:
        return self.preprocessors[-1].get_width(n_features) if self.preprocessors else n_features

    def uses_dense_kernel(self, *tables: DenseOrSparse) -> bool:
        """Return whether the dense source reads `tables` as they are. It detects invalid rows."""
        return not (self.kernel is None or self.has_preprocessing or any(map(is_sparse, tables)))

    def estimate_distance_ns(self, n_features: int) -> float:
        if self.kernel or self.whitening is not None:
            return (self.kernel or TWO_NORM).estimate_distance_ns(n_features)
        if self.is_callable:
            return costs.CALLABLE_METRIC_NS
        return costs.estimate_scipy_distance_ns(n_features)

    def pack(self, table: DenseOrSparse) -> DenseMetricSource | None:
        """Pack `table` for repeated use as `others`, if it has a dense kernel."""
        if self.kernel is None or is_sparse(table):
            return None
        return self._make_dense_source(table, None).pack()

    def make_source(
        self,
        table: DenseOrSparse,
        others: DenseOrSparse | None = None,
        packed_others: DenseMetricSource | None = None,
    ) -> Source:
        """Return the distances among the rows of `table`, or from them to the rows of `others`."""
        tables = [table]
        if others is not None:
            table, others = self.select_storage(table), self.select_storage(others)
            if not is_sparse(others) and table.shape[0] <= len(others):
                table = to_dense(table)
            tables = [table, others]
        if not (is_sparse(table) or is_sparse(tables[-1])):
            if self.whitening is not None:
                return _make_whitened_source(tables, self.whitening)
            if self.kernel:
                if packed_others is None and others is not None:
                    packed_others = self.pack(others)
                return self._make_dense_source(table, packed_others)
        elif self.kernel and self.kernel.is_additive:
            tables = [to_csr(each) for each in tables]
            if self.spec.is_shift_invariant or self.is_euclidean:
                tables = [shift_full_columns(each, tables[-1]) for each in tables]
            return SparseMetricSource(self.kernel, *tables)

        def compute_block(rows: slice, columns: slice) -> Float64Array:
            if not self.is_callable:
                return self._call_cdist(table[rows], tables[-1][columns])
            is_triangle = others is None and rows.stop > rows.start + 1
            offset = rows.start - columns.start if is_triangle else -math.inf
            function = self._bind_function()
            return callables.compute_block(function, table[rows], tables[-1][columns], offset)

        n_rows, n_features = table.shape
        n_columns = -1 if others is None else others.shape[0]
        scipy_ns = costs.estimate_scipy_distance_ns(n_features)
        distance_ns = costs.CALLABLE_METRIC_NS if self.is_callable else scipy_ns
        return CallbackSource(compute_block, distance_ns, n_rows, n_columns)

    def _make_dense_source(
        self, table: DenseOrSparse, others: DenseMetricSource | None
    ) -> DenseMetricSource:
        assert self.kernel
        if not self.spec.allows_missing:
            return DenseMetricSource(self.kernel, table, others)
        if self.spec.input_type == "genotypes":
            return GenotypeSource(self.kernel, table, others)
        last = self.preprocessors[-1]
        categorical_count = len(last.categorical_columns) if isinstance(last, GowerScaling) else 0
        return IncompleteMetricSource(self.kernel, table, others, categorical_count)

    def _check_entries(self, table: Bands) -> None:
        if self.preprocess and table.values.dtype == object:
            raise ParameterError("preprocess", "requires numeric features", self.preprocess)
        check_finite(table, self.spec.allows_missing and self.preprocess != "relative")

    def _apply_preprocess(self, preprocessor: Preprocessor, table: Bands) -> Bands:
        preprocessor.check_domain(table, "relative abundance")
        return table.map_rows(preprocessor.apply)

    def _check_rows(
        self, table: Bands, preprocessors: Sequence[Preprocessor], is_query: bool
    ) -> None:
        """Check the domain of the metric itself, on rows that `preprocess` has transformed."""
        subject = f"the {self.name} distance"
        if self.preprocess == "standardize":
            subject += " of standardized features"
        if self.spec.preprocessor:
            preprocessors[-1].check_domain(table, subject)
        if self.spec.check_domain:
            self.spec.check_domain(table, subject, is_query)

    def _fit_params(self, table: Bands) -> dict[str, Any]:
        if self.spec.preprocessor:  # its state replaces all parameters that select no kernel
            return {"normalized": True} if self.params.get("normalized") else {}
        # Copies, so that the model does not change with the caller's arrays.
        params = {
            name: np.array(value) if isinstance(value, np.ndarray | list) else value
            for name, value in self.params.items()
        }
        for name, estimate in self.spec.fitted_params.items():
            if params.get(name) is None:
                params[name] = estimate(table)
        return params

    def _get_power(self) -> float:
        """Return the highest power of the features that SciPy computes."""
        power = self.params.get("p", self.spec.scipy_power)
        return (
            2 if not isinstance(power, int | float | np.number) or power == np.inf else float(power)
        )

    def _bind_function(self) -> callables.DistanceFunction:
        assert callable(self.metric)
        return partial(self.metric, **self.params) if self.params else self.metric

    def _call_cdist(self, rows: DenseOrSparse, columns: DenseOrSparse) -> Float64Array:
        from scipy.spatial.distance import cdist

        tables = [to_dense(rows), to_dense(columns)]
        if self.spec.is_boolean:
            tables = [table != 0 for table in tables]
        name = self.spec.scipy_name or self.name.removeprefix(SCIPY_PREFIX)
        return np.asarray(cdist(*tables, name, **self.params), np.float64)


def _compute_whitening(spec: MetricSpec, params: Mapping[str, Any]) -> Float64Array | None:
    """Return None for an invalid or singular parameter, which `cdist` then handles."""
    if spec.whitening and list(params) == [spec.whitening[0]]:
        name, compute = spec.whitening
        with np.errstate(all="ignore"), suppress(TypeError, ValueError):
            factor = compute(np.asarray(params[name], np.float64))
            return factor if factor.ndim and np.isfinite(factor).all() else None
    return None


def _make_whitened_source(tables: list[DenseOrSparse], factor: Float64Array) -> Source:
    """Subtracting a row first keeps a large offset from rounding the differences."""
    multiply = np.multiply if factor.ndim == 1 else np.matmul
    with np.errstate(all="ignore"), nullcontext() if factor.ndim == 1 else limit_blas_threads(1):
        table, *others = (
            multiply(np.subtract(each, tables[-1][0], dtype=np.float64), factor) for each in tables
        )
    packed = (DenseMetricSource(TWO_NORM, each).pack() for each in others)
    return DenseMetricSource(TWO_NORM, table, *packed)

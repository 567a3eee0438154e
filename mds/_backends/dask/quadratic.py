"""The moments and forms of `AugmentedRows` for a Dask array."""

from functools import partial

import numpy as np

from _cymds import ThreadPool
from mds._backends.dask.bands import BandPasses, Request
from mds._backends.quadratic import QuadraticMetric
from mds._typing import Array, Float64Array


class DaskAugmentedRows:
    def __init__(self, metric: QuadraticMetric, bands: BandPasses, origin: Float64Array) -> None:
        self.metric, self.bands = metric, bands
        self.request, self.n_features = {"origin": origin}, len(origin)

    def compute_moments(self, x: Float64Array, degree: int) -> Float64Array:
        return self.bands.sum(partial(_compute_moments, self.metric, degree), self.request, x.T)

    def evaluate_forms(self, forms: Float64Array) -> Float64Array:
        request = self.request | {"forms": forms}
        return self.bands.concatenate(partial(_evaluate_forms, self.metric), request).T.copy()


def _compute_moments(
    metric: QuadraticMetric, degree: int, band: Array, request: Request, weights: Float64Array
) -> Float64Array:
    rows = metric.augment_rows(band, request["origin"], ThreadPool(1))
    return rows.compute_moments(np.ascontiguousarray(weights.T), degree)


def _evaluate_forms(metric: QuadraticMetric, band: Array, request: Request) -> Float64Array:
    rows = metric.augment_rows(band, request["origin"], ThreadPool(1))
    return rows.evaluate_forms(request["forms"]).T

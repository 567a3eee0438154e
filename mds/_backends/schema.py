"""What a model records about the input of its fit."""

from functools import cached_property
from typing import NamedTuple

from _cymds import DenseMetricSource
from mds._metrics.metric import FittedMetric
from mds._typing import DenseOrSparse, IndexArray, Labels


class ReferenceRows:
    """The features of the fitted samples, to which the distances of new samples are computed."""

    def __init__(self, values: DenseOrSparse, labels: Labels, metric: FittedMetric) -> None:
        self.values, self.labels, self.metric = values, labels, metric

    def __reduce__(self) -> tuple[object, ...]:
        return ReferenceRows, (self.values, self.labels, self.metric)

    @cached_property
    def prepared(self) -> DenseOrSparse:
        return self.metric.prepare(self.values)

    @cached_property
    def packed(self) -> DenseMetricSource | None:
        """Cached, because packing takes longer than projecting a few samples."""
        return self.metric.pack(self.prepared)


class InputSchema(NamedTuple):
    #: The columns of new input: the features or, for distances, the fitted samples.
    n_columns: int
    columns: Labels
    #: None for precomputed distances.
    metric: FittedMetric | None = None
    #: For distances: whether they are squared, and the columns that are landmarks.
    squared: bool = False
    landmarks: IndexArray | None = None
    #: For features, unless the projection is linear or the input was a Dask array.
    rows: ReferenceRows | None = None

"""The interfaces between the backends and the methods.

A `DistanceMatrix` is the input of a fit. Opening it on a thread pool gives a `DistanceReader`,
which makes passes over all distances. A `Query` holds new samples for `transform`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from _cymds import (
    DistanceSummary,
    PointReduction,
    Source,
    ThreadPool,
    TilePasses,
    ValidationFailure,
    summarize_distances,
)
from mds._backends.forms import OperatorForms, QuadraticForms, TileForms
from mds._backends.schema import InputSchema
from mds._exceptions import MDSError, Message, ParameterError
from mds._typing import Array, BoolArray, DenseOrSparse, Float64Array, IndexArray, Labels

if TYPE_CHECKING:
    from _cymds import ElementTransform


class DistanceReader(TilePasses):
    """Passes over all distances of a `DistanceMatrix`, on one thread pool.

    Dense copies are written from `source`, which is None if the distances are not local.
    """

    def make_forms(self, transform: ElementTransform, symmetrize: bool) -> QuadraticForms:
        """Return the quadratic forms of `make_operator`. A reader may have faster ones."""
        return OperatorForms(self.make_operator(transform, symmetrize))


class TileReader(DistanceReader):
    source: Source

    def make_forms(self, transform: ElementTransform, symmetrize: bool) -> QuadraticForms:
        return TileForms(self.source, self.pool, transform, symmetrize)


class ValidatedDistances(NamedTuple):
    reader: DistanceReader
    summary: DistanceSummary


class DistanceMatrix(ABC):
    """The distances between `n_samples` samples, whether stored or computed from features."""

    n_samples: int
    labels: Labels
    #: Whether readers have a `source`, from which n × n arrays can be written.
    is_local = True
    #: Whether these are Euclidean distances between rows of features.
    is_euclidean = False
    #: For each pair in condensed order, whether its distance is missing; None if none is.
    missing_mask: BoolArray | None = None
    #: Whether computed distances stay cached for the next reader, which must not be concurrent.
    keeps_cache = False

    @property
    @abstractmethod
    def description(self) -> str:
        """How the input was interpreted, such as "a square matrix of distances"."""

    @abstractmethod
    def estimate_cost_ns(self) -> float:
        """Return the part of a fit's time that more threads would shorten."""

    @abstractmethod
    def open(self, pool: ThreadPool) -> DistanceReader: ...

    @abstractmethod
    def make_error(self, failure: ValidationFailure) -> MDSError:
        """Locate the invalid value that validation has detected."""

    @abstractmethod
    def get_pair_distances(self, i: IndexArray, j: IndexArray) -> Float64Array:
        """Return the distances of the pairs (i, j), where i < j."""

    @abstractmethod
    def take(self, indices: IndexArray) -> DistanceMatrix:
        """Return the distances among these samples, in memory."""

    @abstractmethod
    def get_schema(self, with_rows: bool = True) -> InputSchema:
        """Return what a model needs to read further input and, `with_rows`, to project it."""

    @abstractmethod
    def get_landmark_distances(
        self, indices: IndexArray, landmark_schema: InputSchema
    ) -> tuple[InputSchema, Query]:
        """Return the schema of a landmark model, and all samples as a query to the landmarks."""

    def check_values(self, pool: ThreadPool) -> None:
        """Raise for invalid input. Only needed by methods that do not read every distance."""
        validate_distances(self, self.open(pool))

    # Optional capabilities.

    def open_factored(self, pool: ThreadPool, one_pass: bool) -> DistanceReader:
        """Like `open`, but multiply by inner products of the rows where that is faster.

        `one_pass` says that the caller needs only row sums, and then each distance once.
        """
        return self.open(pool)

    def open_quadratic(
        self, pool: ThreadPool, n_components: int, weights: Float64Array | None
    ) -> DistanceReader:
        """Like `open`, but multiply by the moments of the rows if that finds the components faster.

        The reader may have no `source`. Its accuracy is relative to the matrix with `weights`.
        """
        return self.open(pool)

    def make_point_reduction(self, n_components: int, pool: ThreadPool) -> PointReduction | None:
        """Return the rows of Euclidean input, unless the Gram matrix is faster than PCA."""
        return None

    def get_points(self) -> DenseOrSparse | None:
        """Return the rows of Euclidean input that is in memory."""
        return None

    def get_feature_weights(self) -> Float64Array | None:
        """Return w, if these are the distances √Σw·(x − y)² between the rows of `get_points`."""
        return None

    def get_diagonal(self, squared: bool) -> Float64Array:
        """Return the rounding errors on the diagonal, `squared` if a reader's values are."""
        return np.zeros(self.n_samples)

    def get_overwritable_array(self) -> Array | None:
        """Return the caller's array, if the Gram matrix can be written to it."""
        return None

    def mask_missing(self) -> DistanceMatrix:
        """Return a matrix in which NaN is a missing distance, or this one if there is none."""
        return self


class Query(ABC):
    """New samples, to be projected into an embedding."""

    n_samples: int
    #: The part of the time per sample that more threads would shorten.
    sample_cost_ns: float

    @abstractmethod
    def apply(self, project: Projector, pool: ThreadPool) -> Float64Array:
        """Run `project` where the samples are stored, and return the coordinates of all."""


class QueryDistances(Query):
    """New samples in memory: a rectangular matrix of distances to the samples of a fit."""

    #: The features of the samples, if they have any.
    points: DenseOrSparse | None = None

    @abstractmethod
    def make_source(self, rows: slice) -> Source: ...

    def check_rows(self, rows: slice) -> None:
        """Raise if a distance of these rows is not finite, or negative beyond rounding."""
        return

    def check_known_rows(self, rows: slice) -> None:
        """Like `check_rows`, but accept NaN where it can denote a missing distance."""
        self.check_rows(rows)

    def apply(self, project: Projector, pool: ThreadPool) -> Float64Array:
        return project(self, pool)


type Projector = Callable[[QueryDistances, ThreadPool], Float64Array]


def validate_distances(
    distances: DistanceMatrix, reader: DistanceReader, probe_count: int = 2, seed: int = 0
) -> ValidatedDistances:
    """Check every distance in one pass, which also yields the row sums and the scale."""
    try:
        summary = summarize_distances(reader.make_scanner(), probe_count, seed)
    except ValidationFailure as failure:
        raise distances.make_error(failure) from None
    return ValidatedDistances(reader, summary)


def make_materialization_error(
    purpose: Message, hint: Message, parameter: str = "data"
) -> ParameterError:
    problem = t"is a Dask array, which {purpose} would have to load into memory"
    return ParameterError(parameter, problem, hint=hint)

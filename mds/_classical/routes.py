"""The selection of the algorithm and the reader for a fit, and the checks of its memory."""

from _cymds import PointReduction, Solver, ThreadPool
from mds._backends.base import (
    DistanceMatrix,
    DistanceReader,
    make_materialization_error,
)
from mds._classical.options import Options
from mds._exceptions import ApiName, Message
from mds._typing import Array
from mds._utils.resources import check_memory

_MIN_WEIGHT_RATIO = 1e-4
# The numbers of components that cost as much as a proportion, and as the constant of a correction.
_PROPORTION_COMPONENTS = 30
_CORRECTION_COMPONENTS = {None: 0, "sqrt": 0, "lingoes": 6, "cailliez": 30}


def is_linear_projection(distances: DistanceMatrix, options: Options) -> bool:
    """Return whether the embedding is a linear projection of the features.

    No eigenvalue is then negative, so the correction constants are 0 and all totals are equal.
    """
    return distances.is_euclidean and options.correction != "sqrt"


def is_semidefinite(distances: DistanceMatrix, options: Options) -> bool:
    """Return whether the metric or the correction guarantees that no eigenvalue is negative."""
    if options.correction is not None:
        return options.correction != "sqrt" or distances.is_euclidean
    return distances.is_euclidean or distances.get_feature_weights() is not None


def select_pca_points(
    distances: DistanceMatrix, max_components: int, options: Options, pool: ThreadPool
) -> PointReduction | None:
    """Return the points if the fit decomposes their scatter matrix, or None if it decomposes B."""
    if is_linear_projection(distances, options) and options.solver != Solver.SYEVR:
        return distances.make_point_reduction(max_components, pool)
    return None


def select_dense_output(distances: DistanceMatrix, options: Options) -> Array | None:
    """Return the array that the dense form may overwrite, or check that a new one would fit."""
    if options.overwrite and (array := distances.get_overwritable_array()) is not None:
        return array
    if options.total != "trace" and not is_linear_projection(distances, options):
        hint = t"Fit with {ApiName('total', 'trace')}, which needs no spectrum."
        check_dense_matrix(distances, "the full spectrum", hint)
    if options.solver == Solver.SYEVR:
        hint = t"{ApiName('solver', 'lanczos')} needs no dense matrix."
        check_dense_matrix(distances, t"{ApiName('solver', 'syevr')}", hint)
    return None


def open_reader(distances: DistanceMatrix, options: Options, pool: ThreadPool) -> DistanceReader:
    if not is_linear_projection(distances, options):
        return distances.open(pool)
    # If one sample has nearly all the weight, its mean squared distance is tiny, and would be
    # lost in the rounding errors of inner products.
    if (weights := options.weights) is not None and (weights / weights.max()).sum() < 1.001:
        return distances.open(pool)
    return distances.open_factored(pool, one_pass=options.solver == Solver.SYEVR)


def open_solver_reader(
    distances: DistanceMatrix, n_components: int | float, options: Options, pool: ThreadPool
) -> DistanceReader:
    """Like `open_reader`, for a caller that needs a dense form only if `options` require it."""
    weights = options.weights
    needs_dense_form = options.total != "trace" or options.solver == Solver.SYEVR
    # The constants of these corrections ignore the weights, and one reader cannot be accurate for
    # two very different centers.
    has_two_centers = (
        weights is not None
        and options.correction in ("lingoes", "cailliez")
        and weights.min() < _MIN_WEIGHT_RATIO * weights.max()
    )
    if needs_dense_form or has_two_centers or is_linear_projection(distances, options):
        return open_reader(distances, options, pool)
    k = n_components if isinstance(n_components, int) else _PROPORTION_COMPONENTS
    return distances.open_quadratic(pool, k + _CORRECTION_COMPONENTS[options.correction], weights)


def open_product_reader(distances: DistanceMatrix, pool: ThreadPool) -> DistanceReader:
    """Open the distances for products with many vectors.

    Euclidean points are multiplied directly, unless the table is larger than its distances.
    """
    points = distances.get_points()
    is_tall = points is not None and points.shape[1] <= points.shape[0]
    return distances.open_factored(pool, one_pass=is_tall)


def check_dense_matrix(distances: DistanceMatrix, purpose: Message, hint: Message) -> None:
    """Raise if an n × n matrix cannot be written."""
    n = distances.n_samples
    if not distances.is_local:
        raise make_materialization_error(t"{purpose} ({8e-9 * n * n:,.2f} GB)", hint)
    check_memory(8 * n * n, t"For {n:,} samples, {purpose}", hint)

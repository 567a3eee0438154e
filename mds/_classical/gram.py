"""`mds.double_center` and `mds.spectrum`: the Gram matrix itself, and all its eigenvalues."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from _cymds import CenteredOperator, Eigenproblem
from mds._backends.base import validate_distances
from mds._classical.components import compute_spectrum
from mds._classical.corrections import compute_correction
from mds._classical.eigenproblem import (
    make_gram_problem,
    make_scatter_problem,
    write_gram_matrix,
)
from mds._classical.options import check_options
from mds._classical.routes import (
    check_dense_matrix,
    is_linear_projection,
    open_reader,
    select_dense_output,
    select_pca_points,
)
from mds._exceptions import ApiName, warn
from mds._typing import Float64Array, Metric
from mds._utils.resources import open_pool
from mds._validation.input import check_input
from mds._validation.parameters import check_n_threads


def double_center(
    data: object,
    *,
    metric: Metric = "precomputed",
    squared: bool = False,
    overwrite: bool = False,
    n_threads: int | None = None,
) -> Float64Array:
    """Square the distances and center rows and columns: B = −½·J·D²·J, with J = I − 11ᵀ/n.

    Parameters
    ----------
    data, metric, squared, n_threads
        As in `mds.classical`.
    overwrite : bool, default=False
        Whether to write B to `data`, if that is a contiguous float64 square matrix.

    Returns
    -------
    ndarray of shape (n_samples, n_samples)

    Raises
    ------
    ValueError, TypeError
        For invalid input, as in `mds.classical`.
    InsufficientMemoryError
        If the result does not fit in memory.

    Examples
    --------
    >>> import mds
    >>> mds.double_center([[0, 2], [2, 0]])
    array([[ 1., -1.],
           [-1.,  1.]])
    """
    distances = check_input(data, metric, None, squared)
    out = distances.get_overwritable_array() if overwrite else None
    if out is None:
        check_dense_matrix(distances, "the Gram matrix", t"{ApiName('mds.classical')} needs none.")
        out = np.empty((distances.n_samples, distances.n_samples))
    with open_pool(check_n_threads(n_threads), distances.estimate_cost_ns() / 2) as pool:
        validated = validate_distances(distances, distances.open_factored(pool, one_pass=True))
        operator = write_gram_matrix(validated, out)
    return _convert_units(operator, out, operator.trace)


def spectrum(
    data: object,
    *,
    metric: Metric = "precomputed",
    metric_params: Mapping[str, object] | None = None,
    preprocess: Literal["relative", "standardize"] | None = None,
    squared: bool = False,
    correction: Literal["lingoes", "cailliez", "sqrt"] | None = None,
    weights: object = None,
    overwrite: bool = False,
    n_threads: int | None = None,
) -> Float64Array:
    """Compute all eigenvalues of the Gram matrix. This takes O(n²) memory and O(n³) time.

    Parameters
    ----------
    data, metric, metric_params, preprocess, squared, correction, weights, overwrite, n_threads
        As in `mds.classical`.

    Returns
    -------
    ndarray of shape (n_samples,)
        Signed and descending. Eigenvalues within rounding error of zero are 0.

    Raises
    ------
    ValueError, TypeError
        For invalid input, as in `mds.classical`.
    InsufficientMemoryError
        If the Gram matrix does not fit in memory.

    Examples
    --------
    Three samples that violate the triangle inequality have a negative eigenvalue:

    >>> import mds
    >>> mds.spectrum([1, 1, 3]).round(3)
    array([ 4.5  ,  0.   , -0.833])
    """
    distances = check_input(data, metric, metric_params, squared, None, preprocess)
    options = check_options(distances, "absolute", correction, weights, "auto", overwrite, 0)
    n = distances.n_samples
    problem: Eigenproblem[CenteredOperator]
    with open_pool(check_n_threads(n_threads), distances.estimate_cost_ns()) as pool:
        if points := select_pca_points(distances, n, options, pool):
            problem = make_scatter_problem(distances, points, n, options)
        else:
            out = select_dense_output(distances, options)
            validated = validate_distances(distances, open_reader(distances, options, pool))
            corrected = None
            if correction and not is_linear_projection(distances, options):
                corrected = compute_correction(validated, correction, options.seed)
            problem = make_gram_problem(validated, options, corrected, out)
        eigenvalues = compute_spectrum(problem)
    return _convert_units(problem.operator, eigenvalues, eigenvalues[0])


def _convert_units(operator: CenteredOperator, values: Float64Array, scale: float) -> Float64Array:
    if operator.is_out_of_range(scale):
        warn("The squared distances overflow or underflow float64. Rescale the distances.")
    operator.convert_units(values)
    return values

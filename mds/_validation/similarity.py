"""Conversion of similarities to distances."""

from typing import Any, Literal

import numpy as np

from mds._exceptions import ApiName, InvalidDistancesError, Message, ParameterError
from mds._table import Table
from mds._typing import Float64Array, Labels
from mds._utils.text import format_entry
from mds._validation.containers import restore_container
from mds._validation.parameters import check_option
from mds._validation.tables import to_pairwise

# The accuracy of correlations computed in float32.
_RTOL = 2e-6


def from_similarity(
    S: object, method: Literal["gower", "linear"], *, maximum: float | None = None
) -> Any:
    """Convert a square matrix of similarities to distances.

    Parameters
    ----------
    S : array_like of shape (n_samples, n_samples)
    method : {"gower", "linear"}
        ``"gower"`` gives √(sᵢᵢ + sⱼⱼ − 2sᵢⱼ), for correlations, covariances and kernels.
        ``"linear"`` gives ``maximum`` − sᵢⱼ with a zero diagonal, for ratings and proportions.
    maximum : float, default=None
        The maximum of the scale, for ``"linear"``. By default the diagonal, which must then be
        constant.

    Returns
    -------
    ndarray, DataFrame or Table
        An array for unlabeled input, a pandas frame for a pandas frame, and otherwise a `Table`.
        NaN off the diagonal is preserved.

    Raises
    ------
    ParameterError
        If `S` is not square, or `maximum` is required or invalid.
    InvalidDistancesError
        If a similarity would give a negative distance.

    References
    ----------
    Gower, J. C. (1966). Some distance properties of latent root and vector methods used in
    multivariate analysis. Biometrika 53, 325–338.

    Examples
    --------
    >>> import mds
    >>> mds.from_similarity([[1, 0.75], [0.75, 1]], "linear")
    array([[0.  , 0.25],
           [0.25, 0.  ]])
    """
    convert = check_option("method", method, {"gower": _convert_gower, "linear": _convert_linear})
    values, labels = to_pairwise(S, "S", allow_similarities=True)
    if values.ndim != 2 or not values.shape[0] == values.shape[1] > 0:
        raise ParameterError("S", f"must be a square matrix, but its shape is {values.shape}")
    distances = convert(values.astype(np.float64, copy=False), maximum, labels)
    return restore_container(S, Table(distances, labels, kind="distances"))


def _convert_gower(
    similarities: Float64Array, maximum: float | None, labels: Labels
) -> Float64Array:
    if maximum is not None:
        raise ParameterError("maximum", t"applies only to {ApiName('method', 'linear')}")
    diagonal = similarities.diagonal()
    if not np.isfinite(diagonal).all():
        i = int(np.argmin(np.isfinite(diagonal)))
        raise InvalidDistancesError(
            t"{ApiName('method', 'gower')} needs a finite diagonal, but "
            t"{format_entry(i, i, labels, labels)} is {diagonal[i]}.",
            value=float(diagonal[i]),
            index=(i, i),
        )
    squares = np.add.outer(diagonal / 2, diagonal / 2)
    squares -= similarities
    limit = (
        t"the mean of its diagonal entries. To ignore the diagonal, use "
        t"{ApiName('method', 'linear')}"
    )
    _clip_negative(squares, similarities, labels, np.abs(diagonal).max(), limit)
    return np.sqrt(np.multiply(squares, 2, out=squares), out=squares)


def _convert_linear(
    similarities: Float64Array, maximum: float | None, labels: Labels
) -> Float64Array:
    if maximum is None:
        diagonal = similarities.diagonal()
        maximum = diagonal.max()
        if not np.ptp(diagonal) <= _RTOL * abs(maximum):
            problem = (
                t"is required for {ApiName('method', 'linear')} if the diagonal is not constant"
            )
            raise ParameterError("maximum", problem)
    if not np.isfinite(maximum):
        raise ParameterError("maximum", "must be finite", float(maximum))
    distances = maximum - similarities
    np.fill_diagonal(distances, 0)
    limit = t"{maximum:g}. Pass the maximum of the scale as {ApiName('maximum')}"
    _clip_negative(distances, similarities, labels, abs(maximum), limit)
    return distances


def _clip_negative(
    result: Float64Array, similarities: Float64Array, labels: Labels, scale: float, limit: Message
) -> None:
    """Clip rounding errors at zero in place, and raise for any larger negative value.

    `limit` completes the message "The similarity … exceeds".
    """
    if np.nanmin(result) < -_RTOL * scale:
        i, j = divmod(int(np.nanargmin(result)), len(result))
        raise InvalidDistancesError(
            t"The similarity at {format_entry(i, j, labels, labels)} is {similarities[i, j]:g}, "
            t"which exceeds {limit}.",
            value=float(similarities[i, j]),
            index=(i, j),
        )
    np.maximum(result, 0, out=result)

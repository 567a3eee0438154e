"""Helpers for NumPy and SciPy: dtypes that the kernels can read, and LAPACK's status."""

import sys

import numpy as np

from _cymds import SUPPORTED_DTYPES
from mds._exceptions import ParameterTypeError
from mds._typing import DenseOrSparse


def is_masked_array(values: object) -> bool:
    module = sys.modules.get("numpy.ma")  # importing it takes 10 ms
    return module is not None and isinstance(values, module.MaskedArray)


def to_supported_dtype(array: DenseOrSparse, parameter: str) -> DenseOrSparse:
    """Return `array` without a copy if possible. Masked values become NaN."""
    if is_masked_array(array) and np.ma.is_masked(array):
        array = np.where(np.ma.getmask(array), np.nan, np.ma.getdata(array))
    elif isinstance(array, np.ndarray):
        array = np.asarray(array)
    if array.dtype in SUPPORTED_DTYPES:
        return array
    if array.dtype.kind not in "fO":
        kind = {"c": "complex numbers", "U": "text", "S": "text"}.get(array.dtype.kind, array.dtype)
        raise ParameterTypeError(parameter, f"must contain real numbers, not {kind}")
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ParameterTypeError(parameter, f"must contain real numbers: {error}") from error


def check_lapack_info(routine: str, info: int) -> None:
    if info:
        raise np.linalg.LinAlgError(f"LAPACK's {routine} returned info={info}.")

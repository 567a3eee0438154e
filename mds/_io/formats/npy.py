"""NumPy's .npy format."""

import warnings
from dataclasses import replace

import numpy as np

from mds._exceptions import ParameterError, ParseError
from mds._io.archive import parse_npy
from mds._io.errors import convert_library_errors
from mds._io.options import ReadOptions
from mds._io.selection import build_feature_table
from mds._io.source import Source
from mds._io.triangles import symmetrize
from mds._table import Table
from mds._typing import Array


def read_npy(source: Source, options: ReadOptions) -> Table:
    """Return a read-only memory map, unless the file is compressed or an option changes values."""
    values = _load_array(source)
    if values.ndim not in (1, 2) or values.dtype.kind not in "biuf":
        problem = f"got {values.dtype} of shape {values.shape}"
        raise ParseError(f"expected a matrix or a vector of real numbers; {problem}")
    if options.transpose:
        values = values.T
    if options.expects_table and values.ndim == 2:
        table = build_feature_table(values, None, None, options)
        return replace(table, kind=options.kind)
    if options.symmetrize and values.ndim == 2:
        if values.shape[0] != values.shape[1]:
            raise ParameterError("symmetrize", f"requires a square matrix, not {values.shape}")
        symmetrize(values := np.array(values, np.float64))
    if options.cutoff is not None:
        values = np.where(np.isnan(values), options.cutoff, values)
    return Table(values, kind=options.kind)


def _load_array(source: Source) -> Array:
    with convert_library_errors(".npy file of numbers"):
        if source.path.lower().endswith(".npy"):
            with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
                return np.lib.format.open_memmap(source.path, mode="r")
        return parse_npy(source.read())

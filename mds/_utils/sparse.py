"""Helpers for SciPy sparse arrays, which avoid importing `scipy.sparse` for dense input."""

import sys
from typing import TypeIs

import numpy as np
from numpy import ndarray

from mds._typing import Array, DenseOrSparse, SparseArray


def is_sparse(values: object) -> TypeIs[SparseArray]:
    if type(values) is ndarray:  # `issparse` tests an abstract base class, which is slower
        return False
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(values))


def to_dense(values: DenseOrSparse) -> Array:
    return np.asarray(values.toarray() if is_sparse(values) else values)


def to_csr(values: DenseOrSparse) -> SparseArray:
    """Return a float64 CSR copy with sorted indices, no duplicates and no stored zeros."""
    from scipy.sparse import csr_array

    rows = csr_array(values, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows


def compute_densities(values: DenseOrSparse) -> Array:
    """Return each column's proportion of non-zeros. For CSR, trailing zeros are omitted."""
    counts = np.bincount(values.indices) if is_sparse(values) else (values != 0).sum(axis=0)
    return np.asarray(counts / values.shape[0])


def shift_full_columns(table: SparseArray, reference: SparseArray) -> SparseArray:
    """Subtract the first row of `reference` in the columns where `reference` has no zero.

    Only such a column, a timestamp for example, can have a mean far larger than its spread.
    """
    is_full = np.ones(reference.shape[1], bool)
    sample = reference[:: 1 + reference.shape[0] // 32]
    for rows in sample, reference:
        is_full &= np.bincount(rows.indices, minlength=len(is_full)) == rows.shape[0]
        if not is_full.any():
            return table
    return subtract_row(table, reference[:1].toarray()[0] * is_full)


def subtract_row(table: SparseArray, row: Array) -> SparseArray:
    from scipy.sparse import csr_array

    return to_csr(table - csr_array(np.ones((table.shape[0], 1))) @ csr_array(row[None]))

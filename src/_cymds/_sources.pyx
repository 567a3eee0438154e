"""Tiles of distances. Only this module knows the storage, the dtype and the metric."""

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, NAN, fabs, frexp, isfinite, ldexp, sqrt
from libc.stdint cimport uint8_t, uint16_t, uint64_t
from libc.stdlib cimport calloc, free, llabs
from libc.string cimport memcpy, memset

from _cymds._runtime cimport (
    estimate_dense_metric_ns, estimate_sparse_metric_ns, get_float64_pointer, get_index_pointer,
    get_row, pad_length,
)
from _cymds.kernels.interface cimport (
    BYTE_PANEL_WIDTH, MAX_TILE_ROWS, TERM_BLOCK_SIZE, CsrView, Finalization, Finalizer, MatrixView,
    MetricTerm, Panels, RowValues, SparseRow,
)
from _cymds.kernels.vector cimport prefetch

import numpy as np

include "sources/layout.pxi"
include "sources/source.pxi"
include "sources/array.pxi"
include "sources/callback.pxi"
include "sources/metric.pxi"
include "sources/dense_metric.pxi"
include "sources/expanded_metric.pxi"
include "sources/incomplete_metric.pxi"
include "sources/genotypes.pxi"
include "sources/sparse_metric.pxi"
include "sources/integers.pxi"

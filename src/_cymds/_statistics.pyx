"""Permutation tests, design bases, the spatial median and Procrustes alignment."""

from libc.float cimport DBL_MIN
from libc.math cimport NAN, fabs, isfinite, sqrt
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy, memmove, memset
from scipy.linalg.cython_lapack cimport blas_int, dgesvd

from _cymds._reductions cimport Region, TileReduction
from _cymds._runtime cimport (
    ParallelTask, ThreadPool, Workspace, copy_from_array, copy_to_array, dot, get_float64_pointer,
    get_index_pointer, get_row, get_uint8_pointer, kernels, pad_length, slice_rows,
    splitmix64, sum_partitions,
)
from _cymds._sources cimport Source, get_tile_entry
from _cymds.kernels.interface cimport MAX_TILE_ROWS, ElementTransform, MatrixView, Tile

import numpy as np

include "statistics/permutations.pxi"
include "statistics/pair_sums.pxi"
include "statistics/quadratic_forms.pxi"
include "statistics/group_sums.pxi"
include "statistics/gram_schmidt.pxi"
include "statistics/spatial_median.pxi"
include "statistics/procrustes.pxi"

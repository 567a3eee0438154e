"""Classical scaling: the Gram operator, coordinates from eigenpairs, and batches."""

from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport INFINITY, NAN, fabs, ldexp, sqrt
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from _cymds._linalg cimport (
    DenseMatrix, Float32Matrix, LowRankApproximation, Solver, prefers_iterative,
)
from _cymds._reductions cimport (
    CenteringReduction, DistanceScanner, DistanceSummary, ProductReduction, Region, TileReduction,
    validate_item,
)
from _cymds._runtime cimport (
    OperatorCosts, ParallelTask, ThreadPool, TileCosts, atomic_add, atomic_get, atomic_set,
    choose_float32_block_size, copy_from_array, copy_upper_to_lower, dot, estimate_dense_solve_ns,
    get_float64_pointer, get_index_pointer, get_matrix_view, get_row, get_uint8_pointer, kernels,
    pad_length, project_out, slice_rows, splitmix64,
)
from _cymds._sources cimport Source, get_tile_entry
from _cymds.kernels.interface cimport (
    MAX_TILE_ROWS, ElementTransform, Float32Triangle, Tile, get_float32_row,
)

import numpy as np
from numpy.linalg import LinAlgError

from _cymds._linalg import CallbackOperator, eigsh
from _cymds._reductions import TileScanner
from _cymds._sources import CallbackSource

cdef object empty = np.empty, zeros = np.zeros

include "classical/solution.pxi"
include "classical/gram.pxi"
include "classical/nystrom.pxi"
include "classical/float32_gram.pxi"
include "classical/problem.pxi"
include "classical/corrections.pxi"
include "classical/constrained.pxi"
include "classical/batch.pxi"

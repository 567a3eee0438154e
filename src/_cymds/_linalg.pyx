"""`LinearOperator` and `eigsh` for symmetric matrices. This module knows nothing of distances."""

cimport cython
from libc.float cimport DBL_EPSILON, DBL_MIN
from libc.math cimport INFINITY, copysign, fabs, isfinite, isinf, log10, sqrt
from libc.string cimport memcpy, memmove, memset

from _cymds._runtime cimport (
    Lapack, choose_float32_block_size, copy_from_array, copy_to_array, copy_upper_to_lower, dot,
    draw_uniform, estimate_basis_size, estimate_dense_fit_ns, estimate_dense_solve_ns,
    estimate_iteration_ns, get_float64_pointer, get_matrix_view, get_row, kernels, pad_length,
    prefers_preconditioner_to_float32, project_out, slice_rows, sum_partitions,
)
from _cymds.kernels.interface cimport get_float32_row

import numpy as np
from numpy.linalg import LinAlgError

from _cymds.limits import fits_in_memory

include "linalg/operator.pxi"
include "linalg/float32_matrix.pxi"
include "linalg/tridiagonal.pxi"
include "linalg/dense_solver.pxi"
include "linalg/block_products.pxi"
include "linalg/krylov.pxi"
include "linalg/preconditioner.pxi"
include "linalg/lanczos.pxi"
include "linalg/eigsh.pxi"

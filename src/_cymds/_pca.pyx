"""Classical scaling from the moments of points, as in PCA. No distance is ever computed."""

from libc.math cimport INFINITY, NAN, fabs, isfinite, ldexp, sqrt
from libc.string cimport memcpy, memset
from scipy.linalg.cython_blas cimport blas_int, dsyrk, dtrmm

from _cymds._classical cimport BatchWorker, CenteredOperator, ClassicalSolution, SolutionView
from _cymds._linalg cimport DenseMatrix, Eigenpairs, Eigenproblem, Solver, prefers_iterative
from _cymds._reductions cimport ValidationStatus
from _cymds._runtime cimport (
    ParallelTask, ScatterCosts, ThreadPool, Workspace, axpy, copy_from_array, copy_to_array, dot,
    get_float64_pointer, get_index_pointer, get_matrix_view, get_row, kernels, pad_length,
    project_out, slice_rows, sum_partitions,
)
from _cymds._sources cimport (
    ArrayLayout, get_layout, get_rescaling_exponent, is_native_float, read_as_float64,
)
from _cymds.kernels.interface cimport MAX_TILE_ROWS, Dtype, MatrixView, MetricTerm, Panels, Tile

import numpy as np

from _cymds._reductions import ValidationFailure
from _cymds.blas_threads import limit_blas_threads

include "pca/points.pxi"
include "pca/callback_points.pxi"
include "pca/scatter.pxi"
include "pca/solver.pxi"
include "pca/augmented.pxi"

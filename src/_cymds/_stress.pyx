"""Stress minimization: objectives, geometries, the optimizer, and the projection of new samples."""

from libc.math cimport INFINITY, M_PI, NAN, exp, expm1, fabs, isnan, log1p, sinh, sqrt
from libc.stdint cimport UINT64_MAX, uint64_t
from libc.string cimport memcpy, memset

from _cymds._reductions cimport (
    DistanceSummary, ProductReduction, Region, TileReduction, make_squaring_transform,
)
from _cymds._runtime cimport (
    ParallelTask, ThreadPool, Workspace, axpy, copy_from_array, copy_to_array, dot,
    get_float64_pointer, get_matrix_view, get_row, kernels, pad_length,
    sum_partitions,
)
from _cymds._sources cimport ArraySource, Source, get_condensed_offset
from _cymds.kernels.interface cimport (
    FLAT, MAX_TILE_ROWS, POINCARE_BALL, SPHERE, ElementTransform, IsotonicBlock, MatrixView, Pair,
    PairList, SampleArguments, Space, StressArguments, Tile,
)

import numpy as np

from _cymds._reductions import to_condensed

include "stress/reduction.pxi"
include "stress/laplacian.pxi"
include "stress/objective.pxi"
include "stress/sorting.pxi"
include "stress/isotonic.pxi"
include "stress/regression.pxi"
include "stress/ordinal.pxi"
include "stress/geometry.pxi"
include "stress/curved.pxi"
include "stress/indscal.pxi"
include "stress/optimizer.pxi"
include "stress/projection.pxi"
include "stress/shortest_paths.pxi"

"""Passes over the tiles of a source: validation, products, centering, copies and projection."""

from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.math cimport INFINITY, NAN, fabs, isfinite, isnan, ldexp, sqrt
from libc.string cimport memcpy, memset

from _cymds._runtime cimport (
    copy_from_array, copy_to_array, draw_uniform, get_float64_pointer, get_index_pointer,
    get_matrix_view, get_row, kernels, pad_length, splitmix64, sum_partitions,
)
from _cymds._sources cimport get_condensed_offset, get_rescaling_exponent, get_tile_entry
from _cymds.kernels.interface cimport MAX_TILE_ROWS

import numpy as np

include "reductions/tile_loop.pxi"
include "reductions/product.pxi"
include "reductions/centering.pxi"
include "reductions/symmetry.pxi"
include "reductions/scanner.pxi"
include "reductions/validation.pxi"
include "reductions/copy.pxi"
include "reductions/projection.pxi"
include "reductions/sparse_product.pxi"

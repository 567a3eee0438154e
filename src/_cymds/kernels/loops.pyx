"""All inner loops. This module is compiled once per instruction set.

`inline` is forced here, so a function called with constant sizes is specialized, and its small
arrays stay in registers. The `.pxi` files are included, not imported, for the same reason.
"""

from cpython.pycapsule cimport PyCapsule_New
from libc.float cimport DBL_EPSILON, DBL_MIN
from libc.math cimport M_LN2, M_PI, M_SQRT2, copysign, ldexp, sqrt
from libc.stdint cimport (
    int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t,
)
from libc.string cimport memcpy, memset

from _cymds.kernels.interface cimport *
from _cymds.kernels.vector cimport *

cdef KernelTable kernels
kernels.lanes = LANES

include "entries.pxi"
include "product.pxi"
include "float32_product.pxi"
include "basis.pxi"
include "metrics.pxi"
include "lookup.pxi"
include "tridiagonal.pxi"
include "geodesic.pxi"
include "stress.pxi"
include "pair_stress.pxi"

table = PyCapsule_New(&kernels, NULL, NULL)

"""Instruction-set dispatch, workspaces, the thread pool, LAPACK and the cost model."""

cimport cython
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset
from scipy.linalg.cython_lapack cimport blas_int, dormtr, dsyevr, dsytrd

import os
from _thread import start_new_thread
from collections import deque
from importlib import import_module

import numpy as np

from _cymds.blas_threads import limit_blas_threads
from _cymds.limits import fits_in_memory

include "runtime/dispatch.pxi"
include "runtime/arrays.pxi"
include "runtime/workspace.pxi"
include "runtime/system.pxi"
include "runtime/thread_pool.pxi"
include "runtime/lapack.pxi"
include "runtime/costs.pxi"

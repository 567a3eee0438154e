"""Type aliases shared by all layers."""

from collections.abc import Callable, Hashable
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: An array of any real dtype, byte order and strides.
type Array = NDArray[Any]
type BoolArray = NDArray[np.bool_]
#: For each sample, the 0-based index of its group.
type CodeArray = NDArray[np.int32]
type Float64Array = NDArray[np.float64]
type IndexArray = NDArray[np.intp]
#: Canonical CSR: float64, sorted indices, no duplicates, no stored zeros.
type SparseArray = csr_array
type DenseOrSparse = Array | SparseArray
type FilePath = str | PathLike[str]
type Labels = tuple[Hashable, ...] | None
type Metric = str | Callable[..., float]
type RandomState = int | np.random.Generator | np.random.RandomState | None

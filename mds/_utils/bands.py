"""Searches over a large array in bands of rows, with bounded memory."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from mds._typing import Array, DenseOrSparse, Float64Array, Labels
from mds._utils.sparse import to_dense

_BAND_SIZE = 2**20


class Bands:
    """A labeled dense or sparse array. Iteration yields the first row index and the dense band.

    The Dask subclass yields one lazy band, so callers use only functions that NumPy dispatches.
    """

    def __init__(self, values: DenseOrSparse, labels: Labels = None, columns: Labels = None):
        self.values, self.labels, self.columns = values, labels, columns

    def __iter__(self) -> Iterator[tuple[int, Array]]:
        height = 1 + _BAND_SIZE // math.prod(self.values.shape[1:])
        for top in range(0, self.values.shape[0], height):
            yield top, to_dense(self.values[top : top + height])

    def map_rows(self, function: Callable[[DenseOrSparse], DenseOrSparse]) -> Bands:
        """Apply a function that transforms each row independently, and keeps its length."""
        return Bands(function(self.values), self.labels, self.columns)

    def get_diagonal(self) -> Float64Array:
        return np.asarray(self.values.diagonal(), np.float64)

    def get_transposed_band(self, top: int, height: int) -> Float64Array:
        return to_dense(self.values[:, top : top + height]).astype(np.float64, copy=False).T

    def find_maximum(self, get_scores: Callable[[Array], Array]) -> tuple[int, int, float]:
        """Return the row, column and value of the first entry with the highest score.

        For a vector, the row is the index.
        """
        best_score, best = -math.inf, (0, 0, 0.0)
        for top, band in self:
            scores = get_scores(band)
            # Row by row, because Dask's argmax breaks ties chunk by chunk.
            row = int((scores if scores.ndim == 1 else scores.max(axis=1)).argmax())
            index = (row,) if scores.ndim == 1 else (row, int(scores[row].argmax()))
            if (score := float(scores[index])) > best_score:
                best_score, best = score, (top + row, index[-1], float(band[index]))
        return best

    def find_non_finite(self) -> tuple[int, int, float]:
        """Return the first non-finite entry; its value is finite if there is none."""
        return self.find_maximum(lambda band: ~np.isfinite(band))

    def find_minimum(self) -> tuple[int, int, float]:
        return self.find_maximum(lambda band: -band.astype(np.float64))

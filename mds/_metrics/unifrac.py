"""UniFrac distances, as sums of absolute differences over a table of branches."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from mds._exceptions import ParameterError
from mds._metrics import domains
from mds._metrics.newick import Tree
from mds._metrics.preprocessing import Preprocessor
from mds._typing import Array, DenseOrSparse, Float64Array, IndexArray
from mds._utils.bands import Bands
from mds._utils.resources import check_memory
from mds._utils.sparse import is_sparse, to_dense

# The values of a band of rows, which then stays in the L2 cache.
_BAND_SIZE = 2**14


@dataclass(frozen=True, eq=False)
class BranchProportions(Preprocessor):
    """For each branch, its length times the proportion of the row that is below it.

    Branch b leads to the features ``order[starts[b]:stops[b]]``.
    """

    parameters: ClassVar[tuple[str, ...]] = ("tree", "taxa", "normalized")
    index_fields = ("order", "starts", "stops")
    order: IndexArray
    starts: IndexArray
    stops: IndexArray
    lengths: Float64Array

    @classmethod
    def fit(cls, table: Bands, params: Mapping[str, Any]) -> Self:
        """Prune the tree to the features. ``params["tips"]`` has the tip index of each."""
        tree: Tree = params["tree"]
        if tree.root_degree > 2 and cls._depends_on_root(params):
            raise ParameterError(
                "tree",
                f"is unrooted: its top node has {tree.root_degree} children, and this distance "
                "depends on the root",
                hint="Root the tree, for example at its midpoint.",
            )
        order = np.argsort(params["tips"])
        starts, stops = np.searchsorted(params["tips"][order], [tree.starts, tree.stops])
        lengths = np.append(tree.lengths[:-1], np.nan_to_num(tree.lengths[-1]))
        lengths[starts == stops] = 0
        if (is_invalid := ~((lengths >= 0) & (lengths < np.inf))).any():
            index = is_invalid.argmax()
            length = "no length" if np.isnan(lengths[index]) else f"length {lengths[index]:g}"
            tip = tree.tip_names[tree.starts[index]]
            problem = f"needs non-negative branch lengths, but a branch above {tip!r} has {length}"
            raise ParameterError("tree", problem)
        if not lengths.any():
            raise ParameterError("tree", "has only branches of length 0 above the features")
        # Branches with the same features below them are merged.
        is_kept, base = lengths > 0, len(order) + 1
        keys, inverse = np.unique((starts * base + stops)[is_kept], return_inverse=True)
        merged = np.bincount(inverse, lengths[is_kept]).astype(np.float64)
        return cls(order, keys // base, keys % base, merged)

    def check_domain(self, table: Bands, subject: str) -> None:
        domains.check_non_negative(table, subject)

    def apply(self, values: DenseOrSparse) -> DenseOrSparse:
        n, height = values.shape[0], 8 + _BAND_SIZE // len(self.order)
        bands = (
            (top, self._convert_band(to_dense(values[top : top + height]).take(self.order, axis=1)))
            for top in range(0, n or 1, height)
        )
        if is_sparse(values):
            from scipy.sparse import csr_array, vstack

            return vstack([csr_array(band) for _, band in bands], "csr")
        purpose = f"A table of {n:,} samples × {len(self.lengths):,} branches"
        check_memory(16 * n * len(self.lengths), purpose, "Pass the features as a sparse matrix.")
        branches = np.empty((n, len(self.lengths)))
        for top, band in bands:
            branches[top : top + height] = band
        return branches

    def get_width(self, n_features: int) -> int:
        return len(self.lengths)

    def is_consistent(self, n_features: int) -> bool:
        return (
            self.order.shape == (n_features,)
            and np.array_equal(np.sort(self.order), np.arange(n_features))
            and self.starts.shape == self.stops.shape == self.lengths.shape == (self.lengths.size,)
            and self.lengths.size > 0
            and bool(((self.starts >= 0) & (self.starts < self.stops)).all())
            and bool(((self.stops <= n_features) & (self.lengths > 0)).all())
        )

    @staticmethod
    def _depends_on_root(params: Mapping[str, Any]) -> bool:
        return bool(params.get("normalized"))

    def _convert_band(self, band: Array) -> Float64Array:
        totals = band.sum(axis=1, dtype=np.float64, keepdims=True)
        totals[np.isinf(totals)] = np.nan
        sums = self._sum_branches(band / np.where(totals == 0, 1, totals), np.float64)
        sums *= self.lengths
        return sums

    def _sum_branches(self, band: Array, dtype: type[np.generic]) -> Array:
        prefix_sums = np.cumulative_sum(band, axis=1, dtype=dtype, include_initial=True)
        sums: Array = prefix_sums.take(self.stops, axis=1)
        sums -= prefix_sums.take(self.starts, axis=1)
        return sums


class BranchPresences(BranchProportions):
    """For each branch, its length if the row has a feature below it, and otherwise 0."""

    parameters = ("tree", "taxa")

    @staticmethod
    def _depends_on_root(params: Mapping[str, Any]) -> bool:
        return True

    def _convert_band(self, band: Array) -> Float64Array:
        lengths: Float64Array = (self._sum_branches(band > 0, np.int32) > 0) * self.lengths
        return lengths

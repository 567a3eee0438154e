"""The identity-by-state distance between allele counts."""

import numpy as np

from mds._exceptions import InvalidFeaturesError
from mds._metrics.preprocessing import Preprocessor
from mds._typing import Array, DenseOrSparse
from mds._utils.bands import Bands
from mds._utils.genotypes import PackedGenotypes, count_words, pack_allele_counts
from mds._utils.text import format_entry


class GenotypePacking(Preprocessor):
    """Returns the words of `PackedGenotypes`, viewed as float64 because that is never converted."""

    def check_domain(self, table: Bands, subject: str) -> None:
        if isinstance(table.values, PackedGenotypes):
            return
        i, j, value = table.find_maximum(_is_invalid)
        if _is_invalid(np.array(value)):
            raise InvalidFeaturesError(
                f"The ibs distance needs allele counts of 0, 1 or 2, and NaN for missing calls, "
                f"but {format_entry(i, j, table.labels, table.columns)} is {value:g}.",
                value=value,
                index=(i, j),
            )

    def apply(self, values: DenseOrSparse | PackedGenotypes) -> DenseOrSparse:
        words = values.words if isinstance(values, PackedGenotypes) else pack_allele_counts(values)
        return words.view(np.float64)

    def get_width(self, n_features: int) -> int:
        return count_words(n_features)


def _is_invalid(counts: Array) -> Array:
    is_invalid: Array = (counts != 0) & (counts != 1) & (counts != 2) & (counts == counts)
    return is_invalid

"""Allele counts in two bits each."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mds._typing import Array, DenseOrSparse
from mds._utils.bands import Bands

type Words = NDArray[np.uint64]

# PLINK's codes. Those of two allele counts differ in as many bits as the counts differ.
MISSING_CODE = 0b01
_ALLELE_COUNTS = np.array([2, np.nan, 1, 0])
_BYTE_COUNTS = _ALLELE_COUNTS[np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3]


class PackedGenotypes:
    """A read-only matrix of 0, 1, 2 and NaN. Indexing and ``np.asarray`` expand it to float64.

    Row i of `words` has the codes of sample i, from the lowest bits up. Its padding is missing.
    """

    ndim, dtype = 2, np.dtype(np.float64)

    def __init__(self, words: Words, n_variants: int) -> None:
        self.words, self.shape = words, (len(words), n_variants)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<packed genotypes of shape {self.shape}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("packed genotypes cannot be expanded without a copy")
        return np.asarray(self[:], dtype)

    def __getitem__(self, key: Any) -> Any:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        if isinstance(rows, slice):
            variants = np.arange(self.shape[1])[columns]
            if variants.size < self.shape[1]:
                return _ALLELE_COUNTS[self._get_codes(rows, variants)]
        elif not isinstance(columns, slice):
            return _ALLELE_COUNTS[self._get_codes(rows, np.arange(self.shape[1])[columns])]
        counts = _BYTE_COUNTS[self.words[rows].view(np.uint8)]
        counts = counts.reshape(*counts.shape[:-2], 32 * self.words.shape[1])
        return counts[..., : self.shape[1]][..., columns]

    def copy(self) -> Self:
        return self

    def take_samples(self, indices: Array) -> PackedGenotypes:
        return PackedGenotypes(self.words[indices], self.shape[1])

    def take_variants(self, indices: Array) -> PackedGenotypes:
        height = 1 + 2**20 // len(indices)
        bands = [
            _pack_codes(self._get_codes(slice(top, top + height), indices))
            for top in range(0, len(self) or 1, height)
        ]
        return PackedGenotypes(np.concatenate(bands), len(indices))

    def _get_codes(self, rows: Any, variants: Array) -> Array:
        shifts = (2 * (variants % 4)).astype(np.uint8)
        codes: Array = self.words.view(np.uint8)[rows, variants // 4] >> shifts & 3
        return codes


def count_words(n_variants: int) -> int:
    return (n_variants + 31) // 32


def pack_allele_counts(values: DenseOrSparse) -> Words:
    """Return the words of a table that contains only 0, 1, 2 and NaN."""
    words = np.empty((values.shape[0], count_words(values.shape[1])), np.uint64)
    for top, band in Bands(values):
        high_bits, low_bits = band < 2, ~(band > 0)
        words[top : top + len(band)] = _pack_codes(high_bits * np.uint8(2) | low_bits)
    return words


def pack_variants(chunks: Iterable[Array], n_samples: int, n_variants: int) -> PackedGenotypes:
    """Transpose the rows of a .bed file, which arrive in chunks of variants × bytes."""
    width = count_words(n_samples)
    words = np.empty((32 * width, count_words(n_variants)), np.uint64)
    pending, start = np.empty((0, 8 * width), np.uint8), 0
    for chunk in chunks:
        row_count = len(pending) + len(chunk)
        is_last = 32 * start + row_count == n_variants
        rows = np.full((32 * count_words(row_count), 8 * width), 0x55 * MISSING_CODE, np.uint8)
        rows[: len(pending)] = pending
        rows[len(pending) : row_count, : chunk.shape[1]] = chunk
        block_count = count_words(row_count) if is_last else row_count // 32
        pending = rows[32 * block_count : row_count]
        # With the row within a block as the first axis, each exchange reads contiguous memory.
        blocks = rows[: 32 * block_count].view(np.uint64).reshape(block_count, 32, width)
        blocks = blocks.transpose(1, 2, 0).copy()
        _transpose_codes(blocks)
        target = words.reshape(width, 32, -1)[:, :, start : start + block_count]
        target[:] = blocks.transpose(1, 0, 2)
        start += block_count
    return PackedGenotypes(words[:n_samples], n_variants)


def _transpose_codes(words: Words) -> None:
    """Transpose 32 × 32 blocks of codes in place. The first axis has the 32 rows of each block."""
    for half in 16, 8, 4, 2, 1:
        # Exchange the off-diagonal quadrants of each square of side 2·half.
        pairs = words.reshape(16 // half, 2, half * words[0].size)
        upper, lower = pairs[:, 0], pairs[:, 1]
        difference = upper >> 2 * half
        difference ^= lower
        difference &= (2**64 - 1) // (4**half + 1)
        lower ^= difference
        difference <<= 2 * half
        upper ^= difference


def _pack_codes(codes: Array) -> Words:
    padded = np.full((len(codes), 32 * count_words(codes.shape[1])), MISSING_CODE, np.uint8)
    padded[:, : codes.shape[1]] = codes
    # The product moves the codes of four bytes into the highest one.
    return (padded.view(np.uint32) * np.uint32(0x01041040) >> 24).astype(np.uint8).view(np.uint64)

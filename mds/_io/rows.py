"""The rows of a matrix, which may have a label and any number of values."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mds._exceptions import ParseError
from mds._io.dialect import NUMBER, TEXT, Dialect
from mds._io.errors import check_lengths
from mds._io.lines import Batch
from mds._typing import Float64Array, IndexArray

_BLOCK_ENTRY_COUNT = 2**14  # Moved while they are in the cache.


@dataclass(frozen=True)
class Rows:
    """Row i is ``buffer[starts[i]:][:widths[i]]``, of which the first ``lengths[i]`` are filled."""

    buffer: Float64Array
    labels: list[str]
    lines: IndexArray
    starts: IndexArray
    lengths: IndexArray
    widths: IndexArray

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, key: slice) -> Rows:
        arrays = self.lines[key], self.starts[key], self.lengths[key], self.widths[key]
        return Rows(self.buffer, self.labels[key], *arrays)

    def drop_first_column(self) -> Rows:
        lengths = np.maximum(self.lengths - 1, 0)
        return replace(self, starts=self.starts + 1, lengths=lengths, widths=self.widths - 1)

    def get_values(self, index: int) -> Float64Array:
        return self.buffer[self.starts[index] :][: self.lengths[index]]

    def check_width(self, width: int) -> None:
        """Raise unless each row has `width` values, of which the last may be empty cells."""
        # A row that lost a cell may still end in a delimiter, so it must be as wide as the rest.
        is_padded = (self.lengths < width) & (self.widths >= max(width, np.median(self.widths)))
        check_lengths((self.lengths == width) | is_padded, self.lengths, width, self.lines)

    def compact(self, width: int) -> Float64Array:
        """Return the first `width` cells of each row. Overwrites `buffer`, to avoid a copy."""
        matrix = self.buffer[: len(self) * width].reshape(len(self), width)
        windows = sliding_window_view(self.buffer, width)
        row_count = 1 + _BLOCK_ENTRY_COUNT // width
        for start in range(0, len(self), row_count):
            matrix[start : start + row_count] = windows[self.starts[start : start + row_count]]
        return matrix


def parse_rows(batches: Iterable[Batch], dialect: Dialect, has_labels: bool) -> Rows:
    buffer = array("d")  # Grows in place, so that the values are never held twice.
    labels, counts = [], []
    for batch in batches:
        parsed = dialect.parse_batch(batch, TEXT * has_labels + NUMBER)
        buffer.frombytes(parsed.values.data.cast("B"))
        labels += parsed.cells
        counts.append(np.array([batch.numbers, parsed.lengths, parsed.widths], np.intp))
    if not any(block.size for block in counts):
        raise ParseError("the file contains no data")
    lines, lengths, widths = np.hstack(counts)
    rows = Rows(np.frombuffer(buffer), labels, lines, np.cumsum(widths) - widths, lengths, widths)
    if has_labels:  # They take no slot in the buffer.
        return replace(rows.drop_first_column(), starts=rows.starts - np.arange(len(rows)))
    return rows

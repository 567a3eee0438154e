"""Delimited text: reading in any layout, and writing as CSV or TSV."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from mds._exceptions import ApiName, ParseError
from mds._io.formats.matrix import parse_matrix
from mds._io.formats.pairs import parse_pairs
from mds._io.formats.phylip import parse_phylip
from mds._io.formats.table import parse_table
from mds._io.formulas import escape_formula
from mds._io.options import ReadOptions
from mds._io.sample import TextSample
from mds._io.sniffing import sniff_layout
from mds._io.source import Source
from mds._table import Table
from mds._typing import Array

_PARSERS = {
    "matrix": parse_matrix,
    "phylip": parse_phylip,
    "pairs": parse_pairs,
    "table": parse_table,
}
# Spreadsheets may split at any of these, whatever the file's own delimiter.
_NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]')
_BLOCK_CELL_COUNT = 2**16


def read_delimited(source: Source, options: ReadOptions) -> Table:
    sample = TextSample(source, options)
    if options.expects_table and (categorical := sample.find_declared_categorical()):
        options = replace(options, exclude=(*(options.exclude or ()), *categorical))
    layout = sniff_layout(sample, options)
    table = _PARSERS[layout.name](sample, layout, options)
    # The shape of a matrix confirms that each of its rows is data.
    lines = [line for line in sample.comment_like_lines if line >= sample.numbers[layout.start]]
    if layout.name in ("pairs", "table") and lines and not options.row_labels:
        raise ParseError(
            t"this line may be a comment or a data row. Start a comment with '##'. For a data row, "
            t"quote its label or pass {ApiName('row_labels', True)}",
            parameter="row_labels",
            line=lines[0],
        )
    return table


def format_delimited(columns: Mapping[str, Array], delimiter: str) -> Iterator[str]:
    """Yield a header and blocks of rows. Object and string columns are quoted and escaped."""
    format_cell = cache(_format_text_cell)  # A pair table repeats each label many times.
    yield delimiter.join(map(format_cell, columns)) + "\n"
    cells = [
        np.fromiter(map(format_cell, map(str, column.tolist())), object, len(column))
        if column.dtype.kind in "OUT"
        else column
        for column in columns.values()
    ]
    yield from format_rows(cells, delimiter)


format_csv = partial(format_delimited, delimiter=",")
format_tsv = partial(format_delimited, delimiter="\t")


def format_rows(columns: Sequence[Array], delimiter: str) -> Iterator[str]:
    """Yield blocks of lines, with the shortest digits that round-trip."""
    line = delimiter.join(["%s"] * len(columns)) + "\n"
    row_count = _BLOCK_CELL_COUNT // len(columns) + 1
    for start in range(0, len(columns[0]), row_count):
        block = np.stack([c[start : start + row_count] for c in columns], axis=1, dtype=object)
        yield line * len(block) % tuple(block.ravel().tolist())


def _format_text_cell(text: str) -> str:
    if text.isalnum():
        return text
    text = escape_formula(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

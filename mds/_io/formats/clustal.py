"""Clustal's percent identity matrix: a row number, a label and a full row on each line."""

import re

from mds._exceptions import ParseError
from mds._io.dialect import Dialect
from mds._io.errors import check_lengths
from mds._io.labels import check_unique_labels
from mds._io.lines import Batch, read_batches
from mds._io.options import ReadOptions
from mds._io.rows import parse_rows
from mds._io.source import Source
from mds._io.triangles import build_pairwise_table
from mds._table import Table

_FIRST_ROW = re.compile(r"(?:[ \t]*+(?:#.*)?\n)*+ *1: +\S+ +100\.00?\s")
_ROW_NUMBER = re.compile(r"\s*+\d+: +(?=\S)")


def is_clustal(source: Source) -> bool:
    return _FIRST_ROW.match(source.prefix) is not None


def read_clustal(source: Source, options: ReadOptions) -> Table:
    rows = parse_rows(map(_remove_row_numbers, read_batches(source)), Dialect(), has_labels=True)
    check_lengths(rows.widths == len(rows), rows.widths, len(rows), rows.lines)
    labels, matrix = check_unique_labels(rows.labels, rows.lines), rows.compact(len(rows))
    return build_pairwise_table(matrix, labels, options, lines=rows.lines, kind="similarities")


def _remove_row_numbers(batch: Batch) -> Batch:
    numbers, texts = [], []
    for line, text in batch:
        if match := _ROW_NUMBER.match(text):
            numbers.append(line)
            texts.append(text[match.end() :])
        elif not text.lstrip().startswith("#"):
            raise ParseError("expected a row number, a label and percent identities", line=line)
    return Batch(numbers, texts)

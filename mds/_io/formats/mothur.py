"""mothur's shared files: a clustering level, a sample, the number of OTUs, and the counts."""

import re
from collections.abc import Iterator

from mds._exceptions import ParseError
from mds._io.columns import build_table
from mds._io.errors import format_cell
from mds._io.formats.table import parse_columns, sniff_annotated_table
from mds._io.lines import Batch
from mds._io.options import ReadOptions
from mds._io.sample import FileLayout, TextSample
from mds._io.source import Source
from mds._table import Table

_HEADER = re.compile(r'(?m)^"?label[\s,;"]+Group[\s,;"]+num[A-Z]\w*')


def is_shared(source: Source) -> bool:
    return "Group" in source.prefix and _HEADER.search(source.prefix) is not None


def read_shared(source: Source, options: ReadOptions) -> Table:
    sample = TextSample(source, options)
    layout, options = sniff_annotated_table(sample, options, _HEADER, 3)
    columns = parse_columns(sample, layout, _check_single_level(sample, layout))
    return build_table(columns, layout, options)


def _check_single_level(sample: TextSample, layout: FileLayout) -> Iterator[Batch]:
    """Yield the data rows. Each clustering level has other OTUs, so levels cannot be mixed."""
    expected = sample.prefixes[layout.start][0]
    for batch in sample.iter_batches(layout.start):
        for line, text in batch:
            if (level := "".join(layout.dialect.split_prefix(text)[:1])) != expected:
                raise ParseError(
                    f"the clustering level changes from {format_cell(expected)} to "
                    f"{format_cell(level)}. Keep the rows of one level",
                    line=line,
                )
        yield batch

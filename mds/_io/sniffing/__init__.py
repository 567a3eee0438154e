"""Detection of the layout of delimited text from its first lines.

Only syntax, cell types, column names and markers such as a zero diagonal select a layout. Where
they allow two, the error names the option that decides.
"""

import re

from mds._io.dialect import WHITESPACE, is_numeric, is_value
from mds._io.options import ReadOptions
from mds._io.sample import FileLayout, TextSample
from mds._io.sniffing.matrix import sniff_matrix_layout
from mds._io.sniffing.pairs import is_pair_list, sniff_pairs_layout, starts_with_pair
from mds._io.sniffing.table import sniff_table_layout


def sniff_layout(sample: TextSample, options: ReadOptions, has_id_file: bool = False) -> FileLayout:
    if options.expects_table:
        return sniff_table_layout(sample, options)
    start, name = sample.find_data_start(_is_data_row), options.layout
    if name == "auto" and not has_id_file and options.row_labels is not False:
        if _is_phylip(sample, start):
            name = "phylip"
        elif is_pair_list(sample.prefixes[start:]):
            name = "pairs"
    if name == "phylip":
        return FileLayout(name=name, dialect=sample.sniff_dialect(start), start=start)
    if name == "pairs":
        return sniff_pairs_layout(sample, start, options)
    return sniff_matrix_layout(sample, start, options, has_id_file)


def _is_data_row(cells: list[str]) -> bool:
    if not (filled := [cell for cell in cells[1:] if cell]):
        return bool(cells[0]) and is_value(cells[0])
    return starts_with_pair(cells) or 2 * sum(map(is_value, filled)) > len(filled)


def _is_phylip(sample: TextSample, start: int) -> bool:
    """Return whether the data start with a count, and not with the first entry of a triangle."""
    if sample.delimiter not in ("\t", WHITESPACE):
        return False
    words = [text.split(maxsplit=2) for text in sample.texts[start : start + 2]]
    if len(words) < 2 or not re.fullmatch(r"[1-9]\d*", " ".join(words[0])):
        return False
    return len(words[1]) != 2 or not is_numeric(words[1][0])

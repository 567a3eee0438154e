"""MetaPhlAn's merged tables: one row per clade at every rank, and one column per sample."""

import re
from dataclasses import replace

from mds._exceptions import ParseError
from mds._io.columns import build_table
from mds._io.formats.table import parse_columns
from mds._io.options import ReadOptions
from mds._io.sample import TextSample
from mds._io.sniffing.table import sniff_table_layout
from mds._io.source import Source
from mds._table import Table

_MARKER = re.compile(r'(?m)^"?(#mpa_v|#?clade_name"?[\t,;])')
_NESTED_CLADES = re.compile(r'(?m)^"?([kd]__[^|\t,;"\n]+)"?[\t,;].*\n"?\1\|p__')
_ANNOTATION_NAMES = {"NCBI_tax_id", "clade_taxid", "taxid"}
# Strains (t__) subdivide only some species, so species are the lowest complete rank.
_RANKS = "sgfocpkd"


def is_metaphlan(source: Source) -> bool:
    prefix = source.prefix
    if "clade_name" not in prefix and "|p__" not in prefix:
        return False
    return bool(_MARKER.search(prefix) or _NESTED_CLADES.search(prefix))


def read_metaphlan(source: Source, options: ReadOptions) -> Table:
    sample = TextSample(source, options)
    if any("relative_abundance" in cells for cells in sample.prefixes):
        raise ParseError("this is the profile of one sample. Run merge_metaphlan_tables.py first")
    header = next((sample.get_row(i) for i, c in enumerate(sample.prefixes) if len(c) > 1), None)
    # Version 2 repeats the comment line of each profile below the header.
    if header and any(row[0] == "#SampleID" for row in sample.prefixes[header.position + 1 :][:1]):
        header = header._replace(position=header.position + 1)
    options = replace(
        options, transpose=options.transpose is not False, row_labels=None, label_column=0
    )
    layout = sniff_table_layout(sample, options, header, _ANNOTATION_NAMES.__contains__)
    columns = parse_columns(sample, layout)
    clades = columns.texts[0]
    parents = {clade.rpartition("|")[0] for clade in clades}
    if not parents.isdisjoint(clades):
        ranks = [clade.rpartition("|")[2][:3] for clade in clades]
        rank = next((f"{letter}__" for letter in _RANKS if f"{letter}__" in ranks), None)
        if rank is None:
            raise ParseError("the clades are nested, but have no rank prefixes such as 's__'")
        columns = columns.select_rows([index for index, name in enumerate(ranks) if name == rank])
    return build_table(columns, layout, options)

"""PLINK's matrices with their .id files, its .genome pair lists and its .raw genotypes."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mds._exceptions import ParseError
from mds._io.columns import build_table
from mds._io.errors import add_path_context
from mds._io.formats.delimited import read_delimited
from mds._io.formats.matrix import parse_matrix
from mds._io.formats.pairs import build_pair_table, parse_pair_list
from mds._io.formats.table import parse_columns, sniff_annotated_table
from mds._io.labels import Names, check_unique_labels
from mds._io.lines import read_batches
from mds._io.options import ReadOptions
from mds._io.sample import FileLayout, TextSample
from mds._io.selection import find_columns
from mds._io.sniffing import sniff_layout
from mds._io.source import Source, open_source, remove_compression_suffix
from mds._io.triangles import Shape, build_pairwise_table, expand_values, get_row_spans
from mds._table import Table
from mds._utils.text import pluralize

BINARY_SUFFIXES = (".dist.bin", ".mdist.bin", ".mibs.bin", ".rel.bin")
#: The suffixes of similarities, with the value of an omitted diagonal.
_SELF_SIMILARITIES = {".mibs": 1.0, ".rel": np.nan, ".king": 0.5}
_GENOME_HEADER = re.compile(r'[\s"]*FID1[\s,;"]+IID1[\s,;"]+FID2[\s,;"]+IID2\b')
_RAW_HEADER = re.compile(r'[\s"#]*FID[\s,;"]+IID[\s,;"]+PAT[\s,;"]+MAT[\s,;"]+SEX[\s,;"]+PHENOTYPE')


def get_id_path(path: str) -> str:
    return remove_compression_suffix(path).removesuffix(".bin") + ".id"


def has_id_file(source: Source) -> bool:
    return source.path not in ("", "-") and os.path.isfile(get_id_path(source.path))


def is_genome(source: Source) -> bool:
    return _GENOME_HEADER.match(source.prefix) is not None


def is_raw(source: Source) -> bool:
    return _RAW_HEADER.match(source.prefix) is not None


def read_text_matrix(source: Source, options: ReadOptions) -> Table:
    if options.expects_table or options.layout not in ("auto", "matrix"):
        return read_delimited(source, options)
    labels, sample = _read_ids(source), TextSample(source, options)
    options, self_similarity = _apply_suffix(source.name, options)
    layout = sniff_layout(sample, options, has_id_file=True)
    return parse_matrix(sample, layout, options, labels, self_similarity)


def read_binary_matrix(source: Source, options: ReadOptions) -> Table:
    """The file has no header, so its size shows its shape and its precision."""
    if not has_id_file(source):
        raise ParseError(f"a binary PLINK matrix needs its labels in {get_id_path(source.path)!r}")
    labels, name = _read_ids(source), source.name.removesuffix(".bin")
    options, self_similarity = _apply_suffix(name, options)
    size = len(content := source.read())
    shapes: tuple[Shape, ...] = "square", "lower"
    for shape in shapes:
        starts, stops = get_row_spans(len(labels), shape, diagonal=name.endswith(".rel"))
        for item_size in 8, 4:
            if size == item_size * (stops - starts).sum():
                values = np.frombuffer(content, f"<f{item_size}")
                matrix = expand_values(values, starts, stops)
                return build_pairwise_table(
                    matrix, labels, options, self_similarity=self_similarity
                )
    sample_count = pluralize(len(labels), "sample")
    raise ParseError(f"{size:,} bytes are not a matrix of the {sample_count} in the .id file")


def read_genome(source: Source, options: ReadOptions) -> Table:
    """Read the identity-by-state similarity `DST`, or another `column`."""
    sample = TextSample(source, options)
    header = sample.find_row(_GENOME_HEADER)
    sample.check_has_rows(header.position + 1)
    column = "DST" if options.column is None else options.column
    layout = FileLayout(
        name="pairs",
        dialect=sample.sniff_dialect(header.position + 1),
        start=header.position + 1,
        names=header.cells,
        label_columns=range(4),
        value_columns=find_columns("column", [column], header.cells),
    )
    if layout.value_columns[0] < 4:
        raise ParseError("the values must be in a column after the labels", parameter="column")
    pairs = parse_pair_list(sample.iter_batches(layout.start), layout)
    pairs = pairs._replace(labels=tuple(make_labels([s.split(" ", 1) for s in pairs.labels])))
    is_proportion = header.cells[layout.value_columns[0]] in ("DST", "PI_HAT")
    return build_pair_table(pairs, options, "similarities", 1.0 if is_proportion else np.nan)


def read_raw(source: Source, options: ReadOptions) -> Table:
    sample = TextSample(source, options)
    layout, options = sniff_annotated_table(sample, options, _RAW_HEADER, 6)
    columns = parse_columns(sample, layout)
    if list(layout.label_columns) == [1] and 0 in columns.texts:
        columns.texts[1] = make_labels(list(zip(columns.texts[0], columns.texts[1], strict=True)))
    return build_table(columns, layout, options)


def _apply_suffix(name: str, options: ReadOptions) -> tuple[ReadOptions, float]:
    """Return `options` with the kind that the suffix implies, and the self-similarity."""
    if (self_similarity := _SELF_SIMILARITIES.get(os.path.splitext(name)[1])) is None:
        return options, np.nan
    return replace(options, kind=options.kind or "similarities"), self_similarity


def _read_ids(source: Source) -> Names:
    path = get_id_path(source.path)
    with add_path_context(path), open_source(path, source.encoding) as id_source:
        rows = ((line, text.split()) for batch in read_batches(id_source) for line, text in batch)
        ids = {line: words[:2] for line, words in rows if words[0] not in ("#FID", "#IID")}
        if not ids:
            raise ParseError("the file contains no data")
        return check_unique_labels(make_labels(list(ids.values())), ids)


def make_labels(ids: Sequence[Sequence[str]]) -> list[str]:
    """Return the individual IDs, preceded by the family IDs unless they are unique."""
    labels = [parts[-1] for parts in ids]
    return labels if len(set(labels)) == len(labels) else list(map(" ".join, ids))

"""Sample metadata as delimited text, including the files of QIIME 1 and 2."""

from statistics import median_low

from mds._exceptions import ParseError
from mds._io.dialect import TEXT, Dialect, sniff_text_delimiter
from mds._io.errors import format_cell
from mds._io.labels import check_unique_labels, is_fraction
from mds._io.lines import Batch, is_comment_like
from mds._io.metadata import build_metadata, select_label_column
from mds._io.options import ReadOptions
from mds._io.sample import SAMPLE_SIZE, FileLayout, Row, TextSample
from mds._io.selection import find_columns
from mds._io.sniffing.columns import INDEX_NAME, is_identifier_name
from mds._io.source import Source
from mds._table import Metadata

# The vocabulary of `#q2:missing INSDC:missing`.
_INSDC_TERMS = {"not applicable", "missing", "not collected", "not provided", "restricted access"}
_MAX_OMITTED_COUNT = 1000  # Keeps the number of cells proportional to the size of the file.


def read_sample_metadata(source: Source, options: ReadOptions) -> Metadata:
    sample = TextSample(source, options, sniff_text_delimiter)
    header = _find_header(sample)
    names, start = header.cells, header.position + 1
    first_rows = (sample.get_row(index).cells for index in range(start, len(sample)))
    lengths = [len(cells) for cells in first_rows if not _is_comment(cells)]
    if lengths and median_low(lengths) == len(names) + 1:
        names = ["", *names]  # R writes no corner cell.
    lines, all_cells = _read_rows(sample, start, len(names))
    columns = ((index, all_cells[index :: len(names)]) for index in range(len(names)))
    texts = {index: cells for index, cells in columns if not index or names[index] or any(cells)}
    layout = FileLayout(
        name="table",
        dialect=sample.sniff_dialect(start),
        start=start,
        header=header,
        names=names,
        label_columns=_find_label_candidates(names, texts, options),
    )
    label_index = select_label_column(texts, layout, options)
    if label_index is None:
        label_index = layout.label_columns[0]
    check_unique_labels(texts.setdefault(label_index, [""]), lines)
    for index, scheme in enumerate(sample.directives.get("#q2:missing", ())):
        if scheme == "INSDC:missing" and index in texts:
            texts[index] = ["" if cell in _INSDC_TERMS else cell for cell in texts[index]]
    types = [name.lower() for name in sample.directives.get("#q2:types", ())]
    for index, name in enumerate(types[1:], 1):
        if name == "numeric" and index in texts:
            texts[index] = list(map(repr, layout.dialect.parse_cells(texts[index], lines).tolist()))
        elif name not in ("", "numeric", "categorical"):
            raise ParseError(f"#q2:types has the unknown type {format_cell(name)}", value=name)
    categorical = [*source.categorical_columns, *sample.find_declared_categorical()]
    return build_metadata(texts, layout, label_index, options, categorical)


def _find_header(sample: TextSample) -> Row:
    """Return the first line that is about as wide as the table, and so is not a title."""
    rows = [
        sample.get_row(index)
        for index, text in enumerate(sample.texts)
        if not is_comment_like(text)
    ]
    width = median_low([len(row.cells) for row in rows] or [1])
    for row in rows:
        corner = row.cells[0]
        if corner.startswith("#") and not is_identifier_name(corner) and corner != "#":
            continue
        if len(row.cells) >= max(width - 1, min(width, 2)):
            return row
    raise ParseError("the file has no header")


def _is_comment(cells: list[str]) -> bool:
    """QIIME's comments need no space after "#". A label such as "#3" has a full row."""
    return cells[0].startswith("#") and not any(cells[1:])


def _read_rows(sample: TextSample, start: int, width: int) -> tuple[list[int], list[str]]:
    """Return the line of each row, and the `width` cells of all rows, concatenated."""
    lines, cells = list[int](), list[str]()
    # QIIME 2 allows a row to omit its trailing empty fields.
    padding = "\t" * min(width, _MAX_OMITTED_COUNT) if sample.delimiter == "\t" else ""
    for batch in sample.iter_batches(start):
        rows = {
            line: text + padding
            for line, text in batch
            if "#" not in text or not _is_comment(sample.split(text))
        }
        batch = Batch(list(rows), list(rows.values()))
        cells += Dialect(sample.delimiter).parse_batch(batch, TEXT * width, width).cells
        lines += rows
    if not lines:
        raise ParseError("no rows follow the header", line=sample.numbers[start - 1])
    return lines, cells


def _find_label_candidates(
    names: list[str], texts: dict[int, list[str]], options: ReadOptions
) -> list[int]:
    if options.label_column is not None:
        return find_columns("label_column", [options.label_column], names)[:1]
    identifiers = [index for index in texts if index and is_identifier_name(names[index])]
    has_index = INDEX_NAME.fullmatch(names[0]) and all(map(str.isdecimal, texts[0]))
    is_variable = not is_identifier_name(names[0]) and any(map(is_fraction, texts[0][:SAMPLE_SIZE]))
    return [*identifiers, 0] if has_index or is_variable else [0, *identifiers]

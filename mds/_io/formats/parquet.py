"""Apache Parquet, read with PyArrow."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import IO, Any

import numpy as np

from mds._exceptions import ParseError
from mds._io.columns import ParsedColumns, build_table
from mds._io.dialect import Dialect
from mds._io.errors import convert_library_errors, format_cell
from mds._io.formats.delimited import read_delimited
from mds._io.labels import check_unique_labels
from mds._io.options import ReadOptions
from mds._io.sample import FileLayout, Row
from mds._io.sniffing.columns import assign_column_roles
from mds._io.source import Source, check_decompressed_size
from mds._io.table_checks import check_first_feature
from mds._io.triangles import build_pairwise_table
from mds._table import Table
from mds._typing import Float64Array
from mds._utils.optional import import_optional

_BLOCK_COLUMN_COUNT = 16  # Transposed at a time, which fills whole cache lines.


def is_parquet(source: Source) -> bool:
    return source.head.startswith(b"PAR1\x15")


def read_parquet(source: Source, options: ReadOptions) -> Table:
    """Read features, unless an option or labels that equal the column names show otherwise."""
    table, has_index = _read_arrow_table(source)
    names = table.column_names
    is_text = _find_text_columns(table)
    is_square = len(names) == len(table) + 1 and _to_texts(table.column(0)) == names[1:]
    if not options.expects_table:
        if is_square and options.layout in ("auto", "matrix") and not any(is_text[1:]):
            matrix = _to_floats(table, range(1, len(names)))
            return build_pairwise_table(matrix, check_unique_labels(names[1:]), options)
        if is_square or options.layout != "auto" or options.kind:
            return read_delimited(_to_text_source(table, options), replace(options, header=True))
    categorical = np.flatnonzero(is_text).tolist()
    is_text[0] = is_text[0] or (has_index and bool(names[0]))
    roles = assign_column_roles(names, is_text, options)
    if non_numeric := set(roles.value_columns).intersection(categorical):
        raise ParseError(f"column {format_cell(names[min(non_numeric)])} is not numeric")
    values = _to_floats(table, roles.value_columns)
    texts = {index: _to_texts(table.column(index)) for index in roles.text_columns}
    columns = ParsedColumns(values, texts, [0] * len(table))
    layout = FileLayout(
        name="table",
        dialect=Dialect(),
        start=0,
        header=Row(0, 0, names),
        names=names,
        **roles._asdict(),
    )
    if options.columns is None:
        types = import_optional("pyarrow", "parquet").types
        is_integer = types.is_integer(table.schema[roles.value_columns[0]].type)
        check_first_feature(columns, layout, options, is_integer)
    return build_table(columns, layout, options, categorical)


def convert_parquet(source: Source, options: ReadOptions) -> Source:
    return _to_text_source(_read_arrow_table(source)[0], options)


def _read_arrow_table(source: Source) -> tuple[Any, bool]:
    """Return the table with any pandas index first, and whether there is one."""
    parquet = import_optional("pyarrow.parquet", "parquet")
    stream, size_limit = source.open_container()
    with convert_library_errors("Parquet file"), parquet.ParquetFile(stream) as file:
        metadata = file.metadata
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        size = sum(max(g.total_byte_size, g.num_rows * g.num_columns) for g in groups)
        check_decompressed_size(size, size_limit)
        check_decompressed_size(size + _measure_dictionary_text(stream, metadata), size_limit)
        table = file.read(use_threads=False)
        table.validate(full=True)
        if not table.num_rows or not table.num_columns:
            raise ParseError("the file contains no data")
        names = table.column_names
        index_names = (table.schema.pandas_metadata or {}).get("index_columns", [])
        order = sorted(range(len(names)), key=lambda index: names[index] not in index_names)
        new_names = ["" if names[i] == "__index_level_0__" else names[i] for i in order]
        return table.select(order).rename_columns(new_names), names[order[0]] in index_names


def _measure_dictionary_text(stream: IO[bytes], metadata: Any) -> int:
    """Return the decoded size of the dictionary-encoded strings, without decoding them."""
    parquet, schema = import_optional("pyarrow.parquet", "parquet"), metadata.schema
    indices = [i for i in range(len(schema)) if schema.column(i).physical_type == "BYTE_ARRAY"]
    file, size = parquet.ParquetFile(stream, metadata=metadata, read_dictionary=indices), 0
    for group in range(metadata.num_row_groups if indices else 0):
        paths = [
            chunk.path_in_schema
            for chunk in map(metadata.row_group(group).column, indices)
            # PyArrow cannot read delta-encoded strings into a dictionary.
            if not any(name.startswith("DELTA") for name in chunk.encodings)
        ]
        columns = file.read_row_group(group, paths, use_threads=False).columns
        size += sum(_measure_dictionaries(chunk) for column in columns for chunk in column.chunks)
    return size


def _measure_dictionaries(array: Any) -> int:
    """Return the decoded size of `array` if it is a dictionary, or of those nested in it."""
    types = import_optional("pyarrow", "parquet").types
    if types.is_dictionary(array.type):
        compute = import_optional("pyarrow.compute", "parquet")
        lengths = compute.binary_length(array.dictionary).take(array.indices)
        return int(compute.sum(lengths, min_count=0).as_py())
    if types.is_struct(array.type):
        return sum(map(_measure_dictionaries, array.flatten()))
    return _measure_dictionaries(array.values) if types.is_nested(array.type) else 0


def _find_text_columns(table: Any) -> list[bool]:
    types = import_optional("pyarrow", "parquet").types
    numeric_tests = types.is_integer, types.is_floating, types.is_decimal, types.is_boolean
    return [not any(test(type_) for test in numeric_tests) for type_ in table.schema.types]


def _to_floats(table: Any, indices: Sequence[int]) -> Float64Array:
    """Return the numeric columns at `indices`, with NaN for null."""
    values = np.empty((len(table), len(indices)))
    for start in range(0, len(indices), _BLOCK_COLUMN_COUNT):
        block = slice(start, start + _BLOCK_COLUMN_COUNT)
        values.T[block] = np.array([table[index].to_numpy() for index in indices[block]], float)
    return values


def _to_texts(column: Any) -> list[str]:
    with convert_library_errors("Parquet file"):
        return ["" if value is None else str(value) for value in column.to_pylist()]


def _to_text_source(table: Any, options: ReadOptions) -> Source:
    """Return `table` as CSV, with the decimal mark that `options` will parse it with."""
    csv, stream = import_optional("pyarrow.csv", "parquet"), io.BytesIO()
    types = import_optional("pyarrow", "parquet").types
    categorical = np.flatnonzero(_find_text_columns(table)).tolist()
    with convert_library_errors("table of scalar values"):
        for index, field in enumerate(table.schema if options.decimal == "," else ()):
            if types.is_floating(field.type) or types.is_decimal(field.type):
                compute = import_optional("pyarrow.compute", "parquet")
                texts = compute.replace_substring(table[index].cast("string"), ".", ",")
                table = table.set_column(index, field.name, texts)
        csv.write_csv(table, stream)
    stream.seek(0)
    return Source(stream, "", "utf-8", has_typed_numbers=True, categorical_columns=categorical)

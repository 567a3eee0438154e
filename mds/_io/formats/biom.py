"""BIOM tables as JSON (1.0), HDF5 (2.0 and 2.1) and tab-separated text.

The files have one row per feature and one column per sample.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from mds._exceptions import ParseError
from mds._io.columns import build_table
from mds._io.dialect import Dialect
from mds._io.errors import convert_library_errors
from mds._io.formats.table import parse_columns
from mds._io.labels import check_unique_labels
from mds._io.metadata import convert_column
from mds._io.options import ReadOptions
from mds._io.sample import TextSample
from mds._io.selection import build_feature_table
from mds._io.sniffing.table import sniff_table_layout
from mds._io.source import MIN_SIZE_LIMIT, Source, check_decompressed_size
from mds._io.table_checks import check_text_columns
from mds._table import Metadata, Table
from mds._typing import DenseOrSparse
from mds._utils.optional import import_optional
from mds._utils.sparse import is_sparse, to_csr

_HEADER = re.compile(r'(?im)^[\t,; ]*"?#(OTU|Feature|ASV)[ _]?ID"? *[\t,;]')
_ANNOTATION_NAME = re.compile(r"(?i)taxonomy|taxon|consensus ?lineage|confidence|kegg_\w+")


def is_hdf5(source: Source) -> bool:
    return source.head.startswith(b"\x89HDF\r\n\x1a\n")


def is_json(source: Source) -> bool:
    return re.match(r'\s*\{\s*"[^"]*"\s*:', source.prefix) is not None


def is_tsv(source: Source) -> bool:
    return "#" in source.prefix and _HEADER.search(source.prefix) is not None


def read_hdf5(source: Source, options: ReadOptions) -> Table:
    from scipy.sparse import csr_array

    h5py = import_optional("h5py", "biom")
    stream, size_limit = source.open_container()

    def read_dataset(name: str) -> Any:
        dataset = file[name]
        check_decompressed_size(dataset.nbytes, size_limit)
        return dataset.asstr("utf-8")[()] if dataset.dtype.kind in "OS" else dataset[()]

    with convert_library_errors("BIOM 2 file"), h5py.File(stream) as file:
        labels, names = (read_dataset(f"{axis}/ids").tolist() for axis in ("sample", "observation"))
        arrays = [read_dataset(f"sample/matrix/{key}") for key in ("data", "indices", "indptr")]
        values = csr_array(tuple(arrays), shape=(len(labels), len(names)))
        values.check_format()
        group = file.get("sample/metadata")
        keys = group if isinstance(group, h5py.Group) else ()
        datasets = {key: read_dataset(f"sample/metadata/{key}") for key in keys}
        columns = {
            key: data.tolist() for key, data in datasets.items() if data.shape == (len(labels),)
        }
        values = to_csr(values)
    return _build_table(values, labels, names, columns, options)


def read_json(source: Source, options: ReadOptions) -> Table:
    import json

    text = source.read_text()
    with convert_library_errors("BIOM 1.0 file"):
        document = json.loads(text)
        samples = document["columns"]
        labels, names = [s["id"] for s in samples], [row["id"] for row in document["rows"]]
        entries, shape = document["data"], (len(names), len(labels))
        is_sparse_type = {"sparse": True, "dense": False}[document["matrix_type"]]
        if set(map(len, entries)) - {width := 3 if is_sparse_type else len(labels)}:
            raise ValueError(f"each row of data must have length {width}")
        data = np.fromiter(chain.from_iterable(entries), np.float64).reshape(-1, width)
        if tuple(document["shape"]) != shape:
            raise ValueError(f"shape does not match the {shape[0]} rows and {shape[1]} columns")
        values: DenseOrSparse
        if is_sparse_type:
            from scipy.sparse import coo_array

            if (data[:, :2] % 1).any():
                raise ValueError("a row or column index is not an integer")
            rows, positions = data[:, :2].T.astype(np.intp)
            values = to_csr(coo_array((data[:, 2], (positions, rows)), shape=shape[::-1]))
        elif data.shape == shape:
            values = data.T
        else:
            raise ValueError(f"data has shape {data.shape}; expected {shape}")
        records = [sample.get("metadata") or {} for sample in samples]
        keys = dict.fromkeys(key for record in records for key in record)
        check_decompressed_size(8 * len(keys) * len(records), max(MIN_SIZE_LIMIT, len(text)))
        columns = {key: [record.get(key) for record in records] for key in keys}
    return _build_table(values, labels, names, columns, options)


def read_tsv(source: Source, options: ReadOptions) -> Table:
    sample = TextSample(source, options)
    options = replace(
        options, transpose=options.transpose is not False, row_labels=None, label_column=0
    )
    layout = sniff_table_layout(sample, options, sample.find_row(_HEADER), _is_annotation)
    columns = parse_columns(sample, layout)
    check_text_columns(columns, layout, options, _is_annotation)
    return build_table(columns, layout, options)


def _is_annotation(name: str) -> bool:
    return _ANNOTATION_NAME.fullmatch(name) is not None


def _build_table(
    values: DenseOrSparse,
    sample_ids: list[object],
    feature_ids: list[object],
    columns: Mapping[str, list[object]],
    options: ReadOptions,
) -> Table:
    if not sample_ids or not feature_ids:
        raise ParseError("the table has no samples or no features")
    labels, names = (check_unique_labels(list(map(str, ids))) for ids in (sample_ids, feature_ids))
    if options.missing == "error" and np.isnan(values.data if is_sparse(values) else values).any():
        raise ParseError("the table has missing values", parameter="missing")
    if options.transpose is False:
        transposed = to_csr(values.T) if is_sparse(values) else values.T
        return build_feature_table(transposed, names, labels, options)
    data = {}
    for name, column in columns.items():
        cells = ["" if value is None else str(value) for value in column]
        data[name] = convert_column(cells, Dialect(), options)
    return build_feature_table(values, labels, names, options, Metadata(data, labels))

"""`mds.read` and `mds.read_metadata`."""

from collections.abc import Iterable
from numbers import Integral
from os import fspath
from typing import Literal

import numpy as np

from mds._exceptions import ApiName, ParameterError, ParameterTypeError, ParseError
from mds._io.errors import add_path_context
from mds._io.formats import convert_to_text, read_source
from mds._io.formats.sample_metadata import read_sample_metadata
from mds._io.options import ReadOptions, Selector
from mds._io.source import open_source
from mds._table import Metadata, Table
from mds._typing import FilePath


def read(
    path: FilePath,
    *,
    layout: Literal["auto", "matrix", "phylip", "pairs", "table"] = "auto",
    kind: Literal["distances", "similarities", "features"] | None = None,
    header: bool | None = None,
    row_labels: bool | None = None,
    label_column: str | int | None = None,
    columns: Iterable[str | int] | None = None,
    exclude: Iterable[str | int] | None = None,
    transpose: bool | None = None,
    missing: Literal["error", "nan"] = "error",
    cutoff: float | None = None,
    symmetrize: bool = False,
    diagonal: bool | None = None,
    column: str | int | None = None,
    encoding: str = "utf-8-sig",
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
) -> Table:
    """Read distances, similarities or a table of features, with their labels.

    The file decides each option that is None. Where it has two readings, the error names the
    option that selects one.

    Parameters
    ----------
    path : str or path-like
        Delimited text, PHYLIP, NEXUS, MEGA, Clustal, BIOM, MetaPhlAn, mothur, PLINK, a QIIME 2
        artifact, Parquet, ``.xlsx`` or ``.npy``. It may be compressed as ``.gz``, ``.bz2``,
        ``.xz`` or ``.zst``. ``"-"`` is standard input.
    layout : {"auto", "matrix", "phylip", "pairs", "table"}, default="auto"
        The layout of delimited text. ``"auto"`` detects the next three: a square or triangle,
        PHYLIP, or one pair per line. ``"table"`` reads one row of features per sample.
    kind : {"distances", "similarities", "features"}, default=None
        What the values are. ``"features"`` implies ``layout="table"``.
    header, row_labels : bool, default=None
        Whether the first row, and the first column, hold names.
    label_column : str or int, default=None
        The name or 0-based position of the column of a table that holds the labels.
    columns, exclude : list of str or int, default=None
        The feature columns to keep, or to drop, by name or 0-based position in the file.
    transpose : bool, default=None
        Whether the file has one column per sample. By default, as its format defines.
    missing : {"error", "nan"}, default="error"
        Whether a missing value raises an error or becomes NaN.
    cutoff : float, default=None
        The value of each pair that is missing or not listed, as in mothur's sparse files.
    symmetrize : bool, default=False
        Whether to average the two directions of each pair.
    diagonal : bool, default=None
        Whether a triangle includes its diagonal.
    column : str or int, default=None
        The name or 0-based position of the column of a pair list that holds the values.
    encoding : str, default="utf-8-sig"
        The encoding of a text file.
    delimiter : str, default=None
        The character between fields; ``" "`` means any run of whitespace.
    decimal : {".", ","}, default=None
        The decimal mark. The other mark may then separate thousands.
    sheet : str, default=None
        The worksheet, if several hold data.

    Returns
    -------
    Table
        ``values`` has shape (n_samples, n_samples) or (n_samples, n_features) and dtype float64.
        It is a CSR array for a sparse BIOM table, and a memory map for a ``.npy`` file. The text
        and identifier columns of a table are in ``metadata``.

    Raises
    ------
    ParseError
        If the file is malformed or ambiguous. The fields ``path``, ``line`` and ``parameter`` give
        the location and the option that resolves it.
    ParameterError
        If an option is invalid or does not apply to the file.
    ImportError
        If the format requires an extra that is not installed.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import mds
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "towns.csv")
    ...     _ = path.write_text(";A;B;C\\nA;-\\nB;1,5;-\\nC;2;2,5;-\\n")
    ...     table = mds.read(path)
    >>> table
    Table of distances: 3 × 3
         A    B    C
    A    0  1.5    2
    B  1.5    0  2.5
    C    2  2.5    0
    """
    options = ReadOptions(
        layout=layout,
        kind=kind,
        header=header,
        row_labels=row_labels,
        label_column=_check_selector("label_column", label_column),
        columns=_check_selectors("columns", columns),
        exclude=_check_selectors("exclude", exclude),
        transpose=transpose,
        missing=missing,
        cutoff=cutoff,
        symmetrize=symmetrize,
        diagonal=diagonal,
        column=_check_selector("column", column),
        encoding=encoding,
        delimiter=delimiter,
        decimal=decimal,
        sheet=sheet,
    )
    # Huge or infinite values may overflow in a comparison. The fit validates them.
    with add_path_context(path), np.errstate(all="ignore"):
        with open_source(fspath(path), encoding) as source:
            table = read_source(source, options)
        _check_options_match(table, options)
    return table


def read_metadata(
    path: FilePath,
    *,
    label_column: str | int | None = None,
    encoding: str = "utf-8-sig",
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
) -> Metadata:
    """Read a table that describes samples, such as a QIIME metadata file.

    A column of numbers is float64, and any other column is categorical. A ``#q2:types`` row
    or a Parquet string type overrides this. Empty cells and ``NA`` are missing values in both.

    Parameters
    ----------
    path : str or path-like
        Delimited text with a header, which may be compressed; ``.xlsx``; or Parquet.
    label_column : str or int, default=None
        The name or 0-based position of the column that holds the labels. By default the first
        column, or an identifier column such as ``sample_id`` if the first holds row numbers or
        fractions.
    encoding, delimiter, decimal, sheet
        As in `mds.read`.

    Returns
    -------
    Metadata
        Its columns are aligned by label wherever they are passed.

    Raises
    ------
    ParseError
        If a row has too many fields, or a label is empty or repeated.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import mds
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "samples.csv")
    ...     _ = path.write_text("id,site,ph\\nA,bog,4.5\\nB,NA,7\\n")
    ...     metadata = mds.read_metadata(path)
    >>> metadata.labels, metadata["site"].tolist(), metadata["ph"].tolist()
    (('A', 'B'), ['bog', None], [4.5, 7.0])
    """
    options = ReadOptions(
        label_column=_check_selector("label_column", label_column),
        encoding=encoding,
        delimiter=delimiter,
        decimal=decimal,
        sheet=sheet,
    )
    with add_path_context(path), open_source(fspath(path), encoding) as source:
        return read_sample_metadata(convert_to_text(source, options), options)


def _check_selector(parameter: str, value: object) -> Selector | None:
    return None if value is None else _convert_selector(parameter, value)


def _check_selectors(parameter: str, values: object) -> tuple[Selector, ...] | None:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return tuple(_convert_selector(parameter, value) for value in values)
    return None if values is None else (_convert_selector(parameter, values),)


def _convert_selector(parameter: str, value: object) -> Selector:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    raise ParameterTypeError(parameter, "must select columns by name or position", value)


def _check_options_match(table: Table, options: ReadOptions) -> None:
    """Raise if the file's format holds other content than the options state."""
    is_table = table.metadata is not None
    if options.expects_table and not is_table and table.kind:
        option = ApiName("kind", "features") if options.kind else ApiName("layout", "table")
        problem = t"{option} is for features, but the file holds pairwise values"
        raise ParseError(problem, parameter=option.name)
    expects_pairwise = options.layout != "auto" or options.kind
    if is_table and expects_pairwise and not options.expects_table:
        parameter = "kind" if options.kind else "layout"
        raise ParameterError(parameter, "conflicts with the file, which holds features")
    options.check_applicable(is_table)

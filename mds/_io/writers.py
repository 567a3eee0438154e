"""Output of coordinates and tables in the writable formats of the registry."""

from collections.abc import Iterable, Iterator, Mapping
from os import fspath
from pathlib import PurePath
from typing import TYPE_CHECKING

import numpy as np

from mds._exceptions import ApiName, ParameterError
from mds._io.atomic import atomic_write
from mds._typing import Array, FilePath, Float64Array, Labels
from mds._utils.text import get_component_names
from mds._validation.parameters import check_option

if TYPE_CHECKING:
    from mds._io.formats import Format


def write_coordinates(
    path: FilePath,
    coordinates: Float64Array,
    labels: Labels,
    *,
    eigenvalues: Float64Array | None = None,
    proportions: Float64Array | None = None,
    format: str | None = None,
) -> None:
    """Write an embedding. The ordination format requires `eigenvalues` and `proportions`."""
    format = get_output_format(path, format)
    text = format_coordinates(
        coordinates, labels, eigenvalues=eigenvalues, proportions=proportions, format=format
    )
    write_text(path, text)


def write_columns(
    path: FilePath, columns: Mapping[str, Array], *, format: str | None = None
) -> None:
    """Write columns of equal length. Object and string columns are quoted and escaped as text."""
    write_text(path, format_columns(columns, format=get_output_format(path, format)))


def write_text(path: FilePath, text: Iterable[str]) -> None:
    with (
        atomic_write(path) as temporary_path,
        open(temporary_path, "w", encoding="utf-8", newline="") as file,
    ):
        file.writelines(text)


def get_output_format(path: FilePath, format: str | None = None) -> str:
    """Return `format` if it is given, and otherwise the format that the file name implies."""
    if format is not None:
        return format
    file_name = PurePath(fspath(path).lower())
    for name, entry in _get_writable_formats().items():
        if file_name.name.endswith(entry.suffixes):
            return name
    if not file_name.suffix:
        return "csv"
    problem = "is required unless the file name ends in .csv, .tsv or ordination.txt"
    hint = t"Rename {fspath(path)!r} or pass {ApiName('format', 'csv')}."
    raise ParameterError("format", problem, hint=hint)


def format_coordinates(
    coordinates: Float64Array,
    labels: Labels,
    *,
    eigenvalues: Float64Array | None = None,
    proportions: Float64Array | None = None,
    format: str = "csv",
) -> Iterator[str]:
    """Return the text of `write_coordinates` in blocks. Errors are raised before iteration."""
    entry = check_option("format", format, _get_writable_formats())
    if format_ordination := entry.format_ordination:
        if eigenvalues is None or proportions is None:
            hint = "The ordination format requires the eigenvalues of a classical fit."
            raise ParameterError("format", "must be 'csv' or 'tsv'", format, hint=hint)
        return format_ordination(coordinates, labels, eigenvalues, proportions)
    n_samples, n_components = coordinates.shape
    names = np.arange(n_samples) if labels is None else np.fromiter(labels, object, n_samples)
    columns = dict(zip(get_component_names(n_components), coordinates.T, strict=True))
    return format_columns({"label": names} | columns, format=format)


def format_columns(columns: Mapping[str, Array], *, format: str = "csv") -> Iterator[str]:
    """Return the text of `write_columns` in blocks. Errors are raised before iteration."""
    formats = _get_writable_formats().items()
    writers = {name: entry.format_columns for name, entry in formats if entry.format_columns}
    return check_option("format", format, writers)(columns)


def _get_writable_formats() -> dict[str, Format]:
    # The registry imports every reader, which `write_text` does not need.
    from mds._io.formats import FORMATS

    return {f.name: f for f in FORMATS if f.format_columns or f.format_ordination}

"""Excel workbooks, whose cells are converted to tab-separated text."""

import io
import re
import warnings
from collections.abc import Iterable
from contextlib import closing

from mds._exceptions import ApiName, ParameterError, ParseError
from mds._io.dialect import is_numeric
from mds._io.errors import convert_library_errors, format_names
from mds._io.options import ReadOptions
from mds._io.source import Source, check_decompressed_size
from mds._utils.optional import import_optional

type _Sheet = dict[int, list[str]]

_UNSUPPORTED_SUFFIXES = (".xls", ".ods")
SUFFIXES = (".xlsx", ".xlsm", *_UNSUPPORTED_SUFFIXES)
_NEEDS_QUOTES = re.compile(r'["\t\r\n]')


def convert_workbook(source: Source, options: ReadOptions) -> Source:
    if source.name.endswith(_UNSUPPORTED_SUFFIXES):
        raise ParseError("this workbook format is not supported. Save it as .xlsx or CSV")
    sheets, size_limit = _read_sheets(source, options)
    sheets = {title: rows for title, rows in sheets.items() if _has_numbers(rows)} or sheets
    if len(sheets) > 1:
        problem = t"the sheets {format_names(sheets)} hold data. Pass {ApiName('sheet')}"
        raise ParseError(problem, parameter="sheet")
    rows = next(iter(sheets.values()), {})
    width = max(map(len, rows.values()), default=0)
    check_decompressed_size(width * len(rows), size_limit)
    lines = [""] * max(rows, default=0)  # Empty rows preserve the line numbers.
    for number, cells in rows.items():
        lines[number - 1] = "\t".join(cells) + "\t" * (width - len(cells))
    return Source(io.BytesIO("\n".join(lines).encode()), "", "utf-8", has_typed_numbers=True)


def _read_sheets(source: Source, options: ReadOptions) -> tuple[dict[str, _Sheet], int]:
    """Return the non-empty sheets that `options` allows, and the size limit."""
    from zipfile import ZipFile

    openpyxl = import_optional("openpyxl", "excel")
    stream, size_limit = source.open_container()
    sheets = {}
    with convert_library_errors(".xlsx workbook"), warnings.catch_warnings():
        # Its warnings concern styles and extensions. The filter is narrow, as threads can share it.
        warnings.filterwarnings("ignore", module="openpyxl")
        with ZipFile(stream) as archive:
            check_decompressed_size(sum(info.file_size for info in archive.infolist()), size_limit)
        with closing(openpyxl.load_workbook(stream, read_only=True, data_only=True)) as book:
            if options.sheet not in (None, *book.sheetnames):
                problem = f"must be one of {format_names(book.sheetnames)}"
                raise ParameterError("sheet", problem, options.sheet)
            for sheet in book.worksheets:
                if options.sheet in (None, sheet.title):
                    sheet.reset_dimensions()  # The declared size is often wrong.
                    sheets[sheet.title] = _convert_rows(sheet.values, options, size_limit)
    return {title: rows for title, rows in sheets.items() if rows}, size_limit


def _convert_rows(
    rows: Iterable[tuple[object, ...]], options: ReadOptions, size_limit: int
) -> _Sheet:
    sheet, size = {}, 0
    for number, row in enumerate(rows, 1):
        size += 8 * (len(row) + 1)  # A distant cell implies all the empty ones before it.
        check_decompressed_size(size, size_limit)
        if row.count(None) < len(row):
            sheet[number] = [_format_cell(value, options.decimal or ".") for value in row]
    return sheet


def _has_numbers(rows: _Sheet) -> bool:
    return any(is_numeric(cell) for cells in rows.values() for cell in cells)


def _format_cell(value: object, decimal: str) -> str:
    if isinstance(value, float):
        return str(value).replace(".", decimal)
    text = "" if value is None else str(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

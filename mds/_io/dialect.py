"""The delimiter and the number syntax of a text file."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from _cymds import LabelIndex, parse_cells, parse_lines, split_line
from mds._exceptions import ApiName, ParseError
from mds._io.errors import check_lengths, format_cell, make_ambiguity_error
from mds._io.lines import Batch
from mds._typing import Float64Array, IndexArray

#: The roles of a field in `Dialect.parse_batch`, which `_cymds.parse_lines` defines.
NUMBER, TEXT, SKIPPED, LABEL, LABEL_PREFIX = b"n", b"t", b"-", b"l", b"p"
WHITESPACE = " "  # As a delimiter: any run of spaces and tabs.
_DELIMITERS = ("\t", ";", ",", WHITESPACE, "|")  # In order of preference.
#: Missing values in a text column, where "-" and "None" may be categories.
MISSING_TEXT = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"})
#: Missing values in a numeric column.
MISSING = MISSING_TEXT | {"-", "--", "---", "–", "—", "−", ".", "?", "*", "na", "None"}

_NUMERIC = re.compile(
    r"(?!\d\d?\.\d\d?\.\d{2}(?:\d\d)?\Z)"  # A date.
    r"[-+−]?[.,]?\d++(?:[.,]\d++|[ \xa0\u202f'’]\d{3})*+[.,]?(?:[eE][-+]?\d+)?"
)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., \xa0\u202f'’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_AMBIGUOUS_MARK = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_TWO_MARKS = re.compile(r"[.,]\d{3}[.,]")
_PREFIX_LENGTH, _PREFIX_CELL_COUNT = 2000, 32


def is_numeric(cell: str) -> bool:
    """Return whether `cell` is a number in some dialect."""
    return _NUMERIC.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    """Return whether `cell` is a number or a missing value."""
    return cell in MISSING or is_numeric(cell)


def trim_cells(cells: list[str]) -> list[str]:
    """Remove the empty cells that trailing delimiters leave."""
    stop = len(cells)
    while stop and not cells[stop - 1]:
        stop -= 1
    return cells[:stop]


class ParsedBatch(NamedTuple):
    """The numbers and the text cells of all lines, concatenated, and the field count of each."""

    values: Float64Array
    cells: list[str]
    widths: IndexArray
    #: The widths without trailing empty fields.
    lengths: IndexArray


@dataclass(frozen=True)
class Dialect:
    """A delimiter, a decimal mark, and whether the other mark separates thousands."""

    delimiter: str = WHITESPACE
    decimal: str = "."
    is_grouped: bool = False
    #: The cells that become NaN.
    missing: frozenset[str] = MISSING

    def split(self, text: str) -> list[str]:
        """Return the cells of a line, without quotes and padding."""
        return split_line(text, self.delimiter)

    def split_prefix(self, text: str) -> list[str]:
        """Return the first cells of a line that may be very long."""
        cells = split_line(text[:_PREFIX_LENGTH], self.delimiter, _PREFIX_CELL_COUNT + 1)
        if len(text) > _PREFIX_LENGTH and len(cells) > 1:
            cells.pop()
        return cells[:_PREFIX_CELL_COUNT]

    def parse_batch(
        self,
        batch: Batch,
        roles: bytes,
        min_width: int | None = None,
        label_index: LabelIndex | None = None,
    ) -> ParsedBatch:
        """Parse field k of each line by ``roles[k]``. The last role applies to further fields.

        With `min_width`, a line must have one field per role, apart from trailing empty ones. If
        its last fields are empty or absent, it must have `min_width` fields. `label_index` collects
        the cells of role `LABEL`.
        """
        values = np.empty(sum(map(len, batch.texts)) + len(batch.texts))
        counts = np.empty((len(batch.texts), 2), np.intp)
        all_roles = roles if min_width is None else roles + SKIPPED
        syntax = self.delimiter, self.decimal, self.missing
        value_count, cells, unparsed = parse_lines(
            batch.texts, *syntax, all_roles, label_index, values, counts
        )
        widths, lengths = counts.T
        if min_width is not None:
            is_valid = (lengths == len(roles)) | ((lengths < len(roles)) & (widths >= min_width))
            check_lengths(is_valid, lengths, len(roles), batch.numbers, "fields")
        for index, row, cell in unparsed:
            values[index] = self._parse_cell(cell, batch.numbers[row])
        return ParsedBatch(values[:value_count], cells, widths, lengths)

    def parse_cells(self, cells: list[str], lines: int | Sequence[int]) -> Float64Array:
        """Parse cells that are all on one line, or each on its own."""
        values = np.empty(len(cells))
        for index, row, cell in parse_cells(cells, self.decimal, self.missing, values):
            values[index] = self._parse_cell(cell, lines if isinstance(lines, int) else lines[row])
        return values

    def parse_plain_cells(self, cells: list[str]) -> Float64Array | None:
        """Return None unless each cell is missing or a number without grouped digits."""
        values = np.empty(len(cells))
        return None if parse_cells(cells, self.decimal, self.missing, values) else values

    def _parse_cell(self, cell: str, line: int) -> float:
        """Parse what the tokenizer does not, such as grouped digits or ``inf``."""
        text = cell.replace("−", "-")
        match = _GROUPED.fullmatch(text)
        if match and match[1] != self.decimal and (self.is_grouped or match[1] not in ".,"):
            text = text.replace(match[1], "")
        if "_" not in text and (self.decimal == "." or "." not in text):
            with suppress(ValueError):
                return float(text.replace(self.decimal, "."))
        problem = f"{format_cell(cell)} is not a number"
        if not is_numeric(cell):
            raise ParseError(problem, value=cell, line=line)
        raise ParseError(
            t"{problem} if the decimal mark is {self.decimal!r}. "
            t"Use one mark throughout, or pass {ApiName('decimal')}",
            parameter="decimal",
            value=cell,
            line=line,
        )


def sniff_delimiter(texts: Sequence[str]) -> str:
    """Return the delimiter that precedes a number on the most lines."""

    def count_numeric_lines(delimiter: str) -> int:
        rows = map(Dialect(delimiter).split_prefix, (text for text in texts if delimiter in text))
        return sum(any(map(is_numeric, cells[1:])) for cells in rows)

    counts = {delimiter: count_numeric_lines(delimiter) for delimiter in _DELIMITERS}
    # Spaces also precede the numbers in titles and in labels such as "Site 1", so half suffices.
    max_count = max(counts.values())
    delimiter = next((mark for mark in _DELIMITERS if 2 * counts[mark] > max_count), None)
    return delimiter or sniff_text_delimiter(texts)


def sniff_text_delimiter(texts: Sequence[str]) -> str:
    """Return the delimiter that splits the most lines into one number of fields."""

    def count_uniform_lines(delimiter: str) -> int:
        rows = map(Dialect(delimiter).split_prefix, (text for text in texts if delimiter in text))
        widths = Counter(map(len, rows))
        return max((count for width, count in widths.items() if width > 1), default=0)

    delimiter = max("\t;,|", key=count_uniform_lines)
    return delimiter if 3 * count_uniform_lines(delimiter) > len(texts) else WHITESPACE


def sniff_dialect(
    rows: Sequence[list[str]], lines: Sequence[int], delimiter: str, is_typed: bool
) -> Dialect:
    """Return the dialect of the data `rows`."""
    for start in 1, 0:  # The first column may hold labels, so it is the last resort.
        cells = dict.fromkeys(chain.from_iterable(row[start:] for row in rows))
        if any(is_numeric(cell) for cell in cells if "," in cell or "." in cell):
            break
    if dialect := sniff_decimal(cells, delimiter):
        return dialect
    # A point may separate thousands only among semicolons, or pasted next to a number like 987.
    has_hundreds = any(len(cell) == 3 and cell.isdecimal() for cell in cells)
    is_point_ambiguous = not is_typed and (delimiter == ";" or (delimiter == "\t" and has_hundreds))
    for cell in cells:
        if ("," in cell or is_point_ambiguous) and _AMBIGUOUS_MARK.fullmatch(cell):
            line = next(line for line, row in zip(lines, rows, strict=True) if cell in row)
            problem = f"the mark in {cell!r} may separate decimals or thousands"
            raise make_ambiguity_error(problem, line, "decimal", ".", ",")
    return Dialect(delimiter)


def sniff_decimal(cells: Collection[str], delimiter: str) -> Dialect | None:
    """Return the dialect of the numbers among `cells`, or None if no decimal mark is evident."""
    text = "\n".join(cells)
    for cell in filter(_TWO_MARKS.search, cells) if _TWO_MARKS.search(text) else ():
        if (match := _GROUPED.fullmatch(cell)) and match[1] in ".,":
            return Dialect(delimiter, "," if match[1] == "." else ".", is_grouped=True)
    for mark in ",.":
        marked = (cell for cell in cells if mark in cell and not _AMBIGUOUS_MARK.fullmatch(cell))
        if mark in text and any(map(is_numeric, marked)):
            return Dialect(delimiter, mark)
    return None

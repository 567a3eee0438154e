"""Labels in files: validation, cell types, and the match between row and column labels."""

import re
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import SupportsInt
from unicodedata import normalize

from mds._exceptions import ApiName, ParseError
from mds._io.dialect import is_numeric, is_value
from mds._io.errors import TABLE_HINT, format_cell

type Names = tuple[str, ...]


def normalize_label(label: str) -> str:
    return normalize("NFC", label)


def count_distinct(labels: Iterable[str]) -> int:
    distinct = set(labels)
    return len(distinct if "".join(distinct).isascii() else set(map(normalize_label, distinct)))


def check_unique_labels(
    labels: Sequence[str], lines: Iterable[SupportsInt] | int | None = None
) -> Names:
    """Return `labels`, which are on one line or each on its own, if none is empty or repeated."""
    if all(labels) and count_distinct(labels) == len(labels):
        return tuple(labels)
    first_lines: dict[str, int | None] = {}
    numbers = map(int, lines) if isinstance(lines, Iterable) else repeat(lines)
    for label, line in zip(map(normalize_label, labels), numbers, strict=False):
        if not label:
            raise ParseError("a label is empty", line=line)
        if label in first_lines:
            break
        first_lines[label] = line
    location = "" if first_lines[label] == line else f", first on line {first_lines[label]}"
    raise ParseError(f"duplicate label {format_cell(label)}{location}", value=label, line=line)


def is_mostly_text(cells: Sequence[str]) -> bool:
    """Return whether `cells` are text, as opposed to numbers with a few typos."""
    return bool(cells) and 2 * sum(map(is_value, cells)) <= len(cells)


def is_fraction(cell: str) -> bool:
    """Return whether `cell` is a number other than an unsigned integer."""
    return not cell.isdecimal() and is_numeric(cell)


def can_be_labels(cells: Sequence[str]) -> bool:
    """Return whether `cells` are distinct, non-empty and free of fractions."""
    return all(cells) and len(set(cells)) == len(cells) and not any(map(is_fraction, cells))


def has_leading_zero(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == "0" and cell.isdecimal()


def is_numbering(cells: Sequence[str]) -> bool:
    """Return whether `cells` are at least three consecutive integers, or have leading zeros."""
    if any(map(has_leading_zero, cells)):
        return True
    if len(cells) < 3 or not re.fullmatch(r"\d{1,18}", cells[0]):
        return False
    return all(cell == str(number) for number, cell in enumerate(cells, int(cells[0])))


def match_columns_to_rows(rows: Names, columns: Names, line: int) -> tuple[Names, list[int] | None]:
    """Return the labels of a square matrix, and the column order that matches its rows."""
    if rows == columns:
        return rows, None
    for make_key in normalize_label, _make_loose_key:
        positions = {make_key(name): index for index, name in enumerate(columns)}
        order = [positions.pop(make_key(name), -1) for name in rows]
        if -1 not in order:
            return rows, order
    if _is_default_index(columns):
        return rows, None
    if _is_default_index(rows):
        return columns, None
    row_keys = set(map(normalize_label, rows))
    name = next(name for name in columns if normalize_label(name) not in row_keys)
    raise ParseError(
        t"column {format_cell(name)} has no row with that label. Use the same labels for both, "
        t"or pass {ApiName('header', False)} to use those of the rows. {TABLE_HINT}",
        value=name,
        line=line,
    )


def _is_default_index(names: Names) -> bool:
    """Return whether `names` are the positions that R and pandas write in place of labels."""
    return any(
        all(name == f"{prefix}{index}" for index, name in enumerate(names, first))
        for prefix, first in (("", 0), ("", 1), ("V", 1), ("X", 1))
    )


def _make_loose_key(name: str) -> str:
    """Return a key that ignores case and the changes that R's `make.names` makes to a header."""
    name = normalize("NFKC", name).casefold()
    return re.sub(r"\W", ".", name if name[:1].isalpha() else f"x{name}")

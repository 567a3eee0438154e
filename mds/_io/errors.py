"""Helpers for the errors of file readers."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from os import fspath
from typing import SupportsInt

import numpy as np

from mds._exceptions import ApiName, MDSError, Message, ParseError
from mds._typing import BoolArray, FilePath, IndexArray
from mds._utils.text import format_list

#: Appended where the likely cause is a feature table that is read as distances.
TABLE_HINT = t"For a table of features, pass {ApiName('layout', 'table')}"


@contextmanager
def add_path_context(path: FilePath) -> Iterator[None]:
    """Set `path` on any `MDSError` that has none."""
    try:
        yield
    except MDSError as error:
        error.path = error.path or fspath(path)
        raise


@contextmanager
def convert_library_errors(description: str) -> Iterator[None]:
    """Raise `ParseError` for a failure in another library's parser, which may have any type."""
    try:
        yield
    except MDSError, MemoryError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error)[:200]}"
        raise ParseError(f"this is not a valid {description} ({cause})") from error


def make_ambiguity_error(
    problem: Message, line: SupportsInt | None, parameter: str, *values: object
) -> ParseError:
    """Return the error for a file with two readings, which two `values` of `parameter` select."""
    first, second = (ApiName(parameter, value) for value in values or (True, False))
    message = t"{problem}. Pass {first} or {second}"
    return ParseError(message, parameter=parameter, line=None if line is None else int(line))


def make_length_error(
    expected: SupportsInt, actual: SupportsInt, line: SupportsInt, noun: str = "fields"
) -> ParseError:
    return ParseError(f"expected {expected} {noun}, got {actual}", line=int(line))


def check_lengths(
    is_valid: BoolArray,
    lengths: IndexArray,
    expected: IndexArray | int,
    lines: IndexArray | Sequence[int],
    noun: str = "values",
) -> None:
    """Raise for the first row that is not valid."""
    if not is_valid.all():
        row = int(is_valid.argmin())
        expected_length = np.broadcast_to(expected, len(lengths))[row]
        raise make_length_error(expected_length, lengths[row], lines[row], noun)


def format_cell(text: str) -> str:
    """Quote `text`, and shorten it to fit in a message."""
    return repr(text if len(text) <= 60 else f"{text[:28]}…{text[-28:]}")


def format_names(names: Iterable[str]) -> str:
    return format_list(list(map(format_cell, names)), 10)

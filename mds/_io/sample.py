"""The first lines of delimited text, and the layout that is detected from them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mds._exceptions import ParseError
from mds._io.dialect import WHITESPACE, Dialect, sniff_delimiter, sniff_dialect, trim_cells
from mds._io.lines import Batch, is_comment_like, read_batches
from mds._io.options import LayoutName, ReadOptions
from mds._io.source import Source

SAMPLE_SIZE = 40


class Row(NamedTuple):
    """A line of the sample: its position there, its line number, and its trimmed cells."""

    position: int
    line: int
    cells: list[str]


@dataclass(frozen=True, kw_only=True)
class FileLayout:
    """Which lines and columns hold what. Columns are 0-based positions in a data row."""

    name: LayoutName
    dialect: Dialect
    #: The position of the first data row in the sample.
    start: int
    header: Row | None = None
    #: For pairs and tables, one name per column; empty strings where the file has none.
    names: Sequence[str] = ()
    #: In a table, these are candidates in order of preference, of which one provides the labels.
    label_columns: Sequence[int] = ()
    value_columns: Sequence[int] = ()
    #: The columns of a table that are read as text, including `label_columns`.
    text_columns: Sequence[int] = ()
    #: Those of them that are neither identifiers nor excluded; None for all.
    categorical_features: Sequence[int] | None = None


class TextSample:
    """The first `SAMPLE_SIZE` lines, and an iterator over the rest.

    Attributes
    ----------
    numbers, texts : list
        The line numbers and the lines.
    prefixes : list of list of str
        The first cells of each line, trimmed. Each has at least one cell.
    directives : dict
        QIIME 2 directives such as ``#q2:types``, which are removed from the lines.
    comment_like_lines : list of int
        The numbers of the lines so far that may be comments or data rows.
    """

    def __init__(
        self,
        source: Source,
        options: ReadOptions,
        sniff: Callable[[Sequence[str]], str] = sniff_delimiter,
    ) -> None:
        self._has_typed_numbers, self._decimal = source.has_typed_numbers, options.decimal
        self.comment_like_lines: list[int] = []
        self._batches = read_batches(source, self.comment_like_lines)
        numbers: list[int] = []
        texts: list[str] = []
        while len(texts) <= SAMPLE_SIZE and (batch := next(self._batches, None)):
            numbers += batch.numbers
            texts += batch.texts
        self.delimiter = options.delimiter or sniff(texts[:SAMPLE_SIZE])
        self.split = Dialect(self.delimiter).split
        self.directives: dict[str, list[str]] = {}
        for index in reversed(range(min(len(texts), SAMPLE_SIZE))):
            if texts[index].lstrip('" ').startswith("#q2:"):
                cells = self.split(texts.pop(index))
                del numbers[index]
                self.directives[cells[0]] = cells
        if not texts:
            raise ParseError("the file contains no data")
        self._margin = _find_margin(texts[:SAMPLE_SIZE], self.delimiter)
        self._remainder = Batch(numbers[SAMPLE_SIZE:], texts[SAMPLE_SIZE:])
        self.is_complete = len(texts) <= SAMPLE_SIZE
        self.numbers = numbers[:SAMPLE_SIZE]
        self.texts = [text.removeprefix(self._margin) for text in texts[:SAMPLE_SIZE]]
        split_prefix = Dialect(self.delimiter).split_prefix
        self.prefixes = [trim_cells(split_prefix(text)) or [""] for text in self.texts]

    def __len__(self) -> int:
        return len(self.texts)

    def get_row(self, position: int) -> Row:
        cells = trim_cells(self.split(self.texts[position]))
        return Row(position, self.numbers[position], cells or [""])

    def find_row(self, pattern: re.Pattern[str]) -> Row:
        """Return the first line that matches, such as the header of a known format."""
        for position, text in enumerate(self.texts):
            if pattern.match(text):
                return self.get_row(position)
        raise ParseError(f"the header is not among the first {SAMPLE_SIZE} lines")

    def find_data_start(self, is_data: Callable[[list[str]], bool]) -> int:
        """Return the position of the first data row. A comment above the header is not one."""
        flags = list(map(is_data, self.prefixes))
        if not (positions := [index for index, flag in enumerate(flags) if flag]):
            lines = f"lines {self.numbers[0]} to {self.numbers[-1]}"
            raise ParseError(f"there is no row of numbers, with or without a label, in {lines}")
        start = next((i for i in positions if not is_comment_like(self.texts[i])), positions[-1])
        while start and flags[start - 1]:
            start -= 1
        return start

    def find_text_rows(self, stop: int) -> list[Row]:
        """Return the lines before `stop` that have several cells, and so may be a header."""
        rows = (self.get_row(i) for i in range(stop) if not is_comment_like(self.texts[i]))
        return [row for row in rows if len(row.cells) > 1]

    def find_declared_categorical(self) -> list[int]:
        """Return the columns that ``#q2:types``, which is case-insensitive, marks categorical."""
        types = self.directives.get("#q2:types", ())
        return [index for index, name in enumerate(types) if name.lower() == "categorical"]

    def sniff_dialect(self, start: int) -> Dialect:
        """Return the dialect of the rows from position `start`."""
        if self._decimal:
            return Dialect(self.delimiter, self._decimal, is_grouped=True)
        rows, lines = self.prefixes[start:], self.numbers[start:]
        return sniff_dialect(rows, lines, self.delimiter, self._has_typed_numbers)

    def check_has_rows(self, start: int) -> None:
        if start == len(self):
            raise ParseError("no rows follow the header", line=self.numbers[-1])

    def iter_batches(self, start: int) -> Iterator[Batch]:
        """Yield all lines from position `start`. Can be called once."""
        texts = self.texts[start:] + self._remove_margin(self._remainder.texts)
        if texts:
            yield Batch([*self.numbers[start:], *self._remainder.numbers], texts)
        for batch in self._batches:
            yield Batch(batch.numbers, self._remove_margin(batch.texts)) if self._margin else batch

    def _remove_margin(self, texts: list[str]) -> list[str]:
        return [text.removeprefix(self._margin) for text in texts] if self._margin else texts


def _find_margin(texts: list[str], delimiter: str) -> str:
    """Return the empty columns to the left of a table that does not start in the first column."""
    if delimiter == WHITESPACE:
        return ""
    rows = [text for text in texts if delimiter in text.strip(delimiter)]
    return delimiter * min((len(text) - len(text.lstrip(delimiter)) for text in rows), default=0)

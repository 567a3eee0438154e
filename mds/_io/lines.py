"""Text as batches of numbered lines, without empty rows and comments."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

from _cymds import split_block
from mds._exceptions import ParseError
from mds._io.source import Source, translate_newlines

MAX_LINE_LENGTH = 2**26
_BLOCK_LENGTH = 2**17  # Amortizes a call of the parser, and fits in the cache.

# `#3` and `#OTU ID` are labels, so a comment starts with `# ` or `##`.
_COMMENT = r' *"?#(?:[ #]|$)'
_SKIPPED_LINE = re.compile(rf'[\s,;|"]*$|{_COMMENT}')
# A line that starts like a comment, but has a delimited number as a data row does.
_COMMENT_LIKE_ROW = re.compile(r' *"?# .*?[,;\t|]"?[-+]?\.?\d[-+.,\deE]{0,40}"?(?:[,;\t|]|$)')
_QUOTED_COMMENT = re.compile(r' *"#[^"]*"?[\s,;|"]*$')
_OPEN_QUOTE = re.compile(r'(?:^|[,;\t]) *"[^"]*$')
_LINE_WITH_ENDING = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Batch:
    """Lines without their endings, and the 1-based number of each."""

    numbers: Sequence[int]
    texts: list[str]

    def __iter__(self) -> Iterator[tuple[int, str]]:
        return zip(self.numbers, self.texts, strict=True)


def read_batches(source: Source, comment_like_lines: list[int] | None = None) -> Iterator[Batch]:
    """Yield non-empty batches. The lines that a quoted field spans are joined into one.

    The numbers of the lines that satisfy `is_comment_like` are appended to `comment_like_lines`.
    """
    with source.open_text() as file:
        number = 1
        while block := file.read(_BLOCK_LENGTH):
            if not block.endswith("\n"):
                block += _read_line(file, number, block)
            texts, candidates, has_open_quote = split_block(translate_newlines(block))
            numbers: Sequence[int] = range(number, number := number + len(texts))
            if has_open_quote:
                numbers, texts, number = _join_quoted_lines(block, file, numbers[0])
                candidates = list(range(len(texts)))
            skipped = {index for index in candidates if _is_skipped(texts[index])}
            if comment_like_lines is not None:
                kept = (index for index in candidates if index not in skipped)
                comment_like_lines += [numbers[i] for i in kept if is_comment_like(texts[i])]
            if skipped:
                numbers = [line for index, line in enumerate(numbers) if index not in skipped]
                texts = [text for index, text in enumerate(texts) if index not in skipped]
            if texts:
                yield Batch(numbers, texts)


def is_comment_like(text: str) -> bool:
    """Return whether a line of a batch may be a commented-out row, or a row labeled ``# 3``."""
    return text.lstrip(" ").startswith("# ")


def _read_line(file: IO[str], number: int, preceding_text: str = "") -> str:
    """Read to the end of a line. `preceding_text` starts on line `number`."""
    if len(line := file.readline(MAX_LINE_LENGTH + 1)) > MAX_LINE_LENGTH:
        raise _make_limit_error(number + preceding_text.count("\n"))
    return line


def _make_limit_error(number: int) -> ParseError:
    return ParseError(f"the line exceeds the limit of {MAX_LINE_LENGTH:,} characters", line=number)


def _is_skipped(text: str) -> bool:
    if not _SKIPPED_LINE.match(text):
        return False
    if "#" not in text or _QUOTED_COMMENT.match(text):  # Spreadsheets quote a comment's commas.
        return True
    return not text.lstrip().startswith('"') and not _COMMENT_LIKE_ROW.match(text)


def _join_quoted_lines(block: str, file: IO[str], number: int) -> tuple[list[int], list[str], int]:
    """Return the line numbers and the records that start in `block`, and the next line number."""
    numbers, texts = [], []
    lines = iter(_LINE_WITH_ENDING.findall(block))
    for line in lines:
        parts, length, is_open = [line], len(line), _opens_quote(line)
        while is_open:
            if not (part := next(lines, "") or _read_line(file, number)):
                raise ParseError("a quotation mark is never closed", line=number)
            if (length := length + len(part)) > MAX_LINE_LENGTH:
                raise _make_limit_error(number)
            parts.append(part)
            is_open = part.count('"') % 2 == 0
        numbers.append(number)
        texts.append("".join(parts).rstrip("\r\n"))
        number += len(parts)
    return numbers, texts, number


def _opens_quote(line: str) -> bool:
    is_unbalanced = line.count('"') % 2 == 1 and not is_comment_like(line)
    return is_unbalanced and _OPEN_QUOTE.search(line.replace('""', "")) is not None

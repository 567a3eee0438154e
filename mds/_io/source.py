"""The bytes of an input file: decompression, the size limit and decoding."""

import errno
import io
import os
import re
import sys
from collections.abc import Buffer, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from importlib import import_module
from typing import IO

from mds._exceptions import ApiName, ParseError
from mds._io.errors import convert_library_errors

_COMPRESSION_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "zstd"}
COMPRESSION_SUFFIXES = tuple(_COMPRESSION_MODULES)
#: Compressed data may expand to the larger of this size and this multiple of its own size.
MIN_SIZE_LIMIT, MAX_COMPRESSION_RATIO = 2**27, 200
_HEAD_SIZE, _BUFFER_SIZE = 2**16, 2**18
_CONTROL_BYTE = re.compile(rb"[\0-\x08\x0e-\x19]")


class Source:
    """A binary stream at its start, whose first bytes are available as `head`.

    `name` is the lowercase file name without a compression suffix. `has_typed_numbers` is true for
    text generated from a binary format, in which a point is never a thousands separator.
    `categorical_columns` are the columns that such a format declares as non-numeric.
    """

    def __init__(
        self,
        stream: IO[bytes],
        path: str,
        encoding: str,
        *,
        name: str = "",
        size_limit: int | None = None,
        has_typed_numbers: bool = False,
        categorical_columns: Sequence[int] = (),
    ) -> None:
        self.path, self.name, self.encoding = path, name, encoding
        self.has_typed_numbers, self.categorical_columns = has_typed_numbers, categorical_columns
        if size_limit is None and stream.seekable():
            self.head = stream.read(_HEAD_SIZE)
            stream.seek(-len(self.head), os.SEEK_CUR)
        else:
            stream = io.BufferedReader(_LimitedReader(stream, size_limit), _BUFFER_SIZE)
            self.head = stream.peek()[:_HEAD_SIZE]
        self._stream = stream

    @cached_property
    def prefix(self) -> str:
        """`head` as text, for the detection of a format's markers."""
        try:
            return translate_newlines(self.head.decode(self.encoding, "replace").lstrip("\ufeff"))
        except UnicodeError:  # Some codecs have no error handlers.
            return ""

    def read(self, size: int = -1) -> bytes:
        return self._stream.read(size)

    def open_container(self) -> tuple[IO[bytes], int]:
        """Return a seekable stream, and the size limit for what is decompressed from it."""
        stream = self._stream if self._stream.seekable() else io.BytesIO(self._stream.read())
        size = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        return stream, _get_size_limit(size)

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """Yield the decoded stream. Line endings are not translated."""
        try:
            if "\0" in self.prefix:
                raise self._make_decoding_error()
            self._text = io.TextIOWrapper(self._stream, self.encoding, newline="")
            yield self._text
        except UnicodeError as error:
            raise self._make_decoding_error() from error

    def read_text(self) -> str:
        with self.open_text() as file:
            return translate_newlines(file.read())

    def _make_decoding_error(self) -> ParseError:
        is_wide_text = re.match(rb"\xff\xfe|\xfe\xff|(?:[\t-~]\0){4}|(?:\0[\t-~]){4}", self.head)
        if _CONTROL_BYTE.search(self.head) and not is_wide_text:
            return ParseError("this is a binary file of an unknown format")
        return ParseError(
            t"this is not {self.encoding.removesuffix('-sig')} text. Save it as UTF-8, or pass its "
            t"encoding, such as {ApiName('encoding', 'cp1252')} or {ApiName('encoding', 'utf-16')}",
            parameter="encoding",
        )


@contextmanager
def open_source(path: str, encoding: str) -> Iterator[Source]:
    """Open a file, which its suffix may mark as compressed, or standard input for ``"-"``."""
    if path == "-" and sys.stdin is None:
        raise ParseError("the stream is closed")
    if path != "-" and os.path.isdir(path):  # Windows would report "Permission denied".
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    name = os.path.basename(remove_compression_suffix(path)).lower()
    with ExitStack() as stack:
        target = sys.stdin.fileno() if path == "-" else path
        file = stack.enter_context(open(target, "rb", closefd=path != "-"))
        if not (module := _COMPRESSION_MODULES.get(os.path.splitext(path)[1].lower())):
            yield Source(file, path, encoding, name=name)
            return
        decompress = import_module(f"compression.{module}").open
        size_limit = _get_size_limit(os.path.getsize(path))
        if size_limit == MIN_SIZE_LIMIT and file.seekable():
            # A small file is measured first, so that it is rejected before any slow parsing.
            with decompress(file) as stream, _LimitedReader(stream, size_limit) as reader:
                while reader.read(_BUFFER_SIZE):
                    pass
            file.seek(0)
        stream = stack.enter_context(decompress(file))
        yield Source(stream, path, encoding, name=name, size_limit=size_limit)


def translate_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def remove_compression_suffix(path: str) -> str:
    stem, suffix = os.path.splitext(path)
    return stem if suffix.lower() in _COMPRESSION_MODULES else path


def _get_size_limit(compressed_size: int) -> int:
    return max(MIN_SIZE_LIMIT, MAX_COMPRESSION_RATIO * compressed_size)


def check_decompressed_size(size: int, size_limit: int) -> None:
    if size > size_limit:
        raise ParseError(
            f"the decompressed size exceeds the limit of {size_limit:,} bytes for a file of this "
            "size. Uncompressed files have no size limit",
            value=size,
        )


class _LimitedReader(io.RawIOBase):
    """A decompressor or a pipe. Enforces any size limit, and converts decompression errors."""

    def __init__(self, stream: IO[bytes], size_limit: int | None) -> None:
        self._stream, self._size, self._size_limit = stream, 0, size_limit or sys.maxsize

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer)
        with convert_library_errors("compressed file"):
            data = self._stream.read(len(view))
        self._size += len(data)
        check_decompressed_size(self._size, self._size_limit)
        view[: len(data)] = data
        return len(data)

"""Exceptions and warnings with structured fields.

A message is a string or a template string. In a template, `ApiName` marks a parameter or a
function, so that the command line can render it as its own option without parsing the text.
"""

import os
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from string.templatelib import Template, convert

type Message = str | Template


@dataclass(frozen=True)
class ApiName:
    """A reference to a parameter, a parameter with a value, or a function such as `mds.read`."""

    name: str
    #: ``...`` for a reference without a value.
    value: object = ...

    def __str__(self) -> str:
        return self.name if self.value is ... else f"{self.name}={self.value!r}"


def _split_message(message: Message) -> Iterator[str | ApiName]:
    """Format all interpolations except `ApiName`. Nested templates are expanded."""
    for part in [message] if isinstance(message, str) else message:
        if isinstance(part, str):
            yield part
        elif isinstance(part.value, ApiName):
            yield part.value
        elif isinstance(part.value, Template):
            yield from _split_message(part.value)
        else:
            yield format(convert(part.value, part.conversion), part.format_spec)


class _StructuredMessage(Exception):
    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            cls.__module__ = "mds"  # so that a traceback shows the public name

    def __init__(self, message: Message) -> None:
        self._parts = tuple(_split_message(message))
        super().__init__("".join(map(str, self._parts)))

    def format_message(self, format_name: Callable[[ApiName], str] = str) -> str:
        """Return the message, with each parameter and function rendered by `format_name`."""
        return "".join(part if isinstance(part, str) else format_name(part) for part in self._parts)

    def __str__(self) -> str:
        return self.format_message()

    def __reduce__(self) -> tuple[object, ...]:
        # Subclasses have their own signatures, so unpickling must bypass __init__.
        return type(self).__new__, (type(self), *self.args), self.__dict__


class MDSWarning(_StructuredMessage, UserWarning):
    """The result is valid but needs care, for example because components are zero or tied."""


class MDSError(_StructuredMessage):
    """Base class of the exceptions of this package. Fields that do not apply are None.

    Attributes
    ----------
    parameter : str or None
        The parameter that holds the invalid input.
    value : object
        The invalid value.
    index : int, tuple of int or None
        The 0-based position of the value: a row, or a row and a column.
    item : int or None
        The 0-based position of the invalid item in a batch.
    path : str or None
        The file that was being read; ``"-"`` for standard input.
    line : int or None
        The 1-based line number in that file.
    """

    def __init__(
        self,
        message: Message,
        *,
        parameter: str | None = None,
        value: object = None,
        index: int | tuple[int, int] | None = None,
        path: str | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(message)
        self.parameter, self.value, self.index = parameter, value, index
        self.path, self.line = path, line
        self.item: int | None = None

    def format_message(self, format_name: Callable[[ApiName], str] = str) -> str:
        locations = (
            "standard input" if self.path == "-" else self.path,
            self.line and f"line {self.line}",
            self.item is not None and f"Item {self.item}",
        )
        prefix = "".join(f"{location}: " for location in locations if location)
        return prefix + super().format_message(format_name)


class _ParameterMessage(MDSError):
    """Formats ``"<parameter> <problem>; got <value>. <hint>"``."""

    def __init__(
        self,
        parameter: str,
        problem: Message,
        value: object = ...,
        *,
        hint: Message = "",
        index: int | tuple[int, int] | None = None,
    ) -> None:
        got = "" if value is ... else f"; got {value!r}"
        super().__init__(
            t"{ApiName(parameter)} {problem}{got}.{' ' if hint else ''}{hint}",
            parameter=parameter,
            value=None if value is ... else value,
            index=index,
        )


class ParameterError(_ParameterMessage, ValueError):
    """A parameter has an invalid value or shape, or conflicts with another parameter."""


class ParameterTypeError(_ParameterMessage, TypeError):
    """A parameter has an unsupported type."""


class LabelError(ParameterError):
    """The labels of a parameter cannot be aligned with those of the samples or features."""


class InvalidDistancesError(MDSError, ValueError):
    """A distance is not finite, negative, asymmetric or non-zero on the diagonal."""


class InvalidFeaturesError(MDSError, ValueError):
    """A feature is not finite, or the metric is undefined for some samples."""


class ParseError(MDSError, ValueError):
    """A file is malformed or ambiguous."""


class CorruptArchiveError(ParseError):
    """A file is not a saved model, or is corrupt."""


class InsufficientMemoryError(MDSError, MemoryError):
    """An allocation would exceed the available memory. `value` is its size in bytes."""


def warn(message: Message) -> None:
    """Emit an `MDSWarning`, attributed to the first frame outside this package."""
    warnings.warn(MDSWarning(message), skip_file_prefixes=(os.path.dirname(__file__) + os.sep,))

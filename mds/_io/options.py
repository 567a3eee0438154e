"""The validated arguments of `mds.read`."""

import io
import re
from dataclasses import dataclass
from math import isfinite
from numbers import Real
from typing import Literal

from mds._exceptions import ApiName, ParameterError, ParameterTypeError
from mds._table import Kind
from mds._validation.parameters import check_option

type LayoutName = Literal["matrix", "phylip", "pairs", "table"]
#: A column's name or 0-based position.
type Selector = str | int

_CHOICES = {
    "layout": ("auto", "matrix", "phylip", "pairs", "table"),
    "kind": (None, "distances", "similarities", "features"),
    "missing": ("error", "nan"),
    "decimal": (None, ".", ","),
}
_DELIMITER = re.compile(r'[^"\r\n]')
_FEATURE_OPTIONS = ("columns", "exclude", "label_column")
_PAIRWISE_OPTIONS = ("symmetrize", "cutoff")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None means that the file decides."""

    layout: LayoutName | Literal["auto"] = "auto"
    kind: Kind | None = None
    header: bool | None = None
    row_labels: bool | None = None
    label_column: Selector | None = None
    columns: tuple[Selector, ...] | None = None
    exclude: tuple[Selector, ...] | None = None
    transpose: bool | None = None
    missing: Literal["error", "nan"] = "error"
    cutoff: float | None = None
    symmetrize: bool = False
    diagonal: bool | None = None
    column: Selector | None = None
    encoding: str = "utf-8-sig"
    delimiter: str | None = None
    decimal: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            check_option(name, getattr(self, name), dict.fromkeys(choices))
        for name in "header", "row_labels", "diagonal", "transpose", "symmetrize":
            # In pandas, header=0 means the opposite of False.
            if not isinstance(value := getattr(self, name), bool | None):
                raise ParameterTypeError(name, "must be True, False or None", value)
        if self.delimiter is not None and not _DELIMITER.fullmatch(self.delimiter):
            problem = "must be one character other than a quote or newline"
            raise ParameterError("delimiter", problem, self.delimiter)
        cutoff: object = self.cutoff
        if cutoff is not None and not (isinstance(cutoff, Real) and isfinite(cutoff)):
            raise ParameterError("cutoff", "must be a finite number", cutoff)
        if self.label_column is not None and self.row_labels is False:
            raise ParameterError("label_column", t"conflicts with {ApiName('row_labels', False)}")
        if self.kind == "features" and self.layout not in ("auto", "table"):
            raise ParameterError("kind", t"conflicts with {ApiName('layout', self.layout)}")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise ParameterError("encoding", "must be a text encoding", self.encoding) from None

    @property
    def expects_table(self) -> bool:
        return self.layout == "table" or self.kind == "features"

    def check_applicable(self, is_table: bool) -> None:
        """Raise for an option that has no effect on a table, or on pairwise values."""
        for name in _PAIRWISE_OPTIONS if is_table else _FEATURE_OPTIONS:
            if (value := getattr(self, name)) is not None and value is not False:
                content = "distances and similarities" if is_table else "a table of features"
                raise ParameterError(name, f"applies only to {content}")

"""The base classes of all results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import ndarray

from mds._table import ArrayConvertible, make_index
from mds._typing import Array, Float64Array, Labels
from mds._utils.optional import import_optional
from mds._utils.text import format_html_table, format_table, get_component_names

if TYPE_CHECKING:
    import pandas


class Column(NamedTuple):
    """A column of a printed table. Only the printed `values` are passed to `format_value`."""

    header: str
    values: Sequence[Any] | Array
    format_value: Callable[[Any], str] = str


class Summary(NamedTuple):
    """The display of a result: a title, a table if there are `columns`, and lines of notes."""

    title: str
    columns: Sequence[Column] = ()
    notes: Sequence[str] = ()
    max_rows: int = 30

    def format_table(self, formatter: Callable[..., str]) -> str:
        if not (columns := self.columns):
            return ""
        return formatter(
            [column.header for column in columns],
            len(columns[0].values),
            lambda row: [format_value(values[row]) for _, values, format_value in columns],
            self.max_rows,
        )


class SummaryMixin:
    """Displays `_summarize` as text and as escaped HTML. A dataclass must set ``repr=False``."""

    def _summarize(self) -> Summary:
        raise NotImplementedError

    def __repr__(self) -> str:
        summary = self._summarize()
        lines = summary.title, summary.format_table(format_table), *summary.notes
        return "\n".join(filter(None, lines))

    def _repr_html_(self) -> str:
        from html import escape

        summary = self._summarize()
        first, *rest = (
            line and f"<p>{escape(line)}</p>" for line in (summary.title, *summary.notes)
        )
        return f"<div>{first}{summary.format_table(format_html_table)}{''.join(rest)}</div>"


def format_percent(proportion: float) -> str:
    return f"{100 * proportion:z.2f} %"


class Frozen:
    """Makes the arrays of a frozen dataclass read-only, also after unpickling."""

    def __post_init__(self) -> None:
        for value in self.__dict__.values():
            if type(value) is ndarray:
                value.setflags(write=False)

    def __setstate__(self, state: dict[str, object]) -> None:
        self.__dict__.update(state)
        self.__post_init__()


def build_frozen[**P, T: Frozen](cls: Callable[P, T], /, *_: P.args, **fields: P.kwargs) -> T:
    """Return ``cls(**fields)``, without the `object.__setattr__` call per field of ``__init__``.

    Only the type checker validates `fields`, which must include those with a default.
    """
    instance: T = object.__new__(cls)  # type: ignore[arg-type]
    object.__setattr__(instance, "__dict__", fields)
    instance.__post_init__()
    return instance


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Coordinates(Frozen, ArrayConvertible, SummaryMixin):
    """One embedding or a stack of them. ``np.asarray`` returns the coordinates."""

    coordinates: Float64Array
    labels: Labels

    def to_frame(self) -> pandas.DataFrame:
        """Return the coordinates as a pandas frame, indexed by label. Needs the ``pandas`` extra.

        For a stack of embeddings, the index has the item number as an outer level.

        Examples
        --------
        >>> import mds
        >>> mds.classical([3, 4, 5], labels="ABC").to_frame().loc["C"].round(2).to_dict()
        {'MDS1': 2.81, 'MDS2': -0.46}
        """
        pandas = import_optional("pandas", "pandas")
        *item_count, n, k = self.coordinates.shape
        index, *others = (
            make_index(labels or range(n), "label") for labels in self._get_item_labels()
        )
        if item_count:
            samples = index.append(others) if others else index[np.tile(np.arange(n), item_count)]
            levels = map(samples.get_level_values, range(samples.nlevels))
            items = pandas.Index(np.arange(item_count[0]).repeat(n), name="item")
            index = pandas.MultiIndex.from_arrays([items, *levels])
        values = self.coordinates.reshape(-1, k)
        return pandas.DataFrame(values, index, get_component_names(k), copy=True)

    def _get_item_labels(self) -> Sequence[Labels]:
        """Return the labels of each item of a stack, or only those that all items have."""
        return [self.labels]

    def _get_array(self) -> Float64Array:
        return self.coordinates

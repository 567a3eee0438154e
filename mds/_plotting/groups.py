"""Factorization of one value per sample into groups."""

import re
from collections import Counter
from collections.abc import Hashable
from datetime import date
from numbers import Real
from typing import NamedTuple

import numpy as np
from matplotlib.dates import date2num

from mds._plotting.palette import DEFAULT_PALETTE
from mds._typing import Float64Array, IndexArray
from mds._validation.containers import LabeledValues
from mds._validation.variables import is_missing

_MAX_INTEGER_GROUPS = 9


class Groups(NamedTuple):
    #: The groups in legend order.
    names: list[Hashable]
    #: For each sample an index into `names`, or `other_code`, or `missing_code`.
    codes: IndexArray

    @property
    def other_code(self) -> int:
        return len(self.names)

    @property
    def missing_code(self) -> int:
        return len(self.names) + 1

    def get_present_groups(self) -> dict[int, Hashable]:
        """Return the legend text of each code that occurs."""
        names = [*self.names, "(other)", "(missing)"]
        return {code: names[code] for code in np.flatnonzero(np.bincount(self.codes)).tolist()}


def factorize_groups(vector: LabeledValues, max_groups: int | None = None) -> Groups:
    """Order groups by category, or else naturally. Only the largest `max_groups` are named."""
    counts = Counter(vector.values)
    present = [value for value, _ in counts.most_common() if not is_missing(value)]
    ranks = {value: rank for rank, value in enumerate(vector.categories or ())}
    names = sorted(present[:max_groups], key=lambda name: (ranks.get(name, 0), _get_sort_key(name)))
    codes = dict.fromkeys(present, len(names)) | {name: code for code, name in enumerate(names)}
    missing_code = len(names) + 1
    return Groups(names, np.array([codes.get(value, missing_code) for value in vector.values]))


def convert_continuous(vector: LabeledValues) -> tuple[Float64Array, bool] | None:
    """Return the values as floats, and whether they are dates; or None if they are groups.

    Groups are a categorical, a few integers, as many dates as there are colors, or other objects.
    """
    if vector.categories is not None:
        return None
    distinct = [value for value in set(vector.values) if not is_missing(value)]
    types = set(map(type, distinct))
    if len(distinct) > len(DEFAULT_PALETTE) and all(issubclass(each, date) for each in types):
        numbers = dict(zip(distinct, date2num(distinct), strict=True))  # type: ignore[no-untyped-call]
        return np.array([numbers.get(value, np.nan) for value in vector.values]), True
    if not all(issubclass(each, Real) for each in types) or (
        len(distinct) <= _MAX_INTEGER_GROUPS
        and all(map(float.is_integer, np.array(distinct, "f8")))
    ):
        return None
    values = [np.nan if is_missing(value) else value for value in vector.values]
    return np.array(values, np.float64), False


def _get_sort_key(name: Hashable) -> list[object]:
    """Return a natural sort key, under which "day 2" precedes "day 10"."""
    if isinstance(name, Real):
        return ["", name]
    parts = re.split(r"(\d+)", str(name))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
